//! How findings spell ops and lists.

use std::fmt::Display;

use irmod_core::schema::{OpDef, OperandDef};

use crate::prose::series;

/// An op's name, with its ID if it has one.
pub(super) fn label(op: &OpDef) -> String {
    match op.id() {
        Some(id) => format!("`{}` ({id})", op.name()),
        None => format!("`{}`", op.name()),
    }
}

pub(super) fn change_of(noun: &str, before: &[String], after: &[String]) -> String {
    format!("changed its {noun} from {} to {}", list(before, "any"), list(after, "any"))
}

pub(super) fn signature(op: &OpDef) -> String {
    let result = op.result().map(|result| format!(" -> {result}")).unwrap_or_default();
    operand_list(op.operands()) + &result
}

pub(super) fn operand_list(operands: &[OperandDef]) -> String {
    let brief = |operand: &OperandDef| operand.to_string().trim_start_matches("_: ").to_owned();
    format!("({})", list(operands.iter().map(brief), ""))
}

pub(super) fn list(items: impl IntoIterator<Item = impl Display>, if_empty: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { if_empty.into() } else { items.join(", ") }
}

/// Such as `[f16 f32], [i32]`.
pub(super) fn overload_list(overloads: &[Vec<String>]) -> String {
    list(overloads.iter().map(|types| format!("[{}]", types.join(" "))), "none")
}

pub(super) fn names(ops: &[&OpDef]) -> String {
    series(&ops.iter().map(|op| format!("`{}`", op.name())).collect::<Vec<_>>(), " and ")
}

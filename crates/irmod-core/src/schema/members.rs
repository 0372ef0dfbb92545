//! The ops that a name in `parents`, or an operand's kind, stands for.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::{Kind, OpDef, OperandDef, Table};

#[doc(hidden)]
pub struct Members<'a> {
    table: &'a Table,
    by_class: OnceCell<HashMap<&'a str, Vec<&'a OpDef>>>,
}

impl<'a> Members<'a> {
    pub fn of(table: &'a Table) -> Self {
        Self { table, by_class: OnceCell::new() }
    }

    /// The op with this name, and those in the class with this name.
    pub fn get(&self, name: &str) -> impl Iterator<Item = &'a OpDef> {
        let by_class = self.by_class.get_or_init(|| {
            let mut by_class = HashMap::<_, Vec<_>>::default();
            for op in self.table.ops() {
                op.classes().for_each(|class| by_class.entry(class).or_default().push(op));
            }
            by_class
        });
        self.table.op(name).into_iter().chain(by_class.get(name).into_iter().flatten().copied())
    }

    /// Why no reader could tell what an operand holds, if its kind means nothing in the table.
    pub fn unknown_kind(&self, operand: &OperandDef) -> Option<String> {
        let kind = operand.kind();
        let is_known =
            !matches!(self.table.kind(kind), Kind::Other) || self.get(kind).next().is_some();
        (!is_known).then(|| {
            format!(
                "the operand `{operand}` is of an unknown kind; expected one of: ref, int, uint, \
                 float, bool, string, bytes, any, or the name of an enum, op or class"
            )
        })
    }

    /// Whether any of `names` stands for `op`.
    pub fn include(&self, names: &HashSet<&str>, op: &OpDef) -> bool {
        let other_names = op.aliases().iter().chain(op.former_names()).map(String::as_str);
        let mut own_names = [op.name(), op.stable_name()].into_iter().chain(other_names);
        let is_own =
            |name| self.table.op(name).is_ok_and(|it| it.stable_name() == op.stable_name());
        op.classes().any(|class| names.contains(class))
            || own_names.any(|name| names.contains(name) && is_own(name))
    }
}

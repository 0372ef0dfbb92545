//! Release 1.

use irmod::{Builder, Inst, InstId};
use irmod_core::Dialect;
use ops::{Build, Decode, Node, Op};

use super::machine::{Flow, Frame, number};
use super::{Action, Release, Result};

irmod::include_ops!("v1/ops");

pub struct V1;

impl Release for V1 {
    type Op = Op;

    fn dialect() -> &'static Dialect<Op> {
        &ops::DIALECT
    }

    fn emit(
        builder: &mut Builder<'_>,
        parent: Option<InstId>,
        action: Action<'_>,
    ) -> Option<InstId> {
        let mut at = builder.at(parent);
        Some(match action {
            Action::Function { arity } => at.func(arity),
            Action::If(condition) => at.if_(condition),
            Action::Loop => at.loop_(),
            Action::ExitUnless(condition) => at.exit_unless(condition),
            Action::Return(value) => at.return_(value),
            Action::Call(callee, arguments) => at.call(callee, arguments.iter().copied()),
            Action::Number(value) => at.number(value),
            Action::Load(slot) => at.load(slot),
            Action::Store(slot, value) => at.store(value, slot),
            Action::Binary(lhs, "+", rhs) => at.plus(lhs, rhs),
            Action::Binary(lhs, "-", rhs) => at.sub(lhs, rhs),
            Action::Binary(lhs, "*", rhs) => at.mul(lhs, rhs),
            Action::Binary(lhs, "/", rhs) => at.div(lhs, rhs),
            Action::Binary(lhs, "<", rhs) => at.less(lhs, rhs),
            Action::Binary(lhs, "<=", rhs) => at.at_most(lhs, rhs),
            Action::Negate(value) => at.negate(value),
            Action::Scale(value, factor) => {
                let factor = at.number(factor);
                at.mul(value, factor)
            }
            Action::Print { value, newline: true } => at.print(value),
            Action::Text(text) => at.text(text),
            Action::Trace(value) => at.trace(value),
            _ => return None,
        })
    }

    fn step<'a>(inst: Inst<'a, Op>, frame: &mut Frame<'a, '_, Self>) -> Result<Flow> {
        match inst.decode()? {
            Node::If { condition } => frame.when(condition, inst),
            Node::Loop => frame.repeat(inst),
            Node::ExitUnless { condition } => frame.exit_unless(condition),
            Node::Return { value } => frame.value(value).map(Flow::Return),
            Node::Call { callee, arguments } => frame.call(callee, arguments, Decode::arity),
            Node::Number { value } => Ok(Flow::Value(value)),
            Node::Load { slot } => frame.load(slot),
            Node::Store { slot, value } => frame.store(slot, value),
            Node::Plus { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_add),
            Node::Sub { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_sub),
            Node::Mul { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_mul),
            Node::Div { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_div),
            Node::Less { lhs, rhs } => frame.binary([lhs, rhs], |a, b| Some((a < b).into())),
            Node::AtMost { lhs, rhs } => frame.binary([lhs, rhs], |a, b| Some((a <= b).into())),
            Node::Negate { value } => number(frame.value(value)?.checked_neg()),
            Node::Print { value } => frame.print("", Some(value), "\n"),
            Node::Text { text } => frame.print(text, None, ""),
            Node::Trace { value } => frame.print("trace: ", Some(value), "\n"),
            Node::Func { .. } | Node::Unrecognized(_) => Err(format!("cannot run {inst:?}").into()),
        }
    }
}

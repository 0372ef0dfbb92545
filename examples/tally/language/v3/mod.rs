//! Release 3 adds `pow`, replaces `negate` by `scale`, and removes `trace` and `at_most`. Two of its
//! migrations need a hook.

use irmod::typed::Fields;
use irmod::{Builder, Inst, InstId};
use irmod_core::Dialect;
use ops::{Build, Decode, Node, Op};

use super::machine::{Flow, Frame, number};
use super::{Action, Release, Result};

irmod::include_ops!("v3/ops");

pub struct V3;

impl Release for V3 {
    type Op = Op;

    fn dialect() -> &'static Dialect<Op> {
        &TALLY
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
            Action::Store(slot, value) => at.store(slot, value),
            Action::Binary(lhs, "+", rhs) => at.add(lhs, rhs),
            Action::Binary(lhs, "-", rhs) => at.sub(lhs, rhs),
            Action::Binary(lhs, "*", rhs) => at.mul(lhs, rhs),
            Action::Binary(lhs, "/", rhs) => at.div(lhs, rhs),
            Action::Binary(lhs, "%", rhs) => at.rem(lhs, rhs),
            Action::Binary(lhs, "^", rhs) => at.pow(lhs, rhs),
            Action::Binary(lhs, "<", rhs) => at.less(lhs, rhs),
            Action::Binary(lhs, "<=", rhs) => {
                let (one, more) = (at.number(1), at.less(rhs, lhs));
                at.sub(one, more)
            }
            Action::Negate(value) => at.scale(value, -1),
            Action::Scale(value, factor) => at.scale(value, factor),
            Action::Print { value, newline } => at.print(value, newline),
            Action::Text(text) => at.text(text),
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
            Node::Add { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_add),
            Node::Sub { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_sub),
            Node::Mul { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_mul),
            Node::Div { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_div),
            Node::Rem { lhs, rhs } => frame.binary([lhs, rhs], i64::checked_rem),
            Node::Pow { lhs, rhs } => {
                frame.binary([lhs, rhs], |a, b| a.checked_pow(b.try_into().ok()?))
            }
            Node::Less { lhs, rhs } => frame.binary([lhs, rhs], |a, b| Some((a < b).into())),
            Node::Scale { value, factor } => number(frame.value(value)?.checked_mul(factor)),
            Node::Print { value, newline } => {
                frame.print("", Some(value), if newline { "\n" } else { "" })
            }
            Node::Text { text } => frame.print(text, None, ""),
            Node::Func { .. } | Node::Unrecognized(_) => Err(format!("cannot run {inst:?}").into()),
        }
    }
}

static TALLY: Dialect<Op> = Dialect::with_hooks(|migrator| {
    // Tally has loops and conditions, but no jumps.
    let migrator = migrator.declare_jumps(&[])?;
    migrator.up("2", "at_most", expand_at_most)?.down("2", "scale", expand_scale)
});

/// `a <= b` becomes `1 - (b < a)`.
fn expand_at_most(inst: Inst<'_, irmod::Op<'_>>, builder: &mut Builder<'_>) -> irmod::Result<()> {
    let (ops, mut fields) = (builder.table(), Fields::of(inst));
    let (lhs, rhs): (InstId, InstId) = (fields.one()?, fields.one()?);
    builder.replace(inst.id(), |new| {
        let one = new.push(ops.op("number")?).operand(1).id();
        let more = new.push(ops.op("less")?).operands([rhs, lhs]).id();
        new.push(ops.op("sub")?).operands([one, more]);
        Ok(())
    })
}

/// The schema takes `scale` down only if its factor is -1. Any other becomes a `mul`.
fn expand_scale(inst: Inst<'_, irmod::Op<'_>>, builder: &mut Builder<'_>) -> irmod::Result<()> {
    let (ops, mut fields) = (builder.table(), Fields::of(inst));
    let (value, factor): (InstId, u64) = (fields.one()?, fields.one()?);
    builder.replace(inst.id(), |new| {
        let factor = new.push(ops.op("number")?).operand(factor).id();
        new.push(ops.op("mul")?).operands([value, factor]);
        Ok(())
    })
}

//! A quick proof that two modules' instructions differ, for when it does not matter how.

use std::hash::{Hash, Hasher};

use irmod_core::comparison::{Comparison, Leniency, Role};

use super::outline::{hash, hasher, identity};
use super::program::Program;
use crate::error::Result;
use crate::module::Operand;

/// Whether one has more instructions of some op, or with some numbers and strings, than the other.
/// If not, they may yet differ in their order or their references.
pub(super) fn differs(
    programs: [Program<'_>; 2],
    comparison: &dyn Comparison,
    leniency: Leniency,
) -> Result<bool> {
    let [old, new] = programs.map(|program| Census::new(program, comparison, leniency));
    Ok(old.of_ops() != new.of_ops() || old.of_operands()? != new.of_operands()?)
}

struct Census<'a> {
    program: Program<'a>,
    /// By index in the module's op list. None for an op whose instructions may be ignored.
    op_hashes: Vec<Option<u64>>,
}

impl<'a> Census<'a> {
    fn new(program: Program<'a>, comparison: &dyn Comparison, leniency: Leniency) -> Self {
        // Whatever has a role may be there for debug information alone.
        let counts = |op| !leniency.ignore_debug || program.role(op, comparison) == Role::default();
        let ops = program.view.module().ops();
        let op_hashes = ops.map(|(op, _)| counts(op).then(|| hash(identity(op)))).collect();
        Self { program, op_hashes }
    }

    /// A sum of hashes, so that no order counts.
    fn of_ops(&self) -> u64 {
        let counts = self.program.view.module().ops().map(|(_, count)| u64::from(count));
        let weighed = counts.zip(&self.op_hashes).filter_map(|(n, &op)| Some(op?.wrapping_mul(n)));
        weighed.fold(0, u64::wrapping_add)
    }

    fn of_operands(&self) -> Result<u64> {
        let mut sum = 0u64;
        for inst in self.program.view.instructions()? {
            let Some(op) = self.op_hashes[inst.op_index()] else { continue };
            let mut content = hasher();
            op.hash(&mut content);
            for operand in inst.operands().filter(|it| !matches!(it, Operand::Ref(_))) {
                operand.hash(&mut content);
            }
            sum = sum.wrapping_add(content.finish());
        }
        Ok(sum)
    }
}

//! What a DXIL module uses that its op list does not show.

use std::collections::BTreeSet;

use foldhash::HashSet;
use irmod_core::Result;
use irmod_core::limits;
use irmod_core::module::{Inst, Module, Op, Operand, StoredOp};
use irmod_core::schema::{OpDef, SpecVersion, Table};

use super::callee::Callee;
use crate::dxil::container::{CONTAINER, Container, LIBRARY, PROGRAM, STAGES};
use crate::dxil::dialect::DIALECT;

#[derive(Default)]
pub(super) struct Usage<'a> {
    /// Each op with a function that it is called through, such as `unary.f32`, and the number of
    /// arguments after the opcode.
    pub callees: BTreeSet<(StoredOp<'a>, Callee, usize)>,
    /// Each op with a stage that reaches it. A library's own functions have their callers' stages.
    pub stages: BTreeSet<(StoredOp<'a>, &'static str)>,
}

impl<'a> Usage<'a> {
    pub fn of(module: &'a Module) -> Result<Self> {
        let no_ops = Table::empty(DIALECT);
        let view = module.resolve_ops(&no_ops)?;
        let stored = |inst: Inst<'_, Op<'_>>| module.op_list().get(inst.op_index());
        let is_function = |inst: &Inst<'_, _>| stored(*inst) == StoredOp::of(OpDef::function());
        let functions: Vec<_> = view.roots()?.filter(is_function).collect();

        let mut usage = Self::default();
        let calls = functions.iter().flat_map(|function| function.children());
        let calls = calls.map(|call| (stored(call), call.ty(), call.operands().len()));
        for (op, ty, arguments) in calls.collect::<HashSet<_>>() {
            let ty = ty.map(|ty| view.get(ty)).transpose()?;
            let callee = ty.and_then(|ty| ty.operand(0)?.bytes()).unwrap_or_default();
            let callee = String::from_utf8_lossy(callee);
            limits::check_op_name(&callee).map_err(|error| module.blame(error))?;
            usage.callees.insert((op, Callee(callee.into_owned()), arguments));
        }
        // Each stage reaches its entry points, and whatever those call.
        for stage in STAGES.into_iter().filter(|&stage| stage != LIBRARY) {
            let is_of_stage = |function: &&Inst<'_, _>| function.operand(1) == Some(stage.into());
            let mut pending: Vec<_> = functions.iter().filter(is_of_stage).copied().collect();
            let mut seen = HashSet::default();
            while let Some(function) = pending.pop() {
                usage.stages.extend(function.children().map(|call| (stored(call), stage)));
                for callee in function.operands().filter_map(Operand::target) {
                    if seen.insert(callee) {
                        pending.push(view.get(callee)?);
                    }
                }
            }
        }
        Ok(usage)
    }
}

/// The shader model in a module's container, which may be below that of its DXIL version.
pub(super) fn shader_model(module: &Module) -> Result<Option<SpecVersion>> {
    let Some(file) = module.attachment(CONTAINER) else { return Ok(None) };
    let Some(program) = Container::parse(file.bytes()?)?.part(PROGRAM) else { return Ok(None) };
    Ok(Some(program.program()?.shader_model()))
}

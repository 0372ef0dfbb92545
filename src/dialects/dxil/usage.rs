//! What a DXIL module uses that its op list does not show.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::container::{CONTAINER, Container, LIBRARY, PROGRAM, STAGES};
use crate::error::Result;
use crate::limits;
use crate::module::{Inst, Module, Op, Operand, StoredOp};
use crate::schema::{OpDef, SpecVersion, Table};

const SCALARS: [&str; 8] = ["f16", "f32", "f64", "i1", "i8", "i16", "i32", "i64"];

#[derive(Default)]
pub(crate) struct Usage<'a> {
    /// Each op with a function that it is called through, such as `unary.f32`, and the number of
    /// arguments after the opcode.
    pub callees: BTreeSet<(StoredOp<'a>, String, usize)>,
    /// Each op with a stage that reaches it. A library's own functions have their callers' stages.
    pub stages: BTreeSet<(StoredOp<'a>, &'static str)>,
}

impl<'a> Usage<'a> {
    pub fn of(module: &'a Module) -> Result<Self> {
        let no_ops = Table::empty(super::DIALECT);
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
            usage.callees.insert((op, callee.into_owned(), arguments));
        }
        for stage in STAGES.into_iter().filter(|&stage| stage != LIBRARY) {
            let is_of_stage = |function: &&Inst<'_, _>| function.operand(1) == Some(stage.into());
            let mut pending: Vec<_> = functions.iter().filter(is_of_stage).copied().collect();
            let mut seen = HashSet::default();
            while let Some(function) = pending.pop() {
                usage.stages.extend(function.children().map(|call| (stored(call), stage)));
                for callee in function.operands().filter_map(Operand::target) {
                    pending.extend(seen.insert(callee).then(|| view.get(callee)).transpose()?);
                }
            }
        }
        Ok(usage)
    }
}

/// The shader model in a module's container, which may be below that of its DXIL version.
pub(crate) fn shader_model(module: &Module) -> Result<Option<SpecVersion>> {
    let Some(file) = module.attachment(CONTAINER) else { return Ok(None) };
    let Some(program) = Container::parse(file.bytes()?)?.part(PROGRAM) else { return Ok(None) };
    let model = program.program()?.profile as u8;
    Ok(Some(SpecVersion { major: model >> 4, minor: model & 0xf }))
}

/// A callee's class, and its overload.
pub(crate) fn split_callee(callee: &str) -> (&str, &str) {
    callee.split_once('.').unwrap_or((callee, ""))
}

/// Whether `op` has the overload that a callee's name ends with.
pub(crate) fn has_overload(op: &OpDef, overload: &str) -> bool {
    let allowed = op.overloads();
    // Only a structure's name has dots, and it is last if it is there at all.
    let given: Vec<_> =
        overload.splitn(allowed.len().max(1), '.').filter(|it| !it.is_empty()).collect();
    given.len() == allowed.len()
        && given
            .iter()
            .zip(allowed)
            .all(|(given, allowed)| allowed.iter().any(|ty| is_a(given, ty)))
}

/// Whether a type, as a callee's name spells it, is one that a table spells `ty`.
fn is_a(given: &str, ty: &str) -> bool {
    let element =
        given.strip_prefix('v').map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit()));
    match element.filter(|element| SCALARS.contains(element)) {
        Some(element) => {
            ty.strip_prefix("vec<").and_then(|it| it.strip_suffix('>')) == Some(element)
        }
        None if SCALARS.contains(&given) => given == ty,
        None => ty == "udt" || ty == "obj",
    }
}

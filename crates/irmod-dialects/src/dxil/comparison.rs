//! What comparing two modules has to know of DXIL.

use std::collections::BTreeMap;

use irmod_core::Result;
use irmod_core::comparison::{Comparison, Leniency, Node, Notes, Part, Role, Signature};
use irmod_core::module::{InstId, Module, StoredOp, Symbol, SymbolKind};
use irmod_core::native::Naming;
use irmod_core::schema::{OpDef, Schema};

use super::container::{CONTAINER, Container, PROGRAM, Span};
use super::expand::{self, expand};

/// A copy of the program with the names that reflection gives.
const REFLECTION: &[u8; 4] = b"STAT";
/// The program with debug information, its file's name, and its sources.
const DEBUG: [&[u8; 4]; 5] = [b"ILDB", b"ILDN", b"SRCI", b"PDBI", REFLECTION];
/// The compiler's version, and a digest of the metadata in a layout that grows with each release.
const OF_THE_WRITER: [&[u8; 4]; 2] = [b"VERS", b"PSV0"];
const HASH: &[u8; 4] = b"HASH";
const SIGNATURE: std::ops::Range<usize> = 4..20;

pub(super) struct Dxil;

fn file(module: &Module) -> Result<Option<&[u8]>> {
    module.attachment(CONTAINER).map(|attachment| attachment.bytes()).transpose()
}

impl Comparison for Dxil {
    fn role(&self, op: StoredOp<'_>, _: Option<&OpDef>) -> Role {
        let is_other = op.name.is_some_and(|name| expand::DECLARATIONS.contains(&name));
        // Expanding leaves debug information out, so the only use of a role is to order the roots.
        Role { is_value: !is_other, ..Role::default() }
    }

    fn name<'a>(&self, inst: Node<'a>) -> Option<(InstId, &'a [u8])> {
        inst.stored_op().name.filter(|name| expand::NAMED.contains(name))?;
        Some((inst.id(), super::import::source_name(inst.operand(0)?.bytes()?)))
    }

    fn has_unordered_values(&self) -> bool {
        true
    }

    fn has_declarations(&self) -> bool {
        true
    }

    fn has_chosen_version(&self) -> bool {
        true
    }

    /// The stage, and the type of an export. The rest of an entry point is compared as its interface.
    fn signatures<'a>(
        &self,
        inst: Node<'a>,
        symbol: Symbol<'_>,
        _: Notes<'a, '_>,
    ) -> Vec<Signature<'a>> {
        let ty = inst.ty().filter(|_| symbol.kind != SymbolKind::EntryPoint);
        vec![inst.operand(1).into_iter().chain([ty.into()]).collect()]
    }

    /// The whole LLVM module, in place of its `dx.op` calls.
    fn whole_program(
        &self,
        module: &Module,
        schema: &Schema,
        leniency: Leniency,
    ) -> Result<Option<Module>> {
        if module.attachment(CONTAINER).is_none() {
            return Ok(None);
        }
        let file = schema.export(module)?;
        let naming = Naming { schema, reader: Some(schema.latest()) };
        expand(&Container::parse(&file)?.program()?, naming, leniency).map(Some)
    }

    /// The programs may be other bytes for a reason that the leniency does not excuse.
    fn unlisted_difference(&self, [old, new]: [&Module; 2], leniency: Leniency) -> Option<String> {
        let program = |module| {
            let container = Container::parse(file(module).ok().flatten()?).ok()?;
            Some(container.part(PROGRAM)?.bytes)
        };
        let should_be_equal = leniency.same_writer && !leniency.ignore_debug;
        (should_be_equal && program(old) != program(new)).then(|| "DXIL part".to_owned())
    }

    fn attachments(&self) -> &'static [&'static str] {
        &[CONTAINER]
    }

    fn compare_attachments(&self, modules: [&Module; 2], leniency: Leniency) -> Result<Vec<Part>> {
        let files = match [file(modules[0])?, file(modules[1])?] {
            [Some(old), Some(new)] if old != new => [old, new],
            [old, new] if old == new => return Ok(Vec::new()),
            _ => return Ok(vec![Part::Differs(CONTAINER.into())]),
        };
        let mut parts = BTreeMap::<_, [Vec<&[u8]>; 2]>::new();
        for (side, file) in files.into_iter().enumerate() {
            for (tag, part) in Container::parse(file)?.parts {
                parts.entry(tag).or_default()[side].push(part.bytes);
            }
        }
        parts.retain(|_, [old, new]| old != new);

        let mut found = Vec::new();
        let [is_signed, stays_signed] =
            files.map(|file| file[SIGNATURE].iter().any(|&byte| byte != 0));
        if is_signed != stays_signed {
            found.push(Part::Differs("signature".into()));
        } else if parts.is_empty() {
            found.push(Part::Differs(CONTAINER.into()));
        }
        for (&tag, [old, new]) in &parts {
            let name = format!("{} part", tag.escape_ascii());
            match (tag, &old[..], &new[..]) {
                (PROGRAM, [_, old @ ..], [_, new @ ..]) if old == new => {}
                (HASH, ..) if parts.len() > 1 => {}
                _ if DEBUG.contains(&tag) && leniency.ignore_debug => {}
                _ if OF_THE_WRITER.contains(&tag) && !leniency.same_writer => {}
                (REFLECTION, [old], [new])
                    if !leniency.same_writer
                        && let [Ok(old), Ok(new)] =
                            [old, new].map(|it| reflection(it, leniency)) =>
                {
                    found.push(Part::Nested(name, [old, new]));
                }
                _ => found.push(Part::Differs(name)),
            }
        }
        Ok(found)
    }
}

fn reflection(bytes: &[u8], leniency: Leniency) -> Result<Module> {
    let naming = Naming { schema: super::schema(), reader: None };
    expand(&Span { bytes, offset: 0 }.program()?, naming, leniency)
}

//! From the model to a `.slang-module`, for the compiler that wrote the original.

use std::io::Write;

use irmod_core::module::{Block, InstId, Module, Operand, Operands, StoredOp};
use irmod_core::schema::{Schema, Table};
use irmod_core::threads;
use irmod_core::{Error, ErrorKind, Result};

use super::fossil::{Counts, IrWriter};
use super::ids::{self, Payload};
use super::riff::Riff;
use super::{archive, container};

/// Roughly, with its share of the AST.
const BYTES_PER_INSTRUCTION: usize = 64;

pub(super) fn export(module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
    match module.attachment(archive::ATTACHMENT) {
        Some(attachment) => archive::wrap(attachment, || riff(module, schema), out),
        None => riff(module, schema)?.write(out),
    }
}

fn riff(module: &Module, schema: &Schema) -> Result<Riff> {
    let lacking = || {
        Error::invalid(
            "a Slang file needs the container and AST that only slangc can make, and this module has none",
        )
    };
    let attached = module.attachment(container::CONTAINER).ok_or_else(lacking)?;
    let mut riff = Riff::parse(attached.shared_bytes()?).map_err(|error| {
        Error::malformed(format_args!("in the attachment \"{}\": {error}", container::CONTAINER))
    })?;
    let ast = module.attachment(container::AST);
    let read_ast = || ast.ok_or_else(lacking)?.shared_bytes();
    let (ir, ast) = threads::both(
        module.len().saturating_mul(BYTES_PER_INSTRUCTION),
        || ir(module, schema),
        read_ast,
    );
    let ir = ir?;
    let (ir_blob, _) = container::blob(&mut riff, &container::IR_TAG).ok_or_else(lacking)?;
    *ir_blob = ir.into();
    if let Some((blob, _)) = container::blob(&mut riff, &container::AST_TAG) {
        *blob = ast?.clone();
    }
    Ok(riff)
}

/// The arrays that are attached whole, and so are not among the operands.
struct Loose<'a> {
    literals: Option<&'a [u8]>,
    strings: Option<(&'a [u8], &'a [u8])>,
}

impl<'a> Loose<'a> {
    fn of(module: &'a Module) -> Result<Self> {
        let get = |name| module.attachment(name).map(|attachment| attachment.bytes()).transpose();
        let numbers = |name| Result::<_>::Ok(get(name)?.map(|bytes| &bytes[..bytes.len() / 8 * 8]));
        let strings = numbers(container::STRING_LENGTHS)?.zip(get(container::STRING_BYTES)?);
        Ok(Self { literals: numbers(container::LITERALS)?, strings })
    }

    /// The value that an instruction with this ID has as its last operand.
    fn payload(&self, id: u32) -> Payload {
        match ids::payload(id) {
            Payload::Literal if self.literals.is_some() => Payload::None,
            Payload::String if self.strings.is_some() => Payload::None,
            payload => payload,
        }
    }
}

/// An instruction whose descendants are being written.
struct Ancestor {
    position: u32,
    last_descendant: u32,
    /// So far.
    children: u32,
}

fn ir(module: &Module, schema: &Schema) -> Result<Vec<u8>> {
    module.check_instructions()?;
    let blocks = module.blocks()?;
    let loose = Loose::of(module)?;
    if blocks.first().is_none_or(|block| block.entry(0).descendants() as usize + 1 != module.len())
    {
        return Err(Error::invalid("a Slang module has exactly one root instruction"));
    }
    // A module that is as Slang wrote it has every ID, and so needs no table.
    let is_edited = module.native_digest().is_none();
    let producer = module.header().producer.as_deref().filter(|_| is_edited);
    let release = producer.and_then(|compiler| ids::release(schema, compiler));
    check_version(module, release)?;
    let op = |(op, _)| native_id(op, module, release, schema).map(|id| (id, loose.payload(id)));
    let ops: Vec<_> = module.ops().map(op).collect::<Result<_>>()?;
    let mut writer = IrWriter::new(module.header(), count(module, &blocks, &ops, &loose)?)?;
    writer.literals(loose.literals.unwrap_or_default());
    let (lengths, bytes) = loose.strings.unwrap_or_default();
    writer.strings(lengths, bytes);

    let mut ancestors: Vec<Ancestor> = Vec::new();
    let mut position = 0;
    for block in &blocks {
        for (row, mut operands) in block.rows() {
            if row.column.is_some() {
                let problem = "has a column, which a Slang module cannot hold";
                return Err(module.unwritable(InstId::at(position), problem));
            }
            let (id, payload) = ops[row.op as usize];
            match take_payload(&mut operands, payload) {
                Some(Operand::Literal(value)) => writer.literals(&value.to_le_bytes()),
                Some(Operand::Bytes(text)) => {
                    writer.strings(&(text.len() as u64).to_le_bytes(), text)
                }
                _ => {}
            }
            writer.instruction(id, operands.len() as u32, row.location);
            writer.reference(row.ty);
            for operand in operands {
                if !matches!(operand, Operand::Ref(_) | Operand::Null) {
                    return Err(module.unwritable(
                        InstId::at(position),
                        "has an operand that is not a reference",
                    ));
                }
                writer.reference(operand.target());
            }
            if let Some(parent) = ancestors.last_mut() {
                parent.children += 1;
            }
            if row.descendants > 0 {
                let last_descendant = position + row.descendants;
                ancestors.push(Ancestor { position, last_descendant, children: 0 });
            }
            while let Some(done) = ancestors.pop_if(|open| open.last_descendant == position) {
                writer.set_child_count(done.position, done.children);
            }
            position += 1;
        }
    }
    Ok(writer.finish())
}

#[inline]
fn take_payload<'a>(operands: &mut Operands<'a>, payload: Payload) -> Option<Operand<'a>> {
    if payload == Payload::None { None } else { operands.next_back() }
}

fn count(
    module: &Module,
    blocks: &[&Block],
    ops: &[(u32, Payload)],
    loose: &Loose<'_>,
) -> Result<Counts> {
    let (lengths, bytes) = loose.strings.unwrap_or_default();
    let mut counts = Counts {
        literals: loose.literals.unwrap_or_default().len() / 8,
        strings: lengths.len() / 8,
        string_bytes: bytes.len(),
        ..Counts::default()
    };
    for block in blocks {
        for entry in block.entries() {
            counts.references += entry.operands().len();
            counts.locations += usize::from(entry.location().is_some());
            let payload = ops[entry.op()].1;
            if payload != Payload::None {
                match (payload, take_payload(&mut entry.operands(), payload)) {
                    (Payload::Literal, Some(Operand::Literal(_))) => counts.literals += 1,
                    (Payload::String, Some(Operand::Bytes(text))) => {
                        counts.strings += 1;
                        counts.string_bytes += text.len();
                    }
                    _ => {
                        let id = InstId::at(counts.instructions as u32);
                        return Err(module.unwritable(id, "needs its value as its last operand"));
                    }
                }
                counts.references -= 1;
            }
            counts.instructions += 1;
        }
    }
    Ok(counts)
}

/// An edit may not give the file a module version that its compiler does not read.
fn check_version(module: &Module, writer: Option<&Table>) -> Result<()> {
    let version = module.header().version.unwrap_or(0);
    match writer {
        Some(table) if table.module_versions().is_some_and(|it| !it.contains(&version)) => {
            let message = format_args!(
                "the file would claim to be from {table}, which has no module version {version}"
            );
            Err(Error::new(ErrorKind::Incompatible, message))
        }
        _ => Ok(()),
    }
}

/// The ID by which the module's writer knows an op. An edit may have used another release's table.
fn native_id(
    op: StoredOp<'_>,
    module: &Module,
    writer: Option<&Table>,
    schema: &Schema,
) -> Result<u32> {
    if op.signature.is_some() {
        let message = format_args!("`{op}` has a signature, which a Slang module cannot hold");
        return Err(Error::invalid(message));
    }
    let header = module.header();
    let id = match (op.name, writer) {
        _ if module.native_digest().is_some() => op.id,
        (None, _) => op.id,
        (Some(name), Some(table)) => table
            .by_stable_name(name)
            .filter(|known| known.revision() == op.revision)
            .and_then(|known| known.id()),
        (Some(_), None) => {
            op.id.filter(|&id| ids::name(id, None, schema, header.version.unwrap_or(0)) == op)
        }
    };
    id.ok_or_else(|| {
        let message = format_args!(
            "the file would claim to be from {}, which has no `{op}`",
            header.writer()
        );
        Error::new(ErrorKind::Incompatible, message)
    })
}

//! From the model to a SPIR-V binary. Operands describe themselves, so only an edited module
//! needs the grammar: to give its new instructions ids.

use std::io::Write;

use foldhash::HashMap;
use irmod_core::module::{BLOCK_LEN, Block, Entry, InstId, Module, Operand, StoredOp};
use irmod_core::schema::{OpDef, Schema};
use irmod_core::threads;
use irmod_core::{Error, Result};

use super::binary::{self, Word, value};
use super::header::FileHeader;
use super::plan;

/// How many blocks are encoded before any is written.
const BATCH_BLOCKS: usize = 16;

pub(super) fn export(module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
    let blocks = module.blocks()?;
    let mut ids = Vec::with_capacity(module.len());
    for block in &blocks {
        block.native_ids(&mut ids);
    }
    let FileHeader { words: mut header, is_big_endian } = FileHeader::of(module)?;
    let undefined_types = undefined_types(module)?;
    let opcodes = Vec::with_capacity(module.ops().len());
    let mut encoder = Encoder { module, opcodes, ids, undefined_types };
    if module.native_digest().is_some() {
        for (op, _) in module.ops() {
            encoder.opcodes.push(opcode(op, op.id)?);
        }
    } else {
        encoder.complete(schema, &blocks, &mut header)?;
    }

    let mut write = |words: &mut [Word]| {
        if is_big_endian {
            binary::swap_byte_order(words.as_flattened_mut());
        }
        out.write_all(words.as_flattened())
    };
    write(&mut header)?;
    for (batch, first) in blocks.chunks(BATCH_BLOCKS).zip((0..).step_by(BATCH_BLOCKS)) {
        let encode = |index| encoder.block(batch[index], (first + index) * BLOCK_LEN);
        for mut words in threads::try_map(batch.len(), encode)? {
            write(&mut words)?;
        }
    }
    Ok(())
}

fn undefined_types(module: &Module) -> Result<HashMap<u32, Word>> {
    let attachment = module.attachment(binary::UNDEFINED_TYPES);
    let bytes = attachment.map_or(Ok(&[][..]), |attachment| attachment.bytes())?;
    let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0;
    Ok(pairs.iter().map(|&[result, ty]| (value(result), ty)).collect())
}

#[inline]
fn opcode(op: StoredOp<'_>, id: Option<u32>) -> Result<u32> {
    if op.signature.is_some() {
        return Err(Error::invalid(format_args!(
            "`{op}` has a signature, which SPIR-V cannot hold"
        )));
    }
    id.filter(|&id| id <= 0xffff)
        .ok_or_else(|| Error::invalid(format_args!("`{op}` has no SPIR-V opcode")))
}

struct Encoder<'a> {
    module: &'a Module,
    /// By index in the op list.
    opcodes: Vec<u32>,
    /// Each instruction's result id, or 0.
    ids: Vec<u32>,
    undefined_types: HashMap<u32, Word>,
}

impl Encoder<'_> {
    /// Supplies what a module that was built or edited may lack: opcodes, ids and a bound.
    fn complete(&mut self, schema: &Schema, blocks: &[&Block], header: &mut [Word]) -> Result<()> {
        let mut definitions = Vec::new();
        for (op, _) in self.module.ops() {
            let latest = || schema.latest().by_stable_name(op.name?);
            let known = plan::definition(schema, op).map(|(_, known)| known).or_else(latest);
            self.opcodes.push(opcode(op, op.id.or(known.and_then(OpDef::id)))?);
            definitions.push(known.filter(|_| !op.raw));
        }
        let out_of_ids = || Error::invalid("the module has run out of SPIR-V ids");
        let highest = self.ids.iter().copied().max().unwrap_or(0);
        let after_highest = highest.checked_add(1).ok_or_else(out_of_ids)?;
        let mut bound = value(header[binary::BOUND_WORD]).max(after_highest);
        let mut taken = foldhash::HashSet::default();
        for (position, (row, _)) in blocks.iter().flat_map(|block| block.rows()).enumerate() {
            if row.location.is_some() {
                return Err(
                    self.refusal(position, "has a location, for which SPIR-V uses `OpLine`")
                );
            }
            if row.column.is_some() {
                return Err(self.refusal(position, "has a column, for which SPIR-V uses `OpLine`"));
            }
            let id = &mut self.ids[position];
            if let Some(op) = definitions[row.op as usize] {
                let (takes_type, has_result, _) = plan::split_result(op);
                if !has_result {
                    *id = 0;
                } else if *id == 0 {
                    *id = bound;
                    bound = bound.checked_add(1).ok_or_else(out_of_ids)?;
                }
                let has_type = row.ty.is_some() || self.undefined_types.contains_key(id);
                if has_type != takes_type {
                    let problem = if has_type { "takes no type" } else { "needs a type" };
                    return Err(self.refusal(position, problem));
                }
            }
            if *id != 0 && !taken.insert(*id) {
                return Err(self.refusal(position, "has the id of an earlier instruction"));
            }
        }
        header[binary::BOUND_WORD] = bound.to_le_bytes();
        if let Some(version) = self.module.header().version {
            header[binary::VERSION_WORD] = binary::version_word(version).to_le_bytes();
        }
        Ok(())
    }

    fn block(&self, block: &Block, start: usize) -> Result<Vec<Word>> {
        let mut words = Vec::with_capacity(3 * block.len() as usize + block.value_count());
        for (entry, position) in block.entries().zip(start..) {
            self.instruction(entry, position, &mut words)
                .map_err(|problem| self.refusal(position, problem))?;
        }
        Ok(words)
    }

    #[inline(always)]
    fn instruction(
        &self,
        entry: Entry<'_>,
        position: usize,
        words: &mut Vec<Word>,
    ) -> Result<(), &'static str> {
        let id_of = |target: InstId| match self.ids[target.index()] {
            0 => Err("refers to an instruction that has no result"),
            id => Ok(id.to_le_bytes()),
        };
        let (first, id) = (words.len(), self.ids[position]);
        words.push([0; 4]);
        match entry.ty() {
            Some(ty) => words.push(id_of(ty)?),
            None if self.undefined_types.is_empty() => {}
            None => words.extend(self.undefined_types.get(&id)),
        }
        if id != 0 {
            words.push(id.to_le_bytes());
        }
        for operand in entry.operands() {
            match operand {
                Operand::Ref(target) => words.push(id_of(target)?),
                Operand::Literal(literal) => match u32::try_from(literal) {
                    Ok(word) => words.push(word.to_le_bytes()),
                    Err(_) => return Err("has a literal that is wider than a word"),
                },
                Operand::Bytes(text) => put_string(text, words)?,
                Operand::Null => return Err("has a null operand"),
            }
        }
        let len = u16::try_from(words.len() - first).map_err(|_| "has more than 65,535 words")?;
        words[first] = (u32::from(len) << 16 | self.opcodes[entry.op()]).to_le_bytes();
        Ok(())
    }

    #[cold]
    fn refusal(&self, position: usize, problem: &str) -> Error {
        self.module.unwritable(InstId::at(position as u32), problem)
    }
}

fn put_string(text: &[u8], words: &mut Vec<Word>) -> Result<(), &'static str> {
    let start = words.len();
    let (whole, rest) = text.as_chunks();
    words.extend_from_slice(whole);
    words.push(std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)));
    match binary::split_string(&words[start..]) {
        Some((read, _)) if read.len() == text.len() => Ok(()),
        _ => Err("has a string with a zero byte in it"),
    }
}

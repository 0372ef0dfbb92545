//! The list of ops that a manifest or a vocabulary has.

use super::layout::Version;
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{OpList, StoredOp};
use crate::wire::{Reader, put_bytes, put_number};

// An op's first number in version 2.
/// A name and a signature, and no more.
const DERIVED: u32 = 0;
/// Any op.
const FULL: u32 = 1;
/// From here up, an ID that has its preset name.
const PRESET: u32 = 2;

// The low bits of an op's revision field.
const HAS_ID: u64 = 1;
const RAW: u64 = 2;

pub(super) fn write_ops(out: &mut Vec<u8>, ops: &OpList, version: Version) {
    // The names are one string, so that a load makes one UTF-8 check however many there are.
    let mut names = Vec::with_capacity(ops.text_len());
    let mut entries = Vec::with_capacity(8 * ops.len());
    let mut previous = "";
    for index in 0..ops.len() {
        match (version, ops.preset_id(index)) {
            (Version::One, _) => write_first_op(ops.get(index), &mut names, &mut entries),
            (_, Some(id)) => put_number(&mut entries, (PRESET + id).into()),
            (_, None) => {
                let op = ops.get(index);
                write_op(op, previous, &mut names, &mut entries);
                previous = op.name.unwrap_or_default();
            }
        }
        put_number(&mut entries, ops.count(index).into());
    }
    put_bytes(out, &names);
    put_number(out, ops.len() as u64);
    out.extend(entries);
}

fn write_op(op: StoredOp<'_>, previous: &str, names: &mut Vec<u8>, entries: &mut Vec<u8>) {
    let name = op.name.unwrap_or_default();
    let signature = op.signature.unwrap_or_default();
    let is_derived = op.id.is_none() && op.revision == 0 && !op.raw;
    put_number(entries, if is_derived { DERIVED } else { FULL }.into());
    let equal_bytes = name.bytes().zip(previous.bytes()).take_while(|(a, b)| a == b).count();
    let shared = name.floor_char_boundary(equal_bytes);
    put_number(entries, shared as u64);
    for text in [&name[shared..], signature] {
        put_number(entries, text.len() as u64);
        names.extend(text.as_bytes());
    }
    if !is_derived {
        write_numbers(op, entries);
    }
}

/// Version 1 has no signatures. In a digest, one follows its op's name after a byte that no name has.
fn write_first_op(op: StoredOp<'_>, names: &mut Vec<u8>, entries: &mut Vec<u8>) {
    let start = names.len();
    names.extend(op.name.unwrap_or_default().as_bytes());
    if let Some(signature) = op.signature {
        names.push(0xff);
        names.extend(signature.as_bytes());
    }
    put_number(entries, (names.len() - start) as u64);
    write_numbers(op, entries);
}

fn write_numbers(op: StoredOp<'_>, entries: &mut Vec<u8>) {
    let bits = op.id.map_or(0, |_| HAS_ID) | if op.raw { RAW } else { 0 };
    put_number(entries, u64::from(op.revision) << 2 | bits);
    op.id.into_iter().for_each(|id| put_number(entries, id.into()));
}

pub(super) fn read_ops(reader: &mut Reader<'_>, version: Version) -> Result<OpList> {
    let mut names = Names(reader.text()?);
    let len = reader.count()?;
    limits::check("distinct ops", len as u64, limits::OPS)?;
    let mut ops = OpList::with_capacity(len, 2 * names.0.len());
    let mut name = String::new();
    let mut instructions = 0;
    let mut read_count =
        |reader: &mut Reader<'_>| reader.u32().inspect(|&count| instructions += u64::from(count));
    for _ in 0..len {
        let form = if version == Version::One { FULL } else { reader.u32()? };
        if let Some(id) = form.checked_sub(PRESET) {
            ops.push_preset(id, read_count(reader)?).ok_or_else(broken)?;
            continue;
        }
        let shared = if version == Version::One { 0 } else { reader.u32()? as usize };
        if !name.is_char_boundary(shared) {
            return Err(broken());
        }
        name.truncate(shared);
        name.push_str(names.next(reader)?);
        limits::check_op_name(&name)?;
        let mut op = StoredOp::new(Some(&name), None, 0);
        if version != Version::One {
            let signature = names.next(reader)?;
            limits::check_signature(signature)?;
            op.signature = Some(signature).filter(|signature| !signature.is_empty());
        }
        if form == FULL {
            let bits = reader.number()?;
            op.revision = u32::try_from(bits >> 2).map_err(|_| broken())?;
            op.raw = bits & RAW != 0;
            op.id = (bits & HAS_ID != 0).then(|| reader.u32()).transpose()?;
        }
        ops.push(op, read_count(reader)?);
    }
    limits::check("instructions", instructions, limits::INSTRUCTIONS)?;
    if names.0.is_empty() { Ok(ops) } else { Err(broken()) }
}

/// What is left of the string of all names.
struct Names<'a>(&'a str);

impl<'a> Names<'a> {
    /// As much of it as the next number says.
    #[inline(always)]
    fn next(&mut self, reader: &mut Reader<'_>) -> Result<&'a str> {
        let next;
        (next, self.0) = self.0.split_at_checked(reader.u32()? as usize).ok_or_else(broken)?;
        Ok(next)
    }
}

fn broken() -> Error {
    Error::malformed("the op list does not match its names")
}

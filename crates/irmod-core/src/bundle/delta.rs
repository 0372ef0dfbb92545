//! A delta: some files of a patch, compressed against some files of its base.

use std::ops::Range;

use zstd::zstd_safe::{self, DCtx};

use super::coding::mislinked;
use super::renumbering::Renumbering;
use crate::error::{Error, Result};
use crate::format::compress;
use crate::wire::{Reader, take_long_step};
use crate::{files, limits};

/// The most files that a delta may hold, and the most that it may refer to.
pub const MOST_FILES: usize = 1 << 18;
/// zstd takes at least four bytes for a block of 128 KiB.
const MOST_EXPANSION: u64 = 32 << 10;

pub(super) struct Delta {
    /// The files, end to end.
    content: Vec<u8>,
    files: Vec<Range<usize>>,
}

impl Delta {
    /// With the bytes of memory that it takes. `base_file` gives a file of the base by its ordinal.
    pub fn read(part: &[u8], base_file: impl Fn(u64) -> Result<Vec<u8>>) -> Result<(Self, usize)> {
        let mut part = Reader(part);
        let plan = compress::unpack_with(part.bytes()?, &[], limits::BUNDLE_PART_BYTES)?;
        let mut plan = Reader(&plan);
        let references = References::read(&mut plan, base_file)?;
        let files = read_files(&mut plan, &references.lens)?;
        plan.finish()?;

        let len = files.last().map_or(0, |file| file.end);
        limits::check("decompressed bytes", len as u64, MOST_EXPANSION * part.0.len() as u64)?;
        let content = decompress(part.0, &references.bytes, len)?;
        let bytes = len + size_of_val(&files[..]);
        Ok((Self { content, files }, bytes))
    }

    pub fn file(&self, slot: usize) -> Result<&[u8]> {
        Ok(&self.content[self.files.get(slot).ok_or_else(mislinked)?.clone()])
    }
}

/// Files of the base, end to end.
#[derive(Default)]
struct References {
    bytes: Vec<u8>,
    lens: Vec<u64>,
}

impl References {
    fn read(plan: &mut Reader<'_>, base_file: impl Fn(u64) -> Result<Vec<u8>>) -> Result<Self> {
        let count = plan.count()?;
        limits::check("files that a delta refers to", count as u64, MOST_FILES as u64)?;
        let mut steps = Reader(plan.bytes()?);
        let mut references = Self::default();
        let mut ordinal = 0;
        for _ in 0..count {
            ordinal = take_long_step(ordinal, steps.number()?);
            let mut file = base_file(ordinal)?;
            Renumbering::read(plan)?.apply(&mut file);
            references.lens.push(file.len() as u64);
            check_total(references.bytes.len() as u64 + file.len() as u64, count)?;
            match references.bytes.is_empty() {
                true => references.bytes = file,
                false => references.bytes.extend_from_slice(&file),
            }
        }
        steps.finish().map(|()| references)
    }
}

/// Each file's length is a step from that of one of the references, or from 0.
fn read_files(plan: &mut Reader<'_>, reference_lens: &[u64]) -> Result<Vec<Range<usize>>> {
    let count = plan.count()?;
    limits::check("files in a delta", count as u64, MOST_FILES as u64)?;
    let mut models = Reader(plan.bytes()?);
    let mut files = Vec::with_capacity(count);
    let (mut model, mut start) = (0, 0_u64);
    for _ in 0..count {
        model = take_long_step(model, models.number()?);
        let model_len = match model.checked_sub(1) {
            Some(index) => *reference_lens.get(index as usize).ok_or_else(mislinked)?,
            None => 0,
        };
        let end = start.saturating_add(take_long_step(model_len, plan.number()?));
        check_total(end, count)?;
        files.push(start as usize..usize::try_from(end).map_err(|_| mislinked())?);
        start = end;
    }
    models.finish().map(|()| files)
}

/// One file may be as large as any module.
fn check_total(bytes: u64, files: usize) -> Result<()> {
    let limit = if files == 1 { limits::MODULE_BYTES } else { limits::BUNDLE_PART_BYTES };
    limits::check("bytes in a delta", bytes, limit)
}

/// The frame has a checksum of its content, so other references than the writer's are noticed.
fn decompress(frame: &[u8], references: &[u8], len: usize) -> Result<Vec<u8>> {
    let failure = |code| {
        Error::malformed(format_args!("cannot decompress: {}", zstd_safe::get_error_name(code)))
    };
    let mut content = files::buffer(len as u64)?;
    let mut context = DCtx::create();
    context.ref_prefix(references).map_err(failure)?;
    context.decompress(&mut content, frame).map_err(failure)?;
    if content.len() == len { Ok(content) } else { Err(mislinked()) }
}

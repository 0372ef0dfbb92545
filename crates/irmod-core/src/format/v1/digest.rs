//! The digest of a module that stands for no native file: the root hash of its plain form in
//! version 1. A digest never changes, so neither may anything here.

use std::io::{BufWriter, Write};
use std::iter::once;

use super::layout::{self, ALIGNMENT, SectionEntry, Tag};
use super::sheet::Written;
use super::sheets;
use crate::error::Result;
use crate::format::layout::Version;
use crate::format::manifest;
use crate::module::{Binding, Digest, Label, Module};
use crate::threads;

/// Sections of up to this size in all are in the head. Otherwise only the first is.
const SMALL_MODULE_BYTES: usize = 16 << 10;

const SOURCE_COLUMNS: Tag = *b"COLS";

struct Section {
    tag: Tag,
    flags: u32,
    len: usize,
    content: Content,
}

enum Content {
    /// With its padding.
    Bytes(Vec<u8>),
    /// That of a section which is too large to be in the head.
    Hash(Digest),
}

impl Section {
    fn new<'a>(tag: Tag, flags: u32, pieces: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let len: usize = pieces.clone().map(<[u8]>::len).sum();
        let padded_len = len.next_multiple_of(ALIGNMENT);
        let pieces = pieces.chain([&[0; ALIGNMENT][..padded_len - len]]);
        let content = if tag == layout::MANIFEST || len <= SMALL_MODULE_BYTES {
            let mut bytes = Vec::with_capacity(padded_len);
            pieces.for_each(|piece| bytes.extend_from_slice(piece));
            Content::Bytes(bytes)
        } else {
            Content::Hash(hash(pieces))
        };
        Self { tag, flags, len, content }
    }

    fn padded_len(&self) -> usize {
        self.len.next_multiple_of(ALIGNMENT)
    }
}

fn hash<'a>(mut pieces: impl Iterator<Item = &'a [u8]>) -> Digest {
    // BLAKE3 is several times faster on this much at once.
    const BUFFER_BYTES: usize = 64 << 10;
    let mut hasher = blake3::Hasher::new();
    let mut buffer = BufWriter::with_capacity(BUFFER_BYTES, &mut hasher);
    let written = pieces.try_for_each(|piece| buffer.write_all(piece));
    written.and_then(|()| buffer.flush()).expect("a hasher takes any write");
    drop(buffer);
    Digest::from(*hasher.finalize().as_bytes())
}

pub(in crate::format) fn root_hash(module: &Module) -> Result<Digest> {
    let sections = sections(module)?;
    let content_len: usize = sections.iter().map(Section::padded_len).sum();
    let in_head = if content_len <= SMALL_MODULE_BYTES { sections.len() } else { 1 };
    let (inside, outside) = sections.split_at(in_head);
    let mut offset = layout::table_end(sections.len() as u64, in_head as u64);
    let head_len = offset as usize + inside.iter().map(Section::padded_len).sum::<usize>();

    let mut head = Vec::with_capacity(head_len);
    for count in [sections.len(), in_head, head_len] {
        head.extend((count as u32).to_le_bytes());
    }
    for section in &sections {
        let Section { tag, flags, len, .. } = *section;
        SectionEntry { tag, flags, offset, len: len as u64 }.write(&mut head);
        offset += section.padded_len() as u64;
    }
    for section in outside {
        let hash = match &section.content {
            Content::Bytes(bytes) => Digest::of(bytes),
            Content::Hash(hash) => *hash,
        };
        head.extend(hash.as_bytes());
    }
    for section in inside {
        let Content::Bytes(bytes) = &section.content else { unreachable!("the head's are kept") };
        head.extend(bytes);
    }
    Ok(Digest::of(&head))
}

fn sections(module: &Module) -> Result<Vec<Section>> {
    let manifest = manifest::write(module, None, Version::One);
    let mut sections = vec![Section::new(layout::MANIFEST, layout::REQUIRED, once(&manifest[..]))];
    let of_sheet = |tag, sheet: Written<'_>| Section::new(tag, layout::REQUIRED, sheet.pieces());
    sections.extend(threads::try_map(module.block_count(), |index| {
        Ok(of_sheet(layout::BLOCK, sheets::write_block(module.block(index)?)?))
    })?);
    let blocks = module.blocks()?;
    if blocks.iter().any(|block| block.has_source_columns()) {
        for block in blocks {
            sections.push(of_sheet(SOURCE_COLUMNS, sheets::write_source_columns(block)?));
        }
    }
    for index in 0..module.shard_count() {
        sections.push(of_sheet(layout::SHARD, sheets::write_shard(module.shard(index)?)?));
    }
    for attachment in module.attachments() {
        let (tag, mut flags) = match attachment.label() {
            Label::Name(_) => (layout::ATTACHMENT, layout::REQUIRED),
            Label::Section(tag) => (*tag, 0),
        };
        if attachment.binding() == Binding::Instructions {
            flags |= layout::BOUND;
        }
        sections.push(Section::new(tag, flags, once(attachment.bytes()?)));
    }
    Ok(sections)
}

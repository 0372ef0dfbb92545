//! The digest of a module that stands for no native file: the root hash of its plain form in
//! version 1. A digest never changes, so neither may anything here.

use super::layout::{self, ALIGNMENT, SectionEntry, Tag};
use super::sheets;
use crate::error::Result;
use crate::format::layout::Version;
use crate::format::manifest;
use crate::module::{Binding, Digest, Label, Module};
use crate::threads;

/// Sections of up to this size in all are in the head. Otherwise only the first is.
const SMALL_MODULE_BYTES: usize = 16 << 10;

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
    fn new(tag: Tag, flags: u32, mut bytes: Vec<u8>) -> Self {
        let len = bytes.len();
        bytes.resize(len.next_multiple_of(ALIGNMENT), 0);
        let content = match tag == layout::MANIFEST || len <= SMALL_MODULE_BYTES {
            true => Content::Bytes(bytes),
            false => Content::Hash(Digest::of(&bytes)),
        };
        Self { tag, flags, len, content }
    }

    fn padded_len(&self) -> usize {
        self.len.next_multiple_of(ALIGNMENT)
    }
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
    let required = |tag, bytes| Section::new(tag, layout::REQUIRED, bytes);
    let mut sections =
        vec![required(layout::MANIFEST, manifest::write(module, None, Version::One))];
    sections.extend(threads::try_map(module.block_count(), |index| {
        Ok(required(layout::BLOCK, sheets::write_block(module.block(index)?)?))
    })?);
    for index in 0..module.shard_count() {
        sections.push(required(layout::SHARD, sheets::write_shard(module.shard(index)?)));
    }
    for attachment in module.attachments() {
        let (tag, mut flags) = match attachment.label() {
            Label::Name(_) => (layout::ATTACHMENT, layout::REQUIRED),
            Label::Section(tag) => (*tag, 0),
        };
        if attachment.binding() == Binding::Instructions {
            flags |= layout::BOUND;
        }
        let bytes = attachment.bytes()?;
        let mut copy = Vec::with_capacity(bytes.len() + ALIGNMENT);
        copy.extend_from_slice(bytes);
        sections.push(Section::new(tag, flags, copy));
    }
    Ok(sections)
}

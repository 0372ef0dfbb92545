//! Which of a file's sections hold what.

use std::ops::Range;
use std::sync::OnceLock;

use super::layout::{self, SectionEntry};
use super::sections::Sections;
use super::sheet;
use crate::error::{Error, Result};
use crate::format::layout::Version;
use crate::format::manifest;
use crate::limits;
use crate::module::{
    AttachmentSlot, BLOCK_LEN, Binding, Identity, Label, Manifest, check_block_size,
};

/// Positions in the section table.
#[derive(Default)]
pub(super) struct Index {
    pub blocks: Range<usize>,
    pub shards: Range<usize>,
    pub code: Range<usize>,
    attachments: Range<usize>,
    /// Those that only a later irmod knows. They are kept as attachments, after the named ones.
    unknown: Vec<usize>,
}

impl Index {
    /// Reads the manifest, and checks that the file has the sections that it lists.
    pub fn read(sections: &Sections) -> Result<(Manifest, Self)> {
        if sections.entries().next().is_none_or(|first| first.tag != layout::MANIFEST) {
            return Err(unlisted(0));
        }
        let mut manifest = sections.read(0, |bytes| manifest::read(&bytes, Version::One))?;
        manifest.identity.get_or_insert(Identity::Content(sections.root_hash()));

        let mut index = Self::default();
        for (position, entry) in sections.entries().enumerate().skip(1) {
            index.add(position, entry)?;
        }
        if !index.fits(&manifest) {
            return Err(unlisted(0));
        }
        index.complete_attachments(sections, &mut manifest.attachments)?;
        Ok((manifest, index))
    }

    /// The position of the module's attachment with this index.
    pub fn attachment(&self, index: usize) -> usize {
        match index.checked_sub(self.attachments.len()) {
            None => self.attachments.start + index,
            Some(unknown) => self.unknown[unknown],
        }
    }

    fn add(&mut self, position: usize, entry: SectionEntry) -> Result<()> {
        let offset = SectionEntry::position(position);
        if matches!(entry.tag, layout::BLOCK | layout::SHARD) {
            let len = entry.len.saturating_sub(sheet::MAX_OVERHEAD);
            check_block_size(len).map_err(|error| error.at_offset(offset))?;
        }
        let same_tag = match entry.tag {
            layout::BLOCK => &mut self.blocks,
            layout::SHARD => &mut self.shards,
            layout::CODE => &mut self.code,
            layout::ATTACHMENT => &mut self.attachments,
            layout::MANIFEST => return Err(unlisted(position)),
            tag if entry.has(layout::REQUIRED) => {
                let message = format_args!("{} needs a newer irmod", Label::Section(tag));
                return Err(Error::unsupported(message).at_offset(offset));
            }
            _ => {
                self.unknown.push(position);
                return Ok(());
            }
        };
        // Sections with one tag are adjacent.
        if same_tag.start == same_tag.end {
            *same_tag = position..position;
        }
        if same_tag.end != position {
            return Err(unlisted(position));
        }
        same_tag.end += 1;
        Ok(())
    }

    fn fits(&self, manifest: &Manifest) -> bool {
        let block_count = (manifest.ops.instruction_count() as usize).div_ceil(BLOCK_LEN);
        let is_plain = self.code.is_empty()
            && self.blocks.len() == block_count
            && self.shards.len() == manifest.shard_count;
        let is_compressed =
            self.code.len() == 1 && self.blocks.is_empty() && self.shards.is_empty();
        (is_plain || is_compressed) && self.attachments.len() == manifest.attachments.len()
    }

    /// Adds the unknown sections, and takes each attachment's binding from its section.
    fn complete_attachments(
        &self,
        sections: &Sections,
        attachments: &mut Vec<AttachmentSlot>,
    ) -> Result<()> {
        let count = attachments.len() + self.unknown.len();
        limits::check("attachments", count as u64, limits::ATTACHMENTS)?;
        for &position in &self.unknown {
            attachments.push(AttachmentSlot {
                label: Label::Section(sections.entry(position).tag),
                binding: Binding::Independent,
                bytes: OnceLock::new(),
            });
        }
        for (index, attachment) in attachments.iter_mut().enumerate() {
            if sections.entry(self.attachment(index)).has(layout::BOUND) {
                attachment.binding = Binding::Instructions;
            }
        }
        Ok(())
    }
}

fn unlisted(position: usize) -> Error {
    crate::format::layout::unlisted().at_offset(SectionEntry::position(position))
}

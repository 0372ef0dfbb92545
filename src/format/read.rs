//! Opening a stored module, whose parts are then read as they are needed.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use bytes::Bytes;

use super::head::Sections;
use super::layout::{self, FileHeader, SectionEntry};
use super::{Encoding, Storage, archive, compress, manifest};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{AttachmentSlot, BLOCK_LEN, Binding, Block, Identity, Label};
use crate::module::{Manifest, Module, Shard, Source};

impl Module {
    /// Opens an `.irm` file of either form. A large one stays open, and each part is read and
    /// checked when it is first needed.
    ///
    /// For a native file, see [`Registry::open`](crate::Registry::open).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_storage(Storage::open(path)?, Some(path.display().to_string()))
    }

    /// Reads an `.irm` in place from a buffer, such as a `Vec<u8>` or `include_bytes!`. Blocks are
    /// copied only if the buffer does not start at a multiple of four.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        Self::from_storage(Storage::Memory(Bytes::from_owner(bytes)), None)
    }

    /// Checks every hash, the whole structure, and a digest of the content. The digest of a native
    /// file takes that file's dialect to check.
    pub(crate) fn check_irm(&self) -> Result<()> {
        self.check_parts()?;
        if !self.is_stored() {
            return Ok(());
        }
        self.check_encoding()?;
        match self.identity().get() {
            Some(&Identity::Content(stated)) => {
                match super::write::plain(self, None)?.1 == stated {
                    true => Ok(()),
                    false => Err(self.blame(Error::malformed("the content has another digest"))),
                }
            }
            _ => Ok(()),
        }
    }

    /// The form that the module was read from, or else the plain one.
    pub(crate) fn encoding(&self) -> Encoding {
        if self.is_compressed() { Encoding::Compressed } else { Encoding::Plain }
    }

    /// `origin` is the name that errors give.
    pub(crate) fn from_storage(storage: Storage, origin: Option<String>) -> Result<Self> {
        let opened = Sections::open(storage).and_then(|sections| {
            let (manifest, index) = read_index(&sections)?;
            Ok((sections, manifest, index))
        });
        match (opened, origin) {
            (Err(error), Some(origin)) => Err(error.in_file(origin)),
            (Err(error), None) => Err(error),
            (Ok((sections, manifest, index)), origin) => {
                let file = File { sections, index, decoded: OnceLock::new(), origin };
                Ok(Self::lazy(manifest, Box::new(file)))
            }
        }
    }
}

struct File {
    sections: Sections,
    index: Index,
    decoded: OnceLock<compress::Decoded>,
    origin: Option<String>,
}

/// Which sections hold what.
#[derive(Default)]
struct Index {
    blocks: Range<usize>,
    shards: Range<usize>,
    code: Range<usize>,
    attachments: Range<usize>,
    unknown: Vec<usize>,
}

fn read_index(sections: &Sections) -> Result<(Manifest, Index)> {
    let entries = sections.entries();
    let entry_offset = |position| FileHeader::LEN + position * SectionEntry::LEN;
    let mismatch = |position| {
        Error::malformed("the sections are not those that the manifest lists")
            .at_offset(entry_offset(position))
    };
    if entries.first().is_none_or(|entry| entry.tag != layout::MANIFEST) {
        return Err(mismatch(0));
    }
    let mut manifest = sections.read(0, |bytes| manifest::read(&bytes))?;
    manifest.identity.get_or_insert(Identity::Content(sections.root_hash()));

    let mut index = Index::default();
    for (position, entry) in entries.iter().enumerate().skip(1) {
        if matches!(entry.tag, layout::BLOCK | layout::SHARD) {
            // The section is a little longer than its sheet, which is checked exactly once it is read.
            let len = entry.len().saturating_sub(archive::MAX_OVERHEAD);
            limits::check("bytes in a block", len, limits::BLOCK_BYTES)
                .map_err(|error| error.at_offset(entry_offset(position)))?;
        }
        let run = match entry.tag {
            layout::BLOCK => &mut index.blocks,
            layout::SHARD => &mut index.shards,
            layout::CODE => &mut index.code,
            layout::ATTACHMENT => &mut index.attachments,
            layout::MANIFEST => return Err(mismatch(position)),
            tag if entry.has(layout::REQUIRED) => {
                let message = format_args!("{} needs a newer irmod", Label::Section(tag));
                return Err(Error::unsupported(message).at_offset(entry_offset(position)));
            }
            _ => {
                index.unknown.push(position);
                continue;
            }
        };
        match run.end {
            0 => *run = position..position + 1,
            end if end == position => run.end += 1,
            _ => return Err(mismatch(position)),
        }
    }
    let block_count = (manifest.ops.instruction_count() as usize).div_ceil(BLOCK_LEN);
    let body = (index.code.len(), index.blocks.len(), index.shards.len());
    if ![(1, 0, 0), (0, block_count, manifest.shard_count)].contains(&body)
        || index.attachments.len() != manifest.attachments.len()
    {
        return Err(mismatch(0));
    }

    let attachment_count = (index.attachments.len() + index.unknown.len()) as u64;
    limits::check("attachments", attachment_count, limits::ATTACHMENTS)?;
    manifest.attachments.extend(index.unknown.iter().map(|&position| AttachmentSlot {
        label: Label::Section(entries[position].tag),
        binding: Binding::Independent,
        bytes: OnceLock::new(),
    }));
    for (number, attachment) in manifest.attachments.iter_mut().enumerate() {
        if entries[index.attachment(number)].has(layout::BOUND) {
            attachment.binding = Binding::Instructions;
        }
    }
    Ok((manifest, index))
}

impl Index {
    fn attachment(&self, number: usize) -> usize {
        match number.checked_sub(self.attachments.len()) {
            None => self.attachments.start + number,
            Some(unknown) => self.unknown[unknown],
        }
    }
}

impl File {
    fn decoded(&self, module: &Module) -> Result<&compress::Decoded> {
        if let Some(decoded) = self.decoded.get() {
            return Ok(decoded);
        }
        let decoded =
            self.sections.read(self.index.code.start, |code| compress::decode(&code, module))?;
        Ok(self.decoded.get_or_init(|| decoded))
    }
}

impl Source for File {
    fn block(&self, module: &Module, index: usize) -> Result<Block> {
        if self.is_compressed() {
            return Ok(self.decoded(module)?.blocks[index].clone());
        }
        let parse = |bytes| Block::new(archive::read(bytes)?, module, index);
        self.sections.read(self.index.blocks.start + index, parse)
    }

    fn shard(&self, module: &Module, index: usize) -> Result<Shard> {
        if self.is_compressed() {
            return Ok(self.decoded(module)?.shards[index].clone());
        }
        let parse = |bytes| Shard::new(archive::read(bytes)?, module);
        self.sections.read(self.index.shards.start + index, parse)
    }

    fn attachment(&self, index: usize) -> Result<Bytes> {
        self.sections.read(self.index.attachment(index), Ok)
    }

    fn origin(&self) -> Option<&str> {
        self.origin.as_deref()
    }

    fn is_compressed(&self) -> bool {
        !self.index.code.is_empty()
    }
}

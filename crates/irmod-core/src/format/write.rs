//! Writing a module in either form.

use std::borrow::Cow;
use std::path::Path;

use super::compress::Effort;
use super::layout::{self, ALIGNMENT, FileHeader, HASH_BYTES, SectionEntry, Tag};
use super::{Encoding, archive, compress, manifest};
use crate::error::Result;
use crate::module::{Attachment, Binding, Block, Digest, Identity, Label, Module, Shard};
use crate::{files, limits, threads};

/// Sections of up to this size in all share the head's hash, which is cheaper than one each.
const SMALL_MODULE_BYTES: usize = 16 << 10;

/// About how many bytes of other work it is worth to compress one instruction.
const BYTES_PER_INSTRUCTION: usize = 256;

impl Module {
    /// The module as an `.irm` file.
    pub fn to_bytes(&self, encoding: Encoding) -> Result<Vec<u8>> {
        self.check_instructions()?;
        match encoding {
            Encoding::Plain => {
                let native = self.native_digest().map(Identity::Native);
                let (bytes, root) = plain(self, native)?;
                let identity = self.identity().get_or_init(|| Identity::Content(root));
                if !self.is_stored() {
                    self.note_written_as(identity.digest());
                }
                Ok(bytes)
            }
            Encoding::Compressed => compressed(self, Effort::Best),
        }
    }

    /// The compressed form, at a chosen effort.
    #[doc(hidden)]
    pub fn compress(&self, effort: Effort) -> Result<Vec<u8>> {
        self.check_instructions()?;
        compressed(self, effort)
    }

    /// Writes an `.irm` file. It appears whole, by rename, or not at all.
    pub fn write(&self, path: impl AsRef<Path>, encoding: Encoding) -> Result<()> {
        let bytes = self.to_bytes(encoding)?;
        files::write(path.as_ref(), &bytes)
    }

    /// What identifies the module in any form. A module that was just built is encoded to find it.
    pub fn digest(&self) -> Result<Digest> {
        self.settled_identity().map(Identity::digest)
    }

    /// The digest of the native file that this module stands for, byte for byte. A module that was
    /// built or edited has none.
    pub fn native_digest(&self) -> Option<Digest> {
        match self.identity().get() {
            Some(&Identity::Native(digest)) => Some(digest),
            _ => None,
        }
    }

    /// The digest that the module would have if it stood for no native file.
    pub(crate) fn content_digest(&self) -> Result<Digest> {
        Ok(plain(self, None)?.1)
    }

    fn settled_identity(&self) -> Result<Identity> {
        if self.identity().get().is_none() {
            self.to_bytes(Encoding::Plain)?;
        }
        Ok(*self.identity().get().expect("encoding a module settles its digest"))
    }
}

struct Section<'a> {
    tag: Tag,
    flags: u32,
    content: Content<'a>,
}

enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    Block(&'a Block),
    Shard(&'a Shard),
}

impl<'a> Section<'a> {
    fn required(tag: Tag, content: Content<'a>) -> Self {
        Self { tag, flags: layout::REQUIRED, content }
    }

    fn attachment(attachment: Attachment<'a>) -> Result<Self> {
        let content = Content::Bytes(attachment.bytes()?.into());
        let mut section = match attachment.label() {
            Label::Name(_) => Self::required(layout::ATTACHMENT, content),
            Label::Section(tag) => Self { tag: *tag, flags: 0, content },
        };
        if attachment.binding() == Binding::Instructions {
            section.flags |= layout::BOUND;
        }
        Ok(section)
    }

    /// This section with its content replaced by `packed`, if that is smaller.
    fn or_packed(self, packed: compress::Packed) -> Self {
        if packed.frame.len() >= self.len() {
            return self;
        }
        let flags = self.flags | layout::ZSTD | if packed.pointers { layout::POINTERS } else { 0 };
        Self { tag: self.tag, flags, content: Content::Bytes(packed.frame.into()) }
    }

    fn len(&self) -> usize {
        match &self.content {
            Content::Bytes(bytes) => bytes.len(),
            Content::Block(block) => archive::len(block.sheet()),
            Content::Shard(shard) => archive::len(shard.sheet()),
        }
    }

    fn padded_len(&self) -> usize {
        self.len().next_multiple_of(ALIGNMENT)
    }
}

/// The plain form, and its root hash.
#[doc(hidden)]
pub fn plain(module: &Module, identity: Option<Identity>) -> Result<(Vec<u8>, Digest)> {
    let manifest = Content::Bytes(manifest::write(module, identity).into());
    let mut sections = vec![Section::required(layout::MANIFEST, manifest)];
    for block in module.blocks()? {
        sections.push(Section::required(layout::BLOCK, Content::Block(block)));
    }
    for index in 0..module.shard_count() {
        sections.push(Section::required(layout::SHARD, Content::Shard(module.shard(index)?)));
    }
    for attachment in module.attachments() {
        sections.push(Section::attachment(attachment)?);
    }
    assemble(&sections)
}

fn compressed(module: &Module, effort: Effort) -> Result<Vec<u8>> {
    compress::check_available()?;
    let manifest = manifest::write(module, Some(module.settled_identity()?));
    let packed = compress::pack(&manifest, effort)?;
    let manifest = Section::required(layout::MANIFEST, Content::Bytes(manifest.into()));
    let (code, attachments) = threads::both(
        BYTES_PER_INSTRUCTION * module.len(),
        || {
            let (code, packed) = compress::encode(module, effort)?;
            Result::<_>::Ok(
                Section::required(layout::CODE, Content::Bytes(code.into())).or_packed(packed),
            )
        },
        || {
            let pack = |attachment: Attachment<'_>| compress::pack(attachment.bytes()?, effort);
            let section =
                |attachment| Ok(Section::attachment(attachment)?.or_packed(pack(attachment)?));
            module.attachments().map(section).collect::<Result<Vec<_>>>()
        },
    );
    let mut sections = vec![manifest.or_packed(packed), code?];
    sections.extend(attachments?);
    Ok(assemble(&sections)?.0)
}

fn assemble(sections: &[Section<'_>]) -> Result<(Vec<u8>, Digest)> {
    let content_len: usize = sections.iter().map(Section::padded_len).sum();
    let in_head = if content_len <= SMALL_MODULE_BYTES { sections.len() } else { 1 };
    let table_end = layout::table_end(sections.len() as u64, in_head as u64) as usize;
    limits::check("bytes", (table_end + content_len) as u64, limits::MODULE_BYTES)?;

    let mut out = Vec::with_capacity(table_end + content_len);
    out.resize(table_end, 0);
    let mut spans = Vec::with_capacity(sections.len());
    for (index, section) in sections.iter().enumerate() {
        let start = out.len();
        match &section.content {
            Content::Bytes(bytes) => out.extend_from_slice(bytes),
            Content::Block(block) => archive::write(block.sheet(), &mut out),
            Content::Shard(shard) => archive::write(shard.sheet(), &mut out),
        }
        let entry = SectionEntry {
            tag: section.tag,
            flags: section.flags,
            offset: start as u64,
            len: (out.len() - start) as u64,
        };
        out[SectionEntry::position(index)..][..SectionEntry::LEN]
            .copy_from_slice(&entry.to_bytes());
        out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
        spans.push(start..out.len());
    }

    let outside = &spans[in_head..];
    let hashes =
        threads::try_map(outside.len(), |i| Ok(*Digest::of(&out[outside[i].clone()]).as_bytes()))?;
    out[table_end - hashes.len() * HASH_BYTES..table_end].copy_from_slice(hashes.as_flattened());
    let head_len = spans[in_head - 1].end;
    let mut header = FileHeader {
        version: layout::VERSION,
        root: [0; HASH_BYTES],
        section_count: sections.len() as u32,
        head_section_count: in_head as u32,
        head_len: head_len as u32,
    };
    out[..FileHeader::LEN].copy_from_slice(&header.to_bytes());
    let root = Digest::of(&out[FileHeader::HASHED_FROM..head_len]);
    header.root = *root.as_bytes();
    out[..FileHeader::LEN].copy_from_slice(&header.to_bytes());
    Ok((out, root))
}

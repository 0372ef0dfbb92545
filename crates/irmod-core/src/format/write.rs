//! Writing a module in either form.

use std::path::Path;

use bytes::Bytes;

use super::compress::Effort;
use super::layout::{Form, Version};
use super::{Encoding, compress, container, manifest, v1};
use crate::error::Result;
use crate::module::{Attachment, Digest, Header, Identity, Module, OpList, Owner};
use crate::{files, threads};

/// About how many bytes of other work it is worth to compress one instruction.
const BYTES_PER_INSTRUCTION: usize = 256;

impl Module {
    /// The module as an `.irm` file.
    pub fn to_bytes(&self, encoding: Encoding) -> Result<Vec<u8>> {
        match encoding {
            Encoding::Plain => self.to_plain(),
            Encoding::Compressed => self.compress(Effort::Best),
        }
    }

    /// A program that calls only this links no compressor.
    pub(crate) fn to_plain(&self) -> Result<Vec<u8>> {
        plain(self, self.native_digest().map(Identity::Native))
    }

    /// The plain form with the digest stated in any case, for a store, which asks for it at each get.
    #[doc(hidden)]
    pub fn to_bytes_with_digest(&self) -> Result<Vec<u8>> {
        plain(self, Some(self.settled_identity()?))
    }

    /// The compressed form, at a chosen effort.
    #[doc(hidden)]
    pub fn compress(&self, effort: Effort) -> Result<Vec<u8>> {
        compress::check_available()?;
        self.check_instructions()?;
        let identity = self.settled_identity()?;
        let (mut file, _) =
            container::assemble(Form::Compressed, &compressed(self, identity, effort)?)?;
        if let Some(section) = compress::preset::encode(self, identity.digest(), effort)? {
            let (with_preset, _) = container::assemble(Form::Preset, &[section])?;
            file = std::cmp::min_by_key(file, with_preset, Vec::len);
        }
        self.note_written_as(Owner::of_digest(identity.digest()));
        Ok(file)
    }

    /// Writes an `.irm` file. It appears whole, by rename, or not at all.
    pub fn write(&self, path: impl AsRef<Path>, encoding: Encoding) -> Result<()> {
        let bytes = self.to_bytes(encoding)?;
        files::write(path.as_ref(), &bytes)
    }

    /// What identifies the module in any form. Unless the module came from a native file, a compressed
    /// file or a store, the first call reads all of it to find that.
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
        self.check_instructions()?;
        v1::root_hash(self)
    }

    fn settled_identity(&self) -> Result<Identity> {
        if let Some(&identity) = self.identity().get() {
            return Ok(identity);
        }
        let digest = self.content_digest()?;
        Ok(*self.identity().get_or_init(|| Identity::Content(digest)))
    }
}

fn plain(module: &Module, identity: Option<Identity>) -> Result<Vec<u8>> {
    module.check_instructions()?;
    let manifest = manifest::write(module, identity, Version::Two);
    let mut sections = vec![&manifest[..]];
    sections.extend(module.blocks()?.into_iter().map(|block| block.bytes()));
    for index in 0..module.shard_count() {
        sections.push(module.shard(index)?.bytes());
    }
    for attachment in module.attachments() {
        sections.push(attachment.bytes()?);
    }
    let (file, checksum) = container::assemble(Form::Plain, &sections)?;
    module.note_written_as(match identity {
        Some(identity) => Owner::of_digest(identity.digest()),
        None => Owner::of_checksum(checksum),
    });
    Ok(file)
}

/// The plain form of a module that has only these blocks, with no [`Module`] in between.
pub(crate) fn plain_of_blocks(header: &Header, ops: &OpList, blocks: &[Bytes]) -> Result<Vec<u8>> {
    let manifest = manifest::write_bare(header, ops);
    let blocks = blocks.iter().map(|block| &block[..]);
    let sections = Vec::from_iter([&manifest[..]].into_iter().chain(blocks));
    Ok(container::assemble(Form::Plain, &sections)?.0)
}

fn compressed(module: &Module, identity: Identity, effort: Effort) -> Result<Vec<Vec<u8>>> {
    let manifest = compress::pack(&manifest::write(module, Some(identity), Version::Two), effort)?;
    let pack = |attachment: Attachment<'_>| compress::pack(attachment.bytes()?, effort);
    let (code, attachments) = threads::both(
        BYTES_PER_INSTRUCTION * module.len(),
        || compress::encode(module, effort),
        || module.attachments().map(pack).collect::<Result<Vec<_>>>(),
    );
    let mut sections = vec![manifest, code?];
    sections.extend(attachments?);
    Ok(sections)
}

//! The list of a folder's files, as modules, so that packs and remotes carry it as they do any other.
//!
//! A large folder has a tree of listings. Two folders that differ in a few files share all the rest.

mod cut;
mod walk;

pub(super) use cut::listings_of;
pub(super) use walk::{Reach, files_under, find_file};

pub use irmod_core::bundle::version::FOLDER_DIALECT;
use irmod_core::wire::{Reader, put_bytes, put_number};

use super::version::check_name;
use crate::error::{Error, Result};
use crate::module::{AttachmentSlot, Binding, Digest, Header, Module, OpList, Parts};

const ATTACHMENT: &str = "listing";

/// More than a folder of 2^64 files needs. It bounds the depth of every walk.
const MOST_LEVELS: u64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Listing {
    /// At 0 the entries are files. Above, they are listings of the level below.
    pub level: u64,
    /// In the order of the bytes of their paths.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    /// A file's path, or that of the first file under a listing.
    pub path: String,
    pub digest: Digest,
    /// Whether it is a file that is kept as [plain bytes](Module::opaque).
    pub is_opaque: bool,
}

pub(super) fn is_listing(module: &Module) -> bool {
    module.header().dialect == FOLDER_DIALECT
}

/// The error for a folder where a module is wanted.
pub(super) fn not_a_module() -> Error {
    Error::invalid("this is a folder, and not one module")
}

/// For a call that gives one module.
#[inline]
pub(super) fn refuse_listing(module: Module) -> Result<Module> {
    if is_listing(&module) { Err(module.blame(not_a_module())) } else { Ok(module) }
}

impl Listing {
    pub fn holds_files(&self) -> bool {
        self.level == 0
    }

    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        self.entries.iter().map(|entry| entry.digest)
    }

    pub fn to_module(&self) -> Result<Module> {
        let mut bytes = Vec::new();
        put_number(&mut bytes, self.level);
        put_number(&mut bytes, self.entries.len() as u64);
        for entry in &self.entries {
            put_bytes(&mut bytes, entry.path.as_bytes());
            put_number(&mut bytes, entry.is_opaque.into());
        }
        // Apart from the paths, which then compress well.
        for entry in &self.entries {
            bytes.extend_from_slice(entry.digest.as_bytes());
        }
        let parts = Parts {
            header: Header::new(FOLDER_DIALECT),
            ops: OpList::EMPTY,
            blocks: Vec::new(),
            shards: Vec::new(),
            attachments: vec![AttachmentSlot::new(ATTACHMENT, Binding::Independent, bytes)],
        };
        parts.into_module()
    }

    pub fn of(module: &Module) -> Result<Self> {
        let attachment = module.attachment(ATTACHMENT).filter(|_| is_listing(module));
        let read = || match attachment {
            Some(attachment) => Self::decode(attachment.bytes()?),
            None => Err(Error::malformed("this is not the listing of a folder")),
        };
        read().map_err(|error| module.blame(error))
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let level = reader.number()?;
        let mut named = Vec::new();
        for _ in 0..reader.count()? {
            let path = reader.text()?;
            check_name(path).map_err(|error| Error::malformed(error.message()))?;
            named.push((path, reader.number()? != 0));
        }
        if level >= MOST_LEVELS || !named.is_sorted_by(|(a, _), (b, _)| a < b) {
            return Err(out_of_order());
        }
        let mut entries = Vec::with_capacity(named.len());
        for (path, is_opaque) in named {
            entries.push(Entry {
                path: path.to_owned(),
                digest: reader.array()?.into(),
                is_opaque,
            });
        }
        reader.finish().map(|()| Self { level, entries })
    }
}

fn out_of_order() -> Error {
    Error::malformed("the listing of a folder is out of order")
}

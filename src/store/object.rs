//! A module on its way into a store.

use bytes::Bytes;

use super::listing::{self, Listing};
use crate::dialects::Registry;
use crate::error::Result;
use crate::format::{Encoding, Storage};
use crate::module::{Digest, Header, Module};

/// An `.irm` whose digest is known to be true, so that it can stand for any other with that digest.
#[derive(Clone)]
pub(super) struct Object {
    pub digest: Digest,
    pub bytes: Bytes,
    pub dialect: String,
    pub producer: Option<String>,
    /// What it says, if it is the listing of a folder.
    pub listing: Option<Listing>,
}

impl Object {
    /// The plain form of `module`.
    pub fn new(module: &Module, registry: &Registry) -> Result<Self> {
        registry.verify(module)?;
        Self::of_built(module)
    }

    /// For a module that was made in this process, and so needs no check.
    pub fn of_built(module: &Module) -> Result<Self> {
        Self::checked(module.to_bytes_with_digest()?.into(), module)
    }

    /// For a module that has been checked already, and its bytes.
    pub fn checked(bytes: Bytes, module: &Module) -> Result<Self> {
        let header = module.header();
        let (dialect, producer) = (header.dialect.clone(), producer(header).map(str::to_owned));
        let listing = listing::is_listing(module).then(|| Listing::of(module)).transpose()?;
        Ok(Self { digest: module.digest()?, bytes, dialect, producer, listing })
    }

    /// The modules that it needs beside it.
    pub fn listed(&self) -> impl Iterator<Item = Digest> {
        self.listing.iter().flat_map(Listing::digests)
    }
}

pub(super) fn producer(header: &Header) -> Option<&str> {
    header.producer.as_deref().or(header.release.as_deref())
}

/// The module in `bytes`, if every part of it is sound and it claims `digest`.
pub(super) fn open_whole(bytes: Bytes, digest: Digest) -> Option<Module> {
    let module = Module::from_storage(Storage::Memory(bytes), None).ok()?;
    (module.digest().ok()? == digest && module.check_parts().is_ok()).then_some(module)
}

/// Whether two modules have the same content, whatever their digests claim.
pub(super) fn is_same(a: &Module, b: &Module) -> bool {
    matches!([a, b].map(|module| module.to_bytes(Encoding::Plain)), [Ok(a), Ok(b)] if a == b)
}

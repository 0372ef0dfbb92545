//! The bytes of a bundle's parts. `irmod_core::bundle` reads them.

use std::io::Write;
use std::time::SystemTime;

use irmod_core::bundle::coding::PartKind;
use irmod_core::bundle::layout::{Kind, MAGIC, VERSION};
use irmod_core::bundle::page::Log;
use irmod_core::wire::{put_bytes, put_number};

use crate::error::Result;
use crate::format::compress::{self, Effort};
use crate::limits;
use crate::module::Digest;
use crate::store::version::Version;

/// Writes a bundle from start to end.
pub(super) struct PartWriter<'a> {
    out: &'a mut dyn Write,
    head: Vec<u8>,
    count: usize,
}

impl<'a> PartWriter<'a> {
    pub fn start(out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, head: Vec::new(), count: 0 })
    }

    /// Gives the part's number.
    pub fn add(&mut self, kind: &Kind, bytes: &[u8]) -> Result<usize> {
        self.out.write_all(bytes)?;
        put_number(&mut self.head, bytes.len() as u64);
        self.head.extend_from_slice(Digest::of(bytes).as_bytes());
        match kind {
            Kind::Module => put_number(&mut self.head, Kind::MODULE),
            Kind::Vocabulary => put_number(&mut self.head, Kind::VOCABULARY),
            Kind::Group { vocabulary } => {
                put_number(&mut self.head, Kind::GROUP);
                put_number(&mut self.head, *vocabulary as u64);
            }
            Kind::Page { first_name } => {
                put_number(&mut self.head, Kind::PAGE);
                put_bytes(&mut self.head, first_name.as_bytes());
            }
        }
        self.count += 1;
        Ok(self.count - 1)
    }

    /// [`add`](Self::add), for a part that holds modules.
    pub fn add_coded(&mut self, kind: PartKind, bytes: &[u8]) -> Result<usize> {
        let kind = match kind {
            PartKind::Module => Kind::Module,
            PartKind::Vocabulary => Kind::Vocabulary,
            PartKind::Group { vocabulary } => Kind::Group { vocabulary },
        };
        self.add(&kind, bytes)
    }

    pub fn finish(self) -> Result<()> {
        limits::check(
            "bytes in a bundle's head",
            self.head.len() as u64,
            limits::BUNDLE_PART_BYTES,
        )?;
        let len = (self.head.len() as u32).to_le_bytes();
        let hash = Digest::of(&self.head);
        Ok(self.out.write_all(&[&self.head[..], &len, hash.as_bytes()].concat())?)
    }
}

/// The lengths of four columns, then the columns.
pub(super) fn page(logs: &[Log]) -> Result<Vec<u8>> {
    let [mut names, mut facts, mut addresses, mut digests] = [const { Vec::new() }; 4];
    let mut previous = "";
    for log in logs {
        put_name(&mut names, log.name(), previous);
        previous = log.name();
        put_number(&mut facts, log.versions.len() as u64);
        for (version, address) in log.versions.iter().zip(&log.addresses) {
            put_facts(&mut facts, version);
            put_number(&mut addresses, address.part as u64);
            put_number(&mut addresses, address.slot as u64);
            digests.extend_from_slice(version.digest.as_bytes());
        }
    }
    let mut lens = Vec::new();
    for column in [&names, &facts, &addresses, &digests] {
        put_number(&mut lens, column.len() as u64);
    }
    let pieces = [lens, names, facts, addresses, digests];
    let bytes = pieces.iter().map(|piece| piece.len() as u64).sum();
    limits::check("bytes in a page", bytes, limits::BUNDLE_PART_BYTES)?;
    compress::pack_pieces(&pieces, Effort::Best, &[])
}

/// How much the name shares with the one before, and the rest.
fn put_name(out: &mut Vec<u8>, name: &str, previous: &str) {
    let equal_bytes = previous.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
    let shared_len = name.floor_char_boundary(equal_bytes);
    put_number(out, shared_len as u64);
    put_bytes(out, &name.as_bytes()[shared_len..]);
}

fn put_facts(out: &mut Vec<u8>, version: &Version) {
    let since_1970 = version.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    put_number(out, version.number);
    put_number(out, since_1970.as_secs());
    put_bytes(out, version.dialect.as_bytes());
    put_texts(out, version.producer.as_slice());
    put_texts(out, &version.tags);
}

fn put_texts(out: &mut Vec<u8>, texts: &[String]) {
    put_number(out, texts.len() as u64);
    for text in texts {
        put_bytes(out, text.as_bytes());
    }
}

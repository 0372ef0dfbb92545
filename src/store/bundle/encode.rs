//! The frame of a bundle around its parts. `irmod_core::bundle::layout` reads it.

use std::io::Write;

use irmod_core::bundle::coding::PartKind;
use irmod_core::bundle::layout::{self, HEADER_BYTES, Kind, MAGIC, VERSION};
use irmod_core::wire::put_number;

use crate::error::Result;
use crate::limits;
use crate::module::Digest;

/// Writes a bundle from start to end.
pub(super) struct PartWriter<'a> {
    out: &'a mut dyn Write,
    rows: Vec<Row>,
    len: u64,
}

struct Row {
    end: u64,
    kind: u64,
    checksum: u32,
}

/// What a bundle's head says besides where its parts are.
pub(super) struct Head {
    pub fingerprint: Digest,
    pub base: Option<Digest>,
    /// Each is an index as the head holds it.
    pub names: Vec<u8>,
    pub members: Vec<u8>,
    pub member_digits: usize,
}

impl Head {
    /// With no base and no members.
    pub fn new(fingerprint: Digest, names: Vec<u8>) -> Self {
        const EMPTY_INDEX: [u8; 3] = [0; 3];
        Self { fingerprint, base: None, names, members: EMPTY_INDEX.into(), member_digits: 0 }
    }
}

impl<'a> PartWriter<'a> {
    pub fn start(out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, rows: Vec::new(), len: HEADER_BYTES })
    }

    /// Gives the part's number.
    pub fn add_coded(&mut self, kind: PartKind, bytes: &[u8]) -> Result<usize> {
        self.add_of_kind(Kind::Coded(kind), bytes)
    }

    /// The same, for a page, a history, a node or a delta.
    pub fn add(&mut self, bytes: &[u8]) -> Result<usize> {
        self.add_of_kind(Kind::Other, bytes)
    }

    fn add_of_kind(&mut self, kind: Kind, bytes: &[u8]) -> Result<usize> {
        limits::check("bytes in a part of a bundle", bytes.len() as u64, limits::MODULE_BYTES)?;
        self.out.write_all(bytes)?;
        self.len += bytes.len() as u64;
        let number = self.rows.len();
        let checksum = layout::checksum(number, kind, bytes);
        self.rows.push(Row { end: self.len, kind: kind.to_number(), checksum });
        Ok(number)
    }

    /// Gives the size of the whole.
    pub fn finish(self, head: &Head) -> Result<u64> {
        let end_width = width_of(self.len);
        let kind_width = width_of(self.rows.iter().map(|row| row.kind).max().unwrap_or(0));
        let mut rest = Vec::new();
        for row in &self.rows {
            rest.extend_from_slice(&row.end.to_le_bytes()[..end_width]);
            rest.extend_from_slice(&row.kind.to_le_bytes()[..kind_width]);
            rest.extend_from_slice(&row.checksum.to_le_bytes());
        }

        let head_start = rest.len();
        put_number(&mut rest, self.rows.len() as u64);
        put_number(&mut rest, self.len);
        rest.extend([end_width as u8, kind_width as u8]);
        rest.extend_from_slice(head.fingerprint.as_bytes());
        put_number(&mut rest, head.base.is_some().into());
        rest.extend(head.base.iter().flat_map(Digest::as_bytes));
        rest.extend_from_slice(&head.names);
        rest.extend_from_slice(&head.members);
        put_number(&mut rest, head.member_digits as u64);

        let checksum = layout::head_checksum(&rest[head_start..]);
        rest.extend(((rest.len() - head_start) as u32).to_le_bytes());
        rest.extend(checksum.to_le_bytes());
        self.out.write_all(&rest)?;
        Ok(self.len + rest.len() as u64)
    }
}

fn width_of(number: u64) -> usize {
    (u64::BITS - number.leading_zeros()).div_ceil(8) as usize
}

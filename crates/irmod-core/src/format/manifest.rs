//! The first section: all that can be known of a module without reading its instructions.

use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::limits;
use crate::module::{AttachmentSlot, Binding, Digest, Header, Identity, Label};
use crate::module::{Manifest, Module, OpList, SHARD_LEN, StoredOp};
use crate::wire::{Reader, put_bytes, put_number};

// Which optional fields of the header follow.
const RELEASE: u64 = 1;
const PRODUCER: u64 = 2;
const NAME: u64 = 4;
const VERSION: u64 = 8;

// What the digest that follows is the hash of.
const ROOT_HASH: u64 = 0;
const NATIVE_DIGEST: u64 = 1;
const CONTENT_DIGEST: u64 = 2;

// The low bits of an op's revision field.
const HAS_ID: u64 = 1;
const RAW: u64 = 2;

/// With no `identity`, the digest is the file's root hash.
#[doc(hidden)]
pub fn write(module: &Module, identity: Option<Identity>) -> Vec<u8> {
    let mut out = Vec::with_capacity(128 + 24 * module.ops().len());
    write_header(&mut out, module.header());
    write_identity(&mut out, identity);
    write_ops(&mut out, module.op_list());
    put_number(&mut out, module.shard_count() as u64);
    let names = || module.attachments().filter_map(|attachment| attachment.name());
    put_number(&mut out, names().count() as u64);
    names().for_each(|name| put_bytes(&mut out, name.as_bytes()));
    out
}

/// The attachments come back independent; their sections say otherwise.
#[doc(hidden)]
pub fn read(bytes: &[u8]) -> Result<Manifest> {
    let mut reader = Reader(bytes);
    let header = read_header(&mut reader)?;
    let identity = read_identity(&mut reader)?;
    let ops = read_ops(&mut reader)?;
    let shard_count = reader.number()?;
    limits::check("shards of symbols", shard_count, limits::SYMBOLS / SHARD_LEN as u64)?;
    let attachment_count = reader.count()?;
    limits::check("attachments", attachment_count as u64, limits::ATTACHMENTS)?;
    let slot = |_| {
        let label = Label::Name(reader.text()?.to_owned());
        Ok(AttachmentSlot { label, binding: Binding::Independent, bytes: OnceLock::new() })
    };
    let attachments: Vec<_> = (0..attachment_count).map(slot).collect::<Result<_>>()?;
    if !attachments.is_sorted_by(|a, b| a.label < b.label) {
        return Err(Error::malformed("the attachments are out of order"));
    }
    reader.finish()?;
    Ok(Manifest { header, ops, shard_count: shard_count as usize, attachments, identity })
}

pub(crate) fn write_header(out: &mut Vec<u8>, header: &Header) {
    put_bytes(out, header.dialect.as_bytes());
    let texts = [(RELEASE, &header.release), (PRODUCER, &header.producer), (NAME, &header.name)];
    let texts = texts.into_iter().filter_map(|(bit, text)| Some((bit, text.as_deref()?)));
    let version = header.version.map_or(0, |_| VERSION);
    put_number(out, texts.clone().fold(version, |bits, (bit, _)| bits | bit));
    texts.for_each(|(_, text)| put_bytes(out, text.as_bytes()));
    header.version.into_iter().for_each(|version| put_number(out, version));
}

pub(crate) fn read_header(reader: &mut Reader<'_>) -> Result<Header> {
    let dialect = reader.text()?.to_owned();
    let present = reader.number()?;
    if present > RELEASE | PRODUCER | NAME | VERSION {
        return Err(Error::malformed("the header has unknown fields"));
    }
    let mut text = |bit| (present & bit != 0).then(|| reader.text().map(str::to_owned)).transpose();
    let (release, producer, name) = (text(RELEASE)?, text(PRODUCER)?, text(NAME)?);
    let version = (present & VERSION != 0).then(|| reader.number()).transpose()?;
    Ok(Header { dialect, release, producer, version, name })
}

fn write_identity(out: &mut Vec<u8>, identity: Option<Identity>) {
    let (kind, digest) = match identity {
        None => return put_number(out, ROOT_HASH),
        Some(Identity::Native(digest)) => (NATIVE_DIGEST, digest),
        Some(Identity::Content(digest)) => (CONTENT_DIGEST, digest),
    };
    put_number(out, kind);
    out.extend_from_slice(digest.as_bytes());
}

fn read_identity(reader: &mut Reader<'_>) -> Result<Option<Identity>> {
    match reader.number()? {
        ROOT_HASH => Ok(None),
        NATIVE_DIGEST => Ok(Some(Identity::Native(Digest::from(reader.array()?)))),
        CONTENT_DIGEST => Ok(Some(Identity::Content(Digest::from(reader.array()?)))),
        kind => Err(Error::malformed(format_args!("the digest is of unknown kind {kind}"))),
    }
}

pub(crate) fn write_ops(out: &mut Vec<u8>, ops: &OpList) {
    put_bytes(out, ops.names().as_bytes());
    put_number(out, ops.len() as u64);
    for (op, count) in ops.iter() {
        put_number(out, op.name.map_or(0, str::len) as u64);
        let bits = op.id.map_or(0, |_| HAS_ID) | if op.raw { RAW } else { 0 };
        put_number(out, u64::from(op.revision) << 2 | bits);
        op.id.into_iter().for_each(|id| put_number(out, id.into()));
        put_number(out, count.into());
    }
}

pub(crate) fn read_ops(reader: &mut Reader<'_>) -> Result<OpList> {
    let broken = || Error::malformed("the op list does not match its names");
    // One string, so that a load makes one UTF-8 check however many ops there are.
    let mut names = reader.text()?;
    let len = reader.count()?;
    limits::check("distinct ops", len as u64, limits::OPS)?;
    let mut ops = OpList::with_capacity(len, names.len());
    let mut instructions = 0;
    for _ in 0..len {
        let name;
        (name, names) = names.split_at_checked(reader.u32()? as usize).ok_or_else(broken)?;
        limits::check_op_name(name)?;
        let bits = reader.number()?;
        let revision = u32::try_from(bits >> 2).map_err(|_| broken())?;
        let id = (bits & HAS_ID != 0).then(|| reader.u32()).transpose()?;
        let count = reader.u32()?;
        instructions += u64::from(count);
        ops.push(StoredOp { name: Some(name), id, revision, raw: bits & RAW != 0 }, count);
    }
    limits::check("instructions", instructions, limits::INSTRUCTIONS)?;
    if names.is_empty() { Ok(ops) } else { Err(broken()) }
}

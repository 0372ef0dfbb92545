//! The first section: all that can be known of a module without reading its instructions.

use std::sync::OnceLock;

use super::is_own_tag;
use super::layout::Version;
use super::op_list::{read_ops, write_ops};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{Attachment, AttachmentSlot, Binding, Digest, Header, Identity, Label};
use crate::module::{Manifest, Module, OpList, SHARD_LEN};
use crate::wire::{Reader, put_bytes, put_number};

// Which optional fields of the header follow.
const RELEASE: u64 = 1;
const PRODUCER: u64 = 2;
const NAME: u64 = 4;
const VERSION: u64 = 8;

// What the digest that follows is the hash of.
const NO_DIGEST: u64 = 0;
const NATIVE_DIGEST: u64 = 1;
const CONTENT_DIGEST: u64 = 2;

// What an attachment's first number says.
const BOUND: u64 = 1;
/// Its label is the tag of a section that version 1 kept without knowing it.
const TAGGED: u64 = 2;

pub(super) fn write(module: &Module, identity: Option<Identity>, version: Version) -> Vec<u8> {
    let mut out = write_start(module.header(), identity, module.op_list(), version);
    put_number(&mut out, module.shard_count() as u64);
    // Version 1 has all but the names in its section table.
    let is_listed =
        |attachment: &Attachment<'_>| version != Version::One || attachment.name().is_some();
    put_number(&mut out, module.attachments().filter(is_listed).count() as u64);
    for attachment in module.attachments().filter(is_listed) {
        let (mut flags, label) = match attachment.label() {
            Label::Name(name) => (0, name.as_bytes()),
            Label::Section(tag) => (TAGGED, &tag[..]),
        };
        if attachment.binding() == Binding::Instructions {
            flags |= BOUND;
        }
        if version != Version::One {
            put_number(&mut out, flags);
        }
        put_bytes(&mut out, label);
    }
    out
}

/// That of a module which has only instructions, and states no digest.
pub(super) fn write_bare(header: &Header, ops: &OpList) -> Vec<u8> {
    let mut out = write_start(header, None, ops, Version::Two);
    let (shards, attachments) = (0, 0);
    put_number(&mut out, shards);
    put_number(&mut out, attachments);
    out
}

fn write_start(
    header: &Header,
    identity: Option<Identity>,
    ops: &OpList,
    version: Version,
) -> Vec<u8> {
    let mut out = Vec::with_capacity(256 + 24 * ops.len());
    write_header(&mut out, header);
    write_identity(&mut out, identity);
    write_ops(&mut out, ops, version);
    out
}

pub(super) fn read(bytes: &[u8], version: Version) -> Result<Manifest> {
    let mut reader = Reader(bytes);
    let header = read_header(&mut reader)?;
    let identity = read_identity(&mut reader)?;
    let ops = read_ops(&mut reader, version)?;
    let shard_count = reader.number()?;
    limits::check("shards of symbols", shard_count, limits::SYMBOLS / SHARD_LEN as u64)?;
    let attachment_count = reader.count()?;
    limits::check("attachments", attachment_count as u64, limits::ATTACHMENTS)?;
    let mut attachments = Vec::with_capacity(attachment_count);
    for _ in 0..attachment_count {
        attachments.push(read_attachment(&mut reader, version)?);
    }
    let is_before = |a: &AttachmentSlot, b: &AttachmentSlot| {
        a.label < b.label || matches!((&a.label, &b.label), (Label::Section(_), Label::Section(_)))
    };
    if !attachments.is_sorted_by(is_before) {
        return Err(Error::malformed("the attachments are out of order"));
    }
    reader.finish()?;
    let shard_count = shard_count as usize;
    Ok(Manifest { header, ops, shard_count, attachments, identity, checksum: None })
}

fn read_attachment(reader: &mut Reader<'_>, version: Version) -> Result<AttachmentSlot> {
    let impossible = || Error::malformed("an attachment has an impossible label");
    let flags = if version == Version::One { 0 } else { reader.number()? };
    let label = match flags & !BOUND {
        0 => Label::Name(reader.text()?.to_owned()),
        TAGGED => {
            let tag = reader.bytes()?.try_into().ok().filter(|tag| !is_own_tag(tag));
            Label::Section(tag.ok_or_else(impossible)?)
        }
        _ => return Err(impossible()),
    };
    let binding = if flags & BOUND == 0 { Binding::Independent } else { Binding::Instructions };
    Ok(AttachmentSlot { label, binding, bytes: OnceLock::new() })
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
        None => return put_number(out, NO_DIGEST),
        Some(Identity::Native(digest)) => (NATIVE_DIGEST, digest),
        Some(Identity::Content(digest)) => (CONTENT_DIGEST, digest),
    };
    put_number(out, kind);
    out.extend_from_slice(digest.as_bytes());
}

fn read_identity(reader: &mut Reader<'_>) -> Result<Option<Identity>> {
    match reader.number()? {
        NO_DIGEST => Ok(None),
        NATIVE_DIGEST => Ok(Some(Identity::Native(Digest::from(reader.array()?)))),
        CONTENT_DIGEST => Ok(Some(Identity::Content(Digest::from(reader.array()?)))),
        kind => Err(Error::malformed(format_args!("the digest is of unknown kind {kind}"))),
    }
}

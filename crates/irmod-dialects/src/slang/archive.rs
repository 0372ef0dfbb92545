//! The archive around the core module, as `slangc -save-core-module` writes it.

use std::io::Write;

use bytes::Bytes;
use irmod_core::limits;
use irmod_core::module::{Attachment, AttachmentSlot, Binding};
use irmod_core::{Error, Result};

use super::riff::{Riff, Tag};

pub(super) const TAG: Tag = *b"Scon";
pub(super) const HEADER_TAG: Tag = *b"Shea";
pub(super) const ENTRY_TAG: Tag = *b"Sfil";

/// The attachment that holds the archive. If that is compressed it is kept whole, since no other
/// encoder would give the same bytes, and is bound to the instructions. Otherwise the module is cut
/// out of it.
pub(super) const ATTACHMENT: &str = "archive";

const UNCOMPRESSED: u32 = 0;
const LZ4: u32 = 2;

/// A file's entry starts with its stored size, its real size, and its path's length and type.
const ENTRY_HEADER: usize = 16;

/// The module inside, and the attachment that gives the archive back.
pub(super) fn unwrap(file: &Bytes, mut riff: Riff) -> Result<(Bytes, AttachmentSlot)> {
    let missing = || Error::malformed("the archive holds no module").at_offset(0);
    let (header, header_offset) = riff.root.data(&HEADER_TAG).ok_or_else(missing)?;
    let method = field(header, 0).ok_or_else(missing)?;
    let (entry, offset) = riff.root.data(&ENTRY_TAG).ok_or_else(missing)?;
    let broken =
        |cause: &str| Error::malformed(format_args!("the archive's {cause}")).at_offset(offset);
    let (Some(len), Some(path_len)) = (field(entry, 1), field(entry, 2)) else {
        return Err(broken("entry is too short"));
    };
    let start = (path_len as usize).saturating_add(ENTRY_HEADER);
    if start > entry.len() {
        return Err(broken("entry is too short"));
    }
    let data = entry.split_off(start);
    match method {
        UNCOMPRESSED => {
            Ok((data, AttachmentSlot::new(ATTACHMENT, Binding::Independent, riff.to_vec()?)))
        }
        LZ4 => {
            limits::check_expansion(len.into(), data.len()).map_err(|it| it.at_offset(offset))?;
            let module = lz4_flex::block::decompress(&data, len as usize)
                .map_err(|error| broken(&format!("LZ4 data is damaged: {error}")))?;
            Ok((
                module.into(),
                AttachmentSlot::new(ATTACHMENT, Binding::Instructions, file.clone()),
            ))
        }
        _ => Err(Error::unsupported(format_args!(
            "the archive uses compression method {method}; save it with `-archive-type riff`"
        ))
        .at_offset(header_offset)),
    }
}

/// Writes the archive, around the module if that was cut out of it.
pub(super) fn wrap(
    archive: Attachment<'_>,
    module: impl FnOnce() -> Result<Riff>,
    out: &mut dyn Write,
) -> Result<()> {
    if archive.binding() == Binding::Instructions {
        return Ok(out.write_all(archive.bytes()?)?);
    }
    let mut riff = Riff::parse(archive.shared_bytes()?)?;
    let entry = riff.root.data(&ENTRY_TAG).map(|(entry, _)| entry);
    let entry = entry.filter(|entry| entry.len() >= ENTRY_HEADER);
    let entry = entry.ok_or_else(|| Error::malformed("the attached archive has no entry"))?;
    let mut filled = entry.to_vec();
    module()?.write(&mut filled)?;
    let len = ((filled.len() - entry.len()) as u32).to_le_bytes();
    filled[..8].copy_from_slice([len, len].as_flattened());
    *entry = filled.into();
    riff.write(out)
}

fn field(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.as_chunks().0.get(index).copied().map(u32::from_le_bytes)
}

//! Saying what a file is, when it is no module.

use irmod_core::native::NativeFormat;

use crate::error::Error;

/// Files that are known by their first bytes.
const BY_START: &[(&[u8], &str)] = &[
    (b"version https://git-lfs.", "a Git LFS pointer; `git lfs pull` fetches the file itself"),
    (b"\x1f\x8b", "compressed with gzip; decompress it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"),
    (b"\xfd7zXZ\0", "compressed with xz; decompress it first"),
    (b"\x04\x22\x4d\x18", "compressed with LZ4; decompress it first"),
    (b"BZh", "compressed with bzip2; decompress it first"),
    (b"PK\x03\x04", "a zip archive; extract it first"),
    (b"\x89IRB", "a bundle, which holds many modules; unpack it, or open it as a store"),
    (b"\x89IRP", "a pack, which is a part of a store; open the store's folder"),
    (b"\xff\xfe", UTF_16),
    (b"\xfe\xff", UTF_16),
];

const UTF_16: &str = "UTF-16 text; the text form must be saved as UTF-8, and a binary file that a \
                      shell redirected as text must be written again";

/// The error for a file that starts with these bytes, and is of none of these formats.
pub(super) fn error(
    start: &[u8],
    mut formats: impl Iterator<Item = &'static dyn NativeFormat>,
) -> Error {
    let known = BY_START.iter().find(|(magic, _)| start.starts_with(magic)).map(|&(_, what)| what);
    let cause = match known.or_else(|| formats.find_map(|format| format.near_miss(start))) {
        Some(what) => format!("this is not a module, but {what}"),
        None if start.is_empty() => "the file is empty".to_owned(),
        None => {
            let shown = start[..start.len().min(16)].escape_ascii();
            let hint = ", and the text form starts with `.dialect NAME`";
            let hint = if start.is_ascii() { hint } else { "" };
            format!("this is not a module that irmod knows: it starts with \"{shown}\"{hint}")
        }
    };
    Error::malformed(cause).at_offset(0)
}

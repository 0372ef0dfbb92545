//! Saying what a file is, when it is no module.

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
    (b"LOMS", "encoded with SMOL-V; decode it to SPIR-V first"),
    (b"BC\xc0\xde", "bare LLVM bitcode; irmod reads DXIL only in its container"),
    (b"\x89IRB", "a bundle, which holds many modules; open it as a store"),
    (b"\x89IRP", "a pack, which is a part of a store; open the store's folder"),
    (b"\xff\xfe", UTF_16),
    (b"\xfe\xff", UTF_16),
];

const UTF_16: &str = "UTF-16 text; the text form must be saved as UTF-8, and a binary file that a \
                      shell redirected as text must be written again";
const C_ARRAY: &str = "C source with a shader as an array; have the compiler write a binary file";
const SOURCE: &str = "a shader's source; compile it first";

/// Text that is known by something near its start.
const BY_CONTENT: &[(&[u8], &str)] = &[
    (b"0x07230203", C_ARRAY),
    (b"0x03, 0x02, 0x23, 0x07", C_ARRAY),
    (b"0x44, 0x58, 0x42, 0x43", C_ARRAY),
    (b"OpCapability ", "SPIR-V assembly; `spirv-as` assembles it"),
    (b"; Input signature:", "a listing of DXIL; irmod reads the container that dxc writes"),
    (b"target triple = \"dxil", "a listing of DXIL; irmod reads the container that dxc writes"),
    (b"#version ", SOURCE),
    (b"[shader(", SOURCE),
    (b"[numthreads(", SOURCE),
    (b"SV_", SOURCE),
];

/// The error for a file that starts with these bytes.
pub(super) fn error(start: &[u8]) -> Error {
    Error::malformed(cause(start)).at_offset(0)
}

fn cause(start: &[u8]) -> String {
    if start.is_empty() {
        return "the file is empty".to_owned();
    }
    let is_text = !start.contains(&0);
    let contains = |marker: &[u8]| is_text && memchr::memmem::find(start, marker).is_some();
    let by_start = BY_START.iter().find(|(magic, _)| start.starts_with(magic));
    if let Some((_, what)) = by_start.or_else(|| BY_CONTENT.iter().find(|(it, _)| contains(it))) {
        return format!("this is not a module, but {what}");
    }
    let hint =
        if start.is_ascii() { ", and the text form starts with `.dialect NAME`" } else { "" };
    let shown = start[..start.len().min(16)].escape_ascii();
    format!("this is not a module that irmod knows: it starts with \"{shown}\"{hint}")
}

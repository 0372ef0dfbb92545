//! Folders on disk as maps from names to bytes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use irmod::fileset::{Content, FileSet, Source};
use irmod::{Encoding, Error, Result};

use super::{fixture_bytes, fixture_module};

pub type Files = BTreeMap<String, Vec<u8>>;

pub fn files_of<const N: usize>(files: [(&str, &str); N]) -> Files {
    files.into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect()
}

/// A file that holds `unreadable` cannot be read.
struct InMemory(Vec<Vec<u8>>);

impl Source for InMemory {
    fn read(&self, index: usize) -> Result<Content> {
        match &self.0[index][..] {
            b"unreadable" => Err(Error::malformed("it is damaged")),
            bytes => Ok(Content::Bytes(bytes.to_vec().into())),
        }
    }
}

pub fn in_memory(files: &Files) -> FileSet<'static> {
    FileSet::new("build", files.keys().cloned(), InMemory(files.values().cloned().collect()))
}

pub fn write_folder(folder: &Path, files: &Files) {
    fs::create_dir_all(folder).unwrap();
    for (name, bytes) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    }
}

/// Hidden files included.
pub fn read_folder(folder: &Path) -> Files {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let parts = entry.path().strip_prefix(folder).unwrap().iter();
        let name = parts.map(|part| part.to_str().unwrap()).collect::<Vec<_>>().join("/");
        (name, fs::read(entry.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

/// One file of each kind that a build may hold.
pub fn mixed_build() -> Files {
    let blur = fixture_bytes("spirv/blur.comp.spv");
    let irm = |encoding| fixture_module("spirv/cutout.frag.spv").to_bytes(encoding).unwrap();
    let files = [
        ("blur.spv", blur.clone()),
        ("copies/blur.spv", blur.clone()),
        ("damaged.spv", blur[..blur.len() - 3].to_vec()),
        ("empty", Vec::new()),
        ("irm/compressed.irm", irm(Encoding::Compressed)),
        ("irm/plain.irm", irm(Encoding::Plain)),
        ("lighting.slang-module", fixture_bytes("slang/2025.19.1/lighting.slang-module")),
        ("reflection/blur.json", br#"{"bindings": [0, 1]}"#.to_vec()),
    ];
    files.into_iter().map(|(name, bytes)| (name.to_owned(), bytes)).collect()
}

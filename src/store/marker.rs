//! The one-line file that says what a folder is, and in which version of its format.

use std::path::Path;
use std::{fs, io};

use crate::error::{Error, Result};

/// What a file system or a desktop puts in a folder that its user takes for empty.
const CLUTTER: &[&str] = &["lost+found", ".DS_Store"];

pub(super) struct Marker {
    pub file: &'static str,
    pub kind: &'static str,
    /// The one that this irmod writes. It reads every earlier one too.
    pub version: u32,
}

impl Marker {
    pub const MAX_BYTES: u64 = 4096;

    pub fn text(&self) -> String {
        format!("irmod {}, format {}\n", self.kind, self.version)
    }

    /// The version that a marker states, if it is one that can be read.
    pub fn check(&self, found: &[u8]) -> Result<u32> {
        let Self { kind, version: own, .. } = self;
        let line = str::from_utf8(found).ok().and_then(|text| text.lines().next());
        let version = line.and_then(|line| line.strip_prefix(&format!("irmod {kind}, format ")));
        match version.and_then(|version| version.parse::<u32>().ok()) {
            Some(version) if (1..=*own).contains(&version) => Ok(version),
            Some(version) => Err(Error::unsupported(format_args!(
                "the {kind} has format version {version}, and this irmod reads up to version {own}"
            ))),
            None => Err(Error::malformed(format_args!(
                "the marker is damaged, or is from a newer irmod: it should say {:?}",
                self.text().trim_end()
            ))),
        }
    }
}

/// Whether a folder is missing, or holds nothing but clutter and what `is_ours` accepts.
pub(super) fn is_empty(folder: &Path, is_ours: impl Fn(&str) -> bool) -> Result<bool> {
    let is_harmless = |entry: fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|file| CLUTTER.contains(&file) || is_ours(file))
    };
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        entries => Ok(entries?.all(|entry| entry.is_ok_and(is_harmless))),
    }
}

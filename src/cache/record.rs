//! A command's result in the store: one entry for each output, and a record that lists them.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::disk::{self, plain_text};
use super::entry::{self, decode, encode};
use super::job::Job;
use crate::dialects::Registry;
use crate::error::{Error, InFile, Result};
use crate::files;
use crate::module::{Digest, Module};
use crate::store::{Blob, Key, Store};

/// What a successful command left behind.
pub(super) struct Product {
    pub files: Vec<OutputFile>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub cost: Duration,
}

pub(super) struct OutputFile {
    bytes: Vec<u8>,
    is_executable: bool,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Each output's digest, and whether it is executable.
    files: Vec<([u8; 32], bool)>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    cost: Duration,
}

fn output_key(digest: &[u8; 32]) -> Key {
    entry::key("output").with(digest)
}

impl OutputFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (bytes, metadata) = disk::read(path)?;
        Ok(Self { bytes, is_executable: disk::is_executable(&metadata) })
    }

    /// As a module if it is a native one, and otherwise as plain bytes.
    fn into_module(self, digest: Digest) -> Module {
        let module = Registry::new()
            .is_module(&self.bytes)
            .then(|| Registry::new().read(self.bytes.clone()));
        let native =
            module.and_then(Result::ok).filter(|module| module.native_digest() == Some(digest));
        native.unwrap_or_else(|| Blob::wrap(self.bytes))
    }
}

impl Product {
    /// The result whose record is `entry`, unless one of its outputs has been evicted.
    pub fn load(store: &Store, entry: Option<Module>) -> Option<Self> {
        let Record { files, stdout, stderr, cost } = decode(entry)?;
        let load = |(digest, is_executable)| {
            let module = store.cached(output_key(&digest))?;
            let bytes = match Blob::of(&module) {
                Some(blob) => blob.to_vec(),
                None => Registry::new().to_native(&module).ok()?,
            };
            (Digest::of(&bytes) == digest.into()).then_some(OutputFile { bytes, is_executable })
        };
        Some(Self {
            files: files.into_iter().map(load).collect::<Option<_>>()?,
            stdout,
            stderr,
            cost,
        })
    }

    /// The entries that hold this result under `key`, the record last.
    pub fn into_entries(self, key: Key) -> Vec<(Key, Module)> {
        let Self { files, stdout, stderr, cost } = self;
        let mut record = Record { files: Vec::new(), stdout, stderr, cost };
        let mut entries = Vec::new();
        for file in files {
            let digest = Digest::of(&file.bytes);
            record.files.push((*digest.as_bytes(), file.is_executable));
            entries.push((output_key(digest.as_bytes()), file.into_module(digest)));
        }
        entries.push((key, encode(&record)));
        entries
    }

    /// Every byte that the command wrote.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().map(|file| &*file.bytes).chain([&*self.stdout, &*self.stderr])
    }

    /// Puts each output in place, by rename.
    pub fn restore(&self, job: &Job) -> Result<()> {
        if job.outputs.len() != self.files.len() {
            return Err(Error::malformed("the cached result has other outputs"));
        }
        for (path, file) in job.outputs.iter().zip(&self.files) {
            if job.written_if_changed.contains(path) && has_text(path, &file.bytes) {
                continue;
            }
            // A rename would succeed where the compiler may be refused.
            let is_read_only = path.metadata().is_ok_and(|old| old.permissions().readonly());
            if is_read_only && job.compiler.is_some() {
                return Err(Error::invalid("it is read-only").in_file(path));
            }
            // No known compiler makes the folder of an output, but another command may.
            if let (None, Some(folder)) = (job.compiler, path.parent()) {
                std::fs::create_dir_all(folder).in_file(folder)?;
            }
            files::write(path, &file.bytes)?;
            if file.is_executable {
                disk::make_executable(path).in_file(path)?;
            }
        }
        Ok(())
    }
}

/// Compares as `slangc` does, to which a byte order mark and the kind of line end mean nothing.
fn has_text(path: &Path, text: &[u8]) -> bool {
    disk::read(path).is_ok_and(|(old, _)| plain_text(&old) == plain_text(text))
}

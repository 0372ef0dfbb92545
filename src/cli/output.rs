//! The files that commands write.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::context::Context;
use super::stdout::ignore_closed_pipe;
use crate::error::{InFile, Result};
use crate::files;

const STANDARD_OUTPUT: &str = "-";

impl Context {
    /// Writes a file whole, or to standard output for `-`.
    pub(super) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if path == Path::new(STANDARD_OUTPUT) {
            // Not the command's own stream, which would take some bytes for colours.
            let mut out = std::io::stdout().lock();
            return Ok(ignore_closed_pipe(out.write_all(bytes).and_then(|()| out.flush()))?);
        }
        self.check_output(path)?;
        files::write(path, bytes)
    }

    /// Refuses a path in a store, or the bundle that the command reads.
    pub(super) fn check_output(&self, path: &Path) -> Result<()> {
        self.check_outside_open_store(path)?;
        files::check_outside_stores(path).in_file(path)
    }

    /// The part of [`check_output`](Self::check_output) that the library cannot know of.
    pub(super) fn check_outside_open_store(&self, path: &Path) -> Result<()> {
        self.store.opened.get().map_or(Ok(()), |store| store.check_outside(path))
    }
}

/// Whether a report that is printed beside this output would land in it.
pub(super) fn is_standard_output(path: &Path) -> bool {
    [STANDARD_OUTPUT, "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].map(Path::new).contains(&path)
}

/// Such a path is meant as a folder.
pub(super) fn ends_with_separator(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

/// The parser for an output that cannot be a stream.
pub(super) fn file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path == Path::new(STANDARD_OUTPUT) {
        true => Err("this command cannot write to standard output"),
        false => Ok(path),
    })
}

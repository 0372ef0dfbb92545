//! Files of which the command line does not say whether, or under which name, they are written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::disk::{self, Stamp};
use super::folder::{WorkingFolder, bytes};
use crate::error::{Error, Result};

#[derive(Debug)]
pub(super) enum SideOutput {
    /// A file that is written for some sources only.
    Perhaps(PathBuf),
    /// A file that an option names, but that is left alone in this mode: if it changes, another
    /// command wrote it. With a `mark`, that is known only of a program that holds this text, and
    /// for any other it is as `Perhaps`.
    Unused { path: PathBuf, mark: Option<&'static str> },
    /// The debug information of dxc, named after a hash that `object` holds.
    Pdb { folder: PathBuf, object: PathBuf },
    /// That of slangc, in the working folder, named after a hash that the stripped module holds.
    DebugSpirv,
}

/// A side output that a run wrote.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Written {
    /// Which of the job's side outputs it is.
    index: usize,
    /// Empty unless the file is named after a hash.
    hash: String,
}

const PDB_HASH_DIGITS: usize = 32;
const SPIRV_HASH_DIGITS: usize = 40;
/// `OpFunctionEnd`, with which a module ends.
const SPIRV_END: [u8; 4] = [56, 0, 1, 0];

impl SideOutput {
    /// Its path, if that is known before the run.
    pub fn fixed_path(&self) -> Option<&PathBuf> {
        match self {
            Self::Perhaps(path) | Self::Unused { path, .. } => Some(path),
            Self::Pdb { .. } | Self::DebugSpirv => None,
        }
    }

    fn path(&self, hash: &str) -> PathBuf {
        match self {
            Self::Perhaps(path) | Self::Unused { path, .. } => path.clone(),
            Self::Pdb { folder, .. } => folder.join(format!("{hash}.pdb")),
            Self::DebugSpirv => format!("{hash}.dbg.spv").into(),
        }
    }

    /// The hashes in `output` after which it may be named.
    fn hashes_in<'a>(&self, output: &'a [u8]) -> Vec<&'a str> {
        match self {
            Self::Perhaps(_) | Self::Unused { .. } => Vec::new(),
            Self::Pdb { .. } => hashes_before(output, PDB_HASH_DIGITS, b".pdb"),
            Self::DebugSpirv => hashes_before(output, SPIRV_HASH_DIGITS, b"\0"),
        }
    }

    /// Another compile may have the same hash, and may have written the file since or be writing it now.
    fn is_from_this_run(&self, content: &[u8]) -> bool {
        match self {
            Self::Perhaps(_) | Self::Unused { .. } => true,
            // A PDB lists the arguments.
            Self::Pdb { object, .. } => {
                memmem::find(content, &[b"\0Fo\0", bytes(object), b"\0"].concat()).is_some()
            }
            // This hash covers the sources and the options, so any whole file is right.
            Self::DebugSpirv => content.ends_with(&SPIRV_END),
        }
    }
}

fn is_hash_digit(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

/// Each run of just so many hexadecimal digits that `end` follows.
fn hashes_before<'a>(output: &'a [u8], digits: usize, end: &[u8]) -> Vec<&'a str> {
    let hash_before = |at: usize| {
        let count = output[..at].iter().rev().take_while(|byte| is_hash_digit(byte)).count();
        str::from_utf8(&output[at - count..at]).ok().filter(|_| count == digits)
    };
    memmem::find_iter(output, end).filter_map(hash_before).collect()
}

impl Written {
    /// Its path, if the command line gives that.
    pub fn fixed_path<'a>(&self, side_outputs: &'a [SideOutput]) -> Option<&'a Path> {
        side_outputs.get(self.index)?.fixed_path().map(PathBuf::as_path)
    }

    /// Fails for a record that does not fit `side_outputs`, so that none can lead to another folder.
    pub fn path(&self, side_outputs: &[SideOutput]) -> Result<PathBuf> {
        match side_outputs.get(self.index) {
            Some(output) if self.hash.as_bytes().iter().all(is_hash_digit) => {
                Ok(output.path(&self.hash))
            }
            _ => Err(Error::malformed("the cached result has other outputs")),
        }
    }

    /// Checks `content`, which was read from its path.
    pub fn check(&self, side_outputs: &[SideOutput], content: &[u8]) -> Result<()> {
        if side_outputs[self.index].is_from_this_run(content) {
            return Ok(());
        }
        let cause = "irmod cannot tell that this command wrote it, and no other";
        Err(Error::invalid(cause).in_file(self.path(side_outputs)?))
    }
}

/// How the side outputs stood before the command.
pub(super) struct SideOutputWatch<'a> {
    side_outputs: &'a [SideOutput],
    program: &'a Path,
    folder: &'a WorkingFolder,
    stamps: Vec<Option<Stamp>>,
    /// Whether any write is sure to change those.
    are_stamps_settled: bool,
}

impl<'a> SideOutputWatch<'a> {
    pub fn start(
        side_outputs: &'a [SideOutput],
        program: &'a Path,
        folder: &'a WorkingFolder,
    ) -> Self {
        let stamp = |output: &SideOutput| folder.stamp(output.fixed_path()?);
        let stamps: Vec<_> = side_outputs.iter().map(stamp).collect();
        let now = SystemTime::now();
        let all_precede = |time: Duration| stamps.iter().flatten().all(|it| it.precedes(time));
        let are_stamps_settled = stamps.iter().flatten().all(|stamp| stamp.is_settled(now))
            || disk::next_tick().is_ok_and(all_precede);
        Self { side_outputs, program, folder, stamps, are_stamps_settled }
    }

    /// Those that the command wrote. `outputs` is the content of its other outputs.
    pub fn written(&self, outputs: &[&[u8]]) -> Result<Vec<Written>> {
        let mut written = Vec::new();
        for (index, side_output) in self.side_outputs.iter().enumerate() {
            let hashes: BTreeSet<_> = match side_output {
                SideOutput::Unused { path, mark } if self.has_changed(index, path)? => {
                    if mark.map_or(Ok(true), |mark| self.program_holds(mark))? {
                        let cause = "while the command ran, another wrote it";
                        return Err(Error::invalid(cause).in_file(path));
                    }
                    [""].into()
                }
                SideOutput::Perhaps(path) if self.has_changed(index, path)? => [""].into(),
                SideOutput::Unused { .. } | SideOutput::Perhaps(_) => continue,
                SideOutput::Pdb { .. } | SideOutput::DebugSpirv => {
                    outputs.iter().flat_map(|output| side_output.hashes_in(output)).collect()
                }
            };
            if hashes.is_empty() {
                return Err(Error::invalid("no output names the file of debug information"));
            }
            written.extend(hashes.into_iter().map(|hash| Written { index, hash: hash.into() }));
        }
        Ok(written)
    }

    fn program_holds(&self, text: &str) -> Result<bool> {
        let (code, _) = self.folder.read(self.program)?;
        Ok(memmem::find(&code, text.as_bytes()).is_some())
    }

    fn has_changed(&self, index: usize, path: &Path) -> Result<bool> {
        let has_changed = self.folder.stamp(path) != self.stamps[index];
        if !has_changed && !self.are_stamps_settled {
            let cause = "it is too new to tell whether the command wrote it";
            return Err(Error::invalid(cause).in_file(path));
        }
        Ok(has_changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_hash_counts() {
        assert_eq!(
            hashes_before(b"abc.pdb 0abc.pdb bc.pdb\0def.pdb 123", 3, b".pdb"),
            ["abc", "def"]
        );
    }

    #[test]
    fn a_record_cannot_choose_the_folder() {
        let path = |index, hash: &str| {
            Written { index, hash: hash.into() }.path(&[SideOutput::DebugSpirv]).ok()
        };
        assert_eq!(path(0, "0a"), Some("0a.dbg.spv".into()));
        assert_eq!([path(0, "../a"), path(1, "0a")], [None, None]);
    }
}

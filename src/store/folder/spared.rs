//! The versions that may have lost a tag to damage, which collection therefore leaves alone.
//!
//! They are in a file and not in the index, so that the user can read the list and delete it.

use std::collections::BTreeMap;
use std::{fs, io};

use super::Folder;
use crate::error::{Error, InFile, Result};
use crate::store::disk;
use crate::store::version::Version;

const FILE: &str = "spared.json";
const SCRATCH_FILE: &str = "spared.tmp";

/// For each name, the highest number that is spared.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Spared(BTreeMap<String, u64>);

impl Spared {
    pub fn contains(&self, version: &Version) -> bool {
        self.0.get(&version.name).is_some_and(|&last| version.number <= last)
    }
}

impl Folder {
    pub(super) fn spared(&self) -> Result<Spared> {
        let path = self.root.join(FILE);
        let text = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Spared::default()),
            text => text.in_file(&path)?,
        };
        let parsed = serde_json::from_slice(&text);
        parsed.map_err(|error| Error::malformed(&error).caused_by(error)).in_file(&path)
    }

    /// Durably spares the versions of each name up to a number. The caller holds the lock.
    pub(super) fn spare(&self, names: &[(String, u64)]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let mut spared = self.spared()?;
        for (name, number) in names {
            let last = spared.0.entry(name.clone()).or_default();
            *last = (*last).max(*number);
        }
        let text = serde_json::to_vec_pretty(&spared).map_err(io::Error::from)?;
        let scratch = self.root.join(SCRATCH_FILE);
        disk::write(&scratch, [&text[..], b"\n"])?;
        disk::sync_file(&scratch)?;
        disk::rename(&scratch, &self.root.join(FILE))?;
        disk::sync_folder(&self.root)
    }
}

//! The copy of an index that a repair makes before it changes anything.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bytes::Bytes;

use super::index;
use crate::error::{InFile, Result};
use crate::format::map::map_owned;
use crate::store::disk;

const FOLDER: &str = "damaged";

pub(super) struct Aside {
    pub folder: PathBuf,
}

impl Aside {
    /// Durably copies the index at `path`, and its log, to a new folder. The caller holds the lock.
    pub fn copy(root: &Path, path: &Path) -> Result<Self> {
        let parent = root.join(FOLDER);
        let mut folders = (1u64..).map(|number| parent.join(number.to_string()));
        let folder = folders.find(|folder| !folder.exists()).expect("the numbers do not run out");
        fs::create_dir_all(&folder).in_file(&folder)?;
        let aside = Self { folder };
        if let Err(error) = aside.fill(path) {
            // Half a copy would be taken for the index as it was.
            let _ = fs::remove_dir_all(&aside.folder);
            return Err(error);
        }
        [&aside.folder, &parent, root].into_iter().try_for_each(disk::sync_folder)?;
        Ok(aside)
    }

    fn fill(&self, path: &Path) -> Result<()> {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        let log = PathBuf::from(log);
        let log_len = || fs::metadata(&log).map(|log| log.len()).ok();
        // A process that closes the store may empty the log into the index, without the lock.
        loop {
            let len_before = log_len();
            copy_if_any(&log, &self.folder.join(index::LOG_FILE))?;
            copy_if_any(path, &self.folder.join(index::FILE))?;
            if log_len() == len_before {
                return Ok(());
            }
        }
    }

    /// The content of one of the two files, which is empty if there was none.
    pub fn read(&self, file: &str) -> Result<Bytes> {
        let path = self.folder.join(file);
        match map_owned(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Bytes::new()),
            bytes => bytes.in_file(path),
        }
    }
}

fn copy_if_any(from: &Path, to: &Path) -> Result<()> {
    if !from.exists() {
        return Ok(());
    }
    disk::announce(disk::Step::Write(to)).and_then(|()| fs::copy(from, to)).in_file(to)?;
    disk::sync_file(to)
}

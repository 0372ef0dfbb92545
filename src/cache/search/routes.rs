//! What a search found, in terms that name no folder.
//!
//! The next path that a search tries follows from the files that it has read, and from which paths
//! have turned out to be the same. So two searches that agree in all of that have asked the same
//! questions, each in its own folders, and have had the same answers. A log might say: the
//! third path tried was input 1, with this digest, and it looks for its includes in folder 0.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Input;
use crate::store::Key;

/// A folder as it is spelt, numbered in the order of first use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FolderId(usize);

#[derive(Default)]
pub(super) struct Routes {
    log: Vec<u8>,
    /// How many paths have been tried. The log leaves out those at which nothing was found.
    tries: usize,
    folders: Vec<PathBuf>,
    folder_ids: HashMap<OsString, FolderId>,
    /// A number for each real file. Which paths lead to the same one decides `#pragma once`.
    real_files: HashMap<PathBuf, usize>,
}

/// What an entry of the log is about.
enum Event {
    Found,
    NewFile,
    LooksIn,
}

impl Routes {
    pub fn folder_id(&mut self, folder: &Path) -> FolderId {
        *self.folder_ids.entry(folder.into()).or_insert_with(|| {
            self.folders.push(folder.to_owned());
            FolderId(self.folders.len() - 1)
        })
    }

    pub fn folder(&self, id: FolderId) -> &Path {
        &self.folders[id.0]
    }

    /// A path was tried, and led to the input with this index or to none.
    pub fn tried(&mut self, found: Option<usize>) {
        self.tries += 1;
        if let Some(file) = found {
            self.note(Event::Found, [self.tries, file]);
        }
    }

    pub fn new_file(&mut self, file: &Input, node: usize) {
        let next = self.real_files.len();
        let real_file = *self.real_files.entry(file.canonical.clone()).or_insert(next);
        self.note(Event::NewFile, [node, real_file]);
        self.log.extend_from_slice(file.digest.as_bytes());
    }

    pub fn looks_in(&mut self, node: usize, folder: FolderId) {
        self.note(Event::LooksIn, [node, folder.0]);
    }

    pub fn key(&self) -> Key {
        Key::new(&self.log)
    }

    fn note(&mut self, event: Event, numbers: [usize; 2]) {
        self.log.push(event as u8);
        self.log.extend(numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()));
    }
}

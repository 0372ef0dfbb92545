//! Bringing a folder's modules into a store, with bounded memory, before any version names them.

use std::sync::Mutex;

use foldhash::HashSet;

use super::folder::{Folder, Staging};
use super::object::Object;
use super::sharing::locked;
use crate::error::Result;
use crate::module::Digest;

/// Modules wait in memory until they take about this much.
const WAITING_BYTES: usize = 32 << 20;
/// What a module takes in memory besides its bytes.
const BYTES_PER_MODULE: usize = 256;

/// Threads can add to it at once. What it has stored stays if the work is cut short, so the next
/// attempt goes on from there. Once it is dropped, a collection removes what no version uses.
pub(super) struct Intake<'a> {
    folder: &'a Folder,
    staging: Staging,
    waiting: Mutex<Waiting>,
    added: Mutex<HashSet<Digest>>,
}

#[derive(Default)]
struct Waiting {
    objects: Vec<Object>,
    bytes: usize,
}

impl<'a> Intake<'a> {
    pub fn begin(folder: &'a Folder) -> Result<Self> {
        let staging = folder.begin_staging()?;
        Ok(Self { folder, staging, waiting: Mutex::default(), added: Mutex::default() })
    }

    pub fn has_added(&self, digest: Digest) -> bool {
        locked(&self.added).contains(&digest)
    }

    /// A listing must follow all that it lists.
    pub fn add(&self, object: Object) -> Result<()> {
        let digest = object.digest;
        let mut waiting = locked(&self.waiting);
        waiting.bytes += object.bytes.len() + BYTES_PER_MODULE;
        waiting.objects.push(object);
        locked(&self.added).insert(digest);
        if waiting.bytes >= WAITING_BYTES { self.store(&mut waiting) } else { Ok(()) }
    }

    /// Stores all that is waiting.
    pub fn flush(&self) -> Result<()> {
        self.store(&mut locked(&self.waiting))
    }

    fn store(&self, waiting: &mut Waiting) -> Result<()> {
        if !waiting.objects.is_empty() {
            self.folder.stage(&self.staging, &waiting.objects)?;
            *waiting = Waiting::default();
        }
        Ok(())
    }
}

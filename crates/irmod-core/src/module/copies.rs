//! Which modules in memory were written as which files, so that their IDs stay good in a copy that
//! is read back. A file cannot say that, since equal content must give equal bytes.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::id::Owner;

const SLOTS: usize = 1024;

/// In a slot that no module has been written from.
const EMPTY: u32 = 0;
/// In a slot that has had several files. It then vouches for any, so no right ID is ever refused.
/// No file has an odd owner.
const SEVERAL: u32 = 1;

/// By a module's owner, that of the file which it was written as.
static FILES: [AtomicU32; SLOTS] = [const { AtomicU32::new(EMPTY) }; SLOTS];

pub(super) fn note(module: Owner, file: Owner) {
    if module == Owner::ANY || module == file {
        return;
    }
    let earlier = slot(module).compare_exchange(EMPTY, file.0, Relaxed, Relaxed);
    if earlier.is_err_and(|earlier| earlier != file.0) {
        slot(module).store(SEVERAL, Relaxed);
    }
}

/// Whether one of the two may have been written as the other.
#[cold]
pub(super) fn may_be_copies(a: Owner, b: Owner) -> bool {
    let was_written_as = |module: Owner, file: Owner| {
        // Equal content has two owners as a file: with its digest stated, and without.
        let first = slot(module).load(Relaxed);
        let second = if first == EMPTY { EMPTY } else { slot(Owner(first)).load(Relaxed) };
        file.is_of_file() && [first, second].iter().any(|&it| it == file.0 || it == SEVERAL)
    };
    a != Owner::ANY && b != Owner::ANY && (was_written_as(a, b) || was_written_as(b, a))
}

fn slot(module: Owner) -> &'static AtomicU32 {
    &FILES[(module.0 / 2) as usize % SLOTS]
}

//! Coding SPIR-V files as the steps that `irmod_core::bundle::coding::words` runs.
//!
//! Every choice here affects only the size. The caller decodes each file and compares it.

mod content;
mod listing;
mod mentions;
mod patterns;
mod runs;
mod slots;
mod steps;

use irmod_core::bundle::coding::words::SLOTS_PER_UNIT;
use irmod_core::wire::put_number;

use crate::threads;
pub(super) use listing::{Listing, generator};
use mentions::Mentions;
use patterns::Census;
use slots::Slots;

/// How many files' steps are held at once, since they take ten times the files' own size.
const BATCH_FILES: usize = 64;

/// The patterns that the files share, and the code of each.
pub(super) fn encode(files: &[&Listing]) -> (Vec<u8>, Vec<Vec<u8>>) {
    let mentions = threads::map(files.len(), |index| Mentions::of(files[index]));
    let slots = Slots::choose(&mentions);

    let mut census = Census::default();
    let mut counted = Vec::with_capacity(files.len());
    for first in (0..files.len()).step_by(BATCH_FILES) {
        let steps_of = |index: usize| steps::of(files[index], &mentions[index], &slots[index]);
        let count = BATCH_FILES.min(files.len() - first);
        for file in threads::map(count, |offset| steps_of(first + offset)) {
            counted.push((census.add(&file.steps), file.strings));
        }
    }

    let codes = census.codes();
    let code_of = |index: usize| {
        let mut code = sizes(files[index], &slots[index]);
        let (steps, strings) = &counted[index];
        let mut strings = strings.split_inclusive(|&byte| byte == 0);
        for &step in steps {
            let (bytes, has_string) = &codes.steps[step as usize];
            code.extend_from_slice(bytes);
            if *has_string {
                code.extend_from_slice(strings.next().expect("each was added with its step"));
            }
        }
        code
    };
    let files = threads::map(files.len(), code_of);
    (codes.patterns, files)
}

/// What the decoder must make room for.
fn sizes(file: &Listing, slots: &[u32]) -> Vec<u8> {
    let highest_slot = slots.iter().copied().max().unwrap_or(0);
    let mut sizes = Vec::new();
    put_number(&mut sizes, file.words.len() as u64);
    put_number(&mut sizes, file.words[listing::BOUND_WORD].into());
    put_number(&mut sizes, u64::from(highest_slot) / SLOTS_PER_UNIT + 1);
    sizes
}

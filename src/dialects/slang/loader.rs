//! What is known of whether one `slangc` loads another's files.

use super::{archive, container, riff};
use crate::error::{Error, Result};
use crate::module::Module;

/// The first release that aligns its chunks to 8 bytes and not 2.
const FIRST_WITH_WIDE_ALIGNMENT: [u32; 3] = [2025, 24, 2];

pub(super) const BEFORE_STABLE_IDS: &str =
    "the module is from a Slang before 2025.13, which had no stable IDs for its ops; recompile it";

/// Whether opening a file failed because it is older than every release that has an op table.
pub(crate) fn is_before_stable_ids(error: &Error) -> bool {
    error.message().ends_with(BEFORE_STABLE_IDS)
}

/// The alignment of the RIFF files that a release writes, which is the only one that it reads.
pub(crate) fn alignment_of_release(release: &str) -> Option<usize> {
    let numbers = release.split('.').map(|number| number.parse().ok());
    let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
    Some(if numbers[..] < FIRST_WITH_WIDE_ALIGNMENT[..] { 2 } else { 8 })
}

/// The alignment of a module's file, or none if it was built with no container. For an `.irm` of a
/// known release's file, the header says.
pub(crate) fn alignment_of_module(module: &Module) -> Result<Option<usize>> {
    let Some(file) =
        module.attachment(container::CONTAINER).or(module.attachment(archive::ATTACHMENT))
    else {
        return Ok(None);
    };
    let release = module.header().release.as_deref().filter(|_| module.is_stored());
    match release.and_then(alignment_of_release).filter(|_| module.native_digest().is_some()) {
        Some(alignment) => Ok(Some(alignment)),
        None => Ok(Some(riff::alignment(file.bytes()?))),
    }
}

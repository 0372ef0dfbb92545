//! Why the cache did not hit, as kinds that can be counted.

/// Why a run was no hit. The kinds up to [`Other`](Self::Other) are misses, after which the result
/// is cached. After the rest it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// These outputs have not been compiled in this folder before.
    FirstCompile,
    /// The same, and the result holds a path, so that no other folder's could have served.
    TiedToFolder,
    /// The compiler or one of its libraries is another.
    CompilerChanged,
    /// The arguments are others.
    CommandLineChanged,
    /// A variable or the standard input is another.
    EnvironmentChanged,
    /// A file that the command may read has changed, come or gone.
    SourceChanged,
    /// The command may build on what its output held.
    OldOutput,
    /// Nothing has changed, but the result is no longer there.
    Evicted,
    /// A miss of [`get_or_insert_with`](super::Store::get_or_insert_with), or one that an older
    /// irmod counted.
    Other,
    /// The program is neither a known compiler nor has its files declared.
    UnknownProgram,
    /// The command line has something that irmod does not understand.
    UnknownOption,
    /// irmod cannot tell all that the command reads, or cannot read it.
    UnclearInput,
    /// An output is not a plain file that the command writes afresh.
    UnclearOutput,
    /// The command failed, or was interrupted.
    CommandFailed,
    /// An input or the compiler changed while the command ran.
    ChangedMeanwhile,
    /// The store did not take the result.
    StoreFailed,
}

/// In the order of the enum.
const NAMES: [(Reason, &str); 16] = [
    (Reason::FirstCompile, "first_compile"),
    (Reason::TiedToFolder, "tied_to_folder"),
    (Reason::CompilerChanged, "compiler_changed"),
    (Reason::CommandLineChanged, "command_line_changed"),
    (Reason::EnvironmentChanged, "environment_changed"),
    (Reason::SourceChanged, "source_changed"),
    (Reason::OldOutput, "old_output"),
    (Reason::Evicted, "evicted"),
    (Reason::Other, "other"),
    (Reason::UnknownProgram, "unknown_program"),
    (Reason::UnknownOption, "unknown_option"),
    (Reason::UnclearInput, "unclear_input"),
    (Reason::UnclearOutput, "unclear_output"),
    (Reason::CommandFailed, "command_failed"),
    (Reason::ChangedMeanwhile, "changed_meanwhile"),
    (Reason::StoreFailed, "store_failed"),
];

impl Reason {
    /// Its name in JSON, such as `source_changed`.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Whether the result was cached afterwards.
    pub fn is_miss(self) -> bool {
        self <= Self::Other
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, known)| *known == name).map(|&(reason, _)| reason)
    }
}

/// How many runs there have been for each [`Reason`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reasons([u64; NAMES.len()]);

impl Reasons {
    /// The count of one reason.
    pub fn count(&self, reason: Reason) -> u64 {
        self.0[reason as usize]
    }

    /// Each reason for which there has been a miss, and its count.
    pub fn misses(&self) -> impl Iterator<Item = (Reason, u64)> {
        self.all().filter(|(reason, _)| reason.is_miss())
    }

    /// Each reason for which a run has not been cached, and its count.
    pub fn uncached(&self) -> impl Iterator<Item = (Reason, u64)> {
        self.all().filter(|(reason, _)| !reason.is_miss())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (Reason, u64)> {
        let counts = NAMES.iter().map(|&(reason, _)| (reason, self.count(reason)));
        counts.filter(|&(_, count)| count > 0)
    }

    pub(super) fn add(&mut self, reason: Reason, count: u64) {
        self.0[reason as usize] += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reason_has_its_own_name() {
        for (reason, name) in NAMES {
            assert_eq!((reason.name(), Reason::named(name)), (name, Some(reason)));
        }
    }
}

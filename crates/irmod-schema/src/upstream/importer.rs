//! What is special about one dialect's op tables.

use irmod_core::schema::{OpDef, Release};
use irmod_core::{Result, Schema, Table};

use super::file::UpstreamFile;
use super::ids::{FreshIds, Updated};
use crate::decisions::Decisions;
use crate::report::Severity;

/// Reads a dialect's op table as its own project keeps it, and tells the release check what no
/// table says. Only the first three methods are required. [The module](super) has an example.
pub trait TableImporter: Send + Sync {
    /// The project's name, to end the message "this is not a checkout of ...".
    fn project(&self) -> &str;

    /// The files that it reads, to end the message "expected an irmod schema, or ...".
    fn formats(&self) -> &str;

    /// The table in `file`, or `None` if the file is of another kind.
    ///
    /// Files of every dialect are offered, so look at the content before you fail on it. Make the
    /// table with a [`TableBuilder`](super::TableBuilder).
    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>>;

    /// Where a checkout keeps the table, such as `src/vm/opcodes.h`, with the newest layout first.
    fn checkout_paths(&self) -> &[&str] {
        &[]
    }

    /// The files that [`assign_ids`](Self::assign_ids) can edit, for the message that refuses others.
    fn updatable_files(&self) -> Option<&str> {
        None
    }

    /// The file of an imported table, edited so that every op has an ID. It is `None` if this kind
    /// of file cannot be edited. Nothing is written to disk.
    fn assign_ids(&self, _table: &Table, _fresh: &mut FreshIds) -> Result<Option<Updated>> {
        Ok(None)
    }

    /// The dialect's further op tables, if it has any.
    fn instruction_sets(&self) -> Option<&dyn InstructionSets> {
        None
    }

    /// The `tolerate` and `provisional` entries that hold in every check of this dialect.
    fn standing_decisions(&self) -> Option<&Decisions> {
        None
    }

    /// How much it matters that an op has moved to another class, if that breaks modules. By
    /// default it breaks none, since a module does not hold an op's class.
    fn severity_of_new_class(&self, _old: &OpDef, _new: &OpDef) -> Option<Severity> {
        None
    }

    /// What it means that an op or a named value has no `version`.
    fn unversioned(&self) -> Unversioned {
        Unversioned::InEveryVersion
    }

    /// What a report says it has skipped, if a table does not give the versions that allow each op.
    fn availability_in_words(&self) -> &str {
        "shader models and stages"
    }

    /// Whether a module version is `100 * major + minor`, so that 106 is shown as 1.6.
    fn has_dotted_versions(&self) -> bool {
        false
    }

    /// A sentence for the page that shows which release reads which, if the op tables are not all
    /// that decides it.
    fn reading_caveat(&self) -> Option<&str> {
        None
    }

    /// How an operand kind with no named values is read. An upstream table may say so, but a schema
    /// does not, so this stands in when the two are compared.
    fn usual_encoding(&self, _kind: &str) -> Option<&str> {
        None
    }
}

/// Which versions have an op or a named value that gives no `version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unversioned {
    /// All of them.
    InEveryVersion,
    /// None: only an extension supplies it.
    OnlyByExtension,
}

/// Op tables that come with a dialect's main one, each with its own IDs and its own history.
pub trait InstructionSets {
    /// The name of the set in a file, if it holds one. The file is beside a checkout's main table.
    fn name_in<'a>(&self, file_name: &'a str) -> Option<&'a str>;

    /// The history of the set with this name, if there is one.
    fn history(&self, name: &str) -> Option<&Schema>;

    /// The sets that go with a release of the main table, or `None` if that is not known.
    fn of_release(&self, main_table: &Table) -> Option<Vec<(&str, Release<'_>)>>;

    /// Whether a reader may skip the set's instructions. A change to their operands then only warns.
    fn is_skippable(&self, name: &str) -> bool;
}

/// Stands in for a dialect that has no importer, so that the defaults above apply to it.
pub(super) struct NoImporter;

impl TableImporter for NoImporter {
    fn project(&self) -> &str {
        ""
    }

    fn formats(&self) -> &str {
        ""
    }

    fn import(&self, _: &UpstreamFile<'_>) -> Result<Option<Table>> {
        Ok(None)
    }
}

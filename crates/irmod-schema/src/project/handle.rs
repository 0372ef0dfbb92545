//! What decides how arguments are read: an `irmod.toml`, and the user's selection.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use irmod_core::schema::Source;
use irmod_core::{Error, Result};

use super::entry::{FILE_NAME, TableEntry, entries};
use super::histories::known_history;
use super::side::{Constants, Side};
use crate::decisions::Decisions;
use crate::report::Rule;
use crate::upstream::{Input, KnownDialects, Selection};

/// Reads and compares op tables, as the commands do.
///
/// A folder stands for the tables that its `irmod.toml` names. A file that the current folder's
/// `irmod.toml` names is read as that says. Anything else is as for [`Input::open`].
pub struct Project<'a> {
    pub(super) known: &'a dyn KnownDialects,
    pub(super) selection: Selection,
    pub(super) leaks_tables: bool,
    settings: Settings,
    denied: Vec<&'static Rule>,
}

enum Settings {
    /// That of the current folder, if it has one.
    Here(Option<Arc<Source>>),
    /// A file that outranks the new side's own.
    Named(Arc<Source>),
}

impl<'a> Project<'a> {
    /// With the `irmod.toml` of the current folder, if it has one.
    pub fn here(known: &'a dyn KnownDialects) -> Result<Self> {
        let file = Some(Path::new(FILE_NAME)).filter(|file| file.exists());
        Ok(Self::new(Settings::Here(file.map(Source::read).transpose()?.map(Arc::new)), known))
    }

    /// With this file in place of `irmod.toml`.
    pub fn with_file(file: impl AsRef<Path>, known: &'a dyn KnownDialects) -> Result<Self> {
        Ok(Self::new(Settings::Named(Source::read(file.as_ref())?.into()), known))
    }

    fn new(settings: Settings, known: &'a dyn KnownDialects) -> Self {
        Self {
            known,
            selection: Selection::default(),
            leaks_tables: false,
            settings,
            denied: Vec::new(),
        }
    }

    /// Chooses the ops in a file, or one of the project's tables. The defines add to a table's own.
    #[must_use]
    pub fn select(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Makes the warnings of these rules errors.
    #[must_use]
    pub fn deny(mut self, rules: &[&'static Rule]) -> Self {
        self.denied.extend(rules);
        self
    }

    /// For a process that is about to end: freeing large tables op by op is a tenth of a check's time.
    #[doc(hidden)]
    #[must_use]
    pub fn leaking_tables(self) -> Self {
        Self { leaks_tables: true, ..self }
    }

    /// The one table that an argument stands for.
    pub fn open(&self, argument: impl AsRef<OsStr>) -> Result<Input> {
        let side = Side::of(argument.as_ref().as_ref())?;
        let (mut input, history) = match self.only_entry(&side)? {
            Some(entry) => {
                (side.read_entry(&entry, Constants::Required, self.known)?, side.history(&entry)?)
            }
            None => (side.read(&self.selection, self.known)?, None),
        };
        if let Some(history) = history.or_else(|| known_history(&input, self.known)) {
            input.join_history(&history);
        }
        Ok(input)
    }

    /// The renames and waivers that hold for an argument.
    pub fn decisions(&self, argument: impl AsRef<OsStr>) -> Result<Decisions> {
        self.decisions_for(&Side::of(argument.as_ref().as_ref())?)
    }

    /// Those of the named file, or else of the current folder's `irmod.toml`.
    pub fn own_decisions(&self) -> Result<Decisions> {
        match &self.settings {
            Settings::Named(source) | Settings::Here(Some(source)) => {
                Decisions::from_source(source)
            }
            Settings::Here(None) => Ok(Decisions::default()),
        }
    }

    /// Whether an `irmod.toml` names op tables in either of two arguments.
    pub fn has_tables(&self, old: impl AsRef<OsStr>, new: impl AsRef<OsStr>) -> Result<bool> {
        let [old, new] = Side::pair(old.as_ref().as_ref(), new.as_ref().as_ref())?;
        Ok(!self.entries_for(&new, Some(&old))?.is_empty())
    }

    /// A file that the user can edit comes before one in a revision.
    pub(super) fn decisions_for(&self, side: &Side) -> Result<Decisions> {
        let source = match &self.settings {
            Settings::Named(source) => Some(source.clone()),
            Settings::Here(here) if side.is_folder_on_disk() => side.settings()?.or(here.clone()),
            Settings::Here(Some(here)) => Some(here.clone()),
            Settings::Here(None) => side.settings()?,
        };
        let mut decisions =
            source.as_ref().map(Decisions::from_source).transpose()?.unwrap_or_default();
        self.denied.iter().for_each(|rule| decisions.deny(rule));
        Ok(decisions)
    }

    /// The selected table of a side, if an `irmod.toml` names any.
    pub(super) fn only_entry(&self, side: &Side) -> Result<Option<TableEntry>> {
        let mut selected = self.selected(self.entries_for(side, None)?, side)?;
        if selected.len() > 1 {
            return Err(choose_one(&selected).in_file(side.name()));
        }
        Ok(selected.pop())
    }

    /// The tables of a side. If it names none itself, its baseline or the current folder may.
    pub(super) fn entries_for(
        &self,
        side: &Side,
        baseline: Option<&Side>,
    ) -> Result<Vec<TableEntry>> {
        let (given, is_named) = match &self.settings {
            Settings::Named(source) => (entries(source)?, true),
            Settings::Here(Some(source)) => (entries(source)?, false),
            Settings::Here(None) => (Vec::new(), false),
        };
        let sides = || [side].into_iter().chain(baseline);
        let is_folder = matches!(side, Side::Folder(_));
        if is_named && is_folder && !given.is_empty() {
            return Ok(given);
        }
        for side in sides() {
            let own = own_entries(side)?;
            if !own.is_empty() {
                return Ok(own);
            }
        }
        for entry in given.iter().filter(|_| is_folder) {
            if !side.lacks(entry)? {
                return Ok(given);
            }
        }
        let is_meant = |entry: &TableEntry| sides().any(|side| side.is_file_of(entry));
        Ok(given.into_iter().filter(is_meant).collect())
    }

    /// Those of `entries` that the selection means, with its defines.
    pub(super) fn selected(&self, all: Vec<TableEntry>, side: &Side) -> Result<Vec<TableEntry>> {
        let mut entries = all.clone();
        if let Some(ops) = &self.selection.ops {
            entries.retain(|entry| entry.answers_to(ops));
            if let ([], [only]) = (&entries[..], &all[..])
                && only.selection.ops.is_none()
            {
                entries.push(only.clone());
                entries[0].selection.ops = Some(ops.clone());
            }
            // In a file, they may be ops that irmod.toml does not name.
            if entries.is_empty() && !all.is_empty() && matches!(side, Side::Folder(_)) {
                let message = format!("{FILE_NAME} has no table `{ops}`, only {}", labels(&all));
                return Err(Error::invalid(message).in_file(side.name()));
            }
        }
        entries.iter_mut().for_each(|entry| self.add_selection(entry));
        Ok(entries)
    }

    /// An earlier entry for the table of `later`. It may not have named the version yet.
    pub(super) fn as_predecessor(&self, mut entry: TableEntry, later: &TableEntry) -> TableEntry {
        self.add_selection(&mut entry);
        entry.selection.ops = entry.selection.ops.or(later.selection.ops.clone());
        entry.version = entry.version.or(later.version.clone());
        entry
    }

    fn add_selection(&self, entry: &mut TableEntry) {
        entry.selection.defines.extend(self.selection.defines.iter().cloned());
        entry.selection.dialect.clone_from(&self.selection.dialect);
    }
}

pub(super) fn own_entries(side: &Side) -> Result<Vec<TableEntry>> {
    side.settings()?.as_ref().map_or(Ok(Vec::new()), entries)
}

pub(super) fn choose_one(entries: &[TableEntry]) -> Error {
    let labels = labels(entries);
    Error::invalid(format_args!("{FILE_NAME} names several tables, so choose with --ops: {labels}"))
}

fn labels(entries: &[TableEntry]) -> String {
    entries.iter().map(|entry| format!("`{}`", entry.label())).collect::<Vec<_>>().join(", ")
}

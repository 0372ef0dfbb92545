//! The release check of all the tables that two arguments stand for.

use std::ffi::OsStr;
use std::path::Path;

use foldhash::HashMap;
use irmod_core::{Error, ErrorKind, Result, Schema};

use super::baseline::Baseline;
use super::entry::{FILE_NAME, TableEntry};
use super::handle::{Project, choose_one, own_entries};
use super::histories::known_history;
use super::matching::pair_entries;
use super::side::{Constants, Side};
use crate::decisions::{self, Decisions};
use crate::report::{Excuse, Files, Finding, Report, Standard};
use crate::rules::{REMOVED, UNUSED_WAIVER};
use crate::table;
use crate::upstream::Input;

/// One run of the check.
struct Check<'a> {
    project: &'a Project<'a>,
    old: Side,
    new: Side,
    decisions: Decisions,
    baseline: Baseline,
    /// The old side is yet to come, and may be.
    is_first: bool,
}

impl Project<'_> {
    /// Every change from `old` to `new`, in each of their tables.
    ///
    /// Each side is read as its own `irmod.toml` says, so a table's file can move. A side that has
    /// none is read as the other's says.
    pub fn diff(
        &self,
        old: impl AsRef<OsStr>,
        new: impl AsRef<OsStr>,
        baseline: Baseline,
    ) -> Result<Report> {
        let is_first = baseline == Baseline::Optional && self.is_yet_to_come(&old)?;
        let [old, new] = Side::pair(Path::new(&old), Path::new(&new))?;
        let decisions = self.decisions_for(&new)?;
        let all = self.entries_for(&new, Some(&old))?;
        let selected = self.selected(all, &new)?;
        let check = Check { project: self, old, new, decisions, baseline, is_first };
        if selected.is_empty() { check.without_entries() } else { check.entries(&selected) }
    }
}

impl Check<'_> {
    fn without_entries(&self) -> Result<Report> {
        let read = |side: &Side| side.read(&self.project.selection, self.project.known);
        let old = if self.is_first { None } else { Some(read(&self.old)?) };
        self.compare(old, read(&self.new)?, None)
    }

    fn entries(&self, entries: &[TableEntry]) -> Result<Report> {
        let is_folder = |side: &&Side| matches!(side, Side::Folder(_));
        let has_several_files = entries.iter().any(|entry| entry.file != entries[0].file);
        if let Some(lone) = [&self.old, &self.new].into_iter().find(|side| !is_folder(side))
            && has_several_files
            && !self.is_first
        {
            return Err(choose_one(entries).in_file(lone.name()));
        }
        let old_entries = own_entries(&self.old)?;
        let has_own_entries = !old_entries.is_empty();
        let (predecessors, mut dropped) = self.pair(old_entries, entries)?;
        dropped.retain(|_| self.project.selection.ops.is_none());

        let mut reports = Vec::new();
        for (entry, predecessor) in entries.iter().zip(predecessors) {
            let new = self.new.read_entry(entry, Constants::Required, self.project.known)?;
            let old = match predecessor {
                Some(predecessor) => Some(self.read_predecessor(predecessor, entry)?),
                None => self.read_old(entry, has_own_entries)?,
            };
            reports.push((entry.label(), self.compare(old, new, Some(entry))?));
        }
        let has_baseline = reports.iter().any(|(_, report)| report.old.is_some());
        if !has_baseline && !has_own_entries && self.baseline == Baseline::Required {
            let (old, file) = (self.old.name(), entries[0].file.display());
            let message = format!("`{old}` has no {file} to compare with");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        if reports.len() == 1 && dropped.is_empty() {
            return Ok(reports.remove(0).1);
        }
        Ok(self.gather(reports, &dropped))
    }

    /// The tables that the selection leaves out take part, or one might be paired with the wrong one.
    fn pair(
        &self,
        old_entries: Vec<TableEntry>,
        selected: &[TableEntry],
    ) -> Result<(Vec<Option<TableEntry>>, Vec<TableEntry>)> {
        let mut entries = selected.to_vec();
        if self.project.selection.ops.is_some() {
            let is_selected = |entry: &TableEntry| {
                selected.iter().any(|it| it.location.bytes() == entry.location.bytes())
            };
            let all = self.project.entries_for(&self.new, Some(&self.old))?;
            entries.extend(all.into_iter().filter(|entry| !is_selected(entry)));
        }
        Ok(pair_entries(old_entries, &entries))
    }

    fn read_predecessor(&self, old: TableEntry, new: &TableEntry) -> Result<Input> {
        let constants =
            if old.version.is_some() { Constants::Required } else { Constants::IfPresent };
        self.old.read_entry(&self.project.as_predecessor(old, new), constants, self.project.known)
    }

    /// The table as the old side has it, which has no entry for it.
    fn read_old(&self, entry: &TableEntry, has_own_entries: bool) -> Result<Option<Input>> {
        if self.is_first || self.old.lacks(entry)? {
            return Ok(None);
        }
        match self.old.read_entry(entry, Constants::IfPresent, self.project.known) {
            // The project has added a table to a file, and to its list.
            Err(error) if has_own_entries && error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    fn compare(
        &self,
        mut old: Option<Input>,
        mut new: Input,
        entry: Option<&TableEntry>,
    ) -> Result<Report> {
        let known = || known_history(old.as_ref().unwrap_or(&new), self.project.known);
        if let Some(history) = self.named_history(entry)?.or_else(known) {
            old.iter_mut().chain([&mut new]).for_each(|input| input.join_history(&history));
        }
        let Some(old) = old else {
            let mut report = table::lint(&new, &self.decisions);
            report.add_missing_baseline(&self.old.name());
            return Ok(report);
        };
        let report = table::diff(&old, &new, &self.decisions);
        if self.project.leaks_tables {
            std::mem::forget((old, new));
        }
        report
    }

    fn named_history(&self, entry: Option<&TableEntry>) -> Result<Option<Schema>> {
        let Some((entry, path)) = entry.and_then(|it| Some((it, it.history.as_ref()?))) else {
            return Ok(None);
        };
        for side in [&self.new, &self.old] {
            if let Some(history) = side.history(entry)? {
                return Ok(Some(history));
            }
        }
        Err(entry
            .location
            .error(format_args!("this table's history, {}, is missing", path.display())))
    }

    /// One report for several tables.
    fn gather(&self, reports: Vec<(String, Report)>, dropped: &[TableEntry]) -> Report {
        let compared = reports.iter().filter(|(_, report)| report.old.is_some()).count();
        let old = (compared > 0 || !dropped.is_empty()).then(|| self.old.name());
        let mut whole = Report::new(old, self.new.name(), Standard::Sound);
        whole.findings.extend(dropped.iter().map(|entry| self.dropped(entry)));

        // A waiver is unused only if no table has a use for it.
        let mut times_unused = HashMap::<String, usize>::default();
        let is_for_dropped = |finding: &Finding| {
            dropped.iter().any(|entry| finding.op.as_ref() == Some(&entry.label()))
        };
        for (label, mut report) in reports {
            for unused in report.findings.extract_if(.., |it| it.rule == &UNUSED_WAIVER) {
                let times = times_unused.entry(unused.message.clone()).or_default();
                *times += 1;
                if *times == compared && !is_for_dropped(&unused) {
                    whole.findings.push(unused);
                }
            }
            whole.add_part(&label, report);
        }
        whole.sort();
        whole
    }

    /// Otherwise, to delete a table's entry would pass any change to it.
    fn dropped(&self, entry: &TableEntry) -> Finding {
        let label = entry.label();
        let message = format!("the table `{label}` is no longer in {FILE_NAME}");
        let line = decisions::line("waive.removed", &label, "REASON");
        let mut finding = Finding::new(&REMOVED, message)
            .about(&label, None)
            .at(Some(entry.location.clone()))
            .breaking(Files::ALL, Files::NONE)
            .help(format!("if no module holds its ops, add to {FILE_NAME}: {line}"));
        let mut waivers = self.decisions.waivers.iter();
        if let Some(waiver) = waivers.find(|it| it.rule == &REMOVED && it.op == label) {
            finding.excuse(Excuse::Waived(waiver.reason.clone()));
        }
        finding
    }
}

//! Two tables side by side, and the changes that have been found so far.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use irmod_core::schema::{Ids, Schema, Table};

use super::capabilities::Capabilities;
use super::moves::Moves;
use super::pairs::{Pairs, Recorded, recorded_names};
use super::past::Anchor;
use super::waivers::Waivers;
use crate::decisions::Decisions;
use crate::report::{Breaks, Causes, Files, Finding};
use crate::upstream::{Input, TableImporter, VersionConstants};

/// The files beside this one each add the methods for some rules, and `compare.rs` runs them.
pub(super) struct Comparison<'a> {
    pub old: &'a Table,
    pub new: &'a Table,
    pub old_anchor: Option<Anchor<'a>>,
    pub new_anchor: Option<Anchor<'a>>,
    pub old_capabilities: Capabilities<'a>,
    pub new_capabilities: Capabilities<'a>,
    pub old_versions: Option<RangeInclusive<u64>>,
    pub new_versions: Option<RangeInclusive<u64>>,
    /// Those that hold the new side's versions.
    pub constants: Option<&'a VersionConstants>,
    pub pairs: Pairs<'a>,
    pub moves: Moves<'a>,
    pub importer: &'a dyn TableImporter,
    pub decisions: &'a Decisions,
    pub waivers: Waivers<'a>,
    pub changes: Vec<Change>,
    pub causes: Causes,
    /// The bump that would declare the breaks, in words, once the versions have been judged.
    pub way_to_declare: Option<String>,
    /// The new side is.
    is_source_code: bool,
    schemas: [&'a Schema; 2],
    recorded: OnceCell<Recorded<'a>>,
}

pub(super) struct Change {
    pub finding: Finding,
    /// The newest module version that it affects, if that is known.
    pub last_affected: Option<u64>,
}

impl<'a> Comparison<'a> {
    /// Pairs the ops of the two sides, and runs no rule yet.
    pub fn new(before: &'a Input, after: &'a Input, decisions: &'a Decisions) -> Self {
        let (old, new) = (before.table(), after.table());
        let schemas = [before.history(), after.history()];
        let recorded = OnceCell::new();
        let pairs = if old.coverage.stable_names && new.coverage.stable_names {
            Pairs::by_stable_name(old, new)
        } else if old.coverage.ids == Ids::Ordinal || new.coverage.ids == Ids::Ordinal {
            Pairs::by_struct_name(old, new)
        } else {
            let recorded = recorded.get_or_init(|| recorded_names(schemas));
            Pairs::by_evidence(old, new, recorded, decisions)
        };
        Self {
            old,
            new,
            old_anchor: Anchor::of(before),
            new_anchor: Anchor::of(after),
            old_capabilities: Capabilities::of(old),
            new_capabilities: Capabilities::of(new),
            old_versions: before.module_versions(),
            new_versions: after.module_versions(),
            constants: after.version_constants.as_ref(),
            moves: Moves::of(old, new, &pairs),
            pairs,
            importer: after.importer,
            decisions,
            waivers: Waivers::new(decisions, after),
            changes: Vec::new(),
            causes: Causes::default(),
            way_to_declare: None,
            is_source_code: after.is_source_code(),
            schemas,
            recorded,
        }
    }

    /// The stable name of each name that a release of either side has used.
    pub fn recorded(&self) -> &Recorded<'a> {
        self.recorded.get_or_init(|| recorded_names(self.schemas))
    }

    pub fn both(&self, test: impl Fn(&Table) -> bool) -> bool {
        test(self.old) && test(self.new)
    }

    /// Whether either side numbers its ops only by their position.
    pub fn has_ordinals(&self) -> bool {
        self.old.coverage.ids == Ids::Ordinal || self.new.coverage.ids == Ids::Ordinal
    }

    /// The module version that the old side writes.
    pub fn old_version(&self) -> Option<u64> {
        self.old_versions.as_ref().map(|versions| *versions.end())
    }

    /// Records a change that affects the modules of the old side.
    pub fn push(&mut self, finding: Finding) {
        self.push_affecting(finding, self.old_version());
    }

    /// Records a change that affects modules up to the version `last_affected`.
    pub fn push_affecting(&mut self, mut finding: Finding, last_affected: Option<u64>) {
        finding.breaks = self.of_real_files(finding.breaks);
        self.waivers.apply(&mut finding);
        self.changes.push(Change { finding, last_affected });
    }

    /// `breaks`, in terms of the kinds of file that the dialect has.
    pub fn of_real_files(&self, breaks: Breaks) -> Breaks {
        let real = |files: Files| match self.old.coverage.ids {
            // Another project has only files of its own.
            _ if self.is_source_code => Files { native: files.any(), irm: false },
            Ids::Absent => Files { native: false, ..files },
            _ => files,
        };
        Breaks {
            old_modules_in_new_reader: real(breaks.old_modules_in_new_reader),
            new_modules_in_old_reader: real(breaks.new_modules_in_old_reader),
        }
    }

    pub fn take_findings(&mut self) -> Vec<Finding> {
        self.changes.drain(..).map(|change| change.finding).collect()
    }
}

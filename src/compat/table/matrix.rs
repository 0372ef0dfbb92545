//! Which release reads the modules of which.

use serde::Serialize;

use super::check::Comparison;
use super::decisions::Decisions;
use super::rules::{ENUMERANT_CHANGED, ID_REUSED, OPERANDS_CHANGED};
use crate::compat::{Files, Finding, Severity};
use crate::dialects::upstream::Input;
use crate::schema::{Release, Table};

/// How one release's table fares with the modules of another, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reading {
    /// It resolves every module.
    All,
    /// It lacks something that some modules use.
    Some,
    /// It takes something in some modules for something else.
    Wrong,
    /// It refuses them all, by their module version.
    None,
}

/// What happens when one release reads the modules of another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cell {
    /// For the dialect's own files.
    pub native: Reading,
    /// For `.irm` files.
    pub irm: Reading,
    /// The changes on the way from writer to reader that break modules, or may.
    pub reasons: Vec<Finding>,
}

/// How `reader` fares with what `writer` wrote.
pub fn reading(writer: Release<'_>, reader: Release<'_>) -> Cell {
    let [old, new] = [writer, reader].map(|it| Input::release_at(it.schema, it.index));
    let decisions = Decisions::default();
    let changes = Comparison::of(&old, &new, &decisions).changes;
    // An ID that the writer did not use, whoever once had it, is in none of its modules.
    let concerns_writer = |it: &Finding| {
        it.rule != &ID_REUSED || it.id.is_some_and(|id| old.table().by_id(id).is_some())
    };
    let mut reasons: Vec<Finding> = (changes.into_iter().map(|(finding, _)| finding))
        .filter(|it| {
            it.breaks.old_modules_in_new_reader.any()
                || (it.severity == Severity::Warning && !it.breaks.any())
        })
        .filter(concerns_writer)
        .collect();
    // The reader may be the older, and never have had it.
    reasons
        .iter_mut()
        .for_each(|it| it.message = it.message.replace(" was removed", " is missing"));
    reasons.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let judge = |affected: fn(Files) -> bool, by_id: bool| {
        let broken = reasons.iter().filter(|it| affected(it.breaks.old_modules_in_new_reader));
        let outcome = |it: &Finding| {
            // An .irm file names its ops and their revisions, but holds an enumerant's number.
            let misread = (by_id && [&ID_REUSED, &OPERANDS_CHANGED].contains(&it.rule))
                || (it.rule == &ENUMERANT_CHANGED && it.breaks.new_modules_in_old_reader.any());
            if misread { Reading::Wrong } else { Reading::Some }
        };
        let refused = is_too_old(old.table(), new.table()).then_some(Reading::None);
        broken.map(outcome).chain(refused).max().unwrap_or(Reading::All)
    };
    Cell {
        native: judge(|files| files.native, true),
        irm: judge(|files| files.irm, false),
        reasons,
    }
}

fn is_too_old(writer: &Table, reader: &Table) -> bool {
    let versions = writer.module_versions().zip(reader.module_versions());
    versions.is_some_and(|(written, read)| written.end() < read.start())
}

//! Holding the types against every release, and saying what to do about a break.

use std::fmt::Write;

use irmod_core::schema::OpDef;
use irmod_core::{Error, ErrorKind, Result, Schema, Table};

use super::trial::{Fate, Trial};
use super::{Types, version_of};
use crate::rules::{FLAGS_CHANGED, OPERANDS_CHANGED, REMOVED};
use crate::table::Decisions;

/// What to write, by a part of the cause.
const ADVICE: [(&str, &str); 8] = [
    ("has no default", "give the field `#[irmod(default)]`"),
    (
        "which the type lacks",
        "if the field was renamed, give it `#[irmod(was = \"OLD\")]`; if it is no longer wanted, \
         keep it with `#[irmod(skip)]`",
    ),
    (
        "no such variant",
        "if it was renamed, give it `#[irmod(was = \"OLD\")]`; otherwise keep it, or convert it \
         with `#[irmod(from = OldShape)]`",
    ),
    ("` belongs", "if the type was renamed, give it `#[irmod(was = \"OLD\")]`"),
    (
        ", and is now",
        "if the field's type was renamed, give that `#[irmod(was = \"OLD\")]`; otherwise convert \
         the old shape with `#[irmod(from = OldShape)]`",
    ),
    ("no location", "make the location an `Option<Location>`"),
    ("the name of another", "give the newer one a name that has never been released"),
    // Whatever still fits by its names is read as it is, and no `from` is tried.
    (
        "",
        "undo that, or rename the field and convert the old shape with `#[irmod(from = OldShape)]`",
    ),
];

/// Fails unless the types read all of each release, apart from what a version or a waiver excuses.
pub(super) fn refuse_any(types: &Types, schema: &Schema, decisions: &Decisions) -> Result<()> {
    let newest = schema.releases().map(|release| version_of(release.table())).max().unwrap_or(0);
    if types.version < newest {
        let cause = format_args!("a release has `version = {newest}`, and the version cannot fall");
        return Err(Error::new(ErrorKind::Incompatible, cause));
    }
    // Each cause once, with the newest release that it breaks.
    let mut breaks: Vec<(String, &Table)> = Vec::new();
    let releases = schema.releases().rev().map(|release| release.table());
    for release in releases.filter(|release| version_of(release) == types.version) {
        let trial = Trial::of(release, types.root);
        for (op, fates) in trial.ops().filter(|(op, _)| !is_waived(op, decisions)) {
            for cause in fates.iter().filter_map(|fate| cause_of_break(op, fate, schema.latest())) {
                if breaks.iter().all(|(known, _)| *known != cause) {
                    breaks.push((cause, release));
                }
            }
        }
    }
    if breaks.is_empty() {
        return Ok(());
    }
    let mut message = format!("`{}` no longer reads all released modules:", types.root.name);
    for (cause, release) in &breaks {
        let (_, advice) = ADVICE.iter().find(|it| cause.contains(it.0)).expect("the last fits all");
        let _ = write!(message, "\n  {release}: {cause}\n    help: {advice}");
    }
    let (dialect, next) = (types.dialect, types.version.saturating_add(1));
    let _ = write!(
        message,
        "\nTo refuse those modules instead, write `#[irmod(dialect = \"{dialect}\", version = {next})]`."
    );
    Err(Error::new(ErrorKind::Incompatible, message))
}

fn cause_of_break(op: &OpDef, fate: &Fate, working: &Table) -> Option<String> {
    match fate {
        Fate::Broken(cause) => Some(cause.clone()),
        Fate::Read { heir, .. } if heir.name == op.name() => {
            let name = op.name();
            let new_name = working.by_stable_name(op.stable_name())?.name();
            let cause = format!("`{name}` became `{new_name}`, and is now the name of another op");
            (new_name != name).then_some(cause)
        }
        Fate::Read { .. } | Fate::Converted => None,
    }
}

/// The rule under which a break falls may differ from one release to the next, so any of them does.
fn is_waived(op: &OpDef, decisions: &Decisions) -> bool {
    let rules = [&REMOVED, &OPERANDS_CHANGED, &FLAGS_CHANGED];
    decisions.waivers.iter().any(|waiver| waiver.op == op.name() && rules.contains(&waiver.rule))
}

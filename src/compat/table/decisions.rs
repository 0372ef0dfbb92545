//! What a maintainer has decided, where a table alone cannot tell.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};

use super::rules::{RULES, UNUSED_WAIVER};
use crate::compat::{Excuse, Finding, Rule, Severity};
use crate::dialects::spirv;
use crate::error::Result;
use crate::schema::model::Spot;
use crate::schema::toml::write::{key, quoted};
use crate::schema::toml::{Mistake, Node};
use crate::schema::{Location, OpDef, Source, Table};

/// Renames, reuses and waivers, read from TOML with one line for each.
///
/// ```toml
/// rename.OpOldName = "OpNewName"
/// reuse.OpRetired = "OpUnrelated"
/// waive.removed.OpNeverShipped = "No compiler ever emitted it."
/// ```
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// From the old name to the new.
    pub(super) renames: HashMap<String, String>,
    reuses: HashMap<String, String>,
    /// The messages of the errors that are only warnings. For the built-in histories alone, since
    /// messages may be reworded.
    tolerated: HashSet<String>,
    /// Named values that are still free to change, as `KIND.NAME`.
    pub(super) provisional: HashSet<String>,
    waivers: Vec<Waiver>,
    denied: Vec<&'static Rule>,
}

#[derive(Clone, Debug)]
struct Waiver {
    rule: &'static Rule,
    op: String,
    reason: String,
    location: Location,
}

impl Decisions {
    /// Reads decisions from their TOML.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_source(&Source::new("", text.to_owned()).into())
    }

    /// Reads decisions from a TOML file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(&Source::read(path.as_ref())?.into())
    }

    /// Makes the warnings of `rule` errors.
    pub fn deny(&mut self, rule: &'static Rule) {
        self.denied.push(rule);
    }

    /// What is recorded with the built-in history of the table's dialect, and not in its schema.
    pub(super) fn built_in(table: &Table) -> Option<&'static Self> {
        static SPIRV: LazyLock<Option<Decisions>> =
            LazyLock::new(|| Decisions::parse(spirv::table::DECISIONS).ok());
        (table.dialect() == "spirv").then(|| SPIRV.as_ref())?
    }

    pub(super) fn is_reuse(&self, old: &OpDef, new: &OpDef) -> bool {
        self.reuses.get(old.name()).is_some_and(|name| name == new.name())
    }

    fn from_source(source: &Arc<Source>) -> Result<Self> {
        let read = |root: Node<'_>| {
            let mut decisions = Self::default();
            for section in root.entries()? {
                match section.key {
                    "rename" => decisions.renames = pairs(section)?,
                    "reuse" => decisions.reuses = pairs(section)?,
                    "tolerate" => decisions.tolerated.extend(section.strings()?),
                    "provisional" => decisions.provisional.extend(section.strings()?),
                    "waive" => {
                        decisions.waivers = waivers(section, |at| Location::new(source, at))?
                    }
                    _ => {
                        return Err(
                            section.unknown_key("rename, reuse, waive, tolerate, provisional")
                        );
                    }
                }
            }
            Ok(decisions)
        };
        Node::document(source.text(), read).map_err(|mistake| source.mistake(mistake))
    }
}

/// The waivers and denials of one check.
pub(super) struct Waivers<'a> {
    decisions: &'a Decisions,
    table: &'a Table,
    /// By rule and op, each with whether it has matched.
    waivers: HashMap<(&'static str, String), (&'a Waiver, bool)>,
    /// What stands for the op in a finding about versions.
    version: String,
}

impl<'a> Waivers<'a> {
    pub fn new(decisions: &'a Decisions, table: &'a Table) -> Self {
        let waivers =
            decisions.waivers.iter().map(|it| ((it.rule.id, it.op.clone()), (it, false))).collect();
        let version = table.module_versions().map(|it| it.end().to_string()).unwrap_or_default();
        Self { decisions, table, waivers, version }
    }

    pub fn apply(&mut self, finding: &mut Finding) {
        let tolerates = |it: &Decisions| it.tolerated.contains(&finding.message);
        if finding.severity == Severity::Error
            && (tolerates(self.decisions) || Decisions::built_in(self.table).is_some_and(tolerates))
        {
            finding.severity = Severity::Warning;
        }
        if finding.severity == Severity::Warning && self.decisions.denied.contains(&finding.rule) {
            finding.severity = Severity::Error;
        }
        if self.waivers.is_empty() {
            return;
        }
        let op = finding.op.as_ref().unwrap_or(&self.version);
        if let Some((waiver, used)) = self.waivers.get_mut(&(finding.rule.id, op.clone())) {
            *used = true;
            finding.excuse(Excuse::Waived(waiver.reason.clone()));
        }
    }

    pub fn unused(mut self) -> Vec<Finding> {
        let mut unused = Vec::new();
        for Waiver { rule, op, location, .. } in &self.decisions.waivers {
            if !self.waivers[&(rule.id, op.clone())].1 {
                let message = format!("the waiver of `{}` for `{op}` matches no finding", rule.id);
                unused.push(
                    Finding::new(&UNUSED_WAIVER, message)
                        .about(op, None)
                        .at(Some(location.clone())),
                );
            }
        }
        unused.iter_mut().for_each(|finding| self.apply(finding));
        unused
    }
}

/// The line that records `rename` or `reuse`.
pub(super) fn line(verb: &str, old: &str, new: &str) -> String {
    format!("{verb}.{} = {}", key(old), quoted(new))
}

fn pairs(section: Node<'_>) -> Result<HashMap<String, String>, Mistake> {
    section.entries()?.into_iter().map(|entry| Ok((entry.key.into(), text(entry)?))).collect()
}

fn waivers(section: Node<'_>, locate: impl Fn(Spot) -> Location) -> Result<Vec<Waiver>, Mistake> {
    let mut waivers = Vec::new();
    for group in section.entries()? {
        let unknown = || group.mistake(format_args!("tables have no rule `{}`", group.key));
        let rule = Rule::find(group.key).filter(|it| RULES.contains(it)).ok_or_else(unknown)?;
        for entry in group.entries()? {
            let reason = text(entry)?;
            if reason.trim().is_empty() {
                return Err(entry.mistake("a waiver needs a reason"));
            }
            let (op, location) = (entry.key.to_owned(), locate(entry.at));
            waivers.push(Waiver { rule, op, reason, location });
        }
    }
    Ok(waivers)
}

fn text(entry: Node<'_>) -> Result<String, Mistake> {
    if entry.is_table() {
        return Err(entry.mistake("a name with dots in it needs quotes around it"));
    }
    entry.string()
}

//! What a maintainer has decided, where a table alone cannot tell.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irmod_core::Result;
use irmod_core::schema::model::Spot;
use irmod_core::schema::toml::write::{key, quoted};
use irmod_core::schema::toml::{Mistake, Node};
use irmod_core::schema::{Location, OpDef, Source};

use crate::module_rules;
use crate::report::{Finding, Rule};
use crate::rules::{RULES, UNUSED_WAIVER};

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
    pub(crate) renames: HashMap<String, String>,
    reuses: HashMap<String, String>,
    /// The messages of the errors that are only warnings. For the built-in histories alone, since
    /// messages may be reworded.
    pub(crate) tolerated: HashSet<String>,
    /// Named values that are still free to change, as `KIND.NAME`.
    pub(crate) provisional: HashSet<String>,
    pub(crate) waivers: Vec<Waiver>,
    /// Those of rules about modules. The others are about tables.
    pub(crate) module_waivers: Vec<Waiver>,
    pub(crate) denied: Vec<&'static Rule>,
}

#[derive(Clone, Debug)]
pub(crate) struct Waiver {
    pub rule: &'static Rule,
    pub op: String,
    pub reason: String,
    pub location: Location,
}

impl Waiver {
    /// The finding that it has matched none.
    pub fn unused(&self) -> Finding {
        let message =
            format!("the waiver of `{}` for `{}` matches no finding", self.rule.id(), self.op);
        Finding::new(&UNUSED_WAIVER, message).about(&self.op, None).at(Some(self.location.clone()))
    }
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

    fn add_waiver(&mut self, waiver: Waiver) {
        if module_rules::RULES.contains(&waiver.rule) {
            self.module_waivers.push(waiver);
        } else {
            self.waivers.push(waiver);
        }
    }

    pub(crate) fn is_reuse(&self, old: &OpDef, new: &OpDef) -> bool {
        self.reuses.get(old.name()).is_some_and(|name| name == new.name())
    }

    pub(crate) fn from_source(source: &Arc<Source>) -> Result<Self> {
        let read = |root: Node<'_>| {
            let mut decisions = Self::default();
            for section in root.entries()? {
                match section.key {
                    "rename" => decisions.renames = pairs(section)?,
                    "reuse" => decisions.reuses = pairs(section)?,
                    "tolerate" => decisions.tolerated.extend(section.strings()?),
                    "provisional" => decisions.provisional.extend(section.strings()?),
                    "waive" => {
                        for waiver in waivers(section, |at| Location::new(source, at))? {
                            decisions.add_waiver(waiver);
                        }
                    }
                    // These are for `project`.
                    "table" => {}
                    _ => {
                        return Err(section
                            .unknown_key("table, rename, reuse, waive, tolerate, provisional"));
                    }
                }
            }
            Ok(decisions)
        };
        Node::document(source.text(), read).map_err(|mistake| source.mistake(mistake))
    }
}

/// The line that records `rename` or `reuse`.
pub(crate) fn line(verb: &str, old: &str, new: &str) -> String {
    format!("{verb}.{} = {}", key(old), quoted(new))
}

fn pairs(section: Node<'_>) -> Result<HashMap<String, String>, Mistake> {
    section.entries()?.into_iter().map(|entry| Ok((entry.key.into(), text(entry)?))).collect()
}

fn waivers(section: Node<'_>, locate: impl Fn(Spot) -> Location) -> Result<Vec<Waiver>, Mistake> {
    let mut waivers = Vec::new();
    for group in section.entries()? {
        let unknown =
            || group.mistake(format_args!("modules and tables have no rule `{}`", group.key));
        let rule = RULES.iter().chain(module_rules::RULES).find(|rule| rule.id() == group.key);
        let rule = rule.ok_or_else(unknown)?;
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

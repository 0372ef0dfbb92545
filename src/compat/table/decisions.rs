//! What a maintainer has decided, where a table alone cannot tell.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::error::Result;
use crate::schema::model::{Mistake, Node, Spot};
use crate::schema::write::{key, quoted};
use crate::schema::{Location, Source};

/// Renames, reuses and waivers, read from TOML with one line for each.
///
/// ```toml
/// rename.OpOldName = "OpNewName"
/// reuse.OpRetired = "OpUnrelated"
/// waive.removed.OpNeverShipped = "No compiler ever emitted it."
/// ```
#[derive(Clone, Default)]
pub struct Decisions {
    /// From the old name to the new.
    pub(super) renames: HashMap<String, String>,
    pub(super) reuses: HashMap<String, String>,
    pub(super) waivers: Vec<Waiver>,
}

#[derive(Clone)]
pub(super) struct Waiver {
    pub rule: String,
    pub op: String,
    pub reason: String,
    pub location: Location,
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

    fn from_source(source: &Arc<Source>) -> Result<Self> {
        let read = |root: Node<'_>| {
            let mut decisions = Self::default();
            for section in root.entries()? {
                match section.key {
                    "rename" => decisions.renames = pairs(section)?,
                    "reuse" => decisions.reuses = pairs(section)?,
                    "waive" => {
                        decisions.waivers = waivers(section, |at| Location::new(source, at))?
                    }
                    _ => return Err(section.unknown_key("rename, reuse, waive")),
                }
            }
            Ok(decisions)
        };
        Node::document(source.text(), read).map_err(|mistake| source.mistake(mistake))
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
        let rule = group.key.to_owned();
        for entry in group.entries()? {
            let reason = text(entry)?;
            if reason.trim().is_empty() {
                return Err(entry.mistake("a waiver needs a reason"));
            }
            let (op, location) = (entry.key.to_owned(), locate(entry.at));
            waivers.push(Waiver { rule: rule.clone(), op, reason, location });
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

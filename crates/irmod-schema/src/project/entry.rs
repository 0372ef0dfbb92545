//! The `[table]` or `[[table]]` entries of an `irmod.toml`.

use std::path::PathBuf;
use std::sync::Arc;

use irmod_core::Result;
use irmod_core::schema::toml::{Mistake, Node};
use irmod_core::schema::{Location, Source};

use super::place::normalized;
use crate::upstream::Selection;

pub(super) const FILE_NAME: &str = "irmod.toml";

const KEYS: &str =
    "file, ops, defines, version, min_version, max_version, version_file, history, name";

/// One op table. Its paths count from the project's folder.
#[derive(Clone)]
pub(super) struct TableEntry {
    pub name: Option<String>,
    pub file: PathBuf,
    pub selection: Selection,
    pub version: Option<VersionEntry>,
    pub history: Option<PathBuf>,
    pub location: Location,
}

#[derive(Clone)]
pub(super) struct VersionEntry {
    /// The names of the minimum and the maximum, which may be one constant.
    pub constants: [String; 2],
    /// `None` is the table's own file.
    pub file: Option<PathBuf>,
}

impl TableEntry {
    /// What messages and waivers call it.
    pub fn label(&self) -> String {
        let named = self.name.clone().or(self.selection.ops.clone());
        named.unwrap_or_else(|| self.file.display().to_string())
    }

    /// Whether `--ops` means this table.
    pub fn answers_to(&self, ops: &str) -> bool {
        self.label() == ops || self.selection.ops.as_deref() == Some(ops)
    }
}

pub(super) fn entries(source: &Arc<Source>) -> Result<Vec<TableEntry>> {
    let read = |root: Node<'_>| match root.get("table") {
        None => Ok(Vec::new()),
        Some(table) if table.is_table() => Ok(vec![entry(table, source)?]),
        Some(tables) => tables.list(|table| entry(table, source)),
    };
    Node::document(source.text(), read).map_err(|mistake| source.mistake(mistake))
}

fn entry(table: Node<'_>, source: &Arc<Source>) -> Result<TableEntry, Mistake> {
    let is_known = |field: &Node<'_>| KEYS.split(", ").any(|key| key == field.key);
    if let Some(unknown) = table.entries()?.into_iter().find(|field| !is_known(field)) {
        return Err(match unknown.key {
            // TOML takes a line at the end of the file for a part of the last table.
            key @ ("rename" | "reuse" | "waive" | "provisional") => {
                unknown.mistake(format_args!("move this `{key}` line above the first `[table]`"))
            }
            _ => unknown.unknown_key(KEYS),
        });
    }
    let file = table.get("file").ok_or_else(|| table.mistake("a table needs a `file`"))?;
    let defines = table.get("defines").map(|defines| defines.list(Node::parsed));
    Ok(TableEntry {
        name: text(table, "name")?,
        file: path(file)?,
        selection: Selection {
            ops: text(table, "ops")?,
            defines: defines.transpose()?.unwrap_or_default(),
            dialect: None,
        },
        version: version(table)?,
        history: table.get("history").map(path).transpose()?,
        location: Location::new(source, file.at),
    })
}

fn version(table: Node<'_>) -> Result<Option<VersionEntry>, Mistake> {
    let file = table.get("version_file").map(path).transpose()?;
    let names = (text(table, "version")?, text(table, "min_version")?, text(table, "max_version")?);
    match names {
        (None, None, None) if file.is_none() => Ok(None),
        (Some(one), None, None) => Ok(Some(VersionEntry { constants: [one.clone(), one], file })),
        (None, Some(min), Some(max)) => Ok(Some(VersionEntry { constants: [min, max], file })),
        _ => Err(table.mistake("give either `version`, or both `min_version` and `max_version`")),
    }
}

fn text(table: Node<'_>, key: &str) -> Result<Option<String>, Mistake> {
    table.get(key).map(Node::string).transpose()
}

fn path(field: Node<'_>) -> Result<PathBuf, Mistake> {
    let path = PathBuf::from(field.str()?);
    // It would be the same file on both sides of a check, which could then never fail.
    if path.has_root() || path.is_absolute() {
        return Err(field.mistake(format_args!("`{}` must be a relative path", field.key)));
    }
    Ok(normalized(&path))
}

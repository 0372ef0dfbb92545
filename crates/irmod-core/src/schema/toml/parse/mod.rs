//! From a schema's TOML to its history.

mod kinds;
mod names;
mod parser;
mod releases;
mod revisions;
mod stable_names;

pub use names::{check_release_name, numbered};
use parser::Parser;

use super::migrate_from;
use super::value::{Node, Parsed};
use crate::schema::model::History;

/// A release is written as a change, and stands for a whole table. `may_copy` is told the bytes of
/// what it repeats, and can stop the parse.
pub(crate) fn parse(text: &str, may_copy: &mut dyn FnMut(usize) -> bool) -> Parsed<History> {
    Node::document(text, |root| {
        let mut parser = Parser::default();
        let (mut releases, mut working) = (Vec::new(), Vec::new());
        let mut migrations = None;
        for field in root.entries()? {
            let history = &mut parser.history;
            match field.key {
                "dialect" => history.dialect = dialect_name(field)?,
                "exact_operands" => history.conventions.exact_operands = field.bool()?,
                "version_bumps" => history.conventions.version_bumps = field.bool()?,
                "bump_for_additions" => history.conventions.bump_for_additions = field.bool()?,
                "derived" => history.conventions.derived = field.bool()?,
                "next_id" => history.next_id = field.number()?,
                "migrate_from" => migrations = Some(field),
                "release" => releases = field.list(Ok)?,
                _ => working.push(field),
            }
        }
        if parser.history.dialect.is_empty() {
            return Err(root.mistake("a schema starts with `dialect = \"NAME\"`"));
        }
        for release in releases {
            parser.release(release)?;
            if !may_copy(std::mem::take(&mut parser.copied)) {
                return Err(release.mistake("the releases repeat too much"));
            }
        }
        if !working.is_empty() {
            parser.working_table(&working)?;
        }
        if parser.history.releases.is_empty() {
            return Err(root.mistake("the schema has no ops: list them under `[ops]`"));
        }
        if let Some(table) = migrations {
            parser.history.migrations = migrate_from::parse(&parser.history, table)?;
        }
        Ok(parser.history)
    })
}

fn dialect_name(field: Node<'_>) -> Parsed<String> {
    let name = field.string()?;
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(field.mistake("a dialect's name is letters, digits, `-`, `_` and `.`"));
    }
    Ok(name)
}

//! Editing the parts of a schema file that follow the types, and leaving the rest as it is.

use foldhash::HashMap;
use irmod_core::module::digest_of_lines;
use irmod_core::schema::Source;
use irmod_core::{Error, Result, Schema};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value};

use super::listing::Listing;

const NEW_FILE: &str = "\
# `assert_in_step` keeps this file in step with the Rust types. Commit it.
derived = true
";

pub(super) struct Document(DocumentMut);

impl Document {
    pub fn parse(source: &Source) -> Result<Self> {
        let text = source.text().replace("\r\n", "\n");
        let mut document: DocumentMut = text.parse().map_err(Error::malformed)?;
        if document.is_empty() {
            document = (text + NEW_FILE).parse().map_err(Error::malformed)?;
        }
        if document.get("derived").and_then(Item::as_bool) != Some(true) {
            let cause = "this file lacks `derived = true`, so it is not one to overwrite";
            return Err(Error::invalid(cause));
        }
        Ok(Self(document))
    }

    pub fn to_text(&self) -> String {
        self.0.to_string()
    }

    /// The frozen releases alone, since the rest may no longer parse.
    pub fn releases(&self) -> Result<Option<Schema>> {
        if !self.0.contains_key("release") {
            return Ok(None);
        }
        let mut past = self.0.clone();
        past.retain(|key, _| ["dialect", "derived", "release"].contains(&key));
        // A place in this copy would not be one in the file.
        let schema = Schema::parse(&past.to_string());
        schema.map(Some).map_err(|error| Error::malformed(error.message()))
    }

    pub fn set_heading(&mut self, dialect: &str, version: u64) {
        set_value(&mut self.0["dialect"], dialect.into());
        let versions = Array::from_iter([version.cast_signed(); 2]);
        set_value(&mut self.0["module_versions"], versions.into());
    }

    /// An op that is there already keeps its place and its other keys.
    pub fn set_ops(&mut self, listing: &Listing, former_names: &HashMap<String, Vec<String>>) {
        let ops = table_in(&mut self.0, "ops");
        for op in &listing.ops {
            let name = &op.spelling.name;
            let was = former_names.get(name).map_or(&[][..], Vec::as_slice);
            if !ops.contains_key(name) {
                let old_name = was.last().filter(|old| listing.get(old).is_none());
                let renamed = old_name.and_then(|old| ops.remove(old));
                ops.insert(name, renamed.unwrap_or(InlineTable::new().into()));
            }
            set_list(&mut ops[name], "operands", op.spelling.operands().iter().collect());
            set_list(&mut ops[name], "flags", op.flags.iter().collect());
            set_list(&mut ops[name], "was", was.iter().collect());
        }
        ops.retain(|name, _| listing.get(name).is_some());
    }

    /// Puts `steps` in the place of those that were generated before.
    ///
    /// Any table of steps lets a `Loader` take modules of the release's version. So if the version
    /// has changed, they go only where someone has begun a migration by hand.
    pub fn set_steps(&mut self, release: &str, mut steps: Vec<(&str, Value)>, keeps_version: bool) {
        let existing = self.0.get("migrate_from").and_then(|all| all.get(release)?.as_table_like());
        let has_any = |test: fn(&Item) -> bool| {
            existing.is_some_and(|table| table.iter().any(|(_, step)| test(step)))
        };
        if !keeps_version && !has_any(|step| !is_generated(step)) {
            steps.clear();
        }
        if steps.is_empty() && !has_any(is_generated) {
            return;
        }
        let all = table_in(&mut self.0, "migrate_from");
        all.set_implicit(true);
        let table = table_in(all, release);
        table.retain(|name, step| !is_generated(step) || steps.iter().any(|it| it.0 == name));
        for (name, mut step) in steps {
            if table.get(name).is_none_or(is_generated) {
                let mark = mark_of(&step);
                step.decor_mut().set_suffix(format!(" {mark}"));
                set_step(&mut table[name], step);
            }
        }
        if table.is_empty() {
            all.remove(release);
        }
    }
}

/// The table under `key`, made if need be, in the form that can hold comments.
fn table_in<'t>(parent: &'t mut Table, key: &str) -> &'t mut Table {
    let item = &mut parent[key];
    *item = Item::Table(std::mem::take(item).into_table().unwrap_or_default());
    item.as_table_mut().expect("it has just been set")
}

/// A value without the layout that a formatter may change.
fn essence(value: &Value) -> String {
    let bare = value.clone().decorated("", "").to_string();
    bare.replace(|it: char| it.is_whitespace() || "\"',".contains(it), "")
}

/// The comment after a generated step. It has a hash of the step, so that an edit makes that one
/// that was written by hand.
fn mark_of(step: &Value) -> String {
    format!("# generated {}", &digest_of_lines(vec![essence(step)])[..4])
}

fn is_generated(step: &Item) -> bool {
    let Some(step) = step.as_value() else { return false };
    let comment = step.decor().suffix().and_then(|suffix| suffix.as_str());
    comment.is_some_and(|comment| comment.trim() == mark_of(step))
}

fn set_step(item: &mut Item, step: Value) {
    if item.as_value().is_none_or(|old| essence(old) != essence(&step)) {
        *item = step.into();
    }
}

/// Keeps the comments around the old value, and its layout too if it says the same.
fn set_value(item: &mut Item, mut value: Value) {
    match item.as_value() {
        Some(old) if is_same(old, &value) => return,
        Some(old) => *value.decor_mut() = old.decor().clone(),
        None => {}
    }
    *item = value.into();
}

fn is_same(old: &Value, new: &Value) -> bool {
    match (old.as_array(), new.as_array()) {
        (Some(old), Some(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
        }
        _ => (old.as_str(), old.as_integer()) == (new.as_str(), new.as_integer()),
    }
}

/// An empty list is left out.
fn set_list(op: &mut Item, key: &str, list: Array) {
    let Some(keys) = op.as_table_like_mut() else { return };
    let count = keys.len();
    if list.is_empty() {
        keys.remove(key);
    } else if let Some(item) = keys.get_mut(key) {
        set_value(item, list.into());
    } else {
        keys.insert(key, Item::Value(list.into()));
    }
    // The space before a closing brace belongs to the last value.
    if keys.len() != count
        && let Some(inline) = op.as_inline_table_mut()
    {
        inline.fmt();
    }
}

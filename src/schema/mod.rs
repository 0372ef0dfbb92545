//! Op tables and their history.
//!
//! A [`Schema`] is one TOML file that holds every release of a dialect. A [`Table`] is one release.
//!
//! ```
//! use irmod::schema::Schema;
//!
//! let schema = Schema::parse(
//!     r#"
//!     dialect = "calc"
//!
//!     [ops]
//!     number = { operands = ["value: int"] }
//!     sum = { was = "add", operands = ["lhs", "rhs"] }
//!     "#,
//! )?;
//! assert_eq!(schema.latest().op("sum")?.stable_name(), "add");
//! # Ok::<(), irmod::Error>(())
//! ```

mod members;
pub(crate) mod model;
mod op_def;
mod source;
mod table;
pub(crate) mod write;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
pub(crate) use members::Members;
use model::History;
pub(crate) use model::Kind;
pub use model::{Availability, EnumDef, Enumerant, OperandDef, ParseError, Quantifier, Version};
pub use op_def::OpDef;
pub use source::Location;
pub(crate) use source::Source;
pub use table::Table;
pub(crate) use table::{Flaw, Ids};

use crate::error::{Error, ErrorKind, InFile, Result};
use crate::limits;

/// The schema of a built-in dialect, as `build.rs` precompiled it.
macro_rules! built_in {
    ($dialect:expr) => {{
        static SCHEMA: std::sync::OnceLock<$crate::schema::Schema> = std::sync::OnceLock::new();
        SCHEMA.get_or_init(|| {
            $crate::schema::Schema::precompiled(
                concat!("schemas/", $dialect, ".toml"),
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/", $dialect, ".toml")),
                include_bytes!(concat!(env!("OUT_DIR"), "/", $dialect, ".history")),
            )
        })
    }};
}
pub(crate) use built_in;

/// Every release of a dialect. Clones share their data.
#[derive(Clone)]
pub struct Schema(Arc<Shared>);

struct Shared {
    history: History,
    source: Arc<Source>,
    /// By release, each built on first use.
    tables: Vec<OnceLock<Box<Table>>>,
    /// `None` marks an ID that has had two meanings.
    meanings: OnceLock<HashMap<u32, Option<Arc<model::Op>>>>,
    /// The first release that has each stable name at each revision.
    debuts: OnceLock<HashMap<(String, u32), usize>>,
}

/// One frozen release of a [`Schema`].
#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) index: usize,
}

impl Schema {
    /// Reads a schema from its TOML.
    pub fn parse(text: &str) -> Result<Self> {
        limits::check("bytes", text.len() as u64, limits::TABLE_BYTES)?;
        Self::from_source(Source::new("", text.to_owned()).into())
    }

    /// Reads a schema from a TOML file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::read(path.as_ref())?.into())
    }

    pub(crate) fn from_source(source: Arc<Source>) -> Result<Self> {
        let mut copies = limits::Copies::for_file(source.text().len());
        let parsed = model::parse(source.text(), &mut |bytes| copies.add(bytes).is_ok());
        let mut history = parsed.map_err(|mistake| match copies.add(0) {
            Ok(()) => source.mistake(mistake),
            Err(refusal) => source.locate(mistake.at.range().start, refusal),
        })?;
        let kinds = history.releases.iter().flat_map(|release| &release.enums);
        kinds.map(|it| it.kind()).try_for_each(limits::check_op_name).in_file(&source.name)?;
        for (_, op) in history.states() {
            let class = op.traits.class.as_deref().unwrap_or_default();
            let checked =
                [op.name(), &op.stable_name, class].into_iter().try_for_each(limits::check_op_name);
            checked.map_err(|error| source.locate(op.at.range().start, error))?;
        }
        let changes = history.releases.iter().flat_map(|release| &release.changes);
        let ops = changes.map(|change| change.identity as u64 + 1).max().unwrap_or(0);
        limits::check("ops", ops, limits::OPS).in_file(&source.name)?;
        // A working table that has not changed is still the last release.
        let last = history.releases.len() - 1;
        if let (true, Some(parent)) =
            (history.releases[last].working, history.releases[last].parent)
        {
            let [before, after] = [parent, last].map(|index| table_of(&history, &source, index));
            if write::changes(&before, &after).is_empty() {
                history.releases[last].name = before.release;
            }
        }
        Ok(Self::new(history, source))
    }

    pub(crate) fn precompiled(name: &str, text: &'static str, packed: &'static [u8]) -> Self {
        let mut source = Source::new(name, text);
        source.built_in = true;
        Self::new(postcard::from_bytes(packed).expect("build.rs packed a history"), source.into())
    }

    fn new(history: History, source: Arc<Source>) -> Self {
        let tables = history.releases.iter().map(|_| OnceLock::new()).collect();
        Self(Arc::new(Shared {
            history,
            source,
            tables,
            meanings: OnceLock::new(),
            debuts: OnceLock::new(),
        }))
    }

    /// The dialect's name.
    pub fn dialect(&self) -> &str {
        &self.history().dialect
    }

    /// The TOML that it was read from.
    pub fn text(&self) -> &str {
        self.source().text()
    }

    /// The frozen releases, in the order of the file: each comes after its parent.
    pub fn releases(&self) -> impl DoubleEndedIterator<Item = Release<'_>> + ExactSizeIterator {
        let frozen = self.history().releases.len() - usize::from(self.working_index().is_some());
        (0..frozen).map(|index| Release { schema: self, index })
    }

    /// The table of a release, by its name, its upstream tag, `latest`, or `released` for the
    /// newest stable one that is frozen. `DIALECT@` may come first.
    pub fn table(&self, release: &str) -> Result<&Table> {
        Ok(self.table_at(self.index_of(release)?))
    }

    /// The working table if the schema has one, and otherwise its newest stable release.
    pub fn latest(&self) -> &Table {
        self.table_at(self.latest_index())
    }

    /// The first release that has this op at this revision. A preview counts only if no other does.
    pub fn first_release_with(&self, stable_name: &str, revision: u32) -> Option<&str> {
        let releases = &self.history().releases;
        let debuts = self.0.debuts.get_or_init(|| {
            let mut debuts = HashMap::default();
            for (index, release) in releases.iter().enumerate() {
                for op in release.changes.iter().filter_map(|change| change.op.as_ref()) {
                    let first =
                        debuts.entry((op.stable_name.clone(), op.revision)).or_insert(index);
                    if releases[*first].preview && !release.preview {
                        *first = index;
                    }
                }
            }
            debuts
        });
        Some(&releases[*debuts.get(&(stable_name.to_owned(), revision))?].name)
    }

    /// The newest release before `table`, on its own line, that has this op at this revision.
    pub(crate) fn last_ancestor_with(
        &self,
        table: &Table,
        stable_name: &str,
        revision: u32,
    ) -> Option<&Table> {
        let first = self.index_of(self.first_release_with(stable_name, revision)?).ok()?;
        let line = self.history().line(self.index_of(table.release()).ok());
        let since = &line[line.iter().position(|&index| index == first)?..];
        let has_it = |it: &&Table| {
            it.by_stable_name(stable_name).is_some_and(|op| op.revision() == revision)
        };
        since.iter().rev().map(|&index| self.table_at(index)).find(has_it)
    }

    /// The stable name of the op with this ID, if no release ever gave the ID to another.
    pub fn sole_meaning(&self, id: u32) -> Option<&str> {
        let meanings = self.0.meanings.get_or_init(|| {
            let (ops, hasher) = (self.latest().ops().len(), Default::default());
            let mut meanings = HashMap::with_capacity_and_hasher(ops, hasher);
            for (id, op) in self.history().states().filter_map(|(_, op)| Some((op.id?, op))) {
                let meaning = meanings.entry(id).or_insert_with(|| Some(op.clone()));
                meaning.take_if(|first| first.stable_name != op.stable_name);
            }
            meanings
        });
        Some(&meanings.get(&id)?.as_ref()?.stable_name)
    }

    /// Each release that changed an op, with the change as the schema spells it.
    pub fn changes_to(&self, stable_name: &str) -> impl Iterator<Item = (Release<'_>, String)> {
        self.releases().filter_map(move |release| {
            let op = |release: Release<'_>| {
                Some(release.table().by_stable_name(stable_name)?.op.clone())
            };
            Some((
                release,
                write::op_change(release.parent().and_then(op).as_ref(), op(release).as_ref())?,
            ))
        })
    }

    pub(crate) fn history(&self) -> &History {
        &self.0.history
    }

    pub(crate) fn source(&self) -> &Arc<Source> {
        &self.0.source
    }

    pub(crate) fn working_index(&self) -> Option<usize> {
        let releases = &self.history().releases;
        releases.last()?.working.then(|| releases.len() - 1)
    }

    pub(crate) fn latest_index(&self) -> usize {
        let history = self.history();
        self.working_index().or(history.stable_tip()).unwrap_or(history.releases.len() - 1)
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let unqualified = name.strip_prefix(self.dialect()).and_then(|it| it.strip_prefix('@'));
        let (name, releases) = (unqualified.unwrap_or(name), &self.history().releases);
        let named = |name: &str| releases.iter().position(|release| release.name == name);
        let found = match name {
            "latest" => Some(self.latest_index()),
            model::RELEASED => self.history().stable_tip(),
            model::UNRELEASED => self.working_index(),
            _ => named(name)
                .or_else(|| releases.iter().position(|it| it.tag.as_deref() == Some(name)))
                .or_else(|| named(name.strip_prefix('v')?)),
        };
        found.ok_or_else(|| self.no_such_release(name))
    }

    fn no_such_release(&self, name: &str) -> Error {
        let dialect = self.dialect();
        let advice = match self.releases().next() {
            None => "it has none yet, and `irmod schema release` makes the first".to_owned(),
            Some(first) => format!(
                "its releases run from {} to {}, and `irmod schema list {dialect}` names them",
                first.name(),
                self.latest().release()
            ),
        };
        Error::new(ErrorKind::NotFound, format_args!("{dialect} has no release `{name}`: {advice}"))
    }

    pub(crate) fn table_at(&self, index: usize) -> &Table {
        self.0.tables[index].get_or_init(|| table_of(self.history(), self.source(), index).into())
    }
}

fn table_of(history: &History, source: &Arc<Source>, index: usize) -> Table {
    let (release, snapshot) = (&history.releases[index], history.snapshot(Some(index)));
    let mut table = Table::empty(&history.dialect);
    if release.working {
        table.set_ops(release.changes.iter().filter_map(|change| change.op.clone()));
    } else {
        table.set_ops(snapshot.ops.into_iter().flatten());
    }
    if history.line(Some(index)).iter().all(|&it| !history.releases[it].gives_ids()) {
        table.coverage.ids = Ids::Absent;
    }
    table.coverage.stable_names = true;
    // The first DXIL tables have no shader models.
    table.coverage.availability = history.conventions.version_bumps
        || table.ops().iter().any(|op| op.availability().version.is_some());
    table.release.clone_from(&release.name);
    table.conventions = history.conventions;
    table.versions = snapshot.versions;
    table.slots = snapshot.slots;
    table.enums = snapshot.enums.into_values().collect();
    table.sources = vec![source.clone()];
    table
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::invalid(error)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({}, {} releases)", self.dialect(), self.releases().len())
    }
}

impl<'a> Release<'a> {
    fn data(self) -> &'a model::Release {
        &self.schema.history().releases[self.index]
    }

    /// Its name, such as `2025.19.1`.
    pub fn name(self) -> &'a str {
        &self.data().name
    }

    /// Its tag upstream, such as `v2025.19.1`.
    pub fn tag(self) -> Option<&'a str> {
        self.data().tag.as_deref()
    }

    /// Whether it branches off the stable line.
    pub fn is_preview(self) -> bool {
        self.data().preview
    }

    /// The release that it follows.
    pub fn parent(self) -> Option<Self> {
        Some(Self { index: self.data().parent?, ..self })
    }

    /// Its ops.
    pub fn table(self) -> &'a Table {
        self.schema.table_at(self.index)
    }
}

impl fmt::Debug for Release<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.schema.dialect(), self.name())
    }
}

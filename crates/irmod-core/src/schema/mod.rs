//! Op tables and their history.
//!
//! A [`Schema`] is one TOML file that holds every release of a dialect. A [`Table`] is one release.
//!
//! ```
//! use irmod_core::schema::Schema;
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
//! # Ok::<(), irmod_core::Error>(())
//! ```

mod members;
#[doc(hidden)]
pub mod model;
mod op_def;
mod precompiled;
pub(crate) mod preset_names;
mod source;
mod table;
#[cfg(feature = "toml")]
#[doc(hidden)]
pub mod toml;

use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
#[doc(hidden)]
pub use members::Members;
use model::History;
#[doc(hidden)]
pub use model::Kind;
use model::lazy::Lazy;
pub use model::{
    Availability, DialectVersion, EnumDef, Enumerant, OperandDef, ParseError, Quantifier,
    SpecVersion, VersionRange,
};
pub use op_def::OpDef;
pub use source::Location;
#[doc(hidden)]
pub use source::Source;
pub(crate) use table::NativeSlot;
pub use table::Table;
#[doc(hidden)]
pub use table::{Flaw, Ids};

use crate::error::{Error, ErrorKind, Result};
use crate::module::StoredOp;

/// Every release of a dialect. Clones share their data.
#[derive(Clone)]
pub struct Schema(Arc<Shared>);

struct Shared {
    dialect: String,
    /// Giving back a native file needs none of it.
    history: Arc<Lazy<History>>,
    source: Arc<Source>,
    native: Option<NativeSlot>,
    /// By release, each built on first use.
    tables: OnceLock<Vec<OnceLock<Arc<Table>>>>,
    /// `None` marks an ID that has had two meanings.
    meanings: OnceLock<HashMap<u32, Option<Arc<model::Op>>>>,
    /// The first release that has each stable name at each revision.
    debuts: OnceLock<HashMap<(String, u32), usize>>,
}

/// One frozen release of a [`Schema`].
#[derive(Clone, Copy)]
pub struct Release<'a> {
    #[doc(hidden)]
    pub schema: &'a Schema,
    #[doc(hidden)]
    pub index: usize,
}

impl Schema {
    fn new(history: History, source: Arc<Source>) -> Self {
        Self::of_parts(history.dialect.clone(), Arc::new(history.into()), source, None)
    }

    fn of_parts(
        dialect: String,
        history: Arc<Lazy<History>>,
        source: Arc<Source>,
        native: Option<NativeSlot>,
    ) -> Self {
        Self(Arc::new(Shared {
            dialect,
            history,
            source,
            native,
            tables: OnceLock::new(),
            meanings: OnceLock::new(),
            debuts: OnceLock::new(),
        }))
    }

    /// The history of a dialect of which nothing is known.
    #[doc(hidden)]
    pub fn without_ops(dialect: &str) -> Self {
        let name = model::UNRELEASED.into();
        let releases = vec![model::Release { name, working: true, ..Default::default() }];
        let history = History { dialect: dialect.into(), releases, ..History::default() };
        Self::new(history, Source::new("", "").into())
    }

    pub(crate) fn with_native_slot(&self, native: NativeSlot) -> Self {
        let Shared { dialect, history, source, .. } = &*self.0;
        Self::of_parts(dialect.clone(), history.clone(), source.clone(), Some(native))
    }

    pub(crate) fn native_slot(&self) -> Option<&NativeSlot> {
        self.0.native.as_ref()
    }

    /// The dialect's name.
    pub fn dialect(&self) -> &str {
        &self.0.dialect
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

    /// Like [`table`](Self::table), as a handle that can outlive the schema.
    pub fn shared_table(&self, release: &str) -> Result<Arc<Table>> {
        Ok(self.shared_table_at(self.index_of(release)?).clone())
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

    /// Like [`first_release_with`](Self::first_release_with), for an op as a module has it.
    #[doc(hidden)]
    pub fn first_release_of(&self, op: StoredOp<'_>) -> Option<&str> {
        if !self.history().conventions.derived {
            return self.first_release_with(op.name?, op.revision);
        }
        let mut tables = (0..self.history().releases.len()).map(|index| self.table_at(index));
        tables.find(|table| op.resolve_name(table).is_some()).map(Table::release)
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

    #[doc(hidden)]
    pub fn history(&self) -> &History {
        &self.0.history
    }

    #[doc(hidden)]
    pub fn source(&self) -> &Arc<Source> {
        &self.0.source
    }

    #[doc(hidden)]
    pub fn working_index(&self) -> Option<usize> {
        let releases = &self.history().releases;
        releases.last()?.working.then(|| releases.len() - 1)
    }

    #[doc(hidden)]
    pub fn latest_index(&self) -> usize {
        let history = self.history();
        self.working_index().or(history.stable_tip()).unwrap_or(history.releases.len() - 1)
    }

    #[doc(hidden)]
    pub fn index_of(&self, name: &str) -> Result<usize> {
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

    #[doc(hidden)]
    pub fn table_at(&self, index: usize) -> &Table {
        self.shared_table_at(index)
    }

    fn shared_table_at(&self, index: usize) -> &Arc<Table> {
        let build = || table_of(self.history(), self.source(), self.0.native.clone(), index).into();
        let unbuilt = || self.history().releases.iter().map(|_| OnceLock::new()).collect();
        self.0.tables.get_or_init(unbuilt)[index].get_or_init(build)
    }
}

fn table_of(
    history: &History,
    source: &Arc<Source>,
    native: Option<NativeSlot>,
    index: usize,
) -> Table {
    let (release, snapshot) = (&history.releases[index], history.snapshot(Some(index)));
    let mut table = Table::empty(&history.dialect);
    table.conventions = history.conventions;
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
    table.native = native;
    table.kinds = history.kinds.clone();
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

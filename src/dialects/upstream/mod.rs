//! Reads an op table in whatever form a user has it.

pub(crate) mod tokens;
pub(crate) mod tree;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tree::{Entry, Tree};

use super::{Registry, dxil, slang, spirv};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::limits;
use crate::schema::{Release, Schema, Source, Table};

/// Where each upstream project keeps its table, from the root of a checkout, newest layout first.
const CHECKOUT_PATHS: [&str; 6] = [
    "source/slang/slang-ir-insts.lua",
    "source/slang/slang-ir-inst-defs.h",
    "include/spirv/unified1/spirv.core.grammar.json",
    "lib/DXIL/DxilOperations.cpp",
    "lib/HLSL/DxilOperations.cpp",
    "slang-ir-insts-stable-names.lua",
];

/// Reads a dialect's op table as its own project keeps it.
pub trait TableImporter: Send + Sync {}

/// An op table, with the history of its dialect.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    pub(crate) schema: Schema,
    pub(crate) origin: Origin,
    /// For a checkout of SPIRV-Headers, its extended instruction sets.
    sets: Option<BTreeMap<String, Self>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// One release of the schema.
    Release(usize),
    /// The schema as a whole, which stands for its latest table.
    Schema,
    Upstream(Box<Table>),
}

impl Input {
    /// Reads `DIALECT@RELEASE`, a schema, `SCHEMA-FILE@RELEASE`, an upstream table, an upstream
    /// checkout, or `REV:PATH` in the git repository of the current folder.
    ///
    /// A path that exists is always taken as a path. Kinds of file are told apart by content.
    pub fn open(argument: impl AsRef<OsStr>, registry: &Registry) -> Result<Self> {
        let path = Path::new(argument.as_ref());
        let Some(text) = path.to_str().filter(|_| !path.exists()) else {
            return Self::read(&Tree::Disk, path, registry);
        };
        if let Some((schema, release)) = text.rsplit_once('@')
            && !release.contains(['/', '\\', ':'])
        {
            let schema = match registry.schema(schema) {
                Ok(schema) => schema.clone(),
                Err(unknown)
                    if !schema.contains([':', '/', '.']) && !Path::new(schema).exists() =>
                {
                    return Err(unknown);
                }
                Err(_) => match Self::open(schema, registry)? {
                    Self { origin: Origin::Schema, schema, .. } => schema,
                    _ => return Err(Error::invalid("only a schema has releases").in_file(schema)),
                },
            };
            return Self::release(&schema, release);
        }
        match text.split_once(':') {
            Some((revision, inside)) if !revision.is_empty() && !path.is_absolute() => {
                let tree = Tree::git(revision).in_file(text)?;
                // Git counts from the root, but a path that was just typed for the disk should work.
                let from_here = Path::new(".").join(inside);
                let use_root = tree.entry(Path::new(inside))?.is_some()
                    || !matches!(tree.entry(&from_here), Ok(Some(_)));
                Self::read(&tree, if use_root { Path::new(inside) } else { &from_here }, registry)
            }
            _ if registry.dialects().any(|dialect| dialect == text) => {
                Ok(Self::schema(registry.schema(text)?))
            }
            _ => Self::read(&Tree::Disk, path, registry),
        }
    }

    /// One release of a schema.
    pub fn release(schema: &Schema, release: &str) -> Result<Self> {
        Ok(Self::release_at(schema, schema.index_of(release)?))
    }

    pub(crate) fn release_at(schema: &Schema, index: usize) -> Self {
        let name = format!("{}@{}", schema.dialect(), schema.history().releases[index].name);
        Self { name, schema: schema.clone(), origin: Origin::Release(index), sets: None }
    }

    /// A whole schema, which stands for its latest table.
    pub fn schema(schema: &Schema) -> Self {
        let name = match &**schema.source() {
            source if source.built_in || source.name.is_empty() => schema.latest().to_string(),
            source => source.name.clone(),
        };
        Self { name, schema: schema.clone(), origin: Origin::Schema, sets: None }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The table.
    pub fn table(&self) -> &Table {
        match &self.origin {
            Origin::Release(index) => self.schema.table_at(*index),
            Origin::Schema => self.schema.latest(),
            Origin::Upstream(table) => table,
        }
    }

    /// The schema that holds the table, or for an upstream table, that of its dialect.
    pub fn history(&self) -> &Schema {
        &self.schema
    }

    /// SPIR-V's extended instruction sets by name, if this is a checkout or a built-in release.
    pub(crate) fn extended_sets(&self) -> Option<BTreeMap<String, Self>> {
        if matches!(self.origin, Origin::Upstream(_)) {
            return self.sets.clone();
        }
        let is_built_in = self.schema.source().built_in && self.schema.dialect() == "spirv";
        let sets = spirv::sets::all_of(self.table());
        let input = |it: Release<'_>| Self::release_at(it.schema, it.index);
        is_built_in.then(|| sets.map(|(name, release)| (name.into(), input(release))).collect())
    }

    fn read(tree: &Tree, path: &Path, registry: &Registry) -> Result<Self> {
        let name = tree.name(path);
        let not_found = |cause| Err(Error::new(ErrorKind::NotFound, cause).in_file(&name));
        match tree.entry(path)? {
            None => return not_found("no such file or folder"),
            Some(Entry::File) => {}
            Some(Entry::Folder) => {
                if let Some(file) = table_in(tree, path) {
                    let mut checkout = Self { name, ..Self::read(tree, &file, registry)? };
                    if checkout.table().dialect() == "spirv" {
                        checkout.sets = Some(Self::read_sets(tree, &file, registry)?);
                    }
                    return Ok(checkout);
                }
                return not_found(
                    "no op table here: this is not a checkout of Slang, SPIRV-Headers or DXC",
                );
            }
        }
        let source = tree.read(path)?;
        let Some(table) = import(tree, path, &source)? else {
            return Ok(Self::schema(&Schema::from_source(source)?));
        };
        if table.ops().is_empty() {
            return Err(source.error(0, "the table has no ops"));
        }
        limits::check("ops", table.ops().len() as u64, limits::OPS).in_file(&name)?;
        table.ops().iter().try_for_each(|op| limits::check_op_name(op.name())).in_file(&name)?;
        let schema = registry.schema(table.dialect())?.clone();
        Ok(Self { name, schema, origin: Origin::Upstream(table.into()), sets: None })
    }

    /// The extended instruction sets in the folder of a core grammar.
    fn read_sets(tree: &Tree, core: &Path, registry: &Registry) -> Result<BTreeMap<String, Self>> {
        let mut sets = BTreeMap::new();
        for file in tree.names_beside(core)? {
            let name =
                file.strip_prefix("extinst.").and_then(|it| it.strip_suffix(".grammar.json"));
            let Some(name) = name else { continue };
            let mut set = Self::read(tree, &tree::beside(core, &file), registry)?;
            if let (Origin::Upstream(_), Some(history)) = (&set.origin, spirv::sets::schema(name)) {
                set.schema = history.clone();
            }
            sets.insert(name.to_owned(), set);
        }
        Ok(sets)
    }
}

/// Whether a folder on disk is an upstream checkout, or a part of one that holds its table.
#[cfg(feature = "cli")]
pub(crate) fn is_checkout(folder: &Path) -> bool {
    table_in(&Tree::Disk, folder).is_some()
}

/// The folder may be the root of a checkout, or any folder on the way down to the table.
fn table_in(tree: &Tree, folder: &Path) -> Option<PathBuf> {
    let tails = CHECKOUT_PATHS.into_iter().flat_map(|known| {
        std::iter::once(known).chain(known.match_indices('/').map(|(at, _)| &known[at + 1..]))
    });
    tails.map(|tail| folder.join(tail)).find(|it| matches!(tree.entry(it), Ok(Some(Entry::File))))
}

/// The table in an upstream file, or `None` if the file is a schema.
fn import(tree: &Tree, path: &Path, source: &Arc<Source>) -> Result<Option<Table>> {
    let text = source.text();
    let is_schema = text.lines().map(str::trim_start).any(|line| {
        let key = line.split('=').next().unwrap_or(line).trim_end().trim_matches(['"', '\'']);
        matches!(key, "dialect" | "[ops]" | "[[release]]")
    });
    if is_schema {
        return Ok(None);
    }
    for importer in [spirv::table::import, dxil::table::import, slang::table::import] {
        if let Some(table) = importer(tree, path, source)? {
            return Ok(Some(table));
        }
    }
    Err(source.error(
        0,
        if text.trim().is_empty() {
            "the file is empty"
        } else {
            "not an op table: expected an irmod schema, Slang's Lua tables or instruction header, \
             a SPIR-V grammar in JSON or TableGen, or DxilOperations.cpp"
        },
    ))
}

//! Finds the table that a user's argument names.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use irmod_core::error::InFile;
use irmod_core::{Error, ErrorKind, Result, Schema, Table, limits};

use super::file::UpstreamFile;
use super::importer::{InstructionSets, TableImporter};
use super::input::{Input, Origin};
use super::known::{KnownDialects, importers};
use super::selection::Selection;
use super::tree::{Entry, Tree, beside};
use super::{forms, source_code};
use crate::git::GitPath;
use crate::prose::series;

impl Input {
    /// Reads `DIALECT@RELEASE`, a schema, `SCHEMA-FILE@RELEASE`, an upstream table, an upstream
    /// checkout, or `REV:PATH` in the git repository of the current folder.
    ///
    /// A path that exists is always taken as a path. Kinds of file are told apart by content.
    pub fn open(argument: impl AsRef<OsStr>, known: &dyn KnownDialects) -> Result<Self> {
        Self::open_with(argument, &Selection::default(), known)
    }

    /// As [`open`](Self::open). If the file is source code, `selection` says which ops to read.
    pub fn open_with(
        argument: impl AsRef<OsStr>,
        selection: &Selection,
        known: &dyn KnownDialects,
    ) -> Result<Self> {
        let path = Path::new(argument.as_ref());
        let Some(text) = path.to_str().filter(|_| !path.exists()) else {
            return read(&Tree::Disk, path, selection, known);
        };
        if let Some((schema, release)) = text.rsplit_once('@')
            && !release.contains(['/', '\\', ':'])
        {
            return Self::release(&named_schema(schema, known)?, release, known);
        }
        if let Some(GitPath { commit, path, .. }) = GitPath::parse(path)? {
            return read(&Tree::Git(commit), &path, selection, known);
        }
        if known.names().contains(&text) {
            return Ok(Self::schema(known.schema(text)?, known));
        }
        read(&Tree::Disk, path, selection, known)
    }
}

/// Whether a folder, on disk or as `REV:PATH`, is an upstream checkout, or a part of one that holds
/// its table.
pub fn is_checkout(folder: &Path, known: &dyn KnownDialects) -> bool {
    match GitPath::parse(folder) {
        Ok(Some(found)) => table_in(&Tree::Git(found.commit), &found.path, known).is_some(),
        _ => table_in(&Tree::Disk, folder, known).is_some(),
    }
}

/// The schema that stands before the `@`: a dialect's name, a file, or a file in git.
fn named_schema(name: &str, known: &dyn KnownDialects) -> Result<Schema> {
    let unknown_dialect = match known.schema(name) {
        Ok(schema) => return Ok(schema.clone()),
        Err(error) => error,
    };
    let may_be_file = name.contains([':', '/', '.']) || Path::new(name).exists();
    if !may_be_file {
        return Err(unknown_dialect);
    }
    match Input::open(name, known)? {
        Input { origin: Origin::Schema, schema, .. } => Ok(schema),
        _ => Err(Error::invalid("only a schema has releases").in_file(name)),
    }
}

pub(crate) fn read(
    tree: &Tree,
    path: &Path,
    selection: &Selection,
    known: &dyn KnownDialects,
) -> Result<Input> {
    match tree.entry(path)? {
        Some(Entry::File) => read_file(tree, path, selection, known),
        Some(Entry::Folder) => read_checkout(tree, path, known),
        None => {
            Err(Error::new(ErrorKind::NotFound, "no such file or folder").in_file(tree.name(path)))
        }
    }
}

fn read_file(
    tree: &Tree,
    path: &Path,
    selection: &Selection,
    known: &dyn KnownDialects,
) -> Result<Input> {
    let file = UpstreamFile::read(tree, path)?;
    if is_schema(file.text()) {
        return Ok(Input::schema(&Schema::from_source(file.source().clone())?, known));
    }
    let imported = if selection.ops.is_some() { None } else { import(&file, known)? };
    let Some(table) = imported else {
        let found = forms::read(&file, selection)?.ok_or_else(|| not_a_table(&file, known))?;
        return Ok(source_code::input(tree.name(path), found, known));
    };
    if table.ops().is_empty() {
        return Err(file.source().error(0, "the table has no ops"));
    }
    let name = tree.name(path);
    limits::check("ops", table.ops().len() as u64, limits::OPS).in_file(&name)?;
    table.ops().iter().try_for_each(|op| limits::check_op_name(op.name())).in_file(&name)?;
    let schema = known.schema(table.dialect())?;
    Ok(Input::new(name, schema, Origin::Upstream(table.into()), known))
}

fn read_checkout(tree: &Tree, folder: &Path, known: &dyn KnownDialects) -> Result<Input> {
    let name = tree.name(folder);
    let Some(file) = table_in(tree, folder, known) else {
        let projects: Vec<_> = importers(known).into_iter().map(TableImporter::project).collect();
        let message = match &projects[..] {
            [] => "no op table here: this is a folder".to_owned(),
            _ => {
                format!("no op table here: this is not a checkout of {}", series(&projects, " or "))
            }
        };
        return Err(Error::new(ErrorKind::NotFound, message).in_file(name));
    };
    let mut checkout = Input { name, ..read_file(tree, &file, &Selection::default(), known)? };
    if let Some(sets) = checkout.importer.instruction_sets() {
        checkout.checkout_sets = Some(read_sets(tree, &file, sets, known)?);
    }
    Ok(checkout)
}

/// The instruction sets in the folder of a dialect's main table.
fn read_sets(
    tree: &Tree,
    main_table: &Path,
    sets: &dyn InstructionSets,
    known: &dyn KnownDialects,
) -> Result<BTreeMap<String, Input>> {
    let mut found = BTreeMap::new();
    for file_name in tree.names_beside(main_table)? {
        let Some(name) = sets.name_in(&file_name) else { continue };
        let mut set = read(tree, &beside(main_table, &file_name), &Selection::default(), known)?;
        if let Some(history) = sets.history(name).filter(|_| set.is_upstream()) {
            set.schema = history.clone();
        }
        found.insert(name.to_owned(), set);
    }
    Ok(found)
}

/// The folder may be the root of a checkout, or any folder on the way down to the table.
fn table_in(tree: &Tree, folder: &Path, known: &dyn KnownDialects) -> Option<PathBuf> {
    let from_root = importers(known).into_iter().flat_map(TableImporter::checkout_paths);
    let mut candidates = from_root.flat_map(|path| tails(path)).map(|tail| folder.join(tail));
    candidates.find(|path| matches!(tree.entry(path), Ok(Some(Entry::File))))
}

/// For `a/b/c`: `a/b/c`, `b/c` and `c`.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1))
}

fn is_schema(text: &str) -> bool {
    text.lines().any(|line| {
        let key = line.split('=').next().unwrap_or(line).trim().trim_matches(['"', '\'']);
        matches!(key, "dialect" | "[ops]" | "[[release]]")
    })
}

/// The table, if a dialect's importer takes the file.
fn import(file: &UpstreamFile<'_>, known: &dyn KnownDialects) -> Result<Option<Table>> {
    for importer in importers(known).iter().rev() {
        if let Some(table) = importer.import(file)? {
            return Ok(Some(table));
        }
    }
    Ok(None)
}

fn not_a_table(file: &UpstreamFile<'_>, known: &dyn KnownDialects) -> Error {
    if file.text().trim().is_empty() {
        return file.source().error(0, "the file is empty");
    }
    let mut formats = vec![
        "an irmod schema",
        "an enum, an X-macro, `#define`s, a dictionary or a TableGen class",
    ];
    formats.extend(importers(known).into_iter().map(TableImporter::formats));
    let expected = series(&formats, ", or ");
    file.source().error(0, format_args!("not an op table: expected {expected}"))
}

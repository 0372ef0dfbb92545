//! What a module holds, as one reader sees it.

use std::path::Path;

use irmod_dialects::interface::Interface;
use serde::Serialize;

use super::form::Form;
use super::registry::Registry;
use crate::error::{InFile, Result};
use crate::module::{Digest, Header, Module, VersionFit};
use crate::schema::{OpDef, Table};

/// A module and the file that holds it. This is what `irmod info` reports.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileSummary {
    /// The path, as it was given.
    pub file: String,
    /// The kind of file.
    pub form: Form,
    /// The size, if it is a regular file.
    pub bytes: Option<u64>,
    /// What the module holds.
    #[serde(flatten)]
    pub module: Summary,
    /// What it asks of a host, if its dialect has a way to show that.
    pub interface: Option<Interface>,
}

/// What a module holds, as one reader sees it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The dialect and the writer.
    #[serde(flatten)]
    pub header: Header,
    /// The module's digest.
    pub digest: Digest,
    /// The reader, as `DIALECT@RELEASE`. There is none if the dialect has no schema here.
    pub reader: Option<String>,
    /// How the module's version compares with the reader's range.
    pub version_fit: VersionFit,
    /// The number of instructions, as the native format counts them.
    pub instructions: u64,
    /// How many of them have an op that the reader lacks.
    pub unrecognized: u64,
    /// The ops in use, the most frequent first.
    pub ops: Vec<OpUse>,
    /// The names of the attachments.
    pub attachments: Vec<String>,
}

/// One op that a module uses.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OpUse {
    /// The reader's name for it, or else the stable name, if it has one.
    pub name: Option<String>,
    /// Its number in the writer's native format.
    pub id: Option<u32>,
    /// The number of instructions.
    pub count: u32,
    /// Whether the reader has it.
    pub recognized: bool,
    /// The name that files hold.
    pub stable_name: Option<String>,
    /// The operand revision that the module has.
    pub revision: u32,
    /// What the writer called each operand and its kind, as in `index:u32,name:string`.
    pub signature: Option<String>,
    /// Its number in the reader's native format.
    pub reader_id: Option<u32>,
    /// For an op that the reader lacks, the first release that has it.
    pub first_release: Option<String>,
}

impl Registry {
    /// Opens a module file of any kind, and [summarizes](Self::summarize) it.
    pub fn summarize_file(
        &self,
        path: impl AsRef<Path>,
        reader: Option<&Table>,
    ) -> Result<FileSummary> {
        let path = path.as_ref();
        let (module, form) = self.identify(path)?;
        self.summarize_opened(path, form, &module, reader).in_file(path)
    }

    /// The same for a module that has been opened already.
    pub fn summarize_opened(
        &self,
        path: &Path,
        form: Form,
        module: &Module,
        reader: Option<&Table>,
    ) -> Result<FileSummary> {
        let file = path.metadata().ok().filter(|metadata| metadata.is_file());
        let plugin = self.plugin(&module.header().dialect).ok();
        let reflection = plugin.and_then(|plugin| plugin.reflection());
        Ok(FileSummary {
            file: path.display().to_string(),
            form,
            bytes: file.map(|file| file.len()),
            module: self.summarize(module, reader)?,
            interface: reflection.map(|_| self.interface(module)).transpose()?,
        })
    }

    /// Describes a module under `reader`, or else under its
    /// [`default_table`](Self::default_table). Reads no instructions, unless some have no name or
    /// the [digest](Module::digest) has yet to be found.
    pub fn summarize(&self, module: &Module, reader: Option<&Table>) -> Result<Summary> {
        let dialect = &module.header().dialect;
        let reader = reader.or_else(|| self.default_table(module).ok());
        let empty = Table::empty(dialect);
        let table = reader.unwrap_or(&empty);
        let view = self.name_ops(module, table)?.resolve_ops(table)?;
        let first_release = |op| self.schema(dialect).ok()?.first_release_of(op).map(str::to_owned);
        let mut ops: Vec<_> = view
            .ops()
            .filter(|(_, op, _)| !op.known().is_some_and(OpDef::is_structural))
            .map(|(stored, op, count)| {
                let known = op.known();
                let reader_lacks_it = known.is_none() && !stored.raw;
                let lacking = reader_lacks_it.then_some(stored);
                OpUse {
                    name: known.map(|op| op.name()).or(stored.name).map(str::to_owned),
                    id: stored.id,
                    count,
                    recognized: known.is_some(),
                    stable_name: stored.name.map(str::to_owned),
                    revision: stored.revision,
                    signature: stored.signature.map(str::to_owned),
                    reader_id: known.and_then(|op| op.id()),
                    first_release: lacking.and_then(first_release),
                }
            })
            .collect();
        ops.sort_by_key(|op| std::cmp::Reverse(op.count));
        let count = |op: &OpUse| u64::from(op.count);
        Ok(Summary {
            header: module.header().clone(),
            digest: module.digest()?,
            reader: reader.map(Table::to_string),
            version_fit: module.version_fit(table),
            instructions: ops.iter().map(count).sum(),
            unrecognized: ops.iter().filter(|op| !op.recognized).map(count).sum(),
            ops,
            attachments: module
                .attachments()
                .filter_map(|it| it.name())
                .map(str::to_owned)
                .collect(),
        })
    }
}

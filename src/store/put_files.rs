//! Putting many files, such as the modules in a folder, with bounded memory.

use std::path::{Path, PathBuf};

use super::handle::Store;
use super::reports::Put;
use crate::dialects::{Form, InputFile, map_in_batches};
use crate::error::{Error, Result};

/// A batch waits in memory, so files are put in batches of about this many bytes.
const BATCH_BYTES: u64 = 32 << 20;
/// What a put takes in memory besides its module.
const BYTES_PER_PUT: u64 = 2 << 10;
/// How many times its size a compressed `.irm` is taken to have in the plain form.
const EXPANSION: u64 = 8;

/// The names and tags that files are put under. By default, a file's name is its path within its
/// folder, with `/` on every system, and it gets no tag.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Naming {
    prefix: String,
    tags: Vec<String>,
}

impl Naming {
    /// Starts each name with `prefix`.
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// Gives one more tag to every version that is put, or is found to be the latest already.
    pub fn tagged(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    fn name_of(&self, relative: &Path) -> Result<String> {
        let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
        let parts =
            parts.ok_or_else(|| Error::invalid("the path is not UTF-8, so it cannot be a name"))?;
        Ok(format!("{}{}", self.prefix, parts.join("/")))
    }
}

/// What came of putting some files.
#[derive(Debug, Default)]
#[non_exhaustive]
#[must_use = "a bad file does not stop the rest, and is listed in `failures`"]
pub struct FilesPut {
    /// The files that are now stored, in the order of their names.
    pub puts: Vec<Put>,
    /// The files that were left out.
    pub failures: Vec<FailedFile>,
}

/// A file that could not be put.
#[derive(Debug)]
#[non_exhaustive]
pub struct FailedFile {
    /// Where it is.
    pub path: PathBuf,
    /// What is wrong with it.
    pub error: Error,
}

impl FilesPut {
    fn sort(&mut self) {
        self.puts.sort_unstable_by(|a, b| a.version.name.cmp(&b.version.name));
    }
}

impl Store {
    /// Puts every module at any depth in `folder`, each under its own name. A bad file does not stop
    /// the rest. If the store itself fails, the [batches](Self::put_files) so far stay.
    pub fn put_folder(&self, folder: impl AsRef<Path>, naming: &Naming) -> Result<FilesPut> {
        let folder = folder.as_ref();
        if !folder.is_dir() {
            return Err(Error::invalid("this is not a folder").in_file(folder));
        }
        let files = self.options.registry.inputs(&[folder], |_passed_over| {})?;
        let mut all = FilesPut::default();
        for batch in self.put_files(&files, naming) {
            let batch = batch?;
            all.puts.extend(batch.puts);
            all.failures.extend(batch.failures);
        }
        all.sort();
        Ok(all)
    }

    /// Puts files, such as [`Registry::inputs`](crate::Registry::inputs) finds, in batches of about
    /// 32 MiB. Each step of the iterator commits one batch, which is one stage of
    /// [progress](super::Options::on_progress).
    #[must_use = "a batch is put only when it is asked for"]
    pub fn put_files(
        &self,
        files: &[InputFile],
        naming: &Naming,
    ) -> impl Iterator<Item = Result<FilesPut>> {
        batches(files).into_iter().map(move |batch| self.put_as_one_batch(batch, naming))
    }

    fn put_as_one_batch(&self, files: &[InputFile], naming: &Naming) -> Result<FilesPut> {
        let mut batch = self.batch();
        for tag in &naming.tags {
            batch = batch.tagged(tag)?;
        }
        let add = |file: &InputFile| {
            let name = naming.name_of(&file.relative)?;
            batch.put(&name, &self.options.registry.open(&file.path)?)
        };
        let progress = self.options.progress(files.len() as u64);
        let mut failures = Vec::new();
        for results in map_in_batches(files, add) {
            progress.add(results.len() as u64);
            for (file, result) in results {
                if let Err(error) = result {
                    failures.push(FailedFile { path: file.path.clone(), error });
                }
            }
        }
        let mut outcome = FilesPut { puts: batch.commit()?, failures };
        outcome.sort();
        Ok(outcome)
    }
}

fn batches(files: &[InputFile]) -> Vec<&[InputFile]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut bytes = 0;
    for (index, file) in files.iter().enumerate() {
        bytes += bytes_in_memory(&file.path);
        if bytes >= BATCH_BYTES || index + 1 == files.len() {
            batches.push(&files[start..=index]);
            start = index + 1;
            bytes = 0;
        }
    }
    batches
}

fn bytes_in_memory(path: &Path) -> u64 {
    let may_be_compressed = matches!(Form::by_extension(path), Some(Form::Irm(_)));
    let expansion = if may_be_compressed { EXPANSION } else { 1 };
    BYTES_PER_PUT + expansion * path.metadata().map_or(0, |file| file.len())
}

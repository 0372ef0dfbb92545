//! A command's result in the store: one entry for each output, and a record that lists them.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::disk::{self, plain_text};
use super::entry::{self, decode, encode};
use super::facts::Observation;
use super::folder::WorkingFolder;
use super::job::Job;
use super::old_output::{Content, OldOutput};
use super::relocation::{Hole, PathFinder, Relocation, Stencil};
use super::run::Run;
use super::side_output::{SideOutputWatch, Written};
use super::tie::Tie;
use crate::dialects::Registry;
use crate::error::{Error, InFile, Result};
use crate::files;
use crate::module::{Digest, Module};
use crate::store::{Blob, Key, Store};

/// What a successful command left behind.
pub(super) struct Product {
    /// The outputs of the job, and then those in `side_outputs`.
    pub files: Vec<OutputFile>,
    pub side_outputs: Vec<Written>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub cost: Duration,
    /// Where paths have been cut out of each of the [contents](Self::contents), if any have.
    pub holes: Vec<Vec<Hole>>,
}

pub(super) struct OutputFile {
    bytes: Vec<u8>,
    is_executable: bool,
    is_private: bool,
    old: OldOutput,
}

#[derive(Serialize, Deserialize)]
struct Record {
    files: Vec<RecordedFile>,
    side_outputs: Vec<Written>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    cost: Duration,
    holes: Vec<Vec<Hole>>,
}

#[derive(Serialize, Deserialize)]
struct RecordedFile {
    digest: [u8; 32],
    is_executable: bool,
    is_private: bool,
    old: OldOutput,
}

fn output_key(digest: &[u8; 32]) -> Key {
    entry::key("output").with(digest)
}

impl OutputFile {
    /// The output of a known compiler, which never builds on an old one.
    pub fn read(folder: &WorkingFolder, path: &Path) -> Result<Self> {
        let (bytes, _) = folder.read(path)?;
        let metadata = folder.resolve(path).metadata().in_file(path)?;
        Ok(Self {
            bytes,
            is_executable: disk::is_executable(&metadata),
            is_private: disk::is_private(&metadata),
            old: OldOutput::Ignored,
        })
    }

    /// Notes what a declared command found at `path`, and was not seen to discard.
    pub fn may_build_on(
        &mut self,
        run: &Run,
        folder: &WorkingFolder,
        path: &Path,
        old: Option<Content>,
    ) {
        self.old = OldOutput::maybe_used(run, folder, path, old, &self.bytes);
    }

    fn write(&self, job: &Job, place: &Path) -> Result<()> {
        // A rename would succeed where the compiler may be refused.
        let is_read_only = place.metadata().is_ok_and(|old| old.permissions().readonly());
        if is_read_only && !job.is_declared() {
            return Err(Error::invalid("it is read-only"));
        }
        // No known compiler makes the folder of an output, but another command may.
        if job.is_declared()
            && let Some(parent) = place.parent()
        {
            std::fs::create_dir_all(parent)?;
        }
        if job.is_declared() || !disk::touch_if_it_holds(place, &self.bytes) {
            files::write(place, &self.bytes)?;
        }
        // A known compiler leaves that to the umask, as the write above did.
        if self.is_private && job.is_declared() {
            disk::make_private(place)?;
        }
        if self.is_executable {
            disk::make_executable(place)?;
        }
        Ok(())
    }

    /// As a module if it is a native one, and otherwise as plain bytes.
    fn into_module(self, digest: Digest) -> Module {
        let registry = Registry::new();
        if registry.is_module(&self.bytes)
            && let Ok(module) = registry.read(self.bytes.clone())
            && module.native_digest() == Some(digest)
        {
            return module;
        }
        Blob::wrap(self.bytes)
    }
}

impl Product {
    /// The result whose record is `entry`, unless one of its outputs has been evicted.
    pub fn load(store: &Store, entry: Option<Module>) -> Option<Self> {
        let Record { files, side_outputs, stdout, stderr, cost, holes } = decode(entry)?;
        let load = |RecordedFile { digest, is_executable, is_private, old }| {
            let key = output_key(&digest);
            let module = store.cached_by_shortcut(key).or_else(|| store.cached(key))?;
            let bytes = match Blob::of(&module) {
                Some(blob) => blob.to_vec(),
                None => Registry::new().to_native(&module).ok()?,
            };
            (Digest::of(&bytes) == digest.into()).then_some(OutputFile {
                bytes,
                is_executable,
                is_private,
                old,
            })
        };
        Some(Self {
            files: files.into_iter().map(load).collect::<Option<_>>()?,
            side_outputs,
            stdout,
            stderr,
            cost,
            holes,
        })
    }

    /// The entries that hold this result under `key`, the record last.
    pub fn into_entries(self, key: Key) -> Vec<(Key, Module)> {
        let Self { files, side_outputs, stdout, stderr, cost, holes } = self;
        let mut record = Record { files: Vec::new(), side_outputs, stdout, stderr, cost, holes };
        let mut entries = Vec::new();
        for file in files {
            let digest = Digest::of(&file.bytes);
            record.files.push(RecordedFile {
                digest: *digest.as_bytes(),
                is_executable: file.is_executable,
                is_private: file.is_private,
                old: file.old.clone(),
            });
            entries.push((output_key(digest.as_bytes()), file.into_module(digest)));
        }
        entries.push((key, encode(&record)));
        entries
    }

    /// Adds the side outputs that the command wrote.
    pub fn add_side_outputs(
        &mut self,
        job: &Job,
        folder: &WorkingFolder,
        watch: &SideOutputWatch<'_>,
    ) -> Result<()> {
        let outputs: Vec<_> = self.files.iter().map(|file| &*file.bytes).collect();
        self.side_outputs = watch.written(&outputs)?;
        for written in &self.side_outputs {
            let file = OutputFile::read(folder, &written.path(&job.side_outputs)?)?;
            written.check(&job.side_outputs, &file.bytes)?;
            self.files.push(file);
        }
        Ok(())
    }

    /// Every byte that the command wrote.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().map(|file| &*file.bytes).chain([&*self.stdout, &*self.stderr])
    }

    fn contents_mut(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        let files = self.files.iter_mut().map(|file| &mut file.bytes);
        files.chain([&mut self.stdout, &mut self.stderr])
    }

    /// The output that each of the contents is of. The two streams of messages are of none, and
    /// neither is a file that is named after a hash.
    fn origins<'j>(&self, job: &'j Job) -> Vec<Option<&'j Path>> {
        let sides = self.side_outputs.iter().map(|it| it.fixed_path(&job.side_outputs));
        job.outputs.iter().map(|output| Some(&**output)).chain(sides).chain([None, None]).collect()
    }

    /// Makes this fit for any folder, or leaves it as it is and says why it is not.
    pub fn cut_paths(&mut self, run: &Observation, paths: &PathFinder) -> Result<(), Tie> {
        let tie = |output: Option<&Path>| output.map_or(Tie::Messages, |it| Tie::Output(it.into()));
        let mut contents = self.origins(&run.job).into_iter().zip(self.contents());
        let Some(relocation) = Relocation::new(&run.job, &run.inputs) else {
            let with_path = contents.find(|(_, content)| paths.finds_any_in(content));
            return with_path.map_or(Ok(()), |(output, _)| Err(tie(output)));
        };
        let cut = |(output, content)| {
            let stencil = relocation.cut(output, content);
            stencil.filter(|it| !paths.finds_any_in(&it.bytes)).ok_or_else(|| tie(output))
        };
        let stencils: Vec<Stencil> = contents.map(cut).collect::<Result<_, _>>()?;
        let mut all_holes = Vec::new();
        for (content, Stencil { bytes, holes }) in self.contents_mut().zip(stencils) {
            *content = bytes;
            all_holes.push(holes);
        }
        self.holes = all_holes;
        Ok(())
    }

    /// Puts in the paths of this run. None if irmod cannot tell how the compiler would spell one.
    pub fn with_paths_of(mut self, run: &Observation) -> Option<Self> {
        let Some(relocation) = Relocation::new(&run.job, &run.inputs) else { return Some(self) };
        let all_holes = std::mem::take(&mut self.holes);
        let origins = self.origins(&run.job).into_iter();
        for ((output, content), holes) in origins.zip(self.contents_mut()).zip(all_holes) {
            if !holes.is_empty() {
                *content = relocation.fill(output, content, &holes)?;
            }
        }
        Some(self)
    }

    /// An output from whose present content the command might make another result than this.
    pub fn output_in_the_way<'j>(&self, job: &'j Job, folder: &WorkingFolder) -> Option<&'j Path> {
        let mut outputs = job.outputs.iter().zip(&self.files);
        let (path, _) = outputs.find(|(path, file)| !file.old.allows_hit(folder, path))?;
        Some(path)
    }

    /// If an `earlier` run gave the same result, this one serves wherever that did.
    pub fn learn_from(&mut self, earlier: &Self) {
        if self.contents().eq(earlier.contents()) {
            for (file, earlier) in self.files.iter_mut().zip(&earlier.files) {
                file.old.add(&earlier.old);
            }
        }
    }

    /// Puts each output in place, by rename.
    pub fn restore(&self, job: &Job, folder: &WorkingFolder) -> Result<()> {
        let mut paths = job.outputs.clone();
        for written in &self.side_outputs {
            paths.push(written.path(&job.side_outputs)?);
        }
        if paths.len() != self.files.len() {
            return Err(Error::malformed("the cached result has other outputs"));
        }
        for (path, file) in paths.iter().zip(&self.files) {
            let place = folder.resolve(path);
            let is_left_alone =
                job.written_if_changed.contains(path) && has_text(&place, &file.bytes);
            if !is_left_alone {
                // The error is to name the output as the command does.
                file.write(job, &place)
                    .map_err(|error| Error::new(error.kind(), error.message()).in_file(path))?;
            }
        }
        Ok(())
    }
}

/// Compares as a compiler does, to which a byte order mark and the kind of line end mean nothing.
fn has_text(path: &Path, text: &[u8]) -> bool {
    disk::read(path).is_ok_and(|(old, _)| plain_text(&old) == plain_text(text))
}

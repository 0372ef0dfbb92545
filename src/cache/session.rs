//! One run: look, then restore or compile, then look again and save.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::entry::{self, decode, encode};
use super::facts::{Facts, Keys, Observation};
use super::folder::{WorkingFolder, bytes};
use super::outcome::{Outcome, Verdict};
use super::process::{self, Ended};
use super::program::Program;
use super::record::{OutputFile, Product};
use super::run::Run;
use super::standard_input::StandardInput;
use super::watch::{Seen, Watch};
use super::{compilers, declared, depfile, disk, search};
use crate::error::{Error, Result};
use crate::module::Module;
use crate::store::{Key, KeyLock, Store};

/// How many different lists of a declared depfile are remembered for one command.
const LISTINGS: usize = 16;

/// The prerequisites that a declared depfile has had, the latest first.
type Listings = Vec<Vec<PathBuf>>;

/// Where to look for entries.
#[derive(Clone, Copy)]
enum Reach {
    Local,
    Remote,
}

impl Run {
    /// Restores the command's outputs and messages from `store`, or else runs it and caches them.
    /// It runs once at most, with this process's standard input. Its messages go to this process's
    /// standard output and error. On Linux it is killed if this process dies.
    ///
    /// This fails only where the command could not run as it would alone, such as when it cannot
    /// be started or its messages cannot be printed.
    pub fn execute(&self, store: &Store) -> Result<Outcome> {
        match Session::prepare(self, store) {
            Ok(prepared) => prepared.execute(),
            Err(doubt) => self.execute_uncached(doubt.to_string()),
        }
    }

    /// Runs the command as if there were no cache, such as when the store cannot be opened.
    pub fn execute_uncached(&self, reason: impl Into<String>) -> Result<Outcome> {
        let Ended { output, interruption } = process::pass_through(self)?;
        Ok(Outcome {
            interruption,
            ..Outcome::new(output.status, Verdict::Uncached(reason.into()))
        })
    }
}

struct Session<'a> {
    run: &'a Run,
    store: &'a Store,
    program: Program,
    folder: WorkingFolder,
    /// None for a known compiler, which reads it only if an argument says so.
    standard_input: Option<StandardInput>,
}

/// A session, and how things stood before the command.
struct Prepared<'a> {
    session: Session<'a>,
    before: Observation,
}

impl<'a> Session<'a> {
    /// Fails with the reason why this run cannot be cached.
    fn prepare(run: &'a Run, store: &'a Store) -> Result<Prepared<'a>> {
        let program = Program::identify(run, store)?;
        let standard_input = program.compiler().is_none().then(StandardInput::now).transpose()?;
        let folder = WorkingFolder::current()?;
        let session = Self { run, store, program, folder, standard_input };
        let before = session.observe(&[])?;
        for path in &before.job.outputs {
            disk::look(path)?;
        }
        Ok(Prepared { session, before })
    }

    /// `listed` is what a declared depfile names.
    fn observe(&self, listed: &[PathBuf]) -> Result<Observation> {
        let job = match self.program.compiler() {
            Some(compiler) => {
                let mut job = compilers::job(compiler, &self.program, &self.run.args)?;
                declared::add_declarations(self.run, &mut job).map(|()| job)?
            }
            None => declared::job(self.run)?,
        };
        let inputs = search::inputs(&job, listed)?;
        Ok(Observation::new(
            self.run,
            &self.program,
            &self.folder,
            self.standard_input,
            job,
            inputs,
        ))
    }

    fn entry(&self, key: Key, reach: Reach) -> Option<Module> {
        match reach {
            Reach::Local => self.store.cached_here(key),
            Reach::Remote => self.store.cached(key),
        }
    }

    fn product(&self, keys: Keys, reach: Reach) -> Option<Product> {
        let load = |key| Product::load(self.store, self.entry(key, reach));
        keys.anywhere.into_iter().chain([keys.here]).find_map(load)
    }
}

impl Prepared<'_> {
    fn execute(self) -> Result<Outcome> {
        let Session { run, store, .. } = &self.session;
        let _outputs = self.lock_outputs();
        let mut turn = None;
        let found = self.find(Reach::Local).or_else(|| {
            turn = Some(store.lock_key(self.command_key()));
            self.find(Reach::Local).or_else(|| self.find(Reach::Remote))
        });
        if let Some(product) = found {
            // The compiler is the one to say what is wrong with the place of an output.
            if let Err(error) = process::uninterrupted(run, || product.restore(&self.before.job)) {
                return run.execute_uncached(error.to_string());
            }
            store.count_hit(product.cost);
            process::replay(&product.stdout, &product.stderr)?;
            return Ok(Outcome::new(ExitStatus::default(), Verdict::Hit));
        }

        store.count_miss();
        self.compile()
    }

    fn compile(&self) -> Result<Outcome> {
        let Session { run, program, folder, standard_input, .. } = &self.session;
        let Observation { job, inputs, .. } = &self.before;
        let watch = Watch::start(run, job, &inputs.searched, folder, *standard_input);
        let timer = Instant::now();
        let Ended { output, interruption } = process::capture(run, program.path())?;
        let cost = timer.elapsed();
        let seen = watch.stop();
        process::replay(&output.stdout, &output.stderr)?;

        let status = output.status;
        let uncached = |reason| Outcome::new(status, Verdict::Uncached(reason));
        // A command that handles a signal may succeed with half of its work done.
        if interruption.is_some() {
            return Ok(Outcome { interruption, ..uncached("the command was interrupted".into()) });
        }
        let saved = self.collect(output, cost, &seen).and_then(|product| {
            let (after, listed) = self.confirm(&seen)?;
            seen.check_paths(after.inputs.files.iter().map(|file| &*file.path))?;
            seen.check_old_outputs_were_not_read()?;
            Ok(self.save(status, product, &after, listed))
        });
        Ok(saved.unwrap_or_else(|doubt| uncached(doubt.to_string())))
    }

    /// Keeps two compiles that write one file, such as `a.spv`, from caching each other's result.
    /// A declared command may itself call irmod for the same file, and would wait for ever.
    fn lock_outputs(&self) -> Vec<KeyLock> {
        let Session { store, folder, .. } = &self.session;
        let job = &self.before.job;
        let key = |path: &PathBuf| {
            let path: PathBuf = folder.path().join(path).components().collect();
            entry::key("writing").with(bytes(&path))
        };
        let mut keys: Vec<_> =
            job.outputs.iter().filter(|_| job.compiler.is_some()).map(key).collect();
        keys.sort();
        keys.dedup();
        keys.into_iter().map(|key| store.lock_key(key)).collect()
    }

    /// Stands for all that is known before the command runs.
    fn command_key(&self) -> Key {
        self.before.keys.anywhere.unwrap_or(self.before.keys.here).with("command")
    }

    fn listings(&self, reach: Reach) -> Listings {
        decode(self.session.entry(self.command_key(), reach)).unwrap_or_default()
    }

    fn find(&self, reach: Reach) -> Option<Product> {
        if !self.before.job.learns_inputs() {
            return self.session.product(self.before.keys, reach);
        }
        let try_listing =
            |listed: &Vec<_>| self.session.product(self.session.observe(listed).ok()?.keys, reach);
        self.listings(reach).iter().find_map(try_listing)
    }

    fn collect(&self, output: Output, cost: Duration, seen: &Seen<'_>) -> Result<Product> {
        let Output { status, stdout, stderr } = output;
        if !status.success() {
            return Err(Error::invalid(format_args!("the command failed ({status})")));
        }
        seen.check_nothing_was_missed()?;
        seen.check_standard_input()?;
        seen.check_outputs_were_written()?;
        let outputs = self.before.job.outputs.iter();
        let files = outputs.map(|path| OutputFile::read(path)).collect::<Result<_>>()?;
        Ok(Product { files, stdout, stderr, cost })
    }

    /// Checks that what the command read is what irmod hashed. Gives all of that, and what the
    /// depfiles list.
    fn confirm(&self, seen: &Seen<'_>) -> Result<(Observation, Vec<PathBuf>)> {
        let Self { session, before } = self;
        let meanwhile = |change| Error::invalid(format_args!("while the command ran, {change}"));
        let edited = |path: &Path| meanwhile(format!("{} was written", path.display()));
        if !session.program.is_unchanged() {
            return Err(meanwhile("the compiler changed".into()));
        }
        let mut listed = Vec::new();
        for path in &before.job.depfiles {
            listed.extend(depfile::read(path)?);
        }

        let after = session.observe(&[])?;
        if let Some(change) = after.facts.changes_since(&before.facts) {
            return Err(meanwhile(change));
        }
        // An edit that was undone again leaves only its stamp.
        let mut pairs = after.inputs.files.iter().zip(&before.inputs.files);
        if let Some((file, _)) = pairs.find(|(new, old)| new.stamp != old.stamp) {
            return Err(edited(&file.path));
        }

        let hashed: HashSet<_> = before.inputs.files.iter().map(|file| &file.canonical).collect();
        if !before.job.learns_inputs() {
            // glslc does not escape spaces, so not every word in its depfile is a file.
            let is_unhashed = |path: &&PathBuf| {
                path.is_file() && path.canonicalize().is_ok_and(|path| !hashed.contains(&path))
            };
            return match listed.iter().find(is_unhashed) {
                Some(path) => Err(Error::invalid("irmod did not foresee this input").in_file(path)),
                None => Ok((after, listed)),
            };
        }
        let after = session.observe(&listed)?;
        let mut learnt = after.inputs.files.iter().filter(|file| !hashed.contains(&file.canonical));
        match learnt.find(|file| file.stamp.is_some_and(|stamp| !seen.started_after(stamp))) {
            Some(file) => Err(edited(&file.path)),
            None => Ok((after, listed)),
        }
    }

    fn save(
        &self,
        status: ExitStatus,
        product: Product,
        after: &Observation,
        listed: Vec<PathBuf>,
    ) -> Outcome {
        let store = self.session.store;
        let names_folder = product.contents().any(|bytes| after.paths.finds_any_in(bytes));
        let key = after.keys.anywhere.filter(|_| !names_folder).unwrap_or(after.keys.here);
        let mut entries = product.into_entries(key);
        if self.before.job.learns_inputs() {
            let mut listings = self.listings(Reach::Local);
            listings.retain(|other| *other != listed);
            listings.insert(0, listed);
            listings.truncate(LISTINGS);
            entries.push((self.command_key(), encode(&listings)));
        }
        let cause = self.cause_of_miss(&after.facts, key == after.keys.here);
        let saved = store
            .insert(&entries)
            .and_then(|()| store.insert_here(&[(self.history_key(), encode(&after.facts))]));
        let verdict = match saved {
            Ok(()) => Verdict::Miss(cause),
            Err(_) => Verdict::Uncached("the store did not take the result".into()),
        };
        Outcome { store_error: saved.err(), ..Outcome::new(status, verdict) }
    }

    /// Where the facts of the last compile of the same outputs are kept, to explain a miss.
    fn history_key(&self) -> Key {
        let job = &self.before.job;
        let key = entry::key("history").with(bytes(self.session.folder.path()));
        let sources = job.sources.iter().map(|(path, _)| path).filter(|_| job.outputs.is_empty());
        job.outputs.iter().take(1).chain(sources).map(|path| bytes(path)).fold(key, Key::with)
    }

    fn cause_of_miss(&self, facts: &Facts, is_bound: bool) -> String {
        let earlier: Option<Facts> = decode(self.session.store.cached_here(self.history_key()));
        match earlier.map(|earlier| facts.changes_since(&earlier)) {
            Some(Some(changes)) => changes,
            Some(None) if is_bound => "the result was evicted, or a path in it has changed".into(),
            Some(None) => "the result was evicted".into(),
            None if is_bound => {
                "this is the first compile here, and the result depends on the folder".into()
            }
            None => "this is the first compile here".into(),
        }
    }
}

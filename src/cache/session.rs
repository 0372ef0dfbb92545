//! One run: look, then restore or compile, then look again and save.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::doubt::{CountsAs, Doubt};
use super::entry::{self, decode, encode};
use super::facts::{Facts, Observation};
use super::folder::{WorkingFolder, bytes};
use super::old_output::Content;
use super::outcome::{CacheUse, RunOutcome};
use super::placement::{self, Placement};
use super::process::{self, Ended};
use super::program::Program;
use super::real_paths::RealPaths;
use super::record::{OutputFile, Product};
use super::run::Run;
use super::side_output::SideOutputWatch;
use super::standard_input::StandardInput;
use super::surroundings::Messages;
use super::tie::Tie;
use super::watch::{Seen, Watch};
use super::{compilers, declared, depfile, search};
use crate::error::{Error, InFile, Result};
use crate::files;
use crate::module::Module;
use crate::store::{Key, Reason, Store};

/// How many different lists of a declared depfile are remembered for one command.
const LISTINGS: usize = 16;

const FIRST_COMPILE: &str = "this is the first compile here";

/// The prerequisites that a declared depfile has had, the latest first.
type Listings = Vec<Vec<PathBuf>>;

/// Where to look for entries.
#[derive(Clone, Copy)]
enum Reach {
    /// The quickest, which may overlook an entry or give the one that it replaced. That was a true
    /// result for the same key.
    Shortcut,
    Local,
    Remote,
}

/// What the store has for a run.
enum Lookup<'a> {
    Hit(Product),
    /// A result, which may be wrong for what this output holds now.
    OutputInTheWay(&'a Path, Product),
    Nothing,
}

/// What became of a result that was fit to cache.
enum Saved {
    Stored { reason: Reason, cause_of_miss: String },
    Refused(Error),
}

impl Run {
    /// Restores the command's outputs and messages from `store`, or else runs it and caches them.
    /// It runs once at most. On Linux it is killed if this process dies.
    ///
    /// This fails only where the command could not run as it would alone, such as when it cannot
    /// be started or its messages cannot be printed.
    pub fn execute(&self, store: &Store) -> Result<RunOutcome> {
        match Session::prepare(self, store) {
            Ok(prepared) => prepared.execute(),
            Err(doubt) => self.execute_in_doubt(store, doubt),
        }
    }

    fn execute_in_doubt(&self, store: &Store, doubt: Doubt) -> Result<RunOutcome> {
        let outcome = self.execute_uncached(doubt.cause.to_string())?;
        store.count(if outcome.status.success() { doubt.reason } else { Reason::CommandFailed });
        Ok(outcome)
    }

    /// Runs the command as if there were no cache, such as when the store cannot be opened.
    pub fn execute_uncached(&self, reason: impl Into<String>) -> Result<RunOutcome> {
        let Ended { output, interruption } = process::pass_through(self)?;
        let Output { status, stdout, stderr } = output;
        let uncached = CacheUse::Uncached(reason.into());
        let outcome = RunOutcome::new(status, uncached, Messages { stdout, stderr });
        Ok(RunOutcome { interruption, ..outcome }.with_advice(self))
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
    fn prepare(run: &'a Run, store: &'a Store) -> Result<Prepared<'a>, Doubt> {
        let folder =
            WorkingFolder::new(run.surroundings.folder()).counts_as(Reason::UnclearInput)?;
        let program = Program::identify(run, &folder, store).counts_as(Reason::UnknownProgram)?;
        let may_be_declared = program.may_be_declared(run);
        match Self::prepare_for(program, run, store, folder.clone()) {
            Err(_) if may_be_declared => {
                let program =
                    Program::declared(run, &folder, store).counts_as(Reason::UnknownProgram)?;
                Self::prepare_for(program, run, store, folder)
            }
            prepared => prepared,
        }
    }

    fn prepare_for(
        program: Program,
        run: &'a Run,
        store: &'a Store,
        folder: WorkingFolder,
    ) -> Result<Prepared<'a>, Doubt> {
        let standard_input = match program.compiler() {
            Some(_) => None,
            None => {
                Some(StandardInput::of(run.surroundings.input()).counts_as(Reason::UnclearInput)?)
            }
        };
        let session = Self { run, store, program, folder, standard_input };
        let before = session.observe(&[])?;
        for path in before.job.named_outputs() {
            session.folder.check_output(path).counts_as(Reason::UnclearOutput)?;
        }
        before.job.check_outputs_are_distinct(&session.folder).counts_as(Reason::UnclearOutput)?;
        Ok(Prepared { session, before })
    }

    /// `listed` is what a declared depfile names.
    fn observe(&self, listed: &[PathBuf]) -> Result<Observation, Doubt> {
        let Self { run, program, folder, standard_input, .. } = self;
        let job = match program.compiler() {
            Some(compiler) => {
                let mut job = compilers::job(compiler, run, program.own_folders())
                    .counts_as(Reason::UnknownOption)?;
                declared::add_declarations(run, folder, &mut job)
                    .counts_as(Reason::UnclearInput)?;
                job
            }
            None => declared::job(run, folder).counts_as(Reason::UnclearInput)?,
        };
        let inputs = search::inputs(&job, folder, listed).counts_as(Reason::UnclearInput)?;
        Ok(Observation::new(run, program, folder, *standard_input, job, inputs))
    }

    fn read_depfile(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let (bytes, _) = self.folder.read(path)?;
        let text = String::from_utf8(bytes).map_err(Error::malformed).in_file(path)?;
        let paths = depfile::prerequisites(&text);
        paths.ok_or_else(|| Error::malformed("it is not in Make's syntax").in_file(path))
    }

    fn entry(&self, key: Key, reach: Reach) -> Option<Module> {
        match reach {
            Reach::Shortcut => self.store.cached_by_shortcut(key),
            Reach::Local => self.store.cached_here(key),
            Reach::Remote => self.store.cached(key),
        }
    }

    fn product(&self, run: &Observation, reach: Reach) -> Option<Product> {
        let load = |key| Product::load(self.store, self.entry(key, reach))?.with_paths_of(run);
        run.keys.all().find_map(load)
    }
}

impl Prepared<'_> {
    fn execute(self) -> Result<RunOutcome> {
        let store = self.session.store;
        let output_keys = self.output_keys();
        let try_lock_outputs = || -> Option<Vec<_>> {
            output_keys.iter().map(|&key| store.try_lock_key(key)).collect()
        };
        for reach in [Reach::Shortcut, Reach::Local] {
            if let Lookup::Hit(product) = self.look_up(reach)
                && let Some(_outputs) = try_lock_outputs()
            {
                return self.restore(&product);
            }
        }
        store.ask_for_shortcuts();
        let _outputs: Vec<_> = output_keys.into_iter().map(|key| store.lock_key(key)).collect();
        // Another run of the same command may have compiled by the time that it is this one's turn.
        let _turn = store.lock_key(self.command_key());
        let lookup = match self.look_up(Reach::Local) {
            Lookup::Nothing => self.look_up(Reach::Remote),
            local => local,
        };
        let in_the_way = match &lookup {
            Lookup::Hit(product) => return self.restore(product),
            Lookup::OutputInTheWay(path, product) => Some((*path, product)),
            Lookup::Nothing => None,
        };
        self.compile(in_the_way)
    }

    fn restore(&self, product: &Product) -> Result<RunOutcome> {
        let Session { run, store, folder, .. } = &self.session;
        let restored = process::uninterrupted(run, || product.restore(&self.before.job, folder));
        // The compiler is the one to say what is wrong with the place of an output.
        if let Err(doubt) = restored.counts_as(Reason::UnclearOutput) {
            return run.execute_in_doubt(store, doubt);
        }
        store.count_hit(product.cost);
        let messages = run.surroundings.deliver(&product.stdout, &product.stderr)?;
        Ok(RunOutcome::new(ExitStatus::default(), CacheUse::Hit, messages))
    }

    /// `in_the_way` is the output whose content kept a cached result from being used, and that result.
    fn compile(&self, in_the_way: Option<(&Path, &Product)>) -> Result<RunOutcome> {
        let Session { run, store, program, folder, standard_input } = &self.session;
        let Observation { job, inputs, .. } = &self.before;
        // Before the watch starts, which would take this for the command's reading.
        let old_contents = match self.old_contents().counts_as(Reason::UnclearOutput) {
            Ok(contents) => contents,
            Err(doubt) => return run.execute_in_doubt(store, doubt),
        };
        let side_outputs = SideOutputWatch::start(&job.side_outputs, program.canonical(), folder);
        let watch = Watch::start(run, job, &inputs.searched, folder, *standard_input);
        let timer = Instant::now();
        let Ended { output, interruption } = process::capture(run, program.path())?;
        let cost = timer.elapsed();
        let seen = watch.stop();
        let messages = run.surroundings.deliver(&output.stdout, &output.stderr)?;

        let status = output.status;
        let cache = || {
            // A command that handles a signal may succeed with half of its work done.
            if interruption.is_some() {
                return Err(Error::invalid("the command was interrupted"))
                    .counts_as(Reason::CommandFailed);
            }
            let mut product = self.collect(output, cost, &seen)?;
            product
                .add_side_outputs(job, folder, &side_outputs)
                .counts_as(Reason::UnclearOutput)?;
            for ((file, path), old) in product.files.iter_mut().zip(&job.outputs).zip(old_contents)
            {
                if !seen.discarded_old_output(path) {
                    file.may_build_on(run, folder, path, old);
                }
            }
            if let Some((_, earlier)) = in_the_way {
                product.learn_from(earlier);
            }
            let (after, listed) = self.confirm(&seen)?;
            seen.check_paths(after.inputs.files.iter().map(|file| &*file.path))
                .counts_as(Reason::ChangedMeanwhile)?;
            seen.check_old_outputs_were_not_read().counts_as(Reason::UnclearOutput)?;
            Ok(self.save(product, &after, listed, in_the_way.map(|(path, _)| path)))
        };
        let (reason, cause, store_error) = match cache() {
            Ok(Saved::Stored { reason, cause_of_miss }) => (reason, cause_of_miss, None),
            Ok(Saved::Refused(error)) => {
                (Reason::StoreFailed, "the store did not take the result".into(), Some(error))
            }
            Err(Doubt { reason, cause }) => (reason, cause.to_string(), None),
        };
        store.count(reason);
        let cache_use =
            if reason.is_miss() { CacheUse::Miss(cause) } else { CacheUse::Uncached(cause) };
        let outcome = RunOutcome::new(status, cache_use, messages);
        Ok(RunOutcome { store_error, interruption, ..outcome }.with_advice(run))
    }

    /// What each output of a declared command holds now. A known compiler never builds on that.
    fn old_contents(&self) -> Result<Vec<Option<Content>>> {
        let job = &self.before.job;
        if !job.is_declared() {
            return Ok(Vec::new());
        }
        job.outputs.iter().map(|path| Content::at(&self.session.folder, path)).collect()
    }

    /// What to lock, so that two runs that write one file do not cache each other's result.
    /// A declared command may itself call irmod for the same file, and would wait for ever.
    fn output_keys(&self) -> Vec<Key> {
        let folder = &self.session.folder;
        let job = &self.before.job;
        if job.is_declared() {
            return Vec::new();
        }
        let key = |path: &PathBuf| {
            let path: PathBuf = folder.path().join(path).components().collect();
            entry::key("writing").with(bytes(&files::as_the_system_sees(&path)))
        };
        let mut keys: Vec<_> = job.named_outputs().map(key).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    /// Stands for all that is known before the command runs.
    fn command_key(&self) -> Key {
        self.before.keys.anywhere.unwrap_or(self.before.keys.here).with("command")
    }

    fn listings(&self, reach: Reach) -> Listings {
        decode(self.session.entry(self.command_key(), reach)).unwrap_or_default()
    }

    fn look_up(&self, reach: Reach) -> Lookup<'_> {
        let Some(product) = self.find(reach) else { return Lookup::Nothing };
        match product.output_in_the_way(&self.before.job, &self.session.folder) {
            Some(path) => Lookup::OutputInTheWay(path, product),
            None => Lookup::Hit(product),
        }
    }

    fn find(&self, reach: Reach) -> Option<Product> {
        if !self.before.job.learns_inputs() {
            return self.session.product(&self.before, reach);
        }
        self.listings(reach).iter().find_map(|listed| {
            let observation = self.session.observe(listed).ok()?;
            self.session.product(&observation, reach)
        })
    }

    fn collect(&self, output: Output, cost: Duration, seen: &Seen<'_>) -> Result<Product, Doubt> {
        let Output { status, stdout, stderr } = output;
        if !status.success() {
            return Err(Error::invalid(format_args!("the command failed ({status})")))
                .counts_as(Reason::CommandFailed);
        }
        seen.check_nothing_was_missed().counts_as(Reason::ChangedMeanwhile)?;
        seen.check_standard_input().counts_as(Reason::UnclearInput)?;
        seen.check_inherited_descriptors().counts_as(Reason::UnclearInput)?;
        seen.check_outputs_were_written().counts_as(Reason::UnclearOutput)?;
        let outputs = self.before.job.outputs.iter();
        let files = outputs
            .map(|path| OutputFile::read(&self.session.folder, path))
            .collect::<Result<_>>()
            .counts_as(Reason::UnclearOutput)?;
        self.before
            .job
            .check_outputs_are_distinct(&self.session.folder)
            .counts_as(Reason::UnclearOutput)?;
        Ok(Product { files, side_outputs: Vec::new(), stdout, stderr, cost, holes: Vec::new() })
    }

    /// Checks that what the command read is what irmod hashed. Gives all of that, and what the
    /// depfiles list.
    fn confirm(&self, seen: &Seen<'_>) -> Result<(Observation, Vec<PathBuf>), Doubt> {
        let Self { session, before } = self;
        let meanwhile = |change| Doubt {
            reason: Reason::ChangedMeanwhile,
            cause: Error::invalid(format_args!("while the command ran, {change}")),
        };
        let edited = |path: &Path| meanwhile(format!("{} was written", path.display()));
        if !session.program.is_unchanged(&session.folder) {
            return Err(meanwhile("the compiler changed".into()));
        }
        let mut listed = Vec::new();
        for path in &before.job.depfiles {
            listed.extend(session.read_depfile(path).counts_as(Reason::UnclearInput)?);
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
            let mut real_paths = RealPaths::new(&session.folder);
            let is_unhashed = |path: &&PathBuf| {
                real_paths.canonical(path).is_ok_and(|path| !hashed.contains(&path))
                    && session.folder.is_file(path)
            };
            return match listed.iter().find(is_unhashed) {
                Some(path) => Err(Error::invalid("irmod did not foresee this input").in_file(path))
                    .counts_as(Reason::UnclearInput),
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
        mut product: Product,
        after: &Observation,
        listed: Vec<PathBuf>,
        in_the_way: Option<&Path>,
    ) -> Saved {
        let store = self.session.store;
        let Placement { key, tie, is_shared } = placement::place(&mut product, after);
        let mut entries = product.into_entries(key);
        if self.before.job.learns_inputs() {
            let mut listings = self.listings(Reach::Local);
            listings.retain(|other| *other != listed);
            listings.insert(0, listed);
            listings.truncate(LISTINGS);
            entries.push((self.command_key(), encode(&listings)));
        }
        let (reason, cause_of_miss) = match in_the_way {
            Some(path) => (
                Reason::OldOutput,
                format!("the command may build on what {} holds", path.display()),
            ),
            None => self.cause_of_miss(after, tie),
        };
        let (shared, mut own) =
            if is_shared { (entries, Vec::new()) } else { (Vec::new(), entries) };
        own.push((self.history_key(), encode(&after.facts)));
        match store.insert_both(&shared, &own) {
            Ok(()) => Saved::Stored { reason, cause_of_miss },
            Err(error) => Saved::Refused(error),
        }
    }

    /// Where the facts of the last compile of the same outputs are kept, to explain a miss.
    fn history_key(&self) -> Key {
        let job = &self.before.job;
        let key = entry::key("history").with(bytes(self.session.folder.path()));
        match job.outputs.first() {
            Some(output) => key.with(bytes(output)),
            None => job.sources.iter().fold(key, |key, (source, _)| key.with(bytes(source))),
        }
    }

    fn cause_of_miss(&self, after: &Observation, tie: Option<Tie>) -> (Reason, String) {
        let earlier: Option<Facts> = decode(self.session.store.cached_here(self.history_key()));
        let Some(earlier) = earlier else {
            return match tie {
                Some(tie) => (Reason::TiedToFolder, format!("{FIRST_COMPILE}, and {tie}")),
                None => (Reason::FirstCompile, FIRST_COMPILE.into()),
            };
        };
        let reason = after.facts.kind_of_change_since(&earlier).unwrap_or(Reason::Evicted);
        let cause = match (after.facts.changes_since(&earlier), tie) {
            (Some(changes), None | Some(Tie::Undeclared)) => changes,
            (Some(changes), Some(tie)) => format!("{changes}, and {tie}"),
            (None, Some(_)) => "the result was evicted, or a path in it has changed".into(),
            (None, None) => "the result was evicted".into(),
        };
        (reason, cause)
    }
}

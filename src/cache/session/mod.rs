//! One run: look, then restore or compile, then look again and save.

mod compile;
mod save;

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};

use crate::cache::doubt::{CountsAs, Doubt};
use crate::cache::entry::{self, decode};
use crate::cache::facts::Observation;
use crate::cache::folder::{WorkingFolder, bytes};
use crate::cache::outcome::{CacheUse, RunOutcome};
use crate::cache::process::{self, Ended};
use crate::cache::program::Program;
use crate::cache::record::Product;
use crate::cache::run::Run;
use crate::cache::standard_input::StandardInput;
use crate::cache::surroundings::Messages;
use crate::cache::{compilers, declared, search};
use crate::error::Result;
use crate::files;
use crate::module::Module;
use crate::store::{Key, Reason, Store};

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
}

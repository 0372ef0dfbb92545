//! A scratch checkout, and a cached run held against the compiler's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::rc::Rc;

use tempfile::TempDir;

pub const HIT: &str = "hit";

/// One of two releases: "OLD" or "NEW".
pub fn slangc(which: &str) -> String {
    let name = format!("IRMOD_SLANGC_{which}");
    std::env::var(&name).unwrap_or_else(|_| panic!("{name} must be the path of a slangc"))
}

#[derive(Clone)]
pub struct Project {
    pub scratch: Rc<TempDir>,
    pub root: PathBuf,
    pub store: PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

/// What `--explain` said, and the rest of what the process did.
pub struct Ran {
    pub verdict: String,
    pub output: Output,
}

pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Rc::new(tempfile::tempdir().unwrap());
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let (root, store) = (base.join("checkout"), base.join("store"));
        let project = Self { scratch, root, store, variables: Vec::new() };
        fs::create_dir(&project.root).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A path outside the checkout.
    pub fn outside(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.scratch.path()).unwrap().join(name)
    }

    /// A copy in another folder, with the same store.
    pub fn copy_to(&self, folder: &str) -> Self {
        let copy = Self { root: self.outside(folder), ..self.clone() };
        self.tree().iter().for_each(|(name, bytes)| copy.write(name, bytes));
        copy
    }

    pub fn with_variable(&self, name: &'static str, value: impl Into<String>) -> Self {
        let mut project = self.clone();
        project.variables.push((name, value.into()));
        project
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// As tools do that put a file's time back.
    pub fn rewrite_keeping_time(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        let time = path.metadata().unwrap().modified().unwrap();
        fs::write(&path, content).unwrap();
        fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    }

    #[cfg(unix)]
    pub fn write_script(&self, name: &str, body: &str) {
        use std::os::unix::fs::PermissionsExt;

        // Through another process: a file that this one has open for writing cannot be started,
        // and a test on another thread may fork just then.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        self.direct(&["cp", "script.txt", name]);
        self.remove("script.txt");
        fs::set_permissions(self.root.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.root.join(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn remove(&self, name: impl AsRef<Path>) {
        fs::remove_file(self.root.join(name)).unwrap();
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.root).env("IRMOD_STORE", &self.store);
        command.stdin(Stdio::null());
        command.env_remove("IRMOD_REMOTE").envs(self.variables.iter().cloned());
        command
    }

    pub fn direct(&self, words: &[&str]) -> Output {
        self.command(words).output().unwrap()
    }

    pub fn irmod(&self, words: &[&str]) -> Command {
        self.command(&[&[env!("CARGO_BIN_EXE_irmod")], words].concat())
    }

    pub fn run_command(&self, options: &[&str], words: &[&str]) -> Command {
        self.irmod(&[&["run", "--explain"], options, &["--"], words].concat())
    }

    pub fn run(&self, options: &[&str], words: &[&str]) -> Ran {
        Ran::from(self.run_command(options, words).output().unwrap())
    }

    /// One of the numbers of `store stats`.
    pub fn stat(&self, key: &str) -> f64 {
        let stats = self.irmod(&["store", "stats", "--format", "json"]).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&stats.stdout).unwrap()[key].as_f64().unwrap()
    }

    /// Runs a line of words with the cache and without, requires the same files, messages and
    /// status from both, and gives the verdict. The new files are removed again.
    pub fn compare(&self, line: &str) -> String {
        self.compare_words(&[], &line.split_whitespace().collect::<Vec<_>>())
    }

    pub fn compare_words(&self, options: &[&str], words: &[&str]) -> String {
        let before = self.tree();
        let Ran { verdict, output } = self.run(options, words);
        let cached = (output, self.take_new_files(&before));
        let direct = (self.direct(words), self.take_new_files(&before));
        assert_eq!(cached.0, direct.0, "{words:?}: {verdict}");
        assert!(cached.1.keys().eq(direct.1.keys()), "{words:?}: other files after a {verdict}");
        assert!(cached.1 == direct.1, "{words:?}: other content after a {verdict}");
        verdict
    }

    /// Requires a miss that is explained by `cause`, and then a hit.
    #[track_caller]
    pub fn miss_then_hit(&self, line: &str, cause: &str) {
        let words: Vec<_> = line.split_whitespace().collect();
        let before = self.tree();
        let first = self.run(&[], &words);
        let compiled = self.take_new_files(&before);
        let verdict = &first.verdict;
        assert!(verdict.starts_with("miss: ") && verdict.contains(cause), "{line}: {verdict}");
        let second = self.run(&[], &words);
        assert_eq!((&*second.verdict, second.output), (HIT, first.output), "{line}");
        assert!(self.take_new_files(&before) == compiled, "{line}: the hit gave other files");
    }

    /// Requires that the line works as it does without irmod, and is not cached because of `cause`.
    #[track_caller]
    pub fn uncached(&self, line: &str, cause: &str) {
        let verdict = self.compare(line);
        assert!(
            verdict.starts_with("not cached: ") && verdict.contains(cause),
            "{line}: {verdict}"
        );
    }

    pub fn tree(&self) -> Tree {
        let entries = walkdir::WalkDir::new(&self.root).into_iter().map(Result::unwrap);
        let name = |path: &Path| path.strip_prefix(&self.root).unwrap().to_owned();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| (name(file.path()), fs::read(file.path()).unwrap())).collect()
    }

    pub fn take_new_files(&self, before: &Tree) -> Tree {
        let mut tree = self.tree();
        tree.retain(|name, _| !before.contains_key(name));
        tree.keys().for_each(|name| self.remove(name));
        tree
    }
}

impl From<Output> for Ran {
    fn from(mut output: Output) -> Self {
        let stderr = String::from_utf8(output.stderr).unwrap();
        let (own, verdict) = stderr.rsplit_once("irmod: ").unwrap_or_else(|| panic!("{stderr}"));
        output.stderr = own.into();
        Self { verdict: verdict.trim_end().replace(std::path::MAIN_SEPARATOR, "/"), output }
    }
}

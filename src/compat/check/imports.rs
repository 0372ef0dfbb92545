//! Whether the modules that a module imports come with it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashSet;
use irmod_core::requirements::{Cause, CauseKind, ImportFiles};

use super::checker::Checker;
use super::verdict::Answer;
use crate::dialects::Inputs;
use crate::error::Result;
use crate::module::Module;

/// The files that are checked together, among which a module's imports may be.
///
/// An import may also lie beside the module that has it. Then it is checked with that module.
#[derive(Clone, Debug, Default)]
pub struct Imports {
    files: Vec<PathBuf>,
    /// The files of folders that are not on disk, among which a source may be.
    held: HashSet<PathBuf>,
    /// Made on first use, since most modules import nothing.
    spellings: OnceLock<HashSet<String>>,
}

/// Where an import is.
enum Found {
    /// Among the files that get verdicts of their own.
    Checked,
    Compiled(PathBuf),
    Source,
    Nowhere,
}

impl Imports {
    /// Takes each file for a module that gets a verdict of its own.
    pub fn among(files: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let files = files.into_iter().map(|file| file.as_ref().to_owned()).collect();
        Self { files, ..Self::default() }
    }

    /// Also looks for a source beside a module in those folders of `inputs` that are not on disk.
    #[must_use]
    pub fn with_folders_of(self, inputs: &Inputs<'_>) -> Self {
        Self { held: inputs.held_paths().collect(), ..self }
    }

    /// Each way that an import could name one of the files: `a/b.irm` is also `b.irm`.
    fn spellings(&self) -> &HashSet<String> {
        self.spellings.get_or_init(|| {
            let mut spellings = HashSet::default();
            for file in &self.files {
                let path = file.to_string_lossy().replace('\\', "/");
                for (slash, _) in path.match_indices('/') {
                    spellings.insert(path[slash + 1..].to_owned());
                }
                spellings.insert(path);
            }
            spellings
        })
    }

    /// A cause for each import, direct or not, that is in doubt. `file` holds the module.
    pub(super) fn doubts(
        &self,
        checker: Checker<'_>,
        file: Option<&Path>,
        module: &Module,
    ) -> Result<BTreeSet<Cause>> {
        let mut doubts = BTreeSet::new();
        let Some(compiler) = checker.compiler() else { return Ok(doubts) };
        let mut pending = vec![(file.map(Path::to_owned), module.clone())];
        let mut seen = HashSet::default();
        while let Some((file, module)) = pending.pop() {
            let Some(names) = compiler.imports(&module)? else {
                let message = "irmod cannot tell what the module imports";
                doubts.insert(Cause::new(CauseKind::Import, message));
                continue;
            };
            for name in names {
                match self.find(file.as_deref(), &compiler.files_of_import(&name)) {
                    Found::Checked | Found::Source => {}
                    Found::Nowhere => {
                        doubts.insert(doubt(name, "is neither beside it nor among the files"));
                    }
                    Found::Compiled(_) if seen.contains(&name) => {}
                    Found::Compiled(path) => {
                        seen.insert(name.clone());
                        if let Some(import) = open_if_accepted(checker, &path) {
                            pending.push((Some(path), import));
                        } else {
                            let problem = format!("{} does not accept", checker.table());
                            doubts.insert(doubt(name, &problem));
                        }
                    }
                }
            }
        }
        Ok(doubts)
    }

    fn find(&self, importer: Option<&Path>, files: &ImportFiles) -> Found {
        if files.compiled.iter().any(|path| self.spellings().contains(path)) {
            return Found::Checked;
        }
        let Some(importer) = importer else { return Found::Nowhere };
        let beside = |name: &String| importer.with_file_name(name);
        let is_there = |path: PathBuf| self.held.contains(&path) || path.is_file();
        match files.compiled.iter().map(beside).find(|path| path.is_file()) {
            Some(path) => Found::Compiled(path),
            None if files.sources.iter().map(beside).any(is_there) => Found::Source,
            None => Found::Nowhere,
        }
    }
}

fn doubt(import: String, problem: &str) -> Cause {
    let message = format!("the module imports `{import}`, which {problem}");
    let mut cause = Cause::new(CauseKind::Import, message);
    cause.op = Some(import);
    cause
}

fn open_if_accepted(checker: Checker<'_>, path: &Path) -> Option<Module> {
    let module = checker.registry.open(path).ok()?;
    let verdict = checker.check(&module).ok()?;
    (verdict.answer == Answer::Accepted).then_some(module)
}

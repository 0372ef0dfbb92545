//! Whether the modules that a Slang module imports come with it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{Answer, Cause, CauseKind, Checker, Verdict};
use crate::dialects::slang::dependencies::imports_of;
use crate::error::Result;
use crate::module::Module;

/// The endings of a compiled module, native or packed.
const COMPILED: [&str; 3] = [".slang-module", ".slang-module.irm", ".irm"];
const SOURCE: &str = ".slang";

/// The files that are checked together, among which a Slang module's imports may be.
///
/// An import may also lie beside the module that has it. Then it is checked with that module.
#[derive(Clone, Debug, Default)]
pub struct Imports {
    /// Each way that an import could name one of the files: `b`, `a/b` and so on.
    names: HashSet<String>,
}

impl Imports {
    /// Takes each file for a module that gets a verdict of its own.
    pub fn among(files: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut names = HashSet::default();
        for file in files {
            let path = file.as_ref().to_string_lossy().replace('\\', "/");
            let Some(stem) = COMPILED.iter().find_map(|it| path.strip_suffix(it)) else { continue };
            let tails = stem.match_indices('/').map(|(at, _)| &stem[at + 1..]);
            names.extend(tails.chain([stem]).map(str::to_owned));
        }
        Self { names }
    }

    /// Makes the verdict on the module in `file` "not assured" if an import is in doubt.
    pub(super) fn judge(
        &self,
        checker: Checker<'_>,
        file: Option<&Path>,
        module: &Module,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let mut problems = BTreeSet::new();
        let mut pending = vec![(file.map(Path::to_owned), module.clone())];
        let mut seen = HashSet::default();
        while let Some((file, module)) = pending.pop() {
            let Some(imports) = imports_of(&module)? else {
                problems.insert((None, "irmod cannot tell what the module imports".to_owned()));
                continue;
            };
            for name in imports {
                let problem = match self.find(file.as_deref(), &name) {
                    Found::Checked | Found::Source => continue,
                    Found::Nowhere => "is neither beside it nor among the files".to_owned(),
                    Found::Compiled(_) if !seen.insert(name.clone()) => continue,
                    Found::Compiled(path) => match accepted(checker, &path) {
                        Some(import) => {
                            pending.push((Some(path), import));
                            continue;
                        }
                        None => format!("{} does not accept", checker.table()),
                    },
                };
                let message = format!("the module imports `{name}`, which {problem}");
                problems.insert((Some(name), message));
            }
        }
        for (name, message) in problems {
            verdict
                .causes
                .push(Cause::new(CauseKind::Import, message).about(name.as_deref(), None));
            verdict.answer = verdict.answer.max(Answer::NotAssured);
        }
        Ok(())
    }

    /// Slang also tries a name with `-` for each `_`, and takes a compiled module before a source.
    fn find(&self, importer: Option<&Path>, name: &str) -> Found {
        let name = name.strip_suffix(SOURCE).unwrap_or(name);
        let spellings = [name.to_owned(), name.replace('_', "-")];
        if spellings.iter().any(|it| self.names.contains(it)) {
            return Found::Checked;
        }
        let Some(importer) = importer else { return Found::Nowhere };
        let beside = |ending: &str| {
            let mut paths =
                spellings.iter().map(|it| importer.with_file_name(format!("{it}{ending}")));
            paths.find(|path| path.is_file())
        };
        match COMPILED.into_iter().find_map(beside) {
            Some(path) => Found::Compiled(path),
            None if beside(SOURCE).is_some() => Found::Source,
            None => Found::Nowhere,
        }
    }
}

enum Found {
    /// Among the files that get verdicts of their own.
    Checked,
    Compiled(PathBuf),
    Source,
    Nowhere,
}

/// The module in a file, if it opens and the release accepts it.
fn accepted(checker: Checker<'_>, path: &Path) -> Option<Module> {
    let module = checker.registry.open(path).ok()?;
    (checker.check(&module).ok()?.answer == Answer::Accepted).then_some(module)
}

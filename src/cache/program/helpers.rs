//! The other programs that a declared command may start, as in `env A=1 slangc` or a script.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::installation::{Installation, WRAPPER};
use super::locate::Locator;
use crate::cache::compilers;
use crate::cache::run::Run;
use crate::cache::words::shell_words;
use crate::error::{Error, InFile, Result};
use crate::store::Store;

/// Those that the arguments and inputs name, and those that any script among them names. `program`
/// is the canonical path of the command's own program, and `own` is its installation.
pub(super) fn find(
    run: &Run,
    program: &Path,
    own: &Installation,
    locator: Locator<'_>,
    store: &Store,
) -> Result<Vec<Installation>> {
    let mut pending = named_by_script(program, own, locator)?;
    for input in &run.inputs {
        pending.extend(locator.locate(Path::new(".").join(input).as_os_str()));
    }
    for argument in &run.args {
        let text = argument.to_string_lossy();
        let words: BTreeSet<_> = shell_words(&text).map(OsStr::new).chain([&**argument]).collect();
        pending.extend(words.into_iter().filter_map(|word| locator.locate(word)));
    }

    let folder = locator.folder;
    let mut seen = BTreeSet::from([program.to_owned()]);
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        let canonical = folder.canonical(&path).in_file(&path)?;
        let is_output = run.outputs.iter().any(|output| folder.is_same_entry(output, &path));
        if is_output || !seen.insert(canonical.clone()) {
            continue;
        }
        let installation = Installation::of(&canonical, locator, store)?;
        if installation.is_wrapper(&path, &canonical) {
            return Err(Error::unsupported(WRAPPER).in_file(path));
        }
        pending.extend(named_by_script(&canonical, &installation, locator)?);
        found.push(installation);
    }
    Ok(found)
}

/// A script's interpreter, the programs that it names by path, and the shader compilers.
fn named_by_script(
    path: &Path,
    script: &Installation,
    locator: Locator<'_>,
) -> Result<Vec<PathBuf>> {
    let Some(interpreter_line) = &script.interpreter_line else { return Ok(Vec::new()) };
    let (bytes, _) = locator.folder.read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let is_notable = |word: &&str| {
        word.contains('/') || *word == "dxc" || compilers::named(word.as_ref()).is_some()
    };
    let names: BTreeSet<_> =
        shell_words(interpreter_line).chain(shell_words(&text).filter(is_notable)).collect();
    Ok(names.into_iter().filter_map(|name| locator.locate(name.as_ref())).collect())
}

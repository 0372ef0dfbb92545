//! The other programs that a declared command may start, as in `env A=1 slangc` or a script.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::installation::Installation;
use super::locate::{Locator, is_batch_file};
use crate::cache::compilers;
use crate::cache::run::Run;
use crate::cache::words::shell_words;
use crate::error::{InFile, Result};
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
        pending.extend(words.into_iter().flat_map(|word| locator.locate_for_script(word)));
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
        installation.check_it_may_be_declared(&path, &canonical).in_file(&path)?;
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
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    if is_batch_file(path) {
        // `@` only silences a line, and `%~dp0` is the script's own folder.
        let own_folder = format!("{}\\", path.parent().unwrap_or(path).display());
        text = text.replace('@', " ").replace("%~dp0", &own_folder);
    }
    let is_notable = |word: &&str| {
        word.contains(std::path::is_separator) || compilers::named(word.as_ref()).is_some()
    };
    // A path with spaces, as in `C:\Program Files`, is in quotes.
    let quoted = text.lines().flat_map(|line| line.split('"').skip(1).step_by(2));
    let words = shell_words(&text).chain(quoted).filter(is_notable);
    let names: BTreeSet<_> = shell_words(interpreter_line).chain(words).collect();
    Ok(names.into_iter().flat_map(|name| locator.locate_for_script(name.as_ref())).collect())
}

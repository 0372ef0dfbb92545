//! The other programs that a declared command may start, as in `env A=1 slangc` or a script.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::installation::{Installation, WRAPPER};
use super::locate::locate;
use crate::cache::compiler::Compiler;
use crate::cache::disk;
use crate::cache::run::Run;
use crate::cache::words::shell_words;
use crate::error::{Error, InFile, Result};
use crate::store::Store;

/// Those that the arguments and inputs name, and those that any script among them names.
pub(super) fn find(
    run: &Run,
    own: (&Path, &Installation),
    store: &Store,
) -> Result<Vec<Installation>> {
    let mut pending: Vec<PathBuf> = named_by_script(own.0, own.1)?;
    pending
        .extend(run.inputs.iter().filter_map(|path| locate(Path::new(".").join(path).as_os_str())));
    for argument in &run.args {
        let text = argument.to_string_lossy();
        let words: BTreeSet<_> = shell_words(&text).map(OsStr::new).chain([&**argument]).collect();
        pending.extend(words.into_iter().filter_map(locate));
    }

    let (mut seen, mut found) = (BTreeSet::from([own.0.to_owned()]), Vec::new());
    while let Some(path) = pending.pop() {
        let canonical = path.canonicalize().in_file(&path)?;
        let is_output = run.outputs.iter().any(|output| disk::is_same_entry(output, &path));
        if is_output || !seen.insert(canonical.clone()) {
            continue;
        }
        let installation = Installation::of(&canonical, Compiler::named(&canonical), store)?;
        if installation.is_wrapper(&path, &canonical) {
            return Err(Error::unsupported(WRAPPER).in_file(path));
        }
        pending.extend(named_by_script(&canonical, &installation)?);
        found.push(installation);
    }
    Ok(found)
}

/// A script's interpreter, the programs that it names by path, and the shader compilers.
fn named_by_script(path: &Path, script: &Installation) -> Result<Vec<PathBuf>> {
    let Some(interpreter_line) = &script.interpreter_line else { return Ok(Vec::new()) };
    let bytes = disk::read(path)?.0;
    let text = String::from_utf8_lossy(&bytes);
    let is_notable = |word: &&str| {
        word.contains('/') || *word == "dxc" || Compiler::named(word.as_ref()).is_some()
    };
    let names: BTreeSet<_> =
        shell_words(interpreter_line).chain(shell_words(&text).filter(is_notable)).collect();
    Ok(names.into_iter().filter_map(|name| locate(name.as_ref())).collect())
}

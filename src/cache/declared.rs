//! Commands that irmod knows only through what the user declares.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::job::{HiddenPaths, Job, Role};
use super::words::{possible_paths, possible_words};
use super::{Run, disk};
use crate::error::{Error, InFile, Result};

/// What shells, terminals and build tools note about themselves, which differs from run to run.
const BOOKKEEPING: &[&str] = &[
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "COLUMNS",
    "LINES",
    "WINDOWID",
    "TERM_SESSION_ID",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MAKEOVERRIDES",
    "MFLAGS",
    "CARGO_MAKEFLAGS",
];
const BOOKKEEPING_PREFIXES: &[&str] =
    &["IRMOD_", "AWS_", "MAKE_TERM", "SSH_", "TMUX", "XDG_SESSION_"];

/// Variables in which compilers of the C family take more include folders.
const SEARCH_PATHS: &[&str] = &["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "INCLUDE"];

pub(super) fn may_read_variable(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    !BOOKKEEPING.contains(&&*name)
        && !BOOKKEEPING_PREFIXES.iter().any(|start| name.starts_with(start))
}

/// The job of an unknown program. Besides what is declared, any file that an argument names is
/// taken for an input, and any folder for a place to search.
pub(super) fn job(run: &Run) -> Result<Job> {
    if run.args.iter().any(|argument| argument == "-" || argument == "/dev/stdin") {
        return Err(Error::unsupported("an argument stands for a standard stream"));
    }
    let mut job = Job { folders: vec![PathBuf::new()], ..Job::default() };
    if !run.portable {
        job.may_hide(HiddenPaths::Absolute);
    }
    add_declarations(run, &mut job)?;
    for path in with_response_files(&run.args)?.iter().flat_map(|word| possible_paths(word)) {
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => job.folders.push(path),
            Ok(metadata) if metadata.is_file() && !job.writes(&path) => {
                job.sources.push((path, Role::Source));
            }
            _ => {}
        }
    }
    for list in SEARCH_PATHS.iter().filter_map(env::var_os) {
        job.folders.extend(env::split_paths(&list));
    }
    Ok(job)
}

/// Adds the declared files, which a known compiler may have too.
pub(super) fn add_declarations(run: &Run, job: &mut Job) -> Result<()> {
    run.outputs.iter().for_each(|path| job.add_output(path.clone()));
    run.depfile.iter().for_each(|path| job.add_depfile(path.clone()));
    let role = if job.compiler.is_some() { Role::Data } else { Role::Source };
    for input in &run.inputs {
        // A store changes all the time, and closing its index would drop SQLite's locks on it.
        let is_store = |entry: &walkdir::DirEntry| {
            entry.file_type().is_dir() && entry.path().join(crate::store::MARKER_FILE).exists()
        };
        let walk = walkdir::WalkDir::new(input).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_store(entry)) {
            let entry = entry.map_err(std::io::Error::from).in_file(input)?;
            if entry.depth() == 0 || !job.writes(entry.path()) {
                job.sources.push((entry.into_path(), role));
            }
        }
    }
    Ok(())
}

/// The arguments, and the words of each `@FILE` among them or in another such file.
fn with_response_files(arguments: &[OsString]) -> Result<Vec<OsString>> {
    let (mut words, mut opened, mut next) = (arguments.to_vec(), Vec::new(), 0);
    while let Some(word) = words.get(next) {
        next += 1;
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else { continue };
        if disk::look(path.as_ref())?.is_some() && !opened.iter().any(|other| other == path) {
            opened.push(path.to_owned());
            let text = disk::read(path.as_ref())?.0;
            words.extend(possible_words(&String::from_utf8_lossy(&text)).map(OsString::from));
        }
    }
    Ok(words)
}

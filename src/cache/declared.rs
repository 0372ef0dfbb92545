//! Commands that irmod knows only through what the user declares.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::disk;
use super::job::{HiddenPaths, Job, Role};
use super::run::Run;
use super::words::{possible_paths, possible_words, readings, shell_words};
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

/// Their options that name a file to include first, which is looked for in those folders.
const FORCED_INCLUDES: &[&str] = &["-include", "--include", "-imacros", "--imacros", "-FI", "/FI"];
/// What GCC includes without being asked.
const IMPLIED_INCLUDE: &str = "stdc-predef.h";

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
    let words = with_response_files(&run.args)?;
    for path in words.iter().flat_map(|word| possible_paths(word)).flat_map(readings) {
        match disk::look(&path)? {
            Some(metadata) if metadata.is_dir() => job.folders.push(path),
            Some(_) if !job.writes(&path) => {
                job.folder_members.remove(&path);
                job.sources.push((path, Role::Source));
            }
            _ => {}
        }
    }
    // The files in a line for a shell may be written as well as read, so only its folders count.
    let line = words.join(" ".as_ref()).to_string_lossy().into_owned();
    let in_line = shell_words(&line).flat_map(|word| possible_paths(word.as_ref()));
    job.folders.extend(in_line.flat_map(readings).filter(|path| path.is_dir()));
    job.preamble = preamble(&words, &line);
    for list in SEARCH_PATHS.iter().filter_map(env::var_os) {
        job.folders.extend(env::split_paths(&list));
    }
    job.folders.sort();
    job.folders.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    Ok(job)
}

/// The includes that no source spells out. They are in a comment, since none need exist.
fn preamble(words: &[OsString], line: &str) -> String {
    let whole_words: Vec<_> = words.iter().filter_map(|word| word.to_str()).collect();
    let line_words: Vec<_> = shell_words(line).collect();
    let names = [&whole_words, &line_words].into_iter().flat_map(|words| forced_includes(words));
    names.chain([IMPLIED_INCLUDE]).map(|name| format!("// include \"{name}\"\n")).collect()
}

/// The names in `-include NAME`, `-includeNAME` and the like.
fn forced_includes<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(|(at, word)| {
        match FORCED_INCLUDES.iter().find_map(|option| word.strip_prefix(option))? {
            "" => words.get(at + 1).copied(),
            name => Some(name.trim_start_matches('=')),
        }
    })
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
            if entry.depth() > 0 {
                if job.writes(entry.path()) {
                    continue;
                }
                job.folder_members.insert(entry.path().to_owned());
            }
            job.sources.push((entry.into_path(), role));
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

//! Commands that irmod knows only through what the user declares.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::folder::{WorkingFolder, not_a_file};
use super::job::{HiddenPaths, Job, Role};
use super::run::Run;
use super::words::{possible_paths, possible_words, readings, shell_words};
use crate::error::{Error, Result};
use crate::files::STORE_MARKER;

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
/// `cmd.exe` keeps its last exit status in `=ExitCode`.
const BOOKKEEPING_PREFIXES: &[&str] =
    &["IRMOD_", "AWS_", "MAKE_TERM", "SSH_", "TMUX", "WT_", "XDG_SESSION_", "="];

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
pub(super) fn job(run: &Run, folder: &WorkingFolder) -> Result<Job> {
    if run.args.iter().any(|argument| argument == "-" || argument == "/dev/stdin") {
        return Err(Error::unsupported("an argument stands for a standard stream"));
    }
    let mut job = Job { folders: vec![PathBuf::new()], ..Job::default() };
    if !run.portable {
        job.may_hide(HiddenPaths::Absolute);
    }
    add_declarations(run, folder, &mut job)?;
    let words = with_response_files(&run.args, folder)?;
    for operand in folder_operands(&words, folder, &job) {
        if !run.inputs.iter().any(|input| input == operand) {
            add_input(operand, Role::Source, folder, &mut job)?;
        }
    }
    for path in words.iter().flat_map(|word| possible_paths(word)).flat_map(readings) {
        match folder.look(&path)? {
            Some(metadata) if metadata.is_dir() => job.folders.push(path),
            Some(_) if !job.writes(folder, &path) => {
                job.folder_members.remove(&path);
                job.sources.push((path, Role::Source));
            }
            _ => {}
        }
    }
    // The files in a line for a shell may be written as well as read, so only its folders count.
    let line = words.join(" ".as_ref()).to_string_lossy().into_owned();
    check_line_names_no_pipe(&line, folder)?;
    let in_line = shell_words(&line).flat_map(|word| possible_paths(word.as_ref()));
    job.folders.extend(in_line.flat_map(readings).filter(|path| folder.is_dir(path)));
    job.preamble = preamble(&words, &line);
    job.folders.extend(SEARCH_PATHS.iter().flat_map(|name| run.surroundings.folders_in(name)));
    job.folders.sort();
    job.folders.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    Ok(job)
}

/// What comes through a pipe or an inherited descriptor cannot be declared, nor replayed.
fn check_line_names_no_pipe(line: &str, folder: &WorkingFolder) -> Result<()> {
    for mark in ["<&", ">&", "/dev/fd/", "/proc/self/fd/"] {
        let mut numbers = line.split(mark).skip(1).filter_map(|rest| shell_words(rest).next());
        if let Some(number) = numbers.find(|word| word.parse::<u32>().is_ok_and(|it| it > 2)) {
            return Err(Error::unsupported(format_args!("the command uses descriptor {number}")));
        }
    }
    // The standard streams are accounted for, and `/dev/null` is harmless.
    let mut paths = shell_words(line).map(Path::new).filter(|path| !path.starts_with("/dev"));
    let is_special =
        |path: &&Path| folder.metadata(path).is_some_and(|it| !it.is_file() && !it.is_dir());
    paths.find(is_special).map_or(Ok(()), |path| Err(not_a_file(path)))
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
pub(super) fn add_declarations(run: &Run, folder: &WorkingFolder, job: &mut Job) -> Result<()> {
    run.outputs.iter().for_each(|path| job.add_output(path.clone()));
    job.side_outputs
        .retain(|side| side.fixed_path().is_none_or(|path| !run.outputs.contains(path)));
    run.depfile.iter().for_each(|path| job.add_depfile(path.clone()));
    let role = if job.is_declared() { Role::Source } else { Role::Data };
    run.inputs.iter().try_for_each(|input| add_input(input, role, folder, job))
}

/// Adds a file, or a folder with all that is in it.
fn add_input(input: &Path, role: Role, folder: &WorkingFolder, job: &mut Job) -> Result<()> {
    let root = folder.resolve(input);
    let walk = walkdir::WalkDir::new(&root).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !is_store(entry)) {
        let entry = entry.map_err(|error| walk_error(error, input, &root))?;
        if entry.depth() == 0 {
            job.sources.push((input.to_owned(), role));
            continue;
        }
        let member = as_declared(entry.path(), input, &root);
        if !job.writes(folder, &member) {
            job.folder_members.insert(member.clone());
            job.sources.push((member, role));
        }
    }
    Ok(())
}

/// The folders that the command works on, as in `tar cf a.tar assets`. One that follows an option is
/// a place to search, and one that holds an output is a place to write.
fn folder_operands<'a>(words: &'a [OsString], folder: &WorkingFolder, job: &Job) -> Vec<&'a Path> {
    let is_option = |word: &OsStr| {
        let word = word.as_encoded_bytes();
        word.starts_with(b"-") || matches!(word, [b'/', b'I' | b'i'])
    };
    let holds_output = |path: &Path| {
        let Ok(real) = folder.canonical(path) else { return false };
        job.outputs.iter().any(|output| {
            let parent = output.parent().and_then(|parent| folder.canonical(parent).ok());
            parent.is_some_and(|parent| parent.starts_with(&real))
        })
    };
    let mut operands = Vec::new();
    let mut follows_option = false;
    for word in words {
        let path = Path::new(word);
        if !follows_option && !word.is_empty() && folder.is_dir(path) && !holds_output(path) {
            operands.push(path);
        }
        follows_option = is_option(word);
    }
    operands
}

/// A path under `root`, spelt as the command would, to which that folder is `input`.
fn as_declared(path: &Path, input: &Path, root: &Path) -> PathBuf {
    match path.strip_prefix(root) {
        Ok(rest) if rest.as_os_str().is_empty() => input.to_owned(),
        Ok(rest) => input.join(rest),
        Err(_) => path.to_owned(),
    }
}

fn walk_error(error: walkdir::Error, input: &Path, root: &Path) -> Error {
    let path = as_declared(error.path().unwrap_or(root), input, root);
    match error.into_io_error() {
        Some(cause) => Error::from(cause).in_file(path),
        None => Error::unsupported("it is a link to a folder that holds it").in_file(path),
    }
}

/// A store is no input: it changes all the time, and closing its index would drop SQLite's locks.
fn is_store(entry: &walkdir::DirEntry) -> bool {
    entry.file_type().is_dir() && entry.path().join(STORE_MARKER).exists()
}

/// The arguments, and the words of each `@FILE` among them or in another such file.
fn with_response_files(arguments: &[OsString], folder: &WorkingFolder) -> Result<Vec<OsString>> {
    let mut words = arguments.to_vec();
    let mut opened = BTreeSet::new();
    let mut next = 0;
    while let Some(word) = words.get(next) {
        next += 1;
        let Some(name) = word.to_str().and_then(|word| word.strip_prefix('@')) else { continue };
        let path = Path::new(name);
        if folder.look(path)?.is_some() && opened.insert(name.to_owned()) {
            let (text, _) = folder.read(path)?;
            words.extend(possible_words(&String::from_utf8_lossy(&text)).map(OsString::from));
        }
    }
    Ok(words)
}

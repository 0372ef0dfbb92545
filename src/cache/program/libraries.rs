//! The shared libraries that a program is linked with, and those that it may load later.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::locate::Locator;
use crate::cache::compiler::Compiler;
use crate::cache::compilers;
use crate::cache::disk::Stamp;
use crate::cache::folder::WorkingFolder;
use crate::error::{Error, Result};

/// Lists of folders that the system's loader searches.
const SEARCH_PATHS: &[&str] = if cfg!(windows) {
    &["PATH"]
} else {
    &["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"]
};

/// Every variable that decides which libraries are loaded.
pub(super) const VARIABLES: &[&str] = if cfg!(windows) {
    SEARCH_PATHS
} else {
    &[
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "GLIBC_TUNABLES",
        "DYLD_LIBRARY_PATH",
        "DYLD_FALLBACK_LIBRARY_PATH",
        "DYLD_INSERT_LIBRARIES",
    ]
};

const LOADER_CACHE: &str = "/etc/ld.so.cache";
const LOADER_PRELOADS: &str = "/etc/ld.so.preload";

#[derive(Default)]
pub(super) struct Libraries {
    pub files: Vec<PathBuf>,
    /// Places where a change may make the loader choose other files.
    pub watched: Vec<(PathBuf, Option<Stamp>)>,
    pub listings: Vec<Listing>,
    pub module_folders: Vec<PathBuf>,
}

impl Libraries {
    /// `start` is the first bytes of `program`, and `code` is all of it if it is named as a compiler.
    pub fn of(program: &Path, start: &[u8], code: &[u8], locator: Locator<'_>) -> Result<Self> {
        let is_elf = start.starts_with(b"\x7fELF");
        let own_folder = program.parent().unwrap_or(program);
        let mut libraries = Self::default();
        let mut folders = vec![own_folder.to_owned(), own_folder.join("../lib")];
        let searched = SEARCH_PATHS.iter().flat_map(|name| locator.surroundings.folders_in(name));
        folders.extend(searched.map(|folder| Path::new(".").join(folder)));
        #[cfg(windows)]
        {
            // Windows also looks in the working folder.
            folders.push(".".into());
            super::dlls::add_imported(program, locator, &mut libraries)?;
        }
        if is_elf {
            folders.extend(libraries.add_linked(program, locator)?);
        } else if cfg!(target_os = "macos") {
            folders.extend(["/usr/local/lib", "/opt/homebrew/lib"].map(PathBuf::from));
        }
        let compiler = compilers::named(program);
        if let Some(name) = compiler.and_then(|compiler| compiler.core_library) {
            folders.extend(folders_in_code(code, name));
            // That library has a search path of its own, for the plug-ins that it loads.
            let holds_it = |folder: &&PathBuf| {
                relevant_in(folder, locator.folder).iter().any(|path| is_named(path, name))
            };
            let own_paths: Vec<_> =
                folders.iter().filter(holds_it).map(|folder| folder.join("../lib")).collect();
            folders.extend(own_paths);
        }
        let may_load_more = compiler.is_none_or(|it| !it.plug_ins.is_empty());
        if !is_elf || may_load_more {
            libraries.add_by_name(folders, locator.folder);
        }
        Ok(libraries)
    }

    /// Adds what `program` is linked with, and gives the folders in which the loader looks.
    fn add_linked(&mut self, program: &Path, locator: Locator<'_>) -> Result<Vec<PathBuf>> {
        let here = locator.folder;
        for path in [LOADER_CACHE, LOADER_PRELOADS].map(Path::new) {
            self.watched.push((path.to_owned(), here.stamp(path)));
        }
        let list = ask_loader(program, locator)?;
        self.files.extend(list.lines().filter_map(|line| loaded_file(line, here)));

        let tried: Vec<_> = list
            .lines()
            .filter_map(|line| Some(Path::new(line.split_once("trying file=")?.1)))
            .collect();
        // One missing folder stands for all that the loader would try inside it.
        let missing = |path: &&Path| !path.as_os_str().is_empty() && here.metadata(path).is_none();
        let empty: BTreeSet<_> =
            tried.iter().filter_map(|path| path.ancestors().take_while(missing).last()).collect();
        self.watched.extend(empty.into_iter().map(|path| (path.to_owned(), None)));

        let cache = fs::read(LOADER_CACHE).unwrap_or_default();
        let cached = cache.split(|&byte| byte == 0).filter_map(|text| str::from_utf8(text).ok());
        let cached = cached.map(Path::new).filter(|path| path.has_root() && is_relevant(path));
        let files = self.files.iter().map(PathBuf::as_path).chain(tried).chain(cached);
        let folders = files.filter_map(Path::parent).filter(|folder| here.is_dir(folder));
        Ok(folders.chain(["/lib", "/usr/lib"].map(Path::new)).map(Path::to_owned).collect())
    }

    fn add_by_name(&mut self, folders: Vec<PathBuf>, here: &WorkingFolder) {
        let mut seen = BTreeSet::new();
        for folder in folders {
            if !seen.insert(here.canonical(&folder).unwrap_or_else(|_| folder.clone())) {
                continue;
            }
            let listing = Listing::of(folder, here);
            for path in &listing.relevant {
                let is_same = |other: &PathBuf| here.is_same_entry(other, path);
                if here.is_dir(path) {
                    self.module_folders.push(path.clone());
                } else if here.is_file(path) && !self.files.iter().any(is_same) {
                    self.files.push(path.clone());
                }
            }
            self.listings.push(listing);
        }
    }
}

/// What `ldd` prints: the libraries of `program`, and each path that the loader tried for them.
fn ask_loader(program: &Path, locator: Locator<'_>) -> Result<String> {
    let cannot_ask = |cause: &dyn std::fmt::Display| {
        Error::unsupported(format_args!("ldd cannot list its libraries: {cause}")).in_file(program)
    };
    let ldd = |path: &str| {
        let mut ldd = locator.surroundings.command(path.as_ref());
        ldd.arg(program).env("LC_ALL", "C").env("LD_DEBUG", "libs").env_remove("LD_DEBUG_OUTPUT");
        ldd.stdin(Stdio::null()).output()
    };
    let answer = ldd("/usr/bin/ldd").or_else(|_| ldd("ldd")).map_err(|error| cannot_ask(&error))?;
    // glibc's script merges the loader's trace into its list.
    let list = String::from_utf8_lossy(&[answer.stdout, answer.stderr].concat()).into_owned();
    let is_static = ["not a dynamic executable", "Not a valid dynamic program"]
        .iter()
        .any(|message| list.contains(message));
    if !answer.status.success() && !is_static {
        return Err(cannot_ask(&answer.status));
    }
    match list.lines().find(|line| line.ends_with("=> not found")) {
        Some(line) => Err(cannot_ask(&line.trim())),
        None => Ok(list),
    }
}

/// The path in `NAME => PATH (ADDRESS)` or `PATH (ADDRESS)`. The kernel's own library has none.
fn loaded_file(line: &str, here: &WorkingFolder) -> Option<PathBuf> {
    let (library, _) = line.trim_start().rsplit_once(" (0x")?;
    let path = library.split_once(" => ").map_or(library, |(_, path)| path);
    (path.contains('/') || here.is_file(path.as_ref())).then(|| path.into())
}

/// The folders of the paths that a program's `code` spells out for the library `name`.
fn folders_in_code(code: &[u8], name: &str) -> Vec<PathBuf> {
    let string_at = |at: usize| {
        let start = memchr::memrchr(0, &code[..at]).map_or(0, |zero| zero + 1);
        let end = at + memchr::memchr(0, &code[at..])?;
        str::from_utf8(&code[start..end]).ok().map(Path::new)
    };
    let paths = memchr::memmem::find_iter(code, name).filter_map(string_at);
    let folders = paths.filter(|path| is_relevant(path)).filter_map(Path::parent);
    folders.filter(|folder| !folder.as_os_str().is_empty()).map(Path::to_owned).collect()
}

/// Whether the name of the file at `path` begins as `start` does, after any `lib`.
pub(super) fn is_named(path: &Path, start: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.strip_prefix("lib").unwrap_or(&name).starts_with(start)
}

/// Whether this could be part of any known compiler. A declared command may use the same parts.
fn is_relevant(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let stem = name.strip_prefix("lib").unwrap_or(&name);
    let begins_as = |starts: &[&str]| starts.iter().any(|start| stem.starts_with(start));
    let is_library = name.contains(env::consts::DLL_SUFFIX);
    let has_ldd = cfg!(target_os = "linux");
    let is_part = |compiler: &Compiler| match is_library {
        true => begins_as(compiler.plug_ins) || (!has_ldd && begins_as(compiler.linked_libraries)),
        false => begins_as(compiler.module_folders),
    };
    compilers::all().any(is_part)
}

/// What in a folder may be part of a compiler.
#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    folder: PathBuf,
    /// None unless it can stand in for the list.
    stamp: Option<Stamp>,
    relevant: Vec<PathBuf>,
}

impl Listing {
    fn of(folder: PathBuf, here: &WorkingFolder) -> Self {
        let stamp = here.stamp(&folder).filter(|stamp| stamp.is_settled(SystemTime::now()));
        Self { relevant: relevant_in(&folder, here), stamp, folder }
    }

    /// A build may write to such a folder, so a new stamp alone is no change.
    pub fn is_unchanged(&self, here: &WorkingFolder) -> bool {
        let is_untouched = self.stamp.is_some() && here.stamp(&self.folder) == self.stamp;
        is_untouched || relevant_in(&self.folder, here) == self.relevant
    }
}

fn relevant_in(folder: &Path, here: &WorkingFolder) -> Vec<PathBuf> {
    let entries = fs::read_dir(here.resolve(folder)).into_iter().flatten().flatten();
    let paths = entries.map(|entry| folder.join(entry.file_name()));
    let mut paths: Vec<_> = paths.filter(|path| is_relevant(path)).collect();
    paths.sort();
    paths
}

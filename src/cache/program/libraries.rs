//! The shared libraries that a program is linked with, and those that it may load later.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::cache::compiler::Compiler;
use crate::cache::disk::{self, Stamp};
use crate::error::{Error, Result};

/// Lists of folders that the system's loader searches.
const SEARCH_PATHS: &[&str] = if cfg!(windows) {
    &["PATH"]
} else {
    &["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"]
};

/// Every variable that decides which libraries are loaded.
pub(super) const VARIABLES: &[&str] = &[
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "GLIBC_TUNABLES",
    "DYLD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "DYLD_INSERT_LIBRARIES",
];

/// How the names of the libraries begin that Slang and DXC load when they need them.
const PLUG_INS: &[&str] = &["slang-", "dxcompiler", "dxil", "d3dcompiler"];
/// The same for those that compilers are linked with, where there is no `ldd` to ask.
const LINKED: &[&str] = &["slang", "shaderc", "glslang", "spirv", "hlsl", "spvremapper"];
const STANDARD_MODULES: &str = "slang-standard-module";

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
    pub fn of(program: &Path, is_elf: bool, named: Option<Compiler>) -> Result<Self> {
        let own_folder = program.parent().unwrap_or(program);
        let mut libraries = Self::default();
        let mut folders = vec![own_folder.to_owned(), own_folder.join("../lib")];
        for list in SEARCH_PATHS.iter().filter_map(env::var_os) {
            folders.extend(env::split_paths(&list).map(|folder| Path::new(".").join(folder)));
        }
        if is_elf {
            folders.extend(libraries.ask_loader(program)?);
        } else if cfg!(target_os = "macos") {
            folders.extend(["/usr/local/lib", "/opt/homebrew/lib"].map(PathBuf::from));
        }
        if !is_elf || matches!(named, None | Some(Compiler::Slangc)) {
            libraries.add_by_name(folders);
        }
        Ok(libraries)
    }

    /// Adds what `program` is linked with, and gives the folders in which the loader looks.
    fn ask_loader(&mut self, program: &Path) -> Result<Vec<PathBuf>> {
        self.watched.extend(
            [LOADER_CACHE, LOADER_PRELOADS].map(|path| (path.into(), Stamp::at(path.as_ref()))),
        );
        let cannot_ask = |cause| {
            Error::unsupported(format_args!("ldd cannot list its libraries: {cause}"))
                .in_file(program)
        };
        let ldd = |path| {
            let mut ldd = Command::new(path);
            ldd.arg(program)
                .env("LC_ALL", "C")
                .env("LD_DEBUG", "libs")
                .env_remove("LD_DEBUG_OUTPUT");
            ldd.stdin(Stdio::null()).output()
        };
        let answer = ldd("/usr/bin/ldd")
            .or_else(|_| ldd("ldd"))
            .map_err(|error| cannot_ask(error.to_string()))?;
        // glibc's script merges the loader's trace into its list.
        let list = String::from_utf8_lossy(&[answer.stdout, answer.stderr].concat()).into_owned();
        let is_static = ["not a dynamic executable", "Not a valid dynamic program"]
            .iter()
            .any(|message| list.contains(message));
        if !answer.status.success() && !is_static {
            return Err(cannot_ask(answer.status.to_string()));
        }
        if let Some(line) = list.lines().find(|line| line.ends_with("=> not found")) {
            return Err(cannot_ask(line.trim().to_owned()));
        }
        self.files.extend(list.lines().filter_map(loaded_file));

        let tried: Vec<_> = list
            .lines()
            .filter_map(|line| Some(Path::new(line.split_once("trying file=")?.1)))
            .collect();
        // One missing folder stands for all that the loader would try inside it.
        let missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
        let empty: BTreeSet<_> =
            tried.iter().filter_map(|path| path.ancestors().take_while(missing).last()).collect();
        self.watched.extend(empty.into_iter().map(|path| (path.to_owned(), None)));

        let cache = fs::read(LOADER_CACHE).unwrap_or_default();
        let cached = cache.split(|&byte| byte == 0).filter_map(|text| str::from_utf8(text).ok());
        let cached = cached.map(Path::new).filter(|path| path.has_root() && is_relevant(path));
        let files = self.files.iter().map(PathBuf::as_path).chain(tried).chain(cached);
        let folders = files.filter_map(Path::parent).filter(|folder| folder.is_dir());
        Ok(folders.chain(["/lib", "/usr/lib"].map(Path::new)).map(Path::to_owned).collect())
    }

    fn add_by_name(&mut self, folders: Vec<PathBuf>) {
        let mut seen = BTreeSet::new();
        for folder in folders {
            if !seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
                continue;
            }
            let listing = Listing::of(folder);
            for path in &listing.relevant {
                let is_same = |other: &PathBuf| disk::is_same_entry(other, path);
                if path.is_dir() {
                    self.module_folders.push(path.clone());
                } else if path.is_file() && !self.files.iter().any(is_same) {
                    self.files.push(path.clone());
                }
            }
            self.listings.push(listing);
        }
    }
}

/// The path in `NAME => PATH (ADDRESS)` or `PATH (ADDRESS)`. The kernel's own library has none.
fn loaded_file(line: &str) -> Option<PathBuf> {
    let (library, _) = line.trim_start().rsplit_once(" (0x")?;
    let path = library.split_once(" => ").map_or(library, |(_, path)| path);
    (path.contains('/') || Path::new(path).is_file()).then(|| path.into())
}

fn is_relevant(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let stem = name.strip_prefix("lib").unwrap_or(&name);
    let begins_as = |starts: &[&str]| starts.iter().any(|start| stem.starts_with(start));
    let is_library = name.contains(env::consts::DLL_SUFFIX);
    name.starts_with(STANDARD_MODULES)
        || is_library && (begins_as(PLUG_INS) || !cfg!(target_os = "linux") && begins_as(LINKED))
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
    fn of(folder: PathBuf) -> Self {
        let stamp = Stamp::at(&folder).filter(|stamp| stamp.is_settled(SystemTime::now()));
        Self { relevant: relevant_in(&folder), stamp, folder }
    }

    /// A build may write to such a folder, so a new stamp alone is no change.
    pub fn is_unchanged(&self) -> bool {
        self.stamp.is_some() && Stamp::at(&self.folder) == self.stamp
            || relevant_in(&self.folder) == self.relevant
    }
}

fn relevant_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| is_relevant(path)).collect();
    paths.sort();
    paths
}

//! The hash of a program and its libraries, remembered for as long as none of them is touched.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::libraries::{self, Libraries, Listing};
use super::locate::{Locator, is_batch_file};
use crate::cache::compiler::Compiler;
use crate::cache::compilers;
use crate::cache::disk::Stamp;
use crate::cache::entry::{self, decode, encode};
use crate::cache::folder::{WorkingFolder, bytes};
use crate::error::{Error, InFile, Result};
use crate::store::{Key, Store};

const WRAPPER: &str =
    "this is a wrapper, which may start any compiler, so call the compiler itself";

#[derive(Serialize, Deserialize)]
pub(super) struct Installation {
    pub hash: [u8; 32],
    /// Whether the program is the compiler that it is named as.
    has_mark: bool,
    /// Whether the library that does all the work of that compiler was found, if there is one.
    has_core_library: bool,
    /// What follows the `#!` of a script.
    pub interpreter_line: Option<String>,
    pub module_folders: Vec<PathBuf>,
    /// Every file that was hashed, and every empty place that the loader tries first.
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    listings: Vec<Listing>,
}

impl Installation {
    /// `program` is a canonical path.
    pub fn of(program: &Path, locator: Locator<'_>, store: &Store) -> Result<Self> {
        let mut key = entry::key("program").with(bytes(program));
        for name in libraries::VARIABLES {
            key = key
                .with(locator.surroundings.variable(name).unwrap_or_default().as_encoded_bytes());
        }
        let if_current = |entry| decode::<Self>(entry).filter(|it| it.is_unchanged(locator.folder));
        let remembered = if_current(store.cached_by_shortcut(key));
        if let Some(remembered) = remembered.or_else(|| if_current(store.cached_here(key))) {
            return Ok(remembered);
        }
        let start = SystemTime::now();
        let surveyed = Self::survey(program, locator)?;
        let mut stamps = surveyed.stamps.iter().filter_map(|(_, stamp)| *stamp);
        if stamps.all(|stamp| stamp.is_settled(start)) {
            // A store that cannot be written is reported when the result is saved.
            let _ = store.insert_here(&[(key, encode(&surveyed))]);
        }
        Ok(surveyed)
    }

    /// Checks that a program with the name of `compiler` is that compiler, and all of it was found.
    pub fn check_it_is(&self, compiler: &Compiler) -> Result<()> {
        if !self.has_mark {
            return Err(Error::unsupported(WRAPPER));
        }
        match compiler.core_library.filter(|_| !self.has_core_library) {
            Some(name) => {
                Err(Error::unsupported(format_args!("irmod cannot find its {name} library")))
            }
            None => Ok(()),
        }
    }

    /// Refuses what has the name of a compiler, as it was called or behind its links, and is none.
    pub fn check_it_may_be_declared(&self, called: &Path, canonical: &Path) -> Result<()> {
        match compilers::named(canonical).or(compilers::named(called)) {
            Some(compiler) if !compiler.may_be_declared => self.check_it_is(compiler),
            _ => Ok(()),
        }
    }

    pub fn is_unchanged(&self, folder: &WorkingFolder) -> bool {
        self.stamps.iter().all(|(path, stamp)| folder.stamp(path) == *stamp)
            && self.listings.iter().all(|listing| listing.is_unchanged(folder))
    }

    fn survey(program: &Path, locator: Locator<'_>) -> Result<Self> {
        let folder = locator.folder;
        let named = compilers::named(program);
        let (start, stamp, hash) = hash_file(folder, program)?;
        let interpreter_line = interpreter_line(program, &start);
        let code = match named.filter(|_| interpreter_line.is_none()) {
            Some(_) => folder.read(program)?.0,
            None => Vec::new(),
        };
        let has_mark =
            named.is_some_and(|it| memchr::memmem::find(&code, it.mark.as_bytes()).is_some());
        let Libraries { files, watched, listings, module_folders } =
            Libraries::of(program, &start, &code, locator)?;
        let core_library = named.and_then(|compiler| compiler.core_library);
        let has_core_library = core_library
            .is_some_and(|name| files.iter().any(|path| libraries::is_named(path, name)));
        let mut stamps = vec![(program.to_owned(), Some(stamp))];
        stamps.extend(watched);
        let mut hash = Key::from(hash);
        for path in files {
            let (_, stamp, content) = hash_file(folder, &path)?;
            hash = hash.with(path.file_name().unwrap_or_default().as_encoded_bytes()).with(content);
            stamps.push((path, Some(stamp)));
        }
        Ok(Self {
            hash: *hash.as_bytes(),
            has_mark,
            has_core_library,
            interpreter_line,
            module_folders,
            stamps,
            listings,
        })
    }
}

/// None for a program that is no script. `start` is its first bytes.
fn interpreter_line(program: &Path, start: &[u8]) -> Option<String> {
    if is_batch_file(program) {
        return Some("cmd".into());
    }
    let rest = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    Some(rest.lines().next().unwrap_or_default().to_owned())
}

/// A file's first bytes, its stamp from before it was read, and its hash.
fn hash_file(folder: &WorkingFolder, path: &Path) -> Result<(Vec<u8>, Stamp, [u8; 32])> {
    /// As much of a `#!` line as Linux reads.
    const START_BYTES: u64 = 256;
    let hash = || -> std::io::Result<_> {
        let mut file = File::open(folder.resolve(path))?;
        let stamp = Stamp::of(&file, &file.metadata()?);
        let mut start = Vec::new();
        (&file).take(START_BYTES).read_to_end(&mut start)?;
        file.rewind()?;
        Ok((start, stamp, blake3::Hasher::new().update_reader(file)?.finalize().into()))
    };
    hash().in_file(path)
}

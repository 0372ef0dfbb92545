//! Reading a bundle, part by part as it is needed.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::cache::Cache;
use super::coding::{Decoder, PartKind, Parts, mislinked};
use super::layout::{self, Kind, Part};
use super::page::{self, Address, Log};
use super::version::{self, Select, Version};
use crate::error::{InFile, Result};
use crate::format::open_file::OpenFile;
use crate::module::Module;

/// About how much memory a page takes.
const PAGE_BYTES: usize = 32 << 10;

/// An open bundle. Each part of the file is checked against its hash when it is read.
///
/// Clones share the file and what has been decompressed. Threads can use it at once, and so can a
/// process and one that it has forked. It starts no thread and takes no lock on the file.
#[derive(Clone)]
pub struct Bundle(Arc<Opened>);

struct Opened {
    path: PathBuf,
    file: OpenFile,
    parts: Vec<Part>,
    /// In the order of their names.
    pages: Vec<PageStart>,
    decoder: Decoder,
}

struct PageStart {
    first_name: String,
    part: usize,
}

impl Bundle {
    /// Opens the bundle at `path`. This reads only the list of its parts.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Opened::new(path).map(|opened| Self(Arc::new(opened))).in_file(path)
    }

    /// Whether the file at `path` is meant as a bundle, by its start. A pipe is not read.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        let mut start = [0; 4];
        let mut read = || std::io::Read::read_exact(&mut std::fs::File::open(path)?, &mut start);
        path.is_file() && read().is_ok() && layout::MAGIC.starts_with(&start)
    }

    /// One version of `name`. It stays valid once the bundle is dropped.
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let page = self.page(self.0.page_of(name))?;
        let log = find(&page, name)?;
        let version = select.among(name, &log.versions)?;
        let index = log.versions.iter().rposition(|other| other.number == version.number);
        self.module(version, log.addresses[index.expect("it is one of them")])
    }

    /// Every name, in the order of their bytes. Names are read as they are needed.
    pub fn names(&self) -> impl Iterator<Item = Result<String>> {
        self.list("").map(|log| Ok(log?.swap_remove(0).name))
    }

    /// Every version of `name`. The last is the latest.
    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        let page = self.page(self.0.page_of(name))?;
        Ok(find(&page, name)?.versions.clone())
    }

    /// The [`log`](Self::log) of each name that starts with `prefix`, in the order of their bytes.
    pub fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
        version::list_by_pages(prefix, |first| self.logs_from(first))
    }
}

/// What a store needs to count and to verify a bundle.
#[doc(hidden)]
impl Bundle {
    pub fn file_bytes(&self) -> u64 {
        self.0.file.len
    }

    /// The logs of some of the names from `first` on. None means that there are no more.
    pub fn logs_from(&self, first: &str) -> Result<Vec<Vec<Version>>> {
        for index in self.0.page_of(first)..self.0.pages.len() {
            let page = self.page(index)?;
            let logs = &page[page.partition_point(|log| log.name() < first)..];
            if !logs.is_empty() {
                return Ok(logs.iter().map(|log| log.versions.clone()).collect());
            }
        }
        Ok(Vec::new())
    }

    /// Every page. One that is damaged does not stop the rest.
    pub fn pages(&self) -> impl Iterator<Item = Result<Arc<Vec<Log>>>> {
        (0..self.0.pages.len()).map(|index| self.page(index))
    }

    pub fn module(&self, version: &Version, address: Address) -> Result<Module> {
        self.0.module(version, address).in_file(&self.0.path)
    }

    fn page(&self, index: usize) -> Result<Arc<Vec<Log>>> {
        self.0.page(index).in_file(&self.0.path)
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bundle").field(&self.0.path).finish()
    }
}

impl Opened {
    fn new(path: &Path) -> Result<Self> {
        let file = OpenFile::new(std::fs::File::open(path)?)?;
        let format = layout::read_version(&file)?;
        let parts = layout::read_head(&file)?;
        let mut pages = Vec::new();
        for (number, part) in parts.iter().enumerate() {
            if let Kind::Page { first_name } = &part.kind {
                pages.push(PageStart { first_name: first_name.clone(), part: number });
            }
        }
        if !pages.is_sorted_by(|a, b| a.first_name < b.first_name) {
            return Err(mislinked());
        }
        let decoder = Decoder::new(format, Cache::DEFAULT_BYTES);
        Ok(Self { path: path.to_owned(), file, parts, pages, decoder })
    }

    fn module(&self, version: &Version, address: Address) -> Result<Module> {
        let origin = || version::reference(&version.name, version.number);
        let content = self.decoder.get(self, address, Some(version.digest), origin)?;
        content.into_module(&version.dialect, version.digest, origin())
    }

    /// The page that would hold `name`.
    fn page_of(&self, name: &str) -> usize {
        self.pages.partition_point(|page| page.first_name.as_str() <= name).saturating_sub(1)
    }

    /// Empty if there is no such page, as in a bundle with no names.
    fn page(&self, index: usize) -> Result<Arc<Vec<Log>>> {
        let Some(start) = self.pages.get(index) else { return Ok(Arc::default()) };
        let parse = |frame: Bytes| {
            let logs = page::read(&frame)?;
            let (first, last) = logs.first().zip(logs.last()).ok_or_else(mislinked)?;
            let next = self.pages.get(index + 1);
            let overlaps_next = next.is_some_and(|next| last.name() >= next.first_name.as_str());
            if first.name() != start.first_name || overlaps_next {
                return Err(mislinked());
            }
            Ok((logs, PAGE_BYTES))
        };
        self.decoder.cache.get_or_make(start.part, || self.read(start.part, parse))
    }
}

impl Parts for Opened {
    fn kind(&self, part: usize) -> Result<PartKind> {
        match self.parts.get(part).map(|part| &part.kind) {
            Some(Kind::Module) => Ok(PartKind::Module),
            Some(Kind::Vocabulary) => Ok(PartKind::Vocabulary),
            Some(&Kind::Group { vocabulary }) => Ok(PartKind::Group { vocabulary }),
            Some(Kind::Page { .. }) | None => Err(mislinked()),
        }
    }

    fn read<T>(&self, part: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        self.parts.get(part).ok_or_else(mislinked)?.read(&self.file, parse)
    }
}

fn find<'a>(page: &'a [Log], name: &str) -> Result<&'a Log> {
    match page.binary_search_by(|log| log.name().cmp(name)) {
        Ok(index) => Ok(&page[index]),
        Err(_) => Err(version::no_such_name(name)),
    }
}

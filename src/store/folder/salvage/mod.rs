//! Reading a damaged index without SQLite, which gives up on all that lies behind a bad header,
//! schema, interior page or frame of its log.
//!
//! Each page is read by itself, and a row is known by its types and its checksum. The layout is that of
//! <https://sqlite.org/fileformat2.html>.

mod cell;
mod image;
mod log;
mod mend;
mod page;
mod row;
mod tag_gaps;

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

pub(super) use row::{Counters, Entry};

use super::objects::ObjectId;
use super::packs::Location;
use super::tags::Tag;
use super::versions::Record;
use super::versions::ancestry::Link;
use super::watermark;
use crate::module::Digest;
use crate::store::key::Key;
use crate::store::pack;
use crate::store::version::Lineage;
use image::{Image, Role};
use page::{Content, Reader, Standing};
use row::{Checked, Digests, Row};
use tag_gaps::Gaps;

/// The first page holds the schema, which does not list itself.
const SCHEMA_ROOT: u32 = 1;

/// A damaged index, of which only the rows without checksums have been read.
pub(super) struct Wreck {
    image: Image,
    /// Whether changes are missing, of which nothing is known.
    is_behind: bool,
    counters: Counters,
    roots: HashMap<String, u32>,
    digests: Digests,
    packs: Vec<(i64, pack::Name)>,
    objects: Vec<(Digest, Location)>,
}

/// What the index last said of one number of a name.
pub(super) enum Numbered {
    Version(Record),
    Removed(Lineage),
}

/// All that could be read, and what could not.
#[derive(Default)]
pub(super) struct Salvage {
    pub numbered: BTreeMap<(String, u64), Numbered>,
    pub tags: Vec<(String, Tag)>,
    pub links: Vec<(String, Link)>,
    pub entries: BTreeMap<Key, Entry>,
    /// The modules that folders may have used.
    pub members: HashSet<Digest>,
    /// The path, the ETag and the body of each record that was kept of a remote.
    pub fetched: Vec<(String, String, Vec<u8>)>,
    pub counters: Counters,
    /// Versions whose rows are destroyed, each with the digests that it may have had.
    pub lost_versions: BTreeMap<(String, u64), Vec<Digest>>,
    /// The name and the text of tags of which only an earlier setting is left.
    pub lost_tags: Vec<(String, String)>,
    /// How many cache entries the index is known to have had.
    pub entry_count: u64,
    /// The names that may have lost a tag.
    pub tag_gaps: Gaps,
    /// Whether versions may be lost that `lost_versions` does not have.
    pub has_unknown_versions: bool,
    pub is_behind: bool,
}

impl Wreck {
    /// `mark` is the serial number that the index is known to have reached.
    pub fn open(file: &Bytes, log: &Bytes, mark: u64) -> Self {
        let frames = log::frames(log);
        let last_commit = frames.iter().rposition(|frame| frame.commit.is_some());
        let committed = &frames[..last_commit.map_or(0, |last| last + 1)];
        let wreck = Self::survey(Image::new(file, committed), mark);
        if !wreck.is_behind || committed.len() == frames.len() {
            return wreck;
        }
        // The frame that made the others count is what has been lost.
        Self { is_behind: true, ..Self::survey(Image::new(file, &frames), mark) }
    }

    fn survey(image: Image, mark: u64) -> Self {
        let mut roots = HashMap::default();
        let mut digests = Digests::default();
        let mut packs = Vec::new();
        let mut objects = Vec::new();
        let mut counters = Best::default();
        read_all(&Reader { image: &image, digests: None }, |row, standing| match row {
            Row::Root(name, page) if standing > Standing::Outdated => {
                roots.insert(name, page);
            }
            Row::Pack(id, name) => packs.push((id, name)),
            Row::Object(id, digest, at) => {
                digests.add(id, digest);
                objects.push((digest, at));
            }
            Row::Digest(id, digest) => digests.add(id, digest),
            Row::Counters(found) => counters.offer((), standing, found),
            _ => {}
        });
        let counters: Counters = counters.into_rows().next().unwrap_or_default().1;
        let is_current = watermark::is_reached(mark, counters.serial, image.user_version());
        let is_behind = !is_current || !image.unplaced.is_empty();
        Self { image, is_behind, counters, roots, digests, packs, objects }
    }

    /// The digest, offset and length of what the index says is in a pack.
    pub fn objects_in(&self, pack: pack::Name) -> Vec<(Digest, u64, u64)> {
        let ids = self.packs.iter().filter(|(_, name)| *name == pack);
        let ids: Vec<_> = ids.map(|(id, _)| *id).collect();
        let objects = self.objects.iter().filter(|(_, at)| ids.contains(&at.pack));
        objects.map(|(digest, at)| (*digest, at.offset, at.len)).collect()
    }

    pub fn names_pack(&self, pack: pack::Name) -> bool {
        self.packs.iter().any(|(_, name)| *name == pack)
    }

    /// Reads the rows with checksums. `modules` are those in the packs.
    pub fn salvage(mut self, modules: impl Iterator<Item = Digest>) -> Salvage {
        self.digests.find_unclaimed(modules);
        let reader = Reader { image: &self.image, digests: Some(&self.digests) };
        let mut rows = Rows::default();
        let torn_roots = read_all(&reader, |row, standing| rows.add(row, standing));
        // A table may have lost rows unless every torn page is known to be of another.
        let is_torn = |table| {
            let is_another = |root: u32| {
                let mut others = self.roots.iter().filter(|(name, _)| *name != table);
                root == SCHEMA_ROOT || others.any(|(_, &other)| other == root)
            };
            self.image.is_cut_short() || torn_roots.iter().any(|root| !root.is_some_and(is_another))
        };

        let mut salvage = Salvage {
            numbered: rows.numbered.into_rows().collect(),
            links: rows.links.into_rows().map(|((name, _), link)| (name, link)).collect(),
            entries: rows.entries,
            members: rows.members.iter().flat_map(|&it| self.digests.of(it)).copied().collect(),
            fetched: rows.fetched,
            counters: self.counters,
            entry_count: rows.listed_entries,
            has_unknown_versions: is_torn("versions") && is_torn("versions_by_object"),
            is_behind: self.is_behind,
            ..Salvage::default()
        };
        let is_version = |numbered: &&Numbered| matches!(numbered, Numbered::Version(_));
        let saved = salvage.numbered.values().filter(is_version).count();
        // Otherwise a version that is only listed is a damaged row of the list.
        if is_torn("versions") || rows.listed_versions.len() > saved {
            for (version, object) in rows.listed_versions {
                if !salvage.numbered.contains_key(&version) {
                    salvage.lost_versions.insert(version, self.digests.of(object).to_vec());
                }
            }
        }

        salvage.tag_gaps = match self.roots.get("tags") {
            _ if self.is_behind => Gaps::everywhere(),
            _ if !is_torn("tags") => Gaps::default(),
            Some(&root) => tag_gaps::find(&reader, root),
            None => Gaps::everywhere(),
        };
        for ((name, text), (tag, standing)) in rows.tags.into_rows() {
            if standing > Standing::Outdated {
                salvage.tags.push((name, tag));
            } else if tag.number != 0 && salvage.tag_gaps.contains(&name) {
                salvage.lost_tags.push((name, text));
            }
        }
        salvage
    }
}

/// Visits every row. For each page that may have held more, gives the root of its tree if known.
fn read_all(reader: &Reader<'_>, mut visit: impl FnMut(Row, Standing)) -> Vec<Option<u32>> {
    let mut visit_page = |content: Content, at_best: Standing| {
        content.rows.into_iter().for_each(|(row, standing)| visit(row, standing.min(at_best)));
    };
    let image = reader.image;
    let mut torn_roots = Vec::new();
    for (&number, page) in &image.pages {
        match (image.role(number), image.is_in_free_list(number)) {
            (Role::Free | Role::Unknown, true) => {}
            // Either the free list or the pointer map may be wrong about such a page.
            (Role::Free | Role::Overflow | Role::Map, _) | (_, true) => {
                visit_page(reader.read_whole(page, number).unwrap_or_default(), Standing::Likely);
            }
            (Role::Root | Role::Branch { .. } | Role::Unknown, false) => {
                let content = reader.read(page, number);
                if !content.is_complete {
                    torn_roots.push(image.root_of(number));
                }
                visit_page(content, Standing::Certain);
            }
        }
    }
    const UNNUMBERED: u32 = 0;
    for page in &image.unplaced {
        visit_page(reader.read(page, UNNUMBERED), Standing::Likely);
    }
    for page in &image.replaced {
        visit_page(reader.read(page, UNNUMBERED), Standing::Outdated);
    }
    torn_roots.sort_unstable();
    torn_roots.dedup();
    torn_roots
}

/// Of the rows that have been offered for each key, the one with the highest rank.
struct Best<Key, Rank, Row>(BTreeMap<Key, (Rank, Row)>);

impl<Key, Rank, Row> Default for Best<Key, Rank, Row> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Key: Ord, Rank: Ord, Row> Best<Key, Rank, Row> {
    fn offer(&mut self, key: Key, rank: Rank, row: Row) {
        if self.0.get(&key).is_none_or(|(best, _)| *best < rank) {
            self.0.insert(key, (rank, row));
        }
    }

    fn into_rows(self) -> impl Iterator<Item = (Key, Row)> {
        self.0.into_iter().map(|(key, (_, row))| (key, row))
    }
}

/// The rows as they are found, some of them more than once.
#[derive(Default)]
struct Rows {
    /// A version wins over a removal that is no surer.
    numbered: Best<(String, u64), (Standing, bool), Numbered>,
    /// The later setting wins.
    tags: Best<(String, String), (u64, Standing), (Tag, Standing)>,
    links: Best<(String, Lineage), Standing, Link>,
    entries: BTreeMap<Key, Entry>,
    fetched: Vec<(String, String, Vec<u8>)>,
    listed_versions: BTreeMap<(String, u64), ObjectId>,
    listed_entries: u64,
    members: Vec<ObjectId>,
}

impl Rows {
    fn add(&mut self, row: Row, standing: Standing) {
        match row {
            Row::Checked(Checked::Version(name, record)) => {
                let key = (name, record.number);
                self.numbered.offer(key, (standing, true), Numbered::Version(record));
            }
            Row::Checked(Checked::Removed(name, number, lineage)) => {
                self.numbered.offer((name, number), (standing, false), Numbered::Removed(lineage));
            }
            Row::Checked(Checked::Tag(name, tag)) => {
                self.tags.offer((name, tag.text.clone()), (tag.time, standing), (tag, standing));
            }
            _ if standing == Standing::Outdated => {}
            Row::Checked(Checked::Link(name, link)) => {
                self.links.offer((name, link.lineage), standing, link);
            }
            Row::Checked(Checked::Entry(key, entry)) => drop(self.entries.insert(key, entry)),
            Row::Fetched { path, etag, body } => self.fetched.push((path, etag, body)),
            Row::ListedVersion(name, number, object) => {
                self.listed_versions.insert((name, number), object);
            }
            Row::Member(object) => self.members.push(object),
            Row::ListedEntry if standing == Standing::Certain => self.listed_entries += 1,
            _ => {}
        }
    }
}

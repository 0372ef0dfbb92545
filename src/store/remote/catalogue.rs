//! What a remote holds of each name: the sum of its records.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::concurrent::concurrently;
use super::copies::Copies;
use super::gaps::Gap;
use super::layout;
use super::records::{self, Change, Setting};
use super::transport::{Etag, Listed, Transport};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::Digest;
use crate::store::folder::Record;
use crate::store::tree::{Link, Tree};
use crate::store::version::Lineage;

/// One name on a remote.
#[derive(Default)]
pub(super) struct Shared {
    /// None if no record can be read.
    pub name: Option<String>,
    /// Oldest first. Their numbers mean nothing.
    pub versions: Vec<(Lineage, Record)>,
    pub tags: BTreeMap<String, Setting>,
    /// The versions, and those between them that were never pushed.
    pub tree: Tree,
    /// The last position that is taken, by a sound record or not.
    pub last_position: u64,
    pub damaged: Vec<Damaged>,
}

pub(super) struct Damaged {
    pub path: String,
    pub bytes: Bytes,
    pub cause: Error,
    /// The gap that it is in, if it is missing.
    pub gap: Option<Gap>,
    /// What the record held, if this store knows. That is then counted in its place.
    pub original: Option<Bytes>,
}

/// Each name, by its folder.
pub(super) type Catalogue = BTreeMap<String, Shared>;

impl Shared {
    pub fn lineages(&self) -> HashSet<Lineage> {
        self.versions.iter().map(|(lineage, _)| *lineage).collect()
    }

    pub fn holds_module(&self, digest: Digest) -> bool {
        self.versions.iter().any(|(_, record)| record.digest == digest)
    }

    /// Whether there may be versions and settings of tags beyond these.
    pub fn has_unread(&self) -> bool {
        self.damaged.iter().any(|record| record.original.is_none())
    }

    /// Sums the files of one name's folder, each with its body if it is a record.
    fn of(files: &[(Listed, Bytes)], missing: &HashMap<String, Gap>, copies: &Copies<'_>) -> Self {
        let mut shared = Self::default();
        let mut seen = HashSet::default();
        // The links of versions that were never pushed, and of those that were.
        let mut links = Vec::new();
        let mut arrived = Vec::new();
        for (Listed { path, .. }, bytes) in files {
            let Some(position) = layout::position(path) else {
                links.extend(layout::parse_link(path));
                continue;
            };
            shared.last_position = position;
            let decoded = match Change::decode(path, bytes) {
                Ok(decoded) => Some(decoded),
                Err(cause) => {
                    let original = original(path, bytes, files, copies);
                    let decoded = original.as_ref().and_then(|it| Change::decode(path, it).ok());
                    let gap = missing.get(path).copied();
                    let (path, bytes) = (path.clone(), bytes.clone());
                    shared.damaged.push(Damaged { path, bytes, cause, gap, original });
                    decoded
                }
            };
            let Some((name, change)) = decoded else { continue };
            for record in change.versions {
                let lineage = record.lineage(&name);
                if seen.insert(lineage) {
                    shared.versions.push((lineage, record));
                    let Record { parent, time, .. } = record;
                    let place = seen.len() as u64;
                    arrived.push(Link { lineage, parent, time, place, is_awaited: false });
                }
            }
            for (tag, setting) in change.tags {
                let latest = shared.tags.entry(tag).or_insert(setting);
                *latest = setting.max(*latest);
            }
            shared.name = Some(name);
        }
        links.sort_by_key(|link| link.time);
        shared.tree = Tree::new(links.into_iter().chain(arrived));
        shared.versions.sort_by_cached_key(|(lineage, _)| shared.tree.rank(*lineage));
        shared
    }
}

/// What a damaged record held, from this store's copies or from a record that repeats it.
fn original(
    path: &str,
    damaged: &[u8],
    siblings: &[(Listed, Bytes)],
    copies: &Copies<'_>,
) -> Option<Bytes> {
    let siblings = siblings.iter().map(|(_, body)| body.clone());
    let others = copies.of_any_remote(path).into_iter().chain(siblings);
    let alike = others.filter(|body| records::is_remnant_of(damaged, body));
    let last_seen = copies.last_seen(path).map(|(_, body)| body);
    alike.chain(last_seen).find(|body| Change::decode(path, body).is_ok())
}

impl Transport {
    /// Reads `names`, or all if that is empty. Only records of which there is no copy travel.
    pub fn catalogue(&self, copies: &Copies<'_>, names: &[&str]) -> Result<Catalogue> {
        let mut files = match names {
            [] => self.list(layout::NAMES)?,
            names => {
                let lists = concurrently(names, |name| self.list(&layout::name(name)))?;
                lists.into_iter().flatten().collect()
            }
        };
        files.retain(|file| layout::folder_of(&file.path).is_some());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        // These are asked for too, since a listing may have passed over a record that was being made.
        let missing = self.missing_records(&files, copies)?;
        files.extend(missing.keys().map(|path| Listed { path: path.clone(), etag: Etag::new() }));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let bodies = self.read_records(&files, copies)?;
        let files: Vec<_> = files.into_iter().zip(bodies).collect();

        let mut catalogue = Catalogue::new();
        let same_folder = |(a, _): &(Listed, _), (b, _): &(Listed, _)| {
            layout::folder_of(&a.path) == layout::folder_of(&b.path)
        };
        for files in files.chunk_by(same_folder) {
            let folder = layout::folder_of(&files[0].0.path).expect("others were left out");
            catalogue.insert(folder.to_owned(), Shared::of(files, &missing, copies));
        }
        Ok(catalogue)
    }

    /// The body of each file that is a record. The others get an empty one.
    fn read_records(&self, files: &[Listed], copies: &Copies<'_>) -> Result<Vec<Bytes>> {
        let is_sound = |file: &Listed, body: &Bytes| Change::decode(&file.path, body).is_ok();
        let mut bodies = vec![Bytes::new(); files.len()];
        let mut unseen = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if layout::position(&file.path).is_some() {
                match copies.current(file).filter(|body| is_sound(file, body)) {
                    Some(body) => bodies[index] = body,
                    None => unseen.push(index),
                }
            }
        }
        let read = |&index: &usize| self.get(&files[index].path, limits::RECORD_BYTES);
        for (&index, found) in unseen.iter().zip(concurrently(&unseen, read)?) {
            let file = &files[index];
            bodies[index] = found.map(|found| found.bytes).unwrap_or_default();
            if is_sound(file, &bodies[index]) {
                copies.keep(&file.path, &file.etag, bodies[index].clone());
            }
        }
        Ok(bodies)
    }

    /// What a transfer reports of a record that it has not mended.
    pub fn report(&self, record: &Damaged) -> Error {
        let advice = "a push from a machine that has this record's versions mends it";
        let message = match record.gap {
            Some(gap) => format!(
                "the record is missing; {advice}, and an empty file named {} in its folder gives \
                 them up",
                gap.file_name()
            ),
            None => format!("{}; {advice}", record.cause.message()),
        };
        Error::new(record.cause.kind(), message).in_file(self.locate(&record.path))
    }
}

//! A name's history on a remote: a numbered series of records, one for each push that changed it.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::HashSet;

use super::transport::Listed;
use super::{Remote, concurrently, layout};
use crate::error::{Error, InFile, Result};
use crate::format::wire::{Reader, put_bytes, put_number};
use crate::limits;
use crate::module::Digest;
use crate::store::folder::{Durability, Folder, Record};
use crate::store::version::{self, Lineage};

/// What one push added to one name.
#[derive(Default)]
pub(super) struct Change {
    /// Whether it was made in ignorance of the version before it.
    pub diverges: bool,
    /// Oldest first. Their numbers mean nothing.
    pub versions: Vec<Record>,
    pub tags: BTreeMap<String, Setting>,
}

/// Where a tag points, from when. Of two, the greater counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Setting {
    pub time: u64,
    /// [`version::NO_PARENT`] if the tag was removed.
    pub target: Lineage,
}

impl Change {
    pub fn encode(&self, name: &str) -> Bytes {
        let mut body = Vec::new();
        put_bytes(&mut body, name.as_bytes());
        put_number(&mut body, self.diverges.into());
        put_number(&mut body, self.versions.len() as u64);
        for version in &self.versions {
            body.extend_from_slice(version.digest.as_bytes());
            body.extend_from_slice(&version.parent);
            put_number(&mut body, version.time);
        }
        put_number(&mut body, self.tags.len() as u64);
        for (tag, setting) in &self.tags {
            put_bytes(&mut body, tag.as_bytes());
            body.extend_from_slice(&setting.target);
            put_number(&mut body, setting.time);
        }
        [Digest::of(&body).as_bytes(), &body[..]].concat().into()
    }

    /// The name and the change in the record at `path`.
    fn decode(path: &str, bytes: &[u8]) -> Result<(String, Self)> {
        let mut reader = Reader(bytes);
        if reader.array().ok().map(Digest::from) != Some(Digest::of(reader.0)) {
            return Err(Error::malformed("the record does not match its hash"));
        }
        let name = reader.text()?.to_owned();
        version::check_name(&name)?;
        if !path.starts_with(&layout::name(&name)) {
            return Err(Error::malformed("the record is for another name"));
        }
        let time = |reader: &mut Reader<'_>| reader.number().map(|time| time.min(1 << 62));
        let mut change = Self { diverges: reader.number()? != 0, ..Self::default() };
        for _ in 0..reader.count()? {
            let (digest, parent) = (reader.array()?.into(), reader.array()?);
            change.versions.push(Record { number: 0, time: time(&mut reader)?, parent, digest });
        }
        for _ in 0..reader.count()? {
            let (tag, target) = (reader.text()?, reader.array()?);
            version::check_tag(tag)?;
            change.tags.insert(tag.to_owned(), Setting { time: time(&mut reader)?, target });
        }
        reader.finish().map(|()| (name, change))
    }
}

/// The sum of a name's records.
#[derive(Default)]
pub(super) struct Shared {
    pub versions: Vec<SharedVersion>,
    pub tags: BTreeMap<String, Setting>,
    pub lineages: HashSet<Lineage>,
}

pub(super) struct SharedVersion {
    pub record: Record,
    pub lineage: Lineage,
    pub diverges: bool,
}

impl Shared {
    fn add(&mut self, name: &str, change: Change) {
        for record in change.versions {
            let lineage = record.lineage(name);
            if self.lineages.insert(lineage) {
                self.versions.push(SharedVersion { record, lineage, diverges: change.diverges });
            }
        }
        for (tag, setting) in change.tags {
            let latest = self.tags.entry(tag).or_insert(setting);
            *latest = setting.max(*latest);
        }
    }
}

/// The names on a remote, as far as their records are sound.
#[derive(Default)]
pub(super) struct Catalogue {
    pub names: BTreeMap<String, Shared>,
    /// The last position that is taken in each name's folder, by a sound record or not.
    pub taken: BTreeMap<String, u64>,
    pub failures: Vec<Error>,
}

impl Remote {
    /// Reads the records of `names`, or of all. Only those that `folder` has not seen travel.
    pub(super) fn catalogue(&self, folder: &Folder, names: Option<&[&str]>) -> Result<Catalogue> {
        let mut files = match names {
            None => self.0.list(layout::NAMES)?,
            Some(names) => concurrently(names, |name| self.0.list(&layout::name(name)))?
                .into_iter()
                .flatten()
                .collect(),
        };
        files.retain(|file| layout::parse_record(&file.path).is_some());
        let mut bodies: Vec<_> = files.iter().map(|file| kept(folder, file)).collect();
        let unseen: Vec<_> = (0..files.len()).filter(|&index| bodies[index].is_none()).collect();
        let fetched =
            concurrently(&unseen, |&index| self.0.get(&files[index].path, limits::RECORD_BYTES))?;
        unseen.iter().zip(fetched).for_each(|(&index, body)| bodies[index] = body);
        if !unseen.is_empty() {
            // Only a saving, which a read-only store does without.
            let _ = folder.write(Durability::Unsynced, |writer| {
                let known = unseen
                    .iter()
                    .filter_map(|&index| Some((&files[index], bodies[index].as_ref()?)));
                let mut known =
                    known.filter_map(|(file, body)| Some((&file.path, file.etag.as_ref()?, body)));
                known.try_for_each(|(path, etag, body)| writer.keep_fetched(path, etag, body))
            });
        }

        let mut catalogue = Catalogue::default();
        for (file, body) in files.iter().zip(bodies) {
            let (name_folder, position) =
                layout::parse_record(&file.path).expect("others were left out");
            catalogue.taken.insert(name_folder.to_owned(), position);
            match Change::decode(&file.path, &body.unwrap_or_default())
                .in_file(self.0.locate(&file.path))
            {
                Ok((name, change)) => {
                    catalogue.names.entry(name.clone()).or_default().add(&name, change)
                }
                Err(error) => catalogue
                    .failures
                    .push(error.context("push this name again, then delete this record")),
            }
        }
        Ok(catalogue)
    }
}

fn kept(folder: &Folder, file: &Listed) -> Option<Bytes> {
    let body = folder.fetched(&file.path, file.etag.as_ref()?).ok()??;
    Change::decode(&file.path, &body).is_ok().then_some(body)
}

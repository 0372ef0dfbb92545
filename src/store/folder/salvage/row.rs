//! Telling the rows of `schema.sql` apart by their types and checksums, wherever they are found.

use foldhash::HashMap;

use super::cell::Value::{self, Blob, Int, Null, Text};
use crate::module::Digest;
use crate::store::folder::entries;
use crate::store::folder::objects::ObjectId;
use crate::store::folder::packs::Location;
use crate::store::folder::tags::Tag;
use crate::store::folder::versions::ancestry::Link;
use crate::store::folder::versions::{Record, removal_checksum};
use crate::store::key::Key;
use crate::store::pack;
use crate::store::version::Lineage;

/// The most modules that are tried against the checksum of a row whose object is unknown.
const MOST_UNCLAIMED: usize = 4096;

pub struct Entry {
    pub digest: Digest,
    pub cost: u64,
    pub used: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub serial: u64,
    pub hits: u64,
    pub misses: u64,
    pub saved: u64,
}

pub enum Row {
    Checked(Checked),
    /// The name of a table or of one of its indexes, and its first page.
    Root(String, u32),
    Pack(i64, pack::Name),
    Object(ObjectId, Digest, Location),
    /// From the index of digests.
    Digest(ObjectId, Digest),
    /// From `versions_by_object`.
    ListedVersion(String, u64, ObjectId),
    /// From `entries_by_object`.
    ListedEntry,
    /// From `members`.
    Member(ObjectId),
    Fetched {
        path: String,
        etag: String,
        body: Vec<u8>,
    },
    Counters(Counters),
    /// What a repair works out again.
    Derived,
}

/// A row whose checksum holds.
pub enum Checked {
    /// From `versions`, or its copy in `latest`.
    Version(String, Record),
    Removed(String, u64, Lineage),
    Link(String, Link),
    Tag(String, Tag),
    Entry(Key, Entry),
}

fn unsigned(value: i64) -> Option<u64> {
    value.try_into().ok()
}

fn hash<T: From<[u8; 32]>>(bytes: &[u8]) -> Option<T> {
    <[u8; 32]>::try_from(bytes).ok().map(T::from)
}

/// A row of one of the tables that have no checksum.
pub fn without_checksum(values: &[Value<'_>], row_id: i64) -> Option<Row> {
    Some(match *values {
        [Text(_), Text(name), Text(_), Int(root), _] => {
            Row::Root(name.into(), root.try_into().ok()?)
        }
        [Null, Blob(name), Int(_), Int(_), Int(_)] => {
            Row::Pack(row_id, pack::Name(u128::from_be_bytes(name.try_into().ok()?)))
        }
        [Null, Int(pack), Int(offset), Int(len), Blob(digest), Int(_), Int(_)] => {
            let at = Location { pack, offset: unsigned(offset)?, len: unsigned(len)? };
            Row::Object(row_id, hash(digest)?, at)
        }
        [Blob(digest), Int(object)] => Row::Digest(object, hash(digest)?),
        [Int(object), Text(name), Int(number)] => {
            Row::ListedVersion(name.into(), unsigned(number)?, object)
        }
        [Null] => Row::Member(row_id),
        [Int(_), Blob(_)] => Row::ListedEntry,
        [Text(path), Text(etag), Blob(body)] => {
            Row::Fetched { path: path.into(), etag: etag.into(), body: body.into() }
        }
        [Int(serial), Int(_), Int(hits), Int(misses), Int(saved)] => {
            let [serial, hits, misses, saved] =
                [serial, hits, misses, saved].map(|count| unsigned(count).unwrap_or(0));
            Row::Counters(Counters { serial, hits, misses, saved })
        }
        // `objects_by_pack`, `origins` and its index.
        [Int(_), Int(_)] | [Null, Text(_), _] | [Text(_), Text(_) | Null, Int(_)] => Row::Derived,
        _ => return None,
    })
}

/// What the checksums of versions and entries are checked against.
#[derive(Default)]
pub struct Digests {
    /// What the table of objects and its index say. They differ if one is damaged.
    by_object: HashMap<ObjectId, Vec<Digest>>,
    /// Modules in packs of which neither knows.
    unclaimed: Vec<Digest>,
}

impl Digests {
    pub fn add(&mut self, object: ObjectId, digest: Digest) {
        let digests = self.by_object.entry(object).or_default();
        if !digests.contains(&digest) {
            digests.push(digest);
        }
    }

    pub fn of(&self, object: ObjectId) -> &[Digest] {
        self.by_object.get(&object).map_or(&[], Vec::as_slice)
    }

    pub fn find_unclaimed(&mut self, modules: impl Iterator<Item = Digest>) {
        let claimed: foldhash::HashSet<_> = self.by_object.values().flatten().collect();
        let unclaimed = modules.filter(|digest| !claimed.contains(digest));
        self.unclaimed = unclaimed.take(MOST_UNCLAIMED).collect();
    }

    /// The row, if it has a checksum made with the digest that the index gives its object.
    pub fn checked(&self, values: &[Value<'_>]) -> Option<Row> {
        checked(values, |object| self.of(object)).map(Row::Checked)
    }

    /// The row, if it has a checksum made with the digest of a module that has lost its own rows.
    pub fn checked_against_unclaimed(&self, values: &[Value<'_>]) -> Option<Row> {
        checked(values, |_| &self.unclaimed).map(Row::Checked)
    }
}

fn checked<'a>(
    values: &[Value<'_>],
    digests: impl Fn(ObjectId) -> &'a [Digest],
) -> Option<Checked> {
    match *values {
        [Text(name), Int(number), Int(object), Int(time), Int(checksum), Blob(parent), ..] => {
            let (number, time) = (unsigned(number)?, unsigned(time)?);
            let parent = parent.try_into().ok()?;
            let mut records =
                digests(object).iter().map(|&digest| Record { number, time, parent, digest });
            let record = records.find(|record| record.checksum(name) == checksum)?;
            Some(Checked::Version(name.into(), record))
        }
        [Text(name), Int(number), Blob(lineage), Int(checksum)] => {
            let (number, lineage) = (unsigned(number)?, lineage.try_into().ok()?);
            let is_sound = removal_checksum(name, number, lineage) == checksum;
            is_sound.then(|| Checked::Removed(name.into(), number, lineage))
        }
        [
            Text(name),
            Blob(lineage),
            Blob(parent),
            Int(time),
            Int(place),
            Int(awaited),
            Int(checksum),
        ] => {
            let link = Link {
                lineage: lineage.try_into().ok()?,
                parent: parent.try_into().ok()?,
                time: unsigned(time)?,
                place: unsigned(place)?,
                is_awaited: awaited != 0,
            };
            (link.checksum(name) == checksum).then(|| Checked::Link(name.into(), link))
        }
        [Text(name), Text(text), Int(number), Int(time), Int(checksum)] => {
            let tag = Tag { text: text.into(), number: unsigned(number)?, time: unsigned(time)? };
            (tag.checksum(name) == checksum).then(|| Checked::Tag(name.into(), tag))
        }
        [Blob(key), Int(object), Int(checksum), Int(cost), Int(used)] => {
            let key = hash(key)?;
            let digest =
                *digests(object).iter().find(|&&it| entries::checksum(key, it) == checksum)?;
            let [cost, used] = [cost, used].map(|micros| unsigned(micros).unwrap_or(0));
            Some(Checked::Entry(key, Entry { digest, cost, used }))
        }
        _ => None,
    }
}

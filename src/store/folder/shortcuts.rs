//! A hash table in a file, which leads from a cache entry's key straight to its pack.
//!
//! Opening the index is a third of a hit of `irmod run`, and this spares it. Writers keep the table
//! up to date, but sync nothing, and readers take no lock. So a shortcut may be missing or wrong,
//! which the entry's checksum shows, or lead to what the key held earlier. A store has the file only
//! once the compile cache has asked for it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use super::index::{Db, Hash};
use super::objects::ObjectId;
use super::{Folder, entries};
use crate::error::Result;
use crate::module::Module;
use crate::store::key::Key;
use crate::store::pack;

const FILE: &str = "shortcuts";

const SLOTS: usize = 8;
const SLOT_BYTES: usize = 48;
const BUCKET_BYTES: usize = SLOTS * SLOT_BYTES;
/// How many entries a new table has in a bucket, at most and on average.
const USUAL_LOAD: usize = 3;
const MOST_BUCKETS: usize = 16 << 10;

const ROWS: &str = "SELECT key, seal, name, offset, len
    FROM entries JOIN objects ON objects.id = object JOIN packs ON packs.id = pack";
type Row = (Hash<Key>, i64, pack::Name, u64, u64);

/// The start of a key, the entry's checksum, a pack's name, an offset and a length. Or all zeros.
type Slot = [u8; SLOT_BYTES];
type Bucket = [Slot; SLOTS];
const EMPTY: Bucket = [[0; SLOT_BYTES]; SLOTS];

/// What a change to the store means for the table.
#[derive(Default)]
pub(super) struct Outdated {
    /// Those that have moved, or have a new entry.
    pub objects: Vec<ObjectId>,
    pub has_lost_entries: bool,
}

impl Folder {
    /// From the next insert on, the store keeps shortcuts.
    pub fn ask_for_shortcuts(&self) {
        let _ = File::create_new(self.root.join(FILE));
    }

    pub(super) fn has_shortcuts(&self) -> bool {
        self.root.join(FILE).exists()
    }

    /// A whole, checked module that `key` has or had. None says nothing of the index.
    pub fn entry_by_shortcut(&self, key: Key) -> Option<Module> {
        let table = Table::new(File::open(self.root.join(FILE)).ok()?)?;
        let slot = table.bucket(key).ok()?.into_iter().find(|slot| is_for(slot, key))?;
        let (checksum, name, offset, len) = unpack(&slot)?;
        let pack = self.packs.open(&self.packs.path(name)).ok()?;
        let module = entries::open(key, checksum, pack.irm(offset, len).ok()?).ok()?;
        self.note_use(key);
        Some(module)
    }

    /// For the holder of the lock, after its commit.
    pub(super) fn update_shortcuts(&self, db: &Db, outdated: &Outdated) {
        if outdated.objects.is_empty() && !outdated.has_lost_entries {
            return;
        }
        let file = File::options().read(true).write(true).open(self.root.join(FILE));
        let Some(table) = file.ok().and_then(Table::new) else { return };
        if table.update(db, outdated).is_err() {
            let _ = table.file.set_len(0);
        }
    }
}

struct Table {
    file: File,
    buckets: usize,
}

impl Table {
    fn new(file: File) -> Option<Self> {
        let buckets = file.metadata().ok()?.len() / BUCKET_BYTES as u64;
        Some(Self { file, buckets: buckets.min(MOST_BUCKETS as u64) as usize })
    }

    fn at(&self, bucket: usize) -> Result<&File> {
        (&self.file).seek(SeekFrom::Start((bucket * BUCKET_BYTES) as u64))?;
        Ok(&self.file)
    }

    fn bucket(&self, key: Key) -> Result<Bucket> {
        let mut bucket = EMPTY;
        self.at(bucket_of(key, self.buckets))?.read_exact(bucket.as_flattened_mut())?;
        Ok(bucket)
    }

    fn update(&self, db: &Db, outdated: &Outdated) -> Result<()> {
        if self.buckets == 0 || outdated.has_lost_entries {
            return self.rebuild(db, 1);
        }
        let sql = format!("{ROWS} WHERE object = ?");
        for object in &outdated.objects {
            for row @ (Hash(key), ..) in db.rows::<Row>(&sql, [object])? {
                let mut bucket = self.bucket(key)?;
                if !put(&mut bucket, &row) && self.buckets < MOST_BUCKETS {
                    return self.rebuild(db, 2 * self.buckets);
                }
                self.at(bucket_of(key, self.buckets))?.write_all(bucket.as_flattened())?;
            }
        }
        Ok(())
    }

    /// Fills the table with the entries that were used last.
    fn rebuild(&self, db: &Db, least_buckets: usize) -> Result<()> {
        let sql = format!("{ROWS} ORDER BY used DESC LIMIT ?");
        let rows = db.rows::<Row>(&sql, [MOST_BUCKETS * USUAL_LOAD])?;
        let count = rows.len().div_ceil(USUAL_LOAD).max(least_buckets).min(MOST_BUCKETS);
        let mut buckets = vec![EMPTY; count];
        for row @ (Hash(key), ..) in rows.iter().rev() {
            put(&mut buckets[bucket_of(*key, count)], row);
        }
        self.at(0)?.write_all(buckets.as_flattened().as_flattened())?;
        Ok(self.file.set_len((count * BUCKET_BYTES) as u64)?)
    }
}

fn tag(key: Key) -> [u8; 8] {
    *key.as_bytes().first_chunk().expect("a key has 32 bytes")
}

fn bucket_of(key: Key, buckets: usize) -> usize {
    (u64::from_le_bytes(tag(key)) % buckets.max(1) as u64) as usize
}

fn is_for(slot: &Slot, key: Key) -> bool {
    slot.starts_with(&tag(key))
}

/// False if another entry had to make way.
fn put(bucket: &mut Bucket, &(Hash(key), checksum, name, offset, len): &Row) -> bool {
    let own = bucket.iter().position(|slot| is_for(slot, key));
    let free = own.or_else(|| bucket.iter().position(|slot| *slot == [0; SLOT_BYTES]));
    let at_random = usize::from(key.as_bytes()[31]) % SLOTS;
    let fields: [&[u8]; 5] = [
        &tag(key),
        &checksum.to_le_bytes(),
        &name.0.to_be_bytes(),
        &offset.to_le_bytes(),
        &len.to_le_bytes(),
    ];
    bucket[free.unwrap_or(at_random)].copy_from_slice(&fields.concat());
    free.is_some()
}

fn unpack(slot: &Slot) -> Option<(i64, pack::Name, u64, u64)> {
    let (_tag, rest) = slot.split_first_chunk::<8>()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let (name, rest) = rest.split_first_chunk()?;
    let (offset, len) = rest.split_first_chunk()?;
    let name = pack::Name(u128::from_be_bytes(*name));
    let [offset, len] = [offset, len.first_chunk()?].map(|bytes| u64::from_le_bytes(*bytes));
    Some((i64::from_le_bytes(*checksum), name, offset, len))
}

//! Collecting and compacting on request, and counting what there is.

use std::time::Duration;

use bytes::Bytes;

use super::index::{Db, Durability, Hash};
use super::space::{Moving, candidates, wasted_bytes};
use super::versions::ancestry::Ancestry;
use super::versions::{each_name, latest, log};
use super::writer::{Content, PACK_BYTES, Writer};
use super::{Folder, objects};
use crate::error::Result;
use crate::format::compress::Effort;
use crate::module::Digest;
use crate::store::object;
use crate::store::options::Options;
use crate::store::reports::{Collect, Collected, Compacted, Stats};
use crate::store::sharing::map_all;
use crate::store::version::{Version, micros, now};

impl Folder {
    pub fn stats(&self) -> Result<Stats> {
        self.save_usage();
        let bytes = self.disk_bytes();
        self.read(|db| {
            let count = |sql| db.value(sql, []);
            let live: u64 = candidates(db)?.iter().map(|entry| entry.bytes).sum();
            Ok(Stats {
                names: count("SELECT count(DISTINCT name) FROM versions")?,
                versions: count("SELECT count(*) FROM versions")?,
                modules: count("SELECT count(*) FROM objects")?,
                entries: count("SELECT count(*) FROM entries")?,
                packs: count("SELECT count(*) FROM packs")?,
                bytes,
                cache_bytes: live + wasted_bytes(db)?,
                hits: count("SELECT hits FROM counters")?,
                misses: count("SELECT misses FROM counters")?,
                saved: Duration::from_micros(count("SELECT saved FROM counters")?),
            })
        })
    }

    fn disk_bytes(&self) -> u64 {
        let files = walkdir::WalkDir::new(&self.root).into_iter().flatten();
        let files = files.filter_map(|file| file.metadata().ok()).filter(|file| file.is_file());
        files.map(|file| file.len()).sum()
    }

    pub fn collect(&self, rule: Collect) -> Result<Collected> {
        self.save_usage();
        self.write(Durability::Synced, |writer| {
            // A dry run does the same to the index and undoes it, so it cannot say anything else.
            writer.db.run("SAVEPOINT collect", [])?;
            let (collected, live) = writer.collect(rule)?;
            if rule.dry_run {
                writer.db.run("ROLLBACK TO collect", [])?;
                return Ok(collected);
            }
            writer.retire_empty_packs()?;
            writer.set_cache_bytes(live)?;
            Ok(collected)
        })
    }

    pub fn compact(&self, cold_after: Duration, options: &Options) -> Result<Compacted> {
        self.save_usage();
        let bytes_before = self.disk_bytes();
        let cold_before = now().saturating_sub(cold_after);
        let mut cold = self.read(|db| cold_objects(db, cold_before))?;
        let warm = self.members_put_after(cold_before)?;
        cold.retain(|(digest, _)| !warm.contains(*digest));
        let progress = options.progress(cold.iter().map(|&(_, len)| len).sum());
        let mut compressed = 0;
        let mut left = &cold[..];
        while !left.is_empty() {
            let (objects, rest) = left.split_at(how_many_fill_a_pack(left));
            left = rest;
            // Without the lock, since this is the slow part.
            let packed = map_all(objects, |&(digest, len)| {
                let packed = self.compress(digest);
                progress.add(len);
                Ok(options.tolerate(packed).flatten().map(|bytes| (digest, bytes)))
            })?;
            compressed += self
                .write(Durability::Synced, |writer| writer.replace(packed.into_iter().flatten()))?;
        }
        self.write(Durability::Synced, |writer| {
            latest::upgrade(writer.db)?;
            writer.merge_all()
        })?;
        self.shrink_index()?;
        Ok(Compacted { compressed, bytes_before, bytes_after: self.disk_bytes() })
    }

    /// The smallest form of an object, which has been read back. None if the object has gone.
    fn compress(&self, digest: Digest) -> Result<Option<Bytes>> {
        let Some((stored, module)) = self.object(digest)? else { return Ok(None) };
        let packed = Bytes::from(module.compress(Effort::Best)?);
        let is_better = packed.len() < stored.len()
            && object::open_whole(packed.clone(), digest)
                .is_some_and(|copy| object::is_same(&copy, &module));
        Ok(Some(if is_better { packed } else { stored }))
    }
}

fn how_many_fill_a_pack(objects: &[(Digest, u64)]) -> usize {
    let mut size = 0;
    for (index, (_, len)) in objects.iter().enumerate() {
        size += len;
        if size >= PACK_BYTES {
            return index + 1;
        }
    }
    objects.len()
}

/// Each object, with its length, that is still plain and has not been put or hit since `before`.
fn cold_objects(db: &Db, before: Duration) -> Result<Vec<(Digest, u64)>> {
    let sql = "SELECT digest, len FROM objects WHERE NOT compacted
        AND NOT EXISTS (SELECT 1 FROM versions WHERE object = id AND time > ?)
        AND NOT EXISTS (SELECT 1 FROM entries WHERE object = id AND used > ?)
        ORDER BY pack, offset";
    let rows = db.rows(sql, (before.as_secs(), micros(before)))?;
    Ok(rows.into_iter().map(|(Hash(digest), len)| (digest, len)).collect())
}

/// The versions of `name` but the newest `keep`, the newest of each diverged side, and the tagged.
fn old_versions(db: &Db, name: &str, keep: usize) -> Result<Vec<Version>> {
    let mut old = log(db, name)?;
    old.truncate(old.len().saturating_sub(keep));
    old.retain(|version| version.tags.is_empty());
    if !old.is_empty() {
        let ends = Ancestry::load(db, name)?.ends_of_sides();
        old.retain(|version| !ends.contains(&version.number));
    }
    Ok(old)
}

impl Writer<'_> {
    /// Changes only the index. Also gives the bytes that the remaining cache entries take.
    fn collect(&self, rule: Collect) -> Result<(Collected, u64)> {
        let mut collected = Collected::default();
        if let Some(keep) = rule.keep_versions {
            let spared = self.folder.spared()?;
            each_name(self.db, |name| {
                let mut old = old_versions(self.db, name, keep)?;
                collected.spared.extend(old.extract_if(.., |version| spared.contains(version)));
                if !old.is_empty() {
                    old.iter().try_for_each(|version| self.remove_version(name, version.number))?;
                    latest::derive(self.db, name)?;
                    collected.versions.extend(old);
                }
                Ok(())
            })?;
        }
        if let Some(cause) = self.sweep_members()? {
            self.folder
                .locks
                .waits
                .warn(&cause.context("the files of removed folders stay for now"));
        }
        let oldest = rule.max_age.map_or(0, |age| micros(now().saturating_sub(age)));
        let candidates = candidates(self.db)?;
        let mut live: u64 = candidates.iter().map(|entry| entry.bytes).sum();
        for entry in &candidates {
            if entry.used >= oldest && rule.max_bytes.is_none_or(|cap| live <= cap) {
                break;
            }
            self.evict(entry)?;
            collected.entries.push(entry.key);
            live -= entry.bytes;
        }
        collected.bytes = self.db.value("SELECT coalesce(sum(dead), 0) FROM packs", [])?;
        Ok((collected, live))
    }

    /// Stores the compacted form of each object that is still there, and counts those that shrank.
    fn replace(&mut self, objects: impl Iterator<Item = (Digest, Bytes)>) -> Result<u64> {
        let mut moving = Vec::new();
        for (digest, content) in objects {
            if let Some((id, from)) = objects::find(self.db, digest)? {
                moving.push(Moving { id, digest, from, content });
            }
        }
        self.move_objects(&moving, Content::Compacted)?;
        // At once, so that compacting never needs room for two copies of the store.
        self.retire_empty_packs()?;
        let shrunk = moving.iter().filter(|object| (object.content.len() as u64) < object.from.len);
        Ok(shrunk.count() as u64)
    }

    fn merge_all(&mut self) -> Result<()> {
        let sql = "SELECT id FROM packs WHERE dead > 0 OR size < ?";
        let mut packs = self.db.column(sql, [PACK_BYTES / 2])?;
        if packs.len() == 1 && self.db.value::<u64>("SELECT sum(dead) FROM packs", [])? == 0 {
            packs.clear();
        }
        self.rewrite(&packs)?;
        self.set_cache_bytes(candidates(self.db)?.iter().map(|entry| entry.bytes).sum())
    }
}

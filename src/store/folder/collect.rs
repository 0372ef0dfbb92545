//! Collecting and compacting on request, and counting what there is.

use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;

use super::compacted::Batch;
use super::index::{Db, Durability, Hash};
use super::packs::SYNCED_AND_SHARED;
use super::space::{candidates, wasted_bytes};
use super::versions::ancestry::Ancestry;
use super::versions::{each_name, latest, log};
use super::writer::{PACK_BYTES, Writer};
use super::{Folder, usage_log};
use crate::error::Result;
use crate::module::Digest;
use crate::store::options::Options;
use crate::store::reasons::Reason;
use crate::store::reports::{Collect, Collected, Compacted, Stats};
use crate::store::version::{Version, micros, now};

impl Folder {
    pub fn stats(&self) -> Result<Stats> {
        self.save_usage();
        let bytes = self.disk_bytes();
        let logged = usage_log::read(&self.root);
        self.read(|db| {
            let count = |sql| db.value(sql, []);
            let live: u64 = candidates(db)?.iter().map(|entry| entry.bytes).sum();
            let mut reasons = logged.reasons;
            let explained: u64 = reasons.misses().map(|(_, count)| count).sum();
            let misses = explained.max(logged.misses + count("SELECT misses FROM counters")?);
            reasons.add(Reason::Other, misses - explained);
            let saved = Duration::from_micros(count("SELECT saved FROM counters")?);
            Ok(Stats {
                names: count("SELECT count(DISTINCT name) FROM versions")?,
                versions: count("SELECT count(*) FROM versions")?,
                modules: count("SELECT count(*) FROM objects")?,
                entries: count("SELECT count(*) FROM entries")?,
                packs: count("SELECT count(*) FROM packs")?,
                bytes,
                cache_bytes: live + wasted_bytes(db)?,
                hits: logged.hits + count("SELECT hits FROM counters")?,
                misses,
                uncached: reasons.uncached().map(|(_, count)| count).sum(),
                reasons,
                saved: logged.saved + saved,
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
                writer.is_upgraded.set(false);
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
        cold.retain(|&digest| !warm.contains(digest));
        if !cold.is_empty() {
            cold.splice(..0, self.read(objects_of_last_small_shared_pack)?);
        }
        let progress = options.progress(cold.len() as u64);
        let mut compressed = 0;
        let mut left = cold.into_iter().peekable();
        while left.peek().is_some() {
            let objects = self.take_a_packs_worth(&mut left, options);
            // Without the lock, since this is the slow part.
            let batch = Batch::of(objects, || progress.add(1))?;
            compressed += self.write(Durability::Synced, |writer| {
                let shrunk = writer.store_compacted(batch)?;
                // At once, so that compacting never needs room for two copies of the store.
                writer.retire_empty_packs().map(|()| shrunk)
            })?;
        }
        self.write(Durability::Synced, |writer| {
            writer.upgrade()?;
            writer.merge_all()
        })?;
        self.shrink_index()?;
        Ok(Compacted { compressed, bytes_before, bytes_after: self.disk_bytes() })
    }

    /// The `.irm` of each of the next objects that is still there and sound.
    fn take_a_packs_worth(
        &self,
        digests: &mut impl Iterator<Item = Digest>,
        options: &Options,
    ) -> Vec<(Digest, Bytes)> {
        let (mut objects, mut bytes) = (Vec::new(), 0);
        while bytes < PACK_BYTES
            && let Some(digest) = digests.next()
        {
            if let Some((irm, module)) = options.tolerate(self.object(digest)).flatten() {
                bytes += module.plain_size().unwrap_or(irm.len()) as u64;
                objects.push((digest, irm));
            }
        }
        objects
    }
}

/// Each object that is still plain and has not been put or hit since `before`.
fn cold_objects(db: &Db, before: Duration) -> Result<Vec<Digest>> {
    let sql = "SELECT digest FROM objects WHERE NOT compacted
        AND NOT EXISTS (SELECT 1 FROM versions WHERE object = id AND time > ?)
        AND NOT EXISTS (SELECT 1 FROM entries WHERE object = id AND used > ?)
        ORDER BY pack, offset";
    let cold = db.column(sql, (before.as_secs(), micros(before)))?;
    Ok(cold.into_iter().map(|Hash(digest)| digest).collect())
}

/// These are coded again with the cold objects, so that what is compacted day by day is shared too.
fn objects_of_last_small_shared_pack(db: &Db) -> Result<Vec<Digest>> {
    const SMALL_BYTES: u64 = 256 << 10;
    let sql = "SELECT digest FROM objects
        WHERE pack = (SELECT max(id) FROM packs WHERE synced = ? AND size < ?) ORDER BY offset";
    let digests = db.column(sql, (SYNCED_AND_SHARED, SMALL_BYTES))?;
    Ok(digests.into_iter().map(|Hash(digest)| digest).collect())
}

/// The number of the newest version of each diverged side that `gc` keeps.
///
/// Builds that each start from an empty store are each a side, and would pile up without end. So of
/// the sides that a remote has too, only the newest few count.
fn spared_ends(ancestry: &Ancestry) -> HashSet<u64> {
    const SHARED_SIDES: usize = 8;
    let mut ends = ancestry.ends_of_sides();
    let is_shared = |lineage| ancestry.tree.link(lineage).is_some_and(|link| !link.is_unshared());
    let mut shared_sides = 0;
    for (lineage, stored) in ancestry.versions.iter().rev() {
        if ends.contains(&stored.record.number) && is_shared(*lineage) {
            shared_sides += 1;
            if shared_sides > SHARED_SIDES {
                ends.remove(&stored.record.number);
            }
        }
    }
    ends
}

/// The versions of `name` but the newest `keep`, the [`spared_ends`], and the tagged.
fn old_versions(db: &Db, name: &str, keep: usize) -> Result<Vec<Version>> {
    let mut old = log(db, name)?;
    old.truncate(old.len().saturating_sub(keep));
    old.retain(|version| version.tags.is_empty());
    if !old.is_empty() {
        let ends = spared_ends(&Ancestry::load(db, name)?);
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

    fn merge_all(&mut self) -> Result<()> {
        let sql = "SELECT id FROM packs WHERE dead > 0 OR size < ? AND synced != ?";
        let mut packs = self.db.column(sql, (PACK_BYTES / 2, SYNCED_AND_SHARED))?;
        if packs.len() == 1 && self.db.value::<u64>("SELECT sum(dead) FROM packs", [])? == 0 {
            packs.clear();
        }
        self.rewrite(&packs)?;
        self.set_cache_bytes(candidates(self.db)?.iter().map(|entry| entry.bytes).sum())
    }
}

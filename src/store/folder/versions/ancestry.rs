//! What the index knows of the descent of a name's versions, and the order that follows from it.

use foldhash::{HashMap, HashSet};

use super::record::{self, Stored};
use crate::error::Result;
use crate::store::folder::index::{self, Db};
pub(in crate::store::folder) use crate::store::tree::Link;
use crate::store::tree::{Rank, Tree};
use crate::store::version::{Lineage, NO_PARENT, short_hash};

/// Stands for whatever was in the records that a pull could not read.
pub const UNREAD: Link =
    Link { lineage: NO_PARENT, parent: NO_PARENT, time: 0, place: 0, is_awaited: true };

/// Whether the index has the additions in `schema.sql`.
pub fn has_tables(db: &Db) -> Result<bool> {
    db.value("SELECT count(*) FROM sqlite_schema WHERE name = 'ancestry'", [])
}

/// The result of a query of the additions, which is empty if the index lacks them.
pub fn or_empty<T: Default>(db: &Db, result: Result<T>) -> Result<T> {
    match result {
        Err(_) if !has_tables(db)? => Ok(T::default()),
        result => result,
    }
}

impl Link {
    pub fn checksum(&self, name: &str) -> i64 {
        let numbers = [self.time, self.place, self.is_awaited.into()].map(u64::to_le_bytes);
        let parts = [&self.lineage, &self.parent, numbers.as_flattened(), name.as_bytes()];
        i64::from_le_bytes(short_hash(&parts))
    }

    pub fn save(&self, db: &Db, name: &str) -> Result<()> {
        let Self { lineage, parent, time, place, is_awaited } = *self;
        let row = (name, lineage, parent, time, place, is_awaited, self.checksum(name));
        db.run("INSERT OR REPLACE INTO ancestry VALUES (?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }
}

fn checked(name: &str, row: (Lineage, Lineage, u64, u64, bool, i64)) -> Result<Link> {
    let (lineage, parent, time, place, is_awaited, checksum) = row;
    let link = Link { lineage, parent, time, place, is_awaited };
    if link.checksum(name) != checksum {
        return Err(index::damaged(format_args!("in the ancestry of {name:?}")));
    }
    Ok(link)
}

fn links(db: &Db, name: &str) -> Result<Vec<Link>> {
    let sql = "SELECT lineage, parent, time, place, awaited, seal FROM ancestry WHERE name = ?";
    or_empty(db, db.rows(sql, [name]))?.into_iter().map(|row| checked(name, row)).collect()
}

pub fn link(db: &Db, name: &str, lineage: Lineage) -> Result<Option<Link>> {
    let sql = "SELECT lineage, parent, time, place, awaited, seal FROM ancestry
        WHERE name = ? AND lineage = ?";
    db.row(sql, (name, lineage))?.map(|row| checked(name, row)).transpose()
}

/// Makes a name whole again, as far as [`UNREAD`] goes.
pub fn forget_unread(db: &Db, name: &str) -> Result<()> {
    let sql = "DELETE FROM ancestry WHERE name = ? AND lineage = ?";
    db.run(sql, (name, UNREAD.lineage)).map(drop)
}

/// Checks the checksum of every link.
pub fn check_all(db: &Db) -> Result<()> {
    let check = |(name,): (String,)| links(db, &name).map(drop);
    or_empty(db, db.each("SELECT DISTINCT name FROM ancestry", check))
}

/// All versions of one name that the store knows of.
pub(in crate::store) struct Ancestry {
    /// Those that it holds, oldest first.
    pub versions: Vec<(Lineage, Stored)>,
    /// The number of each that it holds, has removed or awaits.
    pub numbers: HashMap<Lineage, u64>,
    /// The highest number that has been given out.
    pub last_number: u64,
    pub tree: Tree,
    /// Whether the last pull met a record that it could not read.
    pub has_unread: bool,
    newest_awaited: Option<Rank>,
}

impl Ancestry {
    pub fn load(db: &Db, name: &str) -> Result<Self> {
        let with_lineage = |stored: Stored| (stored.record.lineage(name), stored);
        let mut versions: Vec<_> =
            record::by_number(db, name)?.into_iter().map(with_lineage).collect();
        let mut numbered = record::reserved(db, name)?;
        numbered.extend(versions.iter().map(|(lineage, stored)| (stored.record.number, *lineage)));
        numbered.sort_unstable();
        let last_number = numbered.last().map_or(0, |&(number, _)| number);
        // A repair reserves a number with this when the rest of its row is lost.
        numbered.retain(|&(_, lineage)| lineage != NO_PARENT);

        let mut links: HashMap<_, _> =
            links(db, name)?.into_iter().map(|link| (link.lineage, link)).collect();
        let has_unread = links.remove(&UNREAD.lineage).is_some();
        for (lineage, Stored { record, .. }) in &versions {
            let own = Link::unshared(*lineage, record.parent, record.time, record.number);
            // The time and the place that a remote gave it count, since all machines share those.
            let shared = links.get(lineage).unwrap_or(&own);
            links.insert(*lineage, Link { time: shared.time, place: shared.place, ..own });
        }
        infer_links(&numbered, &mut links);

        let tree = Tree::new(links.into_values());
        versions.sort_by_cached_key(|(lineage, _)| tree.rank(*lineage));
        let awaited = tree.links().filter(|link| link.is_awaited);
        let newest_awaited = awaited.map(|link| tree.rank(link.lineage)).max();
        let numbers = numbered.into_iter().map(|(number, lineage)| (lineage, number)).collect();
        Ok(Self { versions, numbers, last_number, tree, has_unread, newest_awaited })
    }

    pub fn is_empty(&self) -> bool {
        self.last_number == 0 && self.tree.links().next().is_none() && !self.has_unread
    }

    /// The version that a put follows: the latest, even if that has been removed or is awaited.
    pub fn tip(&self) -> Option<Lineage> {
        self.numbers.keys().copied().max_by_key(|&lineage| self.tree.rank(lineage))
    }

    /// None also if a pull has yet to bring it.
    pub fn latest(&self) -> Option<&Stored> {
        let (lineage, stored) = self.versions.last()?;
        (!self.is_newer_missing(*lineage)).then_some(stored)
    }

    pub fn is_newer_missing(&self, lineage: Lineage) -> bool {
        self.has_unread || self.newest_awaited > Some(self.tree.rank(lineage))
    }

    /// Whether the history is one line, in the order of its numbers, that ends in a version here.
    pub fn is_plain(&self) -> bool {
        let known: Vec<_> = self.tree.links().map(|link| link.lineage).collect();
        let last = self.versions.last();
        self.newest_awaited.is_none()
            && self.versions.is_sorted_by_key(|(_, stored)| stored.record.number)
            && last.is_some_and(|(_, stored)| stored.record.number == self.last_number)
            && last.map(|(lineage, _)| *lineage) == self.tip()
            && self.tree.is_one_line(&known)
    }

    /// The number of the newest version here of each side. There is one, unless sides have diverged.
    pub fn ends_of_sides(&self) -> HashSet<u64> {
        let followed = self.tree.ancestors(self.versions.iter().map(|(lineage, _)| *lineage));
        let ends = self.versions.iter().filter(|(lineage, _)| !followed.contains(lineage));
        ends.map(|(_, stored)| stored.record.number).collect()
    }
}

/// Links each removed version that has no link to the one numbered before it. Before the index kept
/// links, that is the one that a put followed.
fn infer_links(numbered: &[(u64, Lineage)], links: &mut HashMap<Lineage, Link>) {
    let mut parents_so_far = HashSet::default();
    let mut previous = NO_PARENT;
    for &(number, lineage) in numbered {
        // One that came after its own child was pulled, so nothing can be said of it.
        if !links.contains_key(&lineage) && !parents_so_far.contains(&lineage) {
            links.insert(lineage, Link::unshared(lineage, previous, 0, number));
        }
        if let Some(link) = links.get(&lineage) {
            parents_so_far.insert(link.parent);
            previous = lineage;
        }
    }
}

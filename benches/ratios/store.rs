//! The store against cacache and a SQLite blob.
//!
//! The peers hold the native file, and "visit" it by adding up its words, which flatters them.

use std::path::Path;
use std::time::Duration;

use irmod::store::{Blob, Key, Select};
use irmod::{Module, Registry, Store};
use rusqlite::Connection;

use crate::corpus::{Corpus, Set};
use crate::formats::{typical_function, visit_all, visit_function};
use crate::memory;
use crate::report::{Figure, Report, Target, race, time};

/// A set's files, by name, as bytes and as modules.
struct Named {
    names: Vec<String>,
    natives: Vec<Vec<u8>>,
    modules: Vec<Module>,
}

impl Named {
    fn new(set: &Set) -> Self {
        let name =
            |file: &std::path::PathBuf| file.file_name().unwrap().to_string_lossy().into_owned();
        Self::of(set.files.iter().map(name).collect(), set.read())
    }

    fn of(names: Vec<String>, natives: Vec<Vec<u8>>) -> Self {
        let modules =
            natives.iter().map(|native| Registry::new().read(native.clone()).unwrap()).collect();
        Self { names, natives, modules }
    }

    fn put_as_batch(&self, path: &Path) -> Store {
        let store = Store::open(path).unwrap();
        self.put_in(&store);
        store
    }

    fn put_in(&self, store: &Store) {
        let batch = store.batch();
        self.names
            .iter()
            .zip(&self.modules)
            .for_each(|(name, module)| batch.put(name, module).unwrap());
        batch.commit().unwrap();
    }

    /// From the native files, which is where the peers start.
    fn import_into(&self, store: &Store) {
        let (registry, batch) = (Registry::new(), store.batch());
        for (name, native) in self.names.iter().zip(&self.natives) {
            batch.put(name, &registry.read(native.clone()).unwrap()).unwrap();
        }
        batch.commit().unwrap();
    }

    fn put_in_sqlite(&self, db: &Connection) {
        let transaction = db.unchecked_transaction().unwrap();
        let mut insert = db.prepare("INSERT INTO blobs VALUES (?, ?, ?)").unwrap();
        for (name, native) in self.names.iter().zip(&self.natives) {
            insert.execute((name, blake3::hash(native).as_bytes(), native)).unwrap();
        }
        transaction.commit().unwrap();
    }

    fn put_in_cacache(&self, path: &Path) {
        for (name, native) in self.names.iter().zip(&self.natives) {
            cacache::write_sync(path, name, native).unwrap();
        }
    }

    /// Races two ways to get each name, and adds the row with the time for one.
    fn race(
        &self,
        report: &mut Report,
        labels: [&str; 3],
        target: Target,
        ours: impl Fn(&str) -> u64,
        theirs: impl Fn(&str) -> u64,
    ) {
        let all = |get: &dyn Fn(&str) -> u64| {
            self.names.iter().map(|name| get(name)).fold(0, u64::wrapping_add)
        };
        let times = race(|| all(&ours), || all(&theirs));
        report.add(labels, target, times.map(|time| Figure::Time(time / self.names.len() as u32)));
    }
}

fn blob_table(path: &Path) -> Connection {
    let db = Connection::open(path).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE blobs (name TEXT PRIMARY KEY, hash BLOB, data BLOB)",
    )
    .unwrap();
    db
}

fn sum_words(bytes: &[u8]) -> u64 {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .fold(0, u32::wrapping_add)
        .into()
}

pub fn get(corpus: &Corpus, report: &mut Report) {
    let registry = Registry::new();
    let table = registry.table("spirv@latest").unwrap();
    let small = Named::new(&corpus.vulkan_examples());
    let cache = corpus.scratch("cacache");
    small.put_in_cacache(&cache);
    let from_cacache = |name: &str| sum_words(&cacache::read_sync(&cache, name).unwrap());

    let db = blob_table(&corpus.scratch("blobs.sqlite"));
    small.put_in_sqlite(&db);
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let from_sqlite = |name: &str| {
        let mut select = db.prepare_cached("SELECT data FROM blobs WHERE name = ?").unwrap();
        let check = |bytes: &[u8]| sum_words(bytes) + u64::from(blake3::hash(bytes).as_bytes()[0]);
        select.query_row([name], |row| Ok(check(row.get_ref(0)?.as_blob()?))).unwrap()
    };

    let singly = Store::open(corpus.scratch("singly")).unwrap();
    small
        .names
        .iter()
        .zip(&small.modules)
        .for_each(|(name, module)| drop(singly.put(name, module).unwrap()));
    let batched = small.put_as_batch(&corpus.scratch("batched"));
    let (work, sqlite) = ("Get and visit a small module", "SQLite blob, BLAKE3");
    for (input, store) in [("Put one by one", &singly), ("Put as a batch", &batched)] {
        let get = |name: &str| visit_all(&store.get(name, Select::Latest).unwrap(), table);
        small.race(report, [work, input, "cacache"], Target::Faster(4.0), get, from_cacache);
        small.race(report, [work, input, sqlite], Target::Faster(2.0), get, from_sqlite);
        let snapshot = store.snapshot().unwrap();
        let get = |name: &str| visit_all(&snapshot.get(name, Select::Latest).unwrap(), table);
        small.race(
            report,
            ["The same, from one snapshot", input, sqlite],
            Target::Faster(2.0),
            get,
            from_sqlite,
        );
    }
    let entries: Vec<_> =
        small.names.iter().map(Key::new).zip(small.modules.iter().cloned()).collect();
    entries.chunks(1).for_each(|entry| singly.insert(entry).unwrap());
    let hit = |name: &str| visit_all(&singly.cached(Key::new(name)).unwrap(), table);
    small.race(
        report,
        ["Hit and visit a cache entry", "Put one by one", "cacache"],
        Target::Faster(4.0),
        hit,
        from_cacache,
    );

    let large = Named::new(&corpus.libclc());
    large.put_in_cacache(&cache);
    let store = large.put_as_batch(&corpus.scratch("large"));
    let (name, (function, _)) = (&large.names[0], typical_function(&large.modules[0], table));
    report.race(
        ["Get a large module, read one function", "libclc", "cacache"],
        Target::Faster(20.0),
        || visit_function(&store.get(name, Select::Latest).unwrap(), table, &function),
        || cacache::read_sync(&cache, name).unwrap(),
    );

    for set in [corpus.libclc(), corpus.slang_core()] {
        let large = Named::new(&set);
        let store = large.put_as_batch(&corpus.scratch(&format!("compacted {}", set.name)));
        store.compact(Duration::ZERO).unwrap();
        let (name, native) = (&large.names[0], &large.natives[0]);
        let frame = zstd::bulk::compress(native, 19).unwrap();
        report.race(
            ["Get from a compacted store, to native", set.name, "zstd -d"],
            Target::AtMost(3.0),
            || registry.to_native(&store.get(name, Select::Latest).unwrap()).unwrap(),
            || zstd::bulk::decompress(&frame, native.len()).unwrap(),
        );
    }
}

pub fn put(corpus: &Corpus, report: &mut Report) {
    const COUNT: usize = 1000;
    // The generator's word in the header makes each a different module.
    let vary = |(index, native): (usize, &Vec<u8>)| {
        [&native[..8], &(index as u32).to_le_bytes(), &native[12..]].concat()
    };
    let natives =
        corpus.vulkan_examples().read().iter().cycle().take(COUNT).enumerate().map(vary).collect();
    let set = Named::of((0..COUNT).map(|index| format!("shaders/{index}.spv")).collect(), natives);
    let mut best = [Duration::MAX; 2];
    for round in 0..7 {
        let store = Store::open(corpus.scratch(&format!("put {round}"))).unwrap();
        let db = blob_table(&corpus.scratch(&format!("put {round}.sqlite")));
        best = [
            best[0].min(time(|| set.import_into(&store))),
            best[1].min(time(|| set.put_in_sqlite(&db))),
        ];
    }
    let labels =
        ["Import and put 1,000 modules, durably", "Vulkan examples", "SQLite blobs, BLAKE3"];
    report.add(labels, Target::Faster(3.0), best.map(Figure::Time));
}

fn numbered(index: usize) -> (String, Module) {
    let name = format!("shaders/{:08x}.spv", (index as u32).wrapping_mul(0x9e37_79b9));
    (name, Blob::wrap(index.to_le_bytes().repeat(32)))
}

/// Opens a store of `count` numbered modules, and gets some from all over it.
pub fn get_scattered(path: &Path, count: usize) -> Store {
    let store = Store::open(path).unwrap();
    (0..10_000).for_each(|turn| {
        drop(store.get(&numbered(turn * 7919 % count).0, Select::Latest).unwrap())
    });
    store
}

pub fn scale(corpus: &Corpus, report: &mut Report) {
    let counts = if corpus.is_real() { [1_000_000, 10_000] } else { [20_000, 10_000] };
    let paths = counts.map(|count| corpus.scratch(&format!("scale {count}")));
    for (path, count) in paths.iter().zip(counts) {
        let store = Store::open(path).unwrap();
        for start in (0..count).step_by(10_000) {
            let batch = store.batch();
            (start..start + 10_000)
                .map(numbered)
                .for_each(|(name, module)| batch.put(&name, &module).unwrap());
            batch.commit().unwrap();
        }
    }
    let (input, peer) = (format!("{} names", counts[0]), format!("{} names", counts[1]));
    let mut compare = |work: &str, per: u32, run: &dyn Fn(usize, usize)| {
        let [mut large, mut small] = [0, 0];
        let next = |turn: &mut usize| std::mem::replace(turn, *turn + 1);
        let times = race(|| run(0, next(&mut large)), || run(1, next(&mut small)));
        report.add(
            [work, &input, &peer],
            Target::AtMost(2.0),
            times.map(|time| Figure::Time(time / per)),
        );
    };
    // Each round asks for other names, so that none is warm from the last.
    let name = |side: usize, turn: usize| numbered(turn * 7919 % counts[side]).0;
    compare("Open and get one", 1, &|side, turn| {
        Store::open(&paths[side]).unwrap().get(&name(side, turn), Select::Latest).unwrap();
    });
    let stores = paths.each_ref().map(|path| Store::open(path).unwrap());
    compare("Get", 1000, &|side, round| {
        (0..1000).for_each(|turn| {
            drop(stores[side].get(&name(side, 1000 * round + turn), Select::Latest).unwrap())
        });
    });
    compare("Put, durably", 32, &|side, round| {
        let new = (0..32).map(|turn| numbered(counts[side] + 32 * round + turn));
        new.for_each(|(name, module)| drop(stores[side].put(&name, &module).unwrap()));
    });
    drop(stores);
    if let [Some(large), Some(small)] =
        [0, 1].map(|side| memory::heap_of_getting(&paths[side], counts[side]))
    {
        report.add(
            ["Heap after 10,000 gets", &input, &peer],
            Target::None,
            [large, small].map(Figure::Bytes),
        );
    }
}

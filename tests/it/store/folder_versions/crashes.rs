//! Processes that put and pull folders beside each other, and that are killed.

use std::io::{BufRead, BufReader};

use super::*;

/// Folders of neighbouring seeds share most files.
fn build_at(seed: u64) -> Files {
    let mut files = build(seed % 50 * 10..seed % 50 * 10 + 270);
    files.insert("seed".into(), seed.to_string().into());
    files
}

/// The seed of each version, all of which must be whole.
fn whole_builds(store: &Store) -> Vec<u64> {
    let seed_of = |version: irmod::store::Version| {
        let files = get(store, &format!("{}@{}", version.name, version.number));
        let seed = str::from_utf8(&files["seed"]).unwrap().parse().unwrap();
        assert_eq!(files, build_at(seed));
        seed
    };
    store.list("").flat_map(Result::unwrap).map(seed_of).collect()
}

#[test]
fn processes_put_remove_and_collect_folders_that_share_files() {
    const TEST: &str =
        "folder_versions::crashes::processes_put_remove_and_collect_folders_that_share_files";
    const ROUNDS: u64 = 8;
    if let Some(role) = role() {
        let (name, path) = role.split_once(' ').unwrap();
        let (id, store) = (name.parse::<u64>().unwrap(), listening().0.open(path).unwrap());
        for round in 0..ROUNDS {
            let files = build_at(100 * id + 3 * round + id);
            put(&store, name, &files);
            store.collect(Collect::default().keep_versions(1)).unwrap();
            assert_eq!(get(&store, name), files);
            match (id + round) % 8 {
                0 => drop(store.compact(Duration::ZERO).unwrap()),
                4 => assert_sound(&store),
                _ => {}
            }
        }
        return;
    }
    let folder = scratch();
    let start = |id| worker(TEST, &format!("{id} {}", folder.path().display())).spawn().unwrap();
    (0..4).map(start).collect::<Vec<_>>().into_iter().for_each(|worker| drop(join(worker)));
    let store = open(&folder);
    assert_eq!(whole_builds(&store), [0, 1, 2, 3].map(|id| 101 * id + 3 * (ROUNDS - 1)));
    assert_sound(&store);
}

#[test]
fn a_folder_that_has_been_put_survives_a_kill_and_no_other_is_there_in_part() {
    const TEST: &str = "folder_versions::crashes::\
        a_folder_that_has_been_put_survives_a_kill_and_no_other_is_there_in_part";
    if let Some(role) = role() {
        let (first, path) = role.split_once(' ').unwrap();
        let store = open(path);
        for seed in first.parse::<u64>().unwrap().. {
            put(&store, "game", &build_at(seed));
            println!("put {seed}");
            store.collect(Collect::default().keep_versions(1)).unwrap();
        }
    }
    let folder = scratch();
    for round in 0..12 {
        let role = format!("{} {}", 1007 * round, folder.path().display());
        let mut child = worker(TEST, &role).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut puts = lines.filter_map(|line| line.unwrap().strip_prefix("put ")?.parse().ok());
        let first: u64 = puts.next().unwrap();
        std::thread::sleep(Duration::from_millis(round * 9));
        child.kill().unwrap();
        child.wait().unwrap();
        let store = open(&folder);
        assert!(whole_builds(&store).last() >= puts.last().or(Some(first)).as_ref());
        assert_sound(&store);
    }
}

/// Stops or fails real commands at each system call that makes a change last.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_kill_or_a_full_disk_at_any_system_call_leaves_whole_folders() {
    let (work, (folder, store)) = (scratch(), new_store());
    let (shared, remote) = crate::store::remotes::new_remote();
    for seed in 0..3 {
        put(&store, "game", &build_at(seed));
    }
    crate::store::remotes::moved(store.push(&remote, &[]));
    store.remove("game", Select::Latest).unwrap();
    collect(&store);
    drop(store);
    write_folder(work.path(), &build_at(3));
    let (start, url) = (files(&folder), crate::store::remotes::url_of(shared.path()));
    let jobs: [(&[&str], &[u64]); 3] = [
        (&["put", "game", work.path().to_str().unwrap()], &[0, 1, 3]),
        (&["pull", &url], &[0, 1, 2]),
        (&["gc", "--keep", "1"], &[1]),
    ];
    let mut stops = 0;
    for (arguments, afterwards) in jobs {
        for call in ["write", "fsync", "fdatasync", "/^rename", "/^unlink"] {
            for fault in ["signal=KILL", "error=ENOSPC"] {
                for nth in 1.. {
                    let folder = folder_of(&start);
                    let (output, was_stopped) =
                        crate::store::crashes::run_with_fault(&folder, arguments, call, fault, nth);
                    let store = open(&folder);
                    let found = whole_builds(&store);
                    assert!(found == afterwards || (found == [0, 1] && !output.status.success()));
                    assert_sound(&store);
                    if !was_stopped {
                        break;
                    }
                    stops += 1;
                }
            }
        }
    }
    assert!(stops > 60, "{stops}");
}

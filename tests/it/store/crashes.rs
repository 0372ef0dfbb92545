use std::io::{BufRead, BufReader};
use std::time::Duration;

use irmod::store::Collect;

use super::*;

/// Under Wine, so many processes can queue for long enough to say so. None may give up.
fn crowded() -> Options {
    let notice = irmod::ErrorKind::Io(std::io::ErrorKind::WouldBlock);
    let check = move |warning: &irmod::Error| {
        assert!(cfg!(windows) && warning.kind() == notice, "{warning}");
    };
    Options::new().on_warning(check)
}

#[test]
fn sixteen_processes_put_get_and_collect_at_a_tiny_cap() {
    const ROUNDS: u64 = 20;
    if let Some(role) = role() {
        let (id, path) = role.split_once(' ').unwrap();
        let (id, store) =
            (id.parse::<u64>().unwrap(), crowded().cache_bytes(30_000).open(path).unwrap());
        let mut in_hand = Vec::new();
        for round in 0..ROUNDS {
            let (own, shared) = (1000 * (id + 1) + round, (7 * id + round) % 24);
            in_hand.push((
                shared,
                store.get_or_insert_with(key(shared), || Ok::<_, ()>(noise(shared, 3000))).unwrap(),
            ));
            let number = store.put("all", &module(own)).unwrap().version.number;
            in_hand.push((own, store.get("all", Select::Number(number)).unwrap()));
            match (id + round) % 16 {
                0 | 8 => drop(store.collect(Collect::default().max_bytes(5000)).unwrap()),
                4 => drop(store.compact(Duration::ZERO).unwrap()),
                12 => assert_sound(&store),
                _ => {}
            }
        }
        return in_hand.iter().for_each(|(seed, module)| assert_eq!(seed_of(module), *seed));
    }
    let folder = scratch();
    let test = "crashes::sixteen_processes_put_get_and_collect_at_a_tiny_cap";
    let start = |id| worker(test, &format!("{id} {}", folder.path().display())).spawn().unwrap();
    (0..16).map(start).collect::<Vec<_>>().into_iter().for_each(|worker| drop(join(worker)));
    let store = open(&folder);
    let (numbers, mut found): (Vec<_>, Vec<_>) = seeds(&store, "all").into_iter().unzip();
    found.sort();
    assert_eq!(numbers, Vec::from_iter(1..=16 * ROUNDS));
    assert_eq!(found, Vec::from_iter((1..=16).flat_map(|id| 1000 * id..1000 * id + ROUNDS)));
    assert_sound(&store);
}

#[test]
fn a_put_that_has_returned_survives_a_kill() {
    if let Some(role) = role() {
        let (first, path) = role.split_once(' ').unwrap();
        let store = strict().cache_bytes(30_000).open(path).unwrap();
        for seed in first.parse::<u64>().unwrap().. {
            store.put(&seed.to_string(), &noise(seed, 2000)).unwrap();
            println!("put {seed}");
            store
                .get_or_insert_with(key(seed % 20), || Ok::<_, ()>(noise(seed % 20, 4000)))
                .unwrap();
            if seed % 4 == 0 {
                store.compact(Duration::ZERO).unwrap();
            }
        }
    }
    let (folder, mut acknowledged) = (scratch(), Vec::<u64>::new());
    for round in 0..25 {
        let role = format!("{} {}", 1001 * round, folder.path().display());
        let mut child =
            worker("crashes::a_put_that_has_returned_survives_a_kill", &role).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut puts =
            lines.filter_map(|line| line.unwrap().strip_prefix("put ")?.parse::<u64>().ok());
        acknowledged.push(puts.next().unwrap());
        std::thread::sleep(Duration::from_micros(round * 700));
        child.kill().unwrap();
        child.wait().unwrap();
        acknowledged.extend(puts);
        assert_sound(&open(&folder));
    }
    let store = open(&folder);
    acknowledged.iter().for_each(|&seed| assert_eq!(seeds(&store, &seed.to_string()), [(1, seed)]));
}

/// Runs `irmod store` with a fault at the `nth` of a system call, and says whether it got that far.
#[cfg(target_os = "linux")]
pub fn run_with_fault(
    store: &TempDir,
    arguments: &[&str],
    call: &str,
    fault: &str,
    nth: u32,
) -> (std::process::Output, bool) {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let mut strace = std::process::Command::new("strace");
    strace.arg("-o").arg(trace.path()).args(["-e", &format!("trace={call}")]);
    strace.args(["-e", &format!("inject={call}:{fault}:when={nth}")]);
    strace.args([env!("CARGO_BIN_EXE_irmod"), "store"]).args(arguments);
    let output = strace.env("IRMOD_STORE", store.path()).output().unwrap();
    let trace = fs::read_to_string(trace.path()).unwrap();
    let was_stopped = trace.contains("INJECTED") || trace.contains("SIGKILL");
    assert!(was_stopped || output.status.success(), "{output:?}");
    assert!(matches!(output.status.code(), None | Some(0 | 2)), "{output:?}");
    (output, was_stopped)
}

/// Stops or fails real commands at each system call that writes, SQLite's included.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_kill_or_a_full_disk_at_any_system_call_loses_nothing() {
    use crate::support::{fixture, fixture_module};

    let (folder, store) = new_store();
    store.put("old", &fixture_module("spirv/cutout.frag.spv")).unwrap();
    store.insert(&[(key(1), module(1))]).unwrap();
    drop(store);
    let (filled, file) = (files(&folder), fixture("spirv/blur.comp.spv"));
    let put = ["put", "new", file.to_str().unwrap()];
    let jobs = [(&BTreeMap::new(), &put[..]), (&filled, &put), (&filled, &["compact"])];
    let calls =
        ["write", "pwrite64", "fsync", "fdatasync", "ftruncate", "/^rename", "/^unlink", "/^mkdir"];
    let mut stops = 0;
    for ((content, arguments), call) in jobs.iter().flat_map(|job| calls.map(|call| (job, call))) {
        for fault in ["signal=KILL", "error=ENOSPC"] {
            for nth in 1.. {
                let folder = folder_of(content);
                let (output, was_stopped) = run_with_fault(&folder, arguments, call, fault, nth);
                if !was_stopped {
                    break;
                }
                stops += 1;
                let store = open(&folder);
                assert_sound(&store);
                assert_eq!(store.get("old", Select::Latest).is_ok(), !content.is_empty());
                let is_acknowledged = output.stdout.starts_with(b"new@1");
                assert!(
                    store.get("new", Select::Latest).is_ok() || !is_acknowledged,
                    "{call} {nth}"
                );
                store.put("later", &module(2)).unwrap();
            }
        }
    }
    assert!(stops > 100, "{stops}");
}

/// What a power cut leaves is decided by this order.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_put_syncs_its_pack_and_then_the_index_before_it_answers() {
    let (folder, store) = new_store();
    drop(store);
    let mut strace = std::process::Command::new("strace");
    strace.args([
        "-y",
        "-e",
        "trace=write,pwrite64,fsync,fdatasync,/^rename",
        env!("CARGO_BIN_EXE_irmod"),
        "store",
        "put",
        "a",
    ]);
    let output = strace
        .arg(crate::support::fixture("spirv/blur.comp.spv"))
        .env("IRMOD_STORE", folder.path())
        .output()
        .unwrap();
    let trace = String::from_utf8_lossy(&output.stderr);
    // The put ends where it stamps the lock. The checkpoint after that belongs to closing the store.
    let lines: Vec<_> = trace.lines().take_while(|line| !line.contains("/lock>")).collect();
    let steps = [
        ("write", "pack.tmp>"),
        ("sync", "pack.tmp>"),
        ("rename", ".pack"),
        ("sync", "packs>"),
        ("write", "-wal>"),
        ("sync", "-wal>"),
    ];
    let last = |(call, file)| {
        lines.iter().rposition(|line: &&str| {
            line.split('(').next().unwrap().contains(call) && line.contains(file)
        })
    };
    let order = steps.map(|step| last(step).unwrap());
    assert!(order.is_sorted(), "{trace}");
}

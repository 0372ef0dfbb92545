//! Hits that do not open the store's index.

use std::fs;

use proptest::prelude::*;

use super::project::{HIT, Project};
use crate::support::seeded;

const FILES: &[&str] = &["--input", "in", "--output", "out"];

/// Whether it was a hit.
fn copy(project: &Project, number: usize) -> bool {
    project.write("in", format!("text {number}"));
    let verdict = project.run(FILES, &["cp", "in", "out"]).verdict;
    assert_eq!(project.read("out"), project.read("in"));
    project.remove("out");
    verdict == HIT
}

fn store(project: &Project, arguments: &[&str]) {
    assert!(project.irmod(&["store"]).args(arguments).output().unwrap().status.success());
}

#[test]
fn they_follow_entries_that_move_and_end_with_those_that_are_evicted() {
    // Enough for packs to merge, and for the table to grow.
    const RESULTS: usize = 40;
    let project = Project::new(&[]);
    let hits = || (0..RESULTS).filter(|&number| copy(&project, number)).count();
    let hits_with_no_index = || {
        let (index, aside) = (project.store.join("index.sqlite"), project.outside("index"));
        fs::rename(&index, &aside).unwrap();
        let hits = hits();
        fs::rename(&aside, &index).unwrap();
        hits
    };
    assert_eq!(hits(), 0);
    // A crowded bucket may leave one out.
    assert!(hits_with_no_index() > RESULTS * 3 / 4);
    store(&project, &["compact"]);
    assert!(hits_with_no_index() > RESULTS * 3 / 4);
    store(&project, &["gc", "--max-size", "0"]);
    assert!(fs::read(project.store.join("shortcuts")).unwrap().iter().all(|&byte| byte == 0));
    assert!(!copy(&project, 0));
}

#[test]
fn damaged_ones_change_no_result() {
    const RESULTS: usize = 2;
    const FIELD: usize = 8;
    let project = Project::new(&[]);
    assert!((0..RESULTS).all(|number| !copy(&project, number)));
    let path = project.store.join("shortcuts");
    let sound = fs::read(&path).unwrap();
    // Whole fields trade places, so that a slot may lead to another entry that is sound.
    let fields = || 0..sound.len() / FIELD;
    let copies = prop::collection::vec((fields(), fields(), 1..6usize), 1..8);
    let damage = (copies, sound.len() / 2..2 * sound.len());
    let check = |(copies, len): (Vec<(usize, usize, usize)>, usize)| {
        let mut table = sound.clone();
        for (from, to, count) in copies {
            let count = count.min(fields().end - from.max(to));
            // The same field of another slot.
            let to = (to - to % 6 + from % 6).min(fields().end - count);
            table.copy_within(from * FIELD..(from + count) * FIELD, to * FIELD);
        }
        table.resize(len, 0xff);
        fs::write(&path, table).unwrap();
        assert!((0..RESULTS).all(|number| copy(&project, number)));
        Ok(())
    };
    proptest::test_runner::TestRunner::new(seeded(24)).run(&damage, check).unwrap();
}

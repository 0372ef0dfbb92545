//! Declared commands that build on what their output held.

#![cfg(target_os = "linux")]

use super::project::{HIT, Project};

const FILES: &[&str] = &["--input", "in", "--output", "out"];
const IN_THE_WAY: &str = "miss: the command may build on what out holds";

#[test]
fn a_result_that_started_from_nothing_does_not_replace_an_archive() {
    let project = Project::new(&[("in", "one"), ("other", "two")]);
    let run = || project.run(FILES, &["ar", "rc", "out", "in"]).verdict;
    assert!(run().starts_with("miss"));
    assert_eq!(run(), HIT);
    project.remove("out");
    assert_eq!(run(), HIT);

    project.remove("out");
    project.direct(&["ar", "rc", "out", "other"]);
    assert_eq!(run(), "not cached: out: the command reads it before it writes it");
    assert_eq!(project.direct(&["ar", "t", "out"]).stdout, b"other\nin\n");
}

#[test]
fn one_run_over_an_old_output_shows_that_it_does_not_count() {
    let project = Project::new(&[("in", "one")]);
    let run_over = |old| {
        project.write("out", old);
        let verdict = project.run(FILES, &["cp", "in", "out"]).verdict;
        assert_eq!(project.read("out"), "one");
        verdict
    };
    assert!(run_over("").starts_with("miss"));
    assert_eq!(run_over(""), HIT);
    assert_eq!(run_over("old"), IN_THE_WAY);
    assert_eq!(run_over("older"), HIT);
}

#[test]
fn a_command_that_is_seen_to_append_runs_for_every_other_content() {
    let project = Project::new(&[("in", "+")]);
    project.write_script("append", "cat in >> out");
    let run = || project.run(FILES, &["./append"]).verdict;
    for old in ["a", "b", "b+", "b++", ""] {
        project.write("out", old);
        assert_ne!(run(), HIT);
        assert_eq!(project.read("out"), format!("{old}+"));
    }
}

#[test]
fn a_result_that_only_grew_at_its_end_takes_one_more_run() {
    let project = Project::new(&[("in", "one two"), ("out", "one")]);
    let run = || project.run(FILES, &["cp", "in", "out"]).verdict;
    assert!(run().starts_with("miss"));
    assert_eq!([run(), run()], [IN_THE_WAY, HIT]);
}

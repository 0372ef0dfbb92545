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
fn a_result_that_only_grew_at_its_end_is_not_taken_for_an_append() {
    let project = Project::new(&[("in", "one two"), ("out", "one")]);
    let run = || project.run(FILES, &["cp", "in", "out"]).verdict;
    assert!(run().starts_with("miss"));
    assert_eq!(run(), HIT);
    project.write("out", "other");
    assert_eq!(run(), HIT);
}

#[test]
fn a_command_that_builds_on_its_output_always_gives_what_it_would_alone() {
    let scripts = [
        "ar qcD out in",
        "cat in >> out",
        "dd if=in of=out conv=notrunc status=none",
        "dd if=in of=out bs=1 seek=2 status=none",
        "cat in >> out; sort out -o out",
        "cat in >> out; sort out > sorted; mv sorted out",
    ];
    for script in scripts {
        let (cached, alone) = (Project::new(&[("in", "+\n")]), Project::new(&[("in", "+\n")]));
        let step = || {
            let verdict = cached.run(FILES, &["./tool"]).verdict;
            alone.direct(&["./tool"]);
            assert_eq!(cached.read("out"), alone.read("out"), "{script}: {verdict}");
        };
        let both = [&cached, &alone];
        both.iter().for_each(|project| project.write_script("tool", script));
        (0..3).for_each(|_| step());
        for old in ["long text\n", "other text\n", ""] {
            both.iter().for_each(|project| project.write("out", old));
            (0..2).for_each(|_| step());
        }
    }
}

#[test]
fn a_command_that_overwrites_hits_after_one_run_over_its_output() {
    let scripts = [
        ("cat in > out; cat out", true),
        ("cp in new; mv new out", true),
        ("rm -f out; cat in >> out", true),
        ("name=out; cp in $name; sort $name -o $name", false),
    ];
    for (script, is_seen_to_discard) in scripts {
        let project = Project::new(&[("in", "one")]);
        project.write_script("tool", script);
        let run = || project.run(FILES, &["./tool"]).verdict;
        run();
        assert_eq!([run(), run()], [IN_THE_WAY, HIT], "{script}");
        project.remove("out");
        assert_eq!(run(), HIT, "{script}");
        project.write("out", "other");
        assert_eq!(run() == HIT, is_seen_to_discard, "{script}");
    }
}

#[test]
fn a_command_that_is_known_to_overwrite_hits_at_once() {
    for words in
        [&["cp", "in", "out"][..], &["sort", "in", "-o", "out"], &["sh", "-c", "cat in >out"]]
    {
        let project = Project::new(&[("in", "one")]);
        project.run(FILES, words);
        assert_eq!(project.run(FILES, words).verdict, HIT, "{words:?}");
    }
}
#[test]
fn a_script_that_plainly_overwrites_hits_on_its_second_run() {
    let project = Project::new(&[("in", "one")]);
    project.write_script("tool", r#"echo >> ../starts; cat "$1" > "$2""#);
    let run = || project.run(FILES, &["./tool", "in", "out"]).verdict;
    run();
    assert_eq!((&*run(), &*project.read("../starts")), (HIT, "\n"));
}

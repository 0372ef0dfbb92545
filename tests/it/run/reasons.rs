//! What `store stats` says of the runs that did not hit.

use serde_json::{Value, json};

use super::project::{HIT, Project};

const FILES: &[&str] = &["--input", "in", "--output", "out"];

fn stats(project: &Project) -> Value {
    let output = project.irmod(&["store", "stats", "--format", "json"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn collect_everything(project: &Project) {
    assert!(project.irmod(&["store", "gc", "--max-size", "0"]).output().unwrap().status.success());
}

#[test]
fn each_run_counts_under_one_reason() {
    let project = Project::new(&[("in", "one"), ("a.hlsl", "#include NAME")]);
    let copy = |project: &Project| project.compare_words(FILES, &["cp", "in", "out"]);
    copy(&project);
    assert_eq!(copy(&project), HIT);
    for text in ["two", "three"] {
        project.write("in", text);
        copy(&project);
    }
    copy(&project.with_variable("MODE", "fast"));
    project.compare_words(FILES, &["cp", "-f", "in", "out"]);
    project.compare_words(FILES, &["sort", "in", "-o", "out"]);
    project.compare_words(&["--portable", "--output", "other"], &["cp", "in", "other"]);
    project.compare_words(&[], &["true"]);
    project.compare_words(&[], &["false"]);
    project.compare_words(FILES, &["false"]);
    project.compare_words(FILES, &["true"]);
    project.compare_words(FILES, &["cp", "a.hlsl", "out"]);

    let misses = json!({
        "tied_to_folder": 1, "source_changed": 2, "environment_changed": 1,
        "command_line_changed": 1, "compiler_changed": 1, "first_compile": 1,
    });
    let uncached = json!({ "unknown_program": 1, "command_failed": 2, "unclear_output": 1, "unclear_input": 1 });
    // The counts outlast the entries.
    for _ in 0..2 {
        let stats = stats(&project);
        assert_eq!([&stats["hits"], &stats["misses"], &stats["uncached"]], [1, 7, 5]);
        assert_eq!(
            [&stats["misses_by_reason"], &stats["uncached_by_reason"]],
            [&misses, &uncached]
        );
        collect_everything(&project);
    }
    let text = String::from_utf8(project.irmod(&["store", "stats"]).output().unwrap().stdout);
    assert!(text.unwrap().contains("not cached     5\n  unknown program       1\n"));
}

#[test]
fn no_count_is_lost_among_many_processes() {
    const THREADS: usize = 4;
    const RUNS: usize = 80;
    let project = Project::new(&[("in", "one")]);
    let copy = || project.run_command(FILES, &["cp", "in", "out"]);
    copy().output().unwrap();
    // Enough for the log to be moved to the index on the way.
    std::thread::scope(|scope| {
        for mut command in (0..THREADS).map(|_| copy()) {
            scope.spawn(move || (0..RUNS).for_each(|_| drop(command.output().unwrap())));
        }
    });
    assert!(project.store.join("usage").metadata().unwrap().len() < 64 << 10);
    assert_eq!([project.stat("hits"), project.stat("misses")], [(THREADS * RUNS) as f64, 1.0]);
}

#[test]
fn damaged_counts_cost_nothing_else() {
    let project = Project::new(&[("in", "one")]);
    let copy = || project.compare_words(FILES, &["cp", "in", "out"]);
    copy();
    let damage = b"\xff\0\nhits -1\nsaved 18446744073709551615\nlater_reason 3\nevicted 2\n";
    project.write("../store/usage", damage);
    assert_eq!(copy(), HIT);
    collect_everything(&project);
    assert_eq!(stats(&project)["misses_by_reason"], json!({ "evicted": 2 }));
    assert!(project.irmod(&["store", "verify"]).output().unwrap().status.success());
}

#[test]
#[ignore = "needs glslc"]
fn an_unknown_option_counts_as_that() {
    let project = Project::new(&[]);
    project.uncached("glslc --version", "does not understand");
    assert_eq!(stats(&project)["uncached_by_reason"], json!({ "unknown_option": 1 }));
}

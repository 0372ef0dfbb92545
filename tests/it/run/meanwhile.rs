//! Files that come and go while the command runs, and outputs that it reads.

use super::project::{HIT, Project};

const HEADER: &str = "#include \"v.h\"\n";

/// `script` stands for a compiler, and for whatever else happens at the same time.
fn verdict(project: &Project, options: &[&str], script: &str) -> String {
    let words = ["sh", "-c", script, "sh", "a.c", "-Iearly", "-Ilate"];
    project.run(&[&["--output", "out"], options].concat(), &words).verdict
}

fn project() -> Project {
    let files = [("a.c", HEADER), ("late/v.h", "late"), ("early/x", ""), ("other/v.h", "other")];
    Project::new(&files)
}

#[test]
fn a_shadow_that_comes_and_goes_is_noticed() {
    let project = project();
    project.link("now", "late");
    project.link("early/link.h", "../now/v.h");
    project.write("a.c", format!("{HEADER}#include <link.h>\n"));
    for (script, name) in [
        ("cp other/v.h early; cat early/v.h > out; rm early/v.h", "early/v.h"),
        ("mv late old; mv other late; cat late/v.h > out; mv late other; mv old late", "late"),
        ("ln -sfn other now; cat now/v.h > out; ln -sfn late now", "now"),
    ] {
        let expected = format!("not cached: while the command ran, {name} may have come or gone");
        assert_eq!(verdict(&project, &[], script), expected);
    }
    let neighbours = "cat late/v.h > out; touch early/b.o; rm early/b.o";
    assert!(verdict(&project, &[], neighbours).starts_with("miss"));
    assert_eq!(
        verdict(&project, &["--input", "early"], neighbours),
        "not cached: while the command ran, early/b.o may have come or gone"
    );
}

#[test]
fn an_old_folder_that_comes_to_shadow_a_listed_file_is_noticed() {
    let project =
        Project::new(&[("a.c", ""), ("late/sub/v.h", ""), ("early/x", ""), ("b/v.h", "")]);
    let script = "echo > out; echo 'out: late/sub/v.h' > out.d; mv $HIDDEN early/sub";
    let project = project.with_variable("HIDDEN", "b");
    assert_eq!(
        verdict(&project, &["--depfile", "out.d"], script),
        "not cached: while the command ran, early/sub may have come or gone"
    );
}

#[test]
fn a_file_that_is_rewritten_in_place_is_never_replaced_by_an_old_result() {
    let project = project();
    for words in
        [&["sed", "-i", "s/$/!/", "out"][..], &["sh", "-c", "x=$(cat out); echo $x! > out"]]
    {
        for text in ["one", "two"] {
            project.write("out", format!("{text}\n"));
            let verdict = project.run(&["--output", "out"], words).verdict;
            assert_eq!(verdict, "not cached: out: the command reads it before it writes it");
            assert_eq!(project.read("out"), format!("{text}!\n"));
        }
    }
    project.remove("out");
    for expected in ["a\n", "a\na\n"] {
        assert_eq!(
            verdict(&project, &[], "echo a >>./out"),
            "not cached: out: the command appends to it"
        );
        assert_eq!(project.read("out"), expected);
    }
}

#[test]
fn an_old_output_that_is_only_replaced_does_not_count() {
    let project = project();
    for script in ["cp a.c out; cat out", "cp a.c new; mv new out"] {
        project.write("out", "old");
        assert!(verdict(&project, &[], script).starts_with("miss"));
        assert_eq!(verdict(&project, &[], script), HIT);
    }
}

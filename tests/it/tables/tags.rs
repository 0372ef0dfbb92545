//! Histories of any project's table, one release at a time or from its tags.

use serde_json::Value;

use super::Project;
use super::git::{commit_as, git};
use super::projects::{ONE_CONSTANT, header, write_vm};

/// `C` is retired in v0.10, and its ID is free from then on.
fn tagged() -> Project {
    let project = Project::with(&[("README", "")]);
    commit_as(&project, "v0.1");
    for (tag, ops, version) in
        [("v0.9", "A, B, C", 1), ("v0.10-rc1", "A, B, C", 1), ("v0.10", "A, B", 1)]
    {
        write_vm(&project, "", ops, version);
        commit_as(&project, tag);
    }
    git(&project, "tag nightly", "");
    project
}

#[test]
#[ignore = "needs git"]
fn a_history_from_tags_finds_the_reuse_of_a_retired_id() {
    let project = tagged();
    let import = "schema import src/ops.h --ops Op --tags -o vm.toml";
    project.run(import).success().stdout_eq(
        "\
imported vm@0.9: 3 ops
imported vm@0.10-rc1: 3 ops
imported vm@0.10: 2 ops
passed over a tag with no version number: nightly
passed over a tag without the table: v0.1
",
    );
    project.run("schema lint vm.toml").success();
    write_vm(&project, "", "A, B, D", 1);
    let reused = "...\nerror[id-reused]: ID 2 was `C` until 0.10-rc1, and is now `D`\n...";
    project.run("diff v0.10:src/ops.h src/ops.h --ops Op").success();
    for arguments in ["vm.toml", "vm.toml@v0.10", "v0.10:src/ops.h --schema vm.toml"] {
        project.run(&format!("diff {arguments} src/ops.h --ops Op")).code(1).stdout_eq(reused);
    }
    project.write("irmod.toml", &format!("{ONE_CONSTANT}history = 'vm.toml'"));
    project.run("diff HEAD: .").code(1).stdout_eq(reused);
    project.run("schema list .").success().stdout_eq("vm@0.9 [..]\n...");
    project.write("irmod.toml", ONE_CONSTANT);
    project.run("schema matrix . -o page.html").code(2).stderr_eq("[..]import --tags[..]\n");
}

#[test]
#[ignore = "needs git"]
fn a_later_import_adds_what_is_new_and_equals_a_fresh_one() {
    let project = tagged();
    project.write("irmod.toml", ONE_CONSTANT);
    project.run("schema import . --tags v* -o vm.toml").success();
    let first = project.read("vm.toml");
    project.run("schema import . --tags v* -o vm.toml").stdout_eq("no tag is new\n...");
    assert_eq!(project.read("vm.toml"), first);

    write_vm(&project, "", "A, B, D", 1);
    commit_as(&project, "v1.0");
    write_vm(&project, "", "A, RENAMED, D", 2);
    commit_as(&project, "v2.0");
    git(&project, "tag v9 v0.9", "");
    let printed = project.output("schema import . --tags v* -o vm.toml");
    assert!(printed.starts_with("imported vm@1.0: 3 ops\nimported vm@2.0: 3 ops\n"), "{printed}");
    assert!(printed.contains("rename.B = \"RENAMED\"") && printed.contains("v9"), "{printed}");
    project.run("schema import . --tags v* -o fresh.toml --dialect vm").success();
    assert!(project.read("vm.toml").starts_with(&first));
    assert_eq!(project.read("vm.toml"), project.read("fresh.toml"));

    project.run("diff vm.toml@1.0 vm.toml@2.0").success();
    project.run("schema matrix vm.toml -o page.html").success();
    let page = project.read("page.html");
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    let native = data["cells"].as_array().unwrap().iter().map(|cell| cell[0].as_str().unwrap());
    let written_by_first: Vec<_> = native.take(5).collect();
    assert_eq!(written_by_first, ["all", "all", "some", "wrong", "none"]);
}

#[test]
#[ignore = "needs git"]
fn an_older_tag_never_follows_a_newer_release() {
    let project = tagged();
    project.run("schema import src/ops.h --ops Op --tags v0.10 -o vm.toml").success();
    let before = project.read("vm.toml");
    let older = project.run("schema import src/ops.h --ops Op --tags v0.9 -o vm.toml");
    older.code(2).stderr_eq("[..]a tag older than a release that is in the history: v0.9\n");
    assert_eq!(project.read("vm.toml"), before);
}

#[test]
#[ignore = "needs git"]
fn a_failed_import_writes_nothing() {
    let project = tagged();
    project.write("src/ops.h", &header("A = unknown(), B"));
    commit_as(&project, "v1.0");
    for arguments in ["--ops Op --tags", "--ops Op --tags w*", "--ops Absent --tags v0*"] {
        project.run(&format!("schema import src/ops.h -o vm.toml {arguments}")).code(2);
        assert!(!project.path("vm.toml").exists());
    }
}

#[test]
fn a_shift_is_imported_with_no_question_about_renames() {
    let project = Project::with(&[("1.h", &header("A, B, C")), ("2.h", &header("A, X, Y, B"))]);
    for name in ["1", "2"] {
        project
            .run(&format!("schema import {name}.h --ops Op --release {name} -o vm.toml"))
            .success();
    }
    project.run("diff vm.toml@2 2.h --ops Op").success();
    project.run("diff vm.toml@1 vm.toml@2").code(1);
}

#[test]
fn a_table_in_toml_is_imported_with_its_renames_revisions_and_kinds() {
    let tables = [
        "a = { id = 0, operands = ['x: u8'] }\nb = { id = 1, operands = ['x'] }",
        "c = { id = 0, was = 'a', operands = ['x: u16'] }\nb = { id = 1, operands = ['x', 'y'] }",
        "c = { id = 0, operands = ['x: u16'], revision = 3 }\nb = { id = 1, operands = ['x', 'y'] }",
    ];
    let project = Project::with(&[]);
    for (release, ops) in tables.iter().enumerate() {
        project.write("ops.toml", &format!("dialect = 'calc'\n[ops]\n{ops}"));
        project.run(&format!("schema import ops.toml --release {release} -o all.toml")).success();
    }
    let history = irmod::Schema::read(project.path("all.toml")).unwrap();
    let state = |release, name| {
        let op = history.table(release).unwrap().op(name).unwrap();
        (op.stable_name(), op.revision())
    };
    assert_eq!(history.dialect(), "calc");
    assert_eq!([state("1", "c"), state("1", "b"), state("2", "c")], [("a", 0), ("b", 1), ("a", 3)]);
    project.run("schema lint all.toml").success();
}

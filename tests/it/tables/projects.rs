//! Tables and version constants that an `irmod.toml` names.

use super::Project;
use super::git::commit_as;
use crate::support::irmod;

pub(super) const ONE_CONSTANT: &str =
    "[table]\nfile = 'src/ops.h'\nops = 'Op'\nversion = 'VERSION'\nversion_file = 'src/vm.c'\n";
const TWO_CONSTANTS: &str =
    "[table]\nfile = 'src/ops.h'\nops = 'Op'\nmin_version = 'OLDEST'\nmax_version = 'NEWEST'\n";

pub(super) fn header(ops: &str) -> String {
    format!("enum Op {{ {ops} }};\nenum Tag {{ NIL, TEXT }};\n")
}

/// Writes the sources that [`ONE_CONSTANT`] names, with `folder` before their paths.
pub(super) fn write_vm(project: &Project, folder: &str, ops: &str, version: u32) {
    project.write(&format!("{folder}src/ops.h"), &header(ops));
    project.write(&format!("{folder}src/vm.c"), &format!("#define VERSION {version}\n"));
}

fn two_folders(settings: &str) -> Project {
    let project = Project::with(&[("old/irmod.toml", settings), ("new/irmod.toml", settings)]);
    write_vm(&project, "old/", "A, B, C", 7);
    write_vm(&project, "new/", "A, B, C", 7);
    project
}

#[test]
fn a_break_passes_exactly_when_the_constant_rises() {
    let project = two_folders(ONE_CONSTANT);
    for (ops, version, status, says) in [
        ("A, B, C", 7, 0, "version bump needed: none"),
        ("A, X, B, C", 7, 1, "help: append it, or raise `VERSION` to 8"),
        ("A, X, B, C", 8, 0, "major, `VERSION` to 8 (made)"),
        ("A, X, B, C", 6, 1, "modules of version 7 break, but `VERSION` is 6"),
        ("A, B", 7, 1, "`C` (2) was removed"),
        ("A, B", 9, 0, "`VERSION` rose from 7 to 9"),
        ("A, B, C", 6, 1, "`VERSION` fell from 7 to 6"),
        ("A, B, C, X", 7, 0, "warning[version-not-bumped]"),
        ("A, B, C, X", 8, 0, "0 warnings"),
    ] {
        write_vm(&project, "new/", ops, version);
        project.run("diff old new").code(status);
        let printed = project.output("diff old new");
        assert!(printed.contains(says), "{ops} at {version}: {printed}");
    }
    write_vm(&project, "new/", "A, B, C, X", 7);
    project.run("diff old new --deny version-not-bumped").code(1);
}

#[test]
fn of_two_constants_only_the_minimum_declares_a_break() {
    let project = two_folders(TWO_CONSTANTS);
    let write = |side: &str, ops: &str, [oldest, newest]: [i32; 2]| {
        let versions = format!("enum {{ OLDEST = {oldest}, NEWEST = {newest} }};");
        project.write(&format!("{side}/src/ops.h"), &(header(ops) + &versions));
    };
    write("old", "A, B, C", [3, 6]);
    for (ops, versions, status, says) in [
        ("A, C", [3, 6], 1, "raise `OLDEST` to 7 and `NEWEST` to 7"),
        ("A, C", [3, 7], 1, "raise `OLDEST` to 7\n"),
        ("A, C", [6, 7], 1, "but `OLDEST` is 6"),
        ("A, C", [7, 7], 0, "(made)"),
        ("A, B, C, D", [3, 7], 0, "minor, `NEWEST` to 7 (made)"),
        ("A, B, C", [3, 5], 1, "`NEWEST` fell from 6 to 5"),
        ("A, B, C", [2, 6], 0, "`OLDEST` fell from 3 to 2"),
        ("A, C", [7, 6], 2, ""),
        ("A, C", [-1, 6], 2, ""),
    ] {
        write("new", ops, versions);
        project.run("diff old new").code(status);
        let printed = project.output("diff old new");
        assert!(printed.contains(says), "{ops} at {versions:?}: {printed}");
    }
}

#[test]
fn a_mistake_in_the_settings_is_no_pass() {
    let project = two_folders(ONE_CONSTANT);
    for (from, to, cause) in [
        ("version =", "verison =", "new/irmod.toml:4:1: unknown key `verison`"),
        ("version =", "min_version =", "both `min_version` and `max_version`"),
        ("version =", "rename.A = 'B'\nversion =", "move this `rename` line above"),
        ("'VERSION'", "'ABSENT'", "ABSENT"),
        ("src/vm.c", "absent.c", "absent.c: no such file"),
        ("src/ops.h", "absent.h", "absent.h: no such file"),
        ("src/ops.h", "/src/ops.h", "must be a relative path"),
        ("'Op'", "'Absent'", "Absent"),
        ("[table]", "[table]\nhistory = 'absent.toml'", "absent.toml, is missing"),
    ] {
        project.write("new/irmod.toml", &ONE_CONSTANT.replace(from, to));
        let failure = project.run("diff old new --allow-no-baseline").code(2);
        let printed = String::from_utf8_lossy(&failure.get_output().stderr).replace('\\', "/");
        assert!(printed.contains(cause), "{printed}");
    }
}

#[test]
fn each_side_is_read_as_its_own_settings_say() {
    let project = two_folders(ONE_CONSTANT);
    project
        .write("new/irmod.toml", &ONE_CONSTANT.replace("src/ops.h", "a.h").replace("'Op'", "'E'"));
    project.write("new/a.h", "enum E { A, B, C };");
    project.run("diff old new").success();
    project.write("new/a.h", "enum E { A, C };");
    project.run("diff old new").code(1);

    // To delete the settings does not end the check.
    std::fs::remove_file(project.path("new/irmod.toml")).unwrap();
    write_vm(&project, "new/", "B, A, C", 7);
    project.run("diff old new").code(1);
}

#[test]
fn several_tables_make_one_report() {
    let ops = ONE_CONSTANT.replace("[table]", "[[table]]");
    let both = format!("{ops}[[table]]\nfile = 'src/ops.h'\nops = 'Tag'\n");
    let project = two_folders(&both);
    project.run("diff old new").success();

    // The version is that of `Op` alone.
    write_vm(&project, "new/", "A, C", 8);
    project.write("new/src/ops.h", &header("A, C").replace(", TEXT", ""));
    project
        .run("diff old new")
        .code(1)
        .stdout_eq("...\nerror[removed]: in `Tag`, `TEXT` [..]\n...");
    project.run("diff old new --ops Op").success();
    project.run("diff old new --ops Other").code(2);
    project.run("schema show new").code(2).stderr_eq("[..]choose with --ops: `Op`, `Tag`\n");
    assert_eq!(project.output("diff old new --format json").lines().count(), 1);

    project.write("new/irmod.toml", &format!("waive.removed.TEXT = 'Unused.'\n{both}"));
    project.run("diff old new --deny unused-waiver").success();
    project.write(
        "new/irmod.toml",
        &format!("waive.removed.TEXT = 'A.'\nwaive.added.Z = 'B.'\n{both}"),
    );
    project.run("diff old new").stdout_eq("...\n[..](0 errors, 1 warning, [..]\n...");

    project.write("new/irmod.toml", &ops);
    project.run("diff old new").code(1).stdout_eq("...\n[..]`Tag` is no longer in irmod.toml\n...");
    project.write("new/irmod.toml", &format!("waive.removed.Tag = 'Never stored.'\n{ops}"));
    project.run("diff old new --deny unused-waiver").success();

    project.write("new/irmod.toml", &format!("{both}[[table]]\nfile = 'src/ops.h'\nops = 'Kind'"));
    project.write("new/src/ops.h", &(header("A, B, C") + "enum Kind { FIRST, SECOND };"));
    project
        .run("diff old new")
        .success()
        .stdout_eq("...\nskipped: in `Kind`, the comparison[..]\n...");
}

#[test]
fn a_table_with_no_name_is_chosen_by_its_file() {
    let project = Project::with(&[
        ("irmod.toml", "[[table]]\nfile = 'op.rs'\n[[table]]\nfile = 'op.py'"),
        ("op.rs", "enum Op { A, B }"),
        ("op.py", "opmap = {'A': 0, 'B': 1, 'C': 2}"),
    ]);
    project.run("schema show . --ops op.py").success().stdout_eq("op.py: 3 ops\n...");
}

#[test]
fn defines_decide_the_numbering_and_assumptions_are_told() {
    let project = two_folders(ONE_CONSTANT);
    project.write("new/src/ops.h", &header("A,\n#ifdef TRACE\nX,\n#endif\nB, C"));
    for format in ["text", "markdown", "github", "json"] {
        let printed = project.output(&format!("diff old new --format {format}"));
        assert!(printed.contains("assumed") && printed.contains("TRACE"), "{printed}");
    }
    project.run("diff old new").success();
    project.run("diff old new -D TRACE").code(1);
    project.run("diff old/src/ops.h new/src/ops.h --ops Op -DTRACE=1").code(1);
    project.write("new/irmod.toml", &format!("{ONE_CONSTANT}defines = ['TRACE']"));
    project.run("diff old new").code(1);
}

#[test]
#[ignore = "needs git"]
fn a_revision_from_before_the_settings_is_a_baseline() {
    for folder in ["", "vm/"] {
        let project = Project::with(&[("README", "")]);
        commit_as(&project, "empty");
        write_vm(&project, folder, "A, B, C", 7);
        commit_as(&project, "v1");
        project.write(&format!("{folder}irmod.toml"), ONE_CONSTANT);
        let diff = |arguments: &str| {
            irmod(["diff"]).args(arguments.split(' ')).current_dir(project.path(folder)).assert()
        };
        for (version, status) in [(7, 1), (8, 0)] {
            write_vm(&project, folder, "A, X, B, C", version);
            diff("v1: .").code(status);
            diff("v1: . --allow-no-baseline").code(status);
            diff("v1:src/ops.h src/ops.h").code(status);
        }
        let old = format!("empty:{}", folder.trim_end_matches('/'));
        let lacking = format!("error: `{old}` has no src/ops.h to compare with\n");
        diff("empty: .").code(2).stderr_eq(lacking);
        diff("empty: . --allow-no-baseline").success();
        commit_as(&project, "v2");
        project.run(&format!("diff v1:{folder} v2:{folder}")).success();
    }
}

//! `schema import`, `update` and `release`.

use super::Project;
use super::importers::{INSTRUCTIONS, NAMES};

const WORKING: &str = r#"# The calculator.
dialect = "calc"

[ops]
# Arithmetic.
sub = { operands = ["lhs", "rhs"] } # Wraps.
add = { id = 4, operands = ["lhs", "rhs"] }
nop = {}
halt.class = "Terminator"

# Control.
[ops.jump]
operands = [
    "target", # A block.
]
"#;

#[test]
fn update_adds_ids_and_touches_nothing_else() {
    let expected = WORKING
        .replace("\"] } # W", "\"], id = 5 } # W")
        .replace("{}", "{ id = 6 }")
        .replace("\"Terminator\"\n", "\"Terminator\"\nhalt.id = 7\n")
        .replace("\"calc\"\n", "\"calc\"\nnext_id = 9\n")
        + "id = 8\n";
    let styles: [fn(&str) -> String; 2] =
        [str::to_owned, |it| format!("\u{feff}{}", it.replace('\n', "\r\n"))];
    for style in styles {
        let project = Project::with(&[("ir.toml", &style(WORKING))]);
        project
            .run("schema update ir.toml")
            .success()
            .stdout_eq("sub = 5\nnop = 6\nhalt = 7\njump = 8\n");
        project.run("schema update ir.toml").success().stdout_eq("every op has an ID\n");
        assert_eq!(project.read("ir.toml"), style(&expected));
    }
}

#[test]
fn update_never_hands_out_an_id_twice() {
    let project = Project::with(&[("ir.toml", "dialect = 'x'\n[ops]\na = {}\nb = {}\n")]);
    let edit = |from: &str, to: &str| {
        project.write("ir.toml", &project.read("ir.toml").replacen(from, to, 1))
    };
    project.run("schema update ir.toml").stdout_eq("a = 0\nb = 1\n");
    // No release ever recorded `b`.
    edit("b = { id = 1 }", "c = {}");
    project.run("schema update ir.toml").stdout_eq("c = 2\n");
    project.run("schema release ir.toml 1").success();
    edit("next_id = 3", "");
    edit("c = { id = 2 }", "d = {}");
    edit("a = { id = 0 }", "z = { was = 'a' }");
    project.run("schema update ir.toml").stdout_eq("z = 0\nd = 3\n");
}

#[test]
fn update_extends_slangs_names_file_and_keeps_the_id_of_a_moved_op() {
    let instructions = INSTRUCTIONS
        .replace("{ add = { min_operands = 2 } }", "{ Math = { { add = {} }, { sub = {} } } }");
    let names = NAMES.replace("9,", "9 -- The last.");
    let project = Project::with(&[("a.lua", &instructions), ("a-stable-names.lua", &names)]);
    project.run("schema lint a.lua").code(1);
    project.run("schema update a.lua").success().stdout_eq("Math.add = 9\nMath.sub = 10\n");
    let expected =
        NAMES.replace("[\"add\"] = 9,", "[\"Math.add\"] = 9, -- The last.\n\t[\"Math.sub\"] = 10,");
    assert_eq!(
        (project.read("a-stable-names.lua"), project.read("a.lua")),
        (expected, instructions)
    );
    project.run("schema lint a.lua").success();
}

#[test]
fn release_freezes_a_table_and_refuses_an_undeclared_break() {
    let first = "dialect = 'x'\nmodule_versions = [1, 1]\n[ops]\na = { operands = ['x'] } # Kept.\nb = {}\n";
    let project = Project::with(&[("ir.toml", first)]);
    let edit = |from: &str, to: &str| {
        project.write("ir.toml", &project.read("ir.toml").replacen(from, to, 1))
    };
    project.run("schema release ir.toml 1.0").success();
    assert!(project.read("ir.toml").starts_with(first));
    project.run("schema release ir.toml 1.0").code(2);

    edit("b = {}\n", "");
    let before = project.read("ir.toml");
    project
        .run("schema release ir.toml 2.0")
        .code(1)
        .stderr_eq("...\n[..]error[removed]: `b` was removed[..]\n...");
    project.run("diff ir.toml@released ir.toml").code(1);
    assert_eq!(project.read("ir.toml"), before);

    edit("[1, 1]", "[2, 2]");
    edit("a = { operands = ['x']", "c = { was = 'a', operands = ['x', 'y']");
    project.run("schema release ir.toml 2.0").success();
    let changes =
        "a = { name = \"c\", revision = 1, operands = [\"x\", \"y\"] }\nb = \"removed\"\n";
    assert!(project.read("ir.toml").ends_with(changes));
    project
        .run("--schema ir.toml diff x@2.0 ir.toml")
        .success()
        .stdout_eq("[..](0 errors, 0 warnings, 0 notes)\n...");

    edit(
        "[release.ops]\na = { operands = [\"x\"] }\nb = {}",
        "[release.ops]\n# Why.\nb = { }\na.operands = ['x']",
    );
    project.run("schema lint ir.toml").success();
    edit("b = { }", "b = { flags = ['pure'] }");
    project
        .run("schema lint ir.toml")
        .code(1)
        .stdout_eq("error[release-edited]: release 1.0 [..]\n...");
}

#[test]
fn deleting_a_release_or_its_frozen_digest_does_not_hide_an_edit() {
    let project = Project::with(&[("old.toml", "dialect = 'x'\nops.a = {}\n")]);
    project.write("gone.toml", &project.read("old.toml"));
    project.run("schema release old.toml 1").success();
    project.write(
        "edited.toml",
        &(project.read("old.toml").replace("frozen", "# frozen") + "b = {}\n"),
    );
    for new in ["gone.toml", "edited.toml"] {
        project
            .run(&format!("diff old.toml {new}"))
            .code(1)
            .stdout_eq("error[release-edited]: [..]\n...");
    }
}

#[test]
fn import_asks_before_it_calls_anything_a_rename() {
    let project = Project::with(&[("a.lua", INSTRUCTIONS), ("a-stable-names.lua", NAMES)]);
    project.run("schema import a.lua --release 1 --fresh -o h.toml").success();
    project
        .run("diff h.toml a.lua")
        .success()
        .stdout_eq("...\n[..](0 errors, 0 warnings, 0 notes)\n...");
    let first = project.read("h.toml");

    project.write("a.lua", &INSTRUCTIONS.replace("add", "sum"));
    project.write("a-stable-names.lua", &NAMES.replace("add", "sum"));
    project
        .run("schema import a.lua --release 2 -o h.toml")
        .code(1)
        .stderr_eq("...\nrename.add = \"sum\"\n");
    project.run("schema import a.lua --release 2 --fresh -o h.toml").code(2);
    project.run("schema import a.lua --release 1 -o h.toml").code(2);
    assert_eq!(project.read("h.toml"), first);

    project.write("irmod.toml", "rename.add = \"sum\"");
    project.run("schema import a.lua --release 2 -o h.toml").success();
    assert!(
        project
            .read("h.toml")
            .ends_with("[release.ops]\nadd = { name = \"sum\", struct = \"Sum\" }\n")
    );
}

#[test]
fn import_into_a_new_file_extends_the_built_in_history() {
    let grammar = r#"{ "instructions": [{ "opname": "OpSDot", "opcode": 4450 }, { "opname": "OpNew", "opcode": 9999 }] }"#;
    let project = Project::with(&[("grammar.json", grammar)]);
    project.run("schema import grammar.json --release 9 --tag sdk-9 -o spirv.toml").success();
    project
        .run("--schema spirv.toml schema show spirv@sdk-9 4450")
        .stdout_eq("OpSDot\n  stable name   OpSDotKHR\n...");
    project.run("--schema spirv.toml diff spirv@1.3.204.0 spirv@1.3.211.0").success();
}

#[cfg(target_os = "linux")]
#[test]
fn update_writes_a_file_whose_name_is_not_utf8() {
    let project = Project::with(&[]);
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"ir\xff.toml");
    let path = project.0.path().join(name);
    std::fs::write(&path, "dialect = 'x'\nops.a = {}").unwrap();
    crate::support::irmod(["schema", "update"]).arg(&path).assert().success();
    assert!(std::fs::read_to_string(path).unwrap().contains("id = 0"));
}

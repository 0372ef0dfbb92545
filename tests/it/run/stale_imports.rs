//! The note on a module that another release of Slang wrote.

use super::project::{Project, slangc};
use super::slang::ENTRY;

fn project() -> Project {
    let main = format!("import lib;\n#define VALUE f()\n{ENTRY}");
    Project::new(&[
        ("main.slang", &main),
        ("src/lib.slang", "import base;\npublic int f() { return g(); }\n"),
        ("src/base.slang", "public int g() { return 1; }\n"),
        ("old/.keep", ""),
        ("new/.keep", ""),
    ])
}

fn precompile(project: &Project, release: &str, name: &str) -> String {
    let module = format!("{}/{name}.slang-module", release.to_lowercase());
    let words: [&str; 4] = [&slangc(release), &format!("src/{name}.slang"), "-o", &module];
    assert!(project.direct(&words).status.success());
    module
}

fn version(project: &Project, release: &str) -> String {
    String::from_utf8(project.direct(&[&slangc(release), "-v"]).stderr).unwrap().trim().into()
}

/// What irmod adds to a compile, which otherwise ends and speaks as it does alone.
#[track_caller]
fn notes(project: &Project, release: &str, arguments: &str) -> Vec<String> {
    let line = format!("{} {arguments}", slangc(release));
    let words: Vec<_> = line.split(' ').collect();
    let direct = project.direct(&words);
    let cached = project.irmod(&["run", "--"]).args(&words).output().unwrap();
    let is_crash = direct.status.code().is_none() && !cached.status.success();
    assert!(cached.status == direct.status || is_crash, "{cached:?}");
    assert_eq!(cached.stdout, direct.stdout);
    let added = cached.stderr.strip_prefix(&direct.stderr[..]).unwrap();
    str::from_utf8(added).unwrap().lines().map(|line| line.replace('\\', "/")).collect()
}

#[test]
#[ignore = "needs slangc"]
fn a_module_of_another_release_is_named() {
    for (writer, reader) in [("OLD", "NEW"), ("NEW", "OLD")] {
        let project = project();
        let [written_by, read_by] = [writer, reader].map(|release| version(&project, release));
        let stale = precompile(&project, writer, "base");
        precompile(&project, reader, "lib");
        let expected = [format!(
            "irmod: note: {stale} was written by Slang {written_by}, and needs recompiling with this slangc, which is {read_by}"
        )];
        for arguments in [
            "main.slang -I old -Inew -target hlsl -o a.hlsl".to_owned(),
            "main.slang -I old -Inew -target cuda -o a.cu".to_owned(),
            "src/lib.slang -r STALE -target hlsl -o a.hlsl".replace("STALE", &stale),
        ] {
            assert_eq!(notes(&project, reader, &arguments), expected, "{arguments}");
        }
    }
}

#[test]
#[ignore = "needs slangc"]
fn no_other_module_is_blamed() {
    let project = project();
    for (release, name) in [("OLD", "base"), ("OLD", "lib"), ("NEW", "base"), ("NEW", "lib")] {
        precompile(&project, release, name);
    }
    project.write("wrong.slang", "import lib;\nint x = undefined;\n");
    project.write("old/damaged.slang-module", "RIFF");
    for arguments in [
        "main.slang -I new -I old -target hlsl -o a.hlsl",
        "wrong.slang -I new -I old -o old/lib.slang-module",
        "wrong.slang -I new -r old/damaged.slang-module -o a.slang-module",
    ] {
        assert_eq!(notes(&project, "NEW", arguments), [""; 0], "{arguments}");
    }
}

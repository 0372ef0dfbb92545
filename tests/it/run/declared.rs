//! The cache itself, around shell commands.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use super::project::{HIT, Project, Ran};
use crate::support::fixture_bytes;

const FILES: &[&str] = &["--input", "in", "--output", "out"];
const PORTABLE: &[&str] = &["--portable", "--input", "in", "--output", "out"];
const DEPFILE: &[&str] = &["--output", "out", "--depfile", "out.d"];

fn project() -> Project {
    Project::new(&[("in", "one")])
}

fn shell(project: &Project, options: &[&str], script: &str) -> String {
    project.compare_words(options, &["sh", "-c", script])
}

#[test]
fn a_hit_restores_everything_and_starts_nothing() {
    let project = project();
    let script =
        r"echo >> ../starts; cat in > out; chmod +x out; printf '\033[1m\377'; echo hm >&2";
    let run = || project.run(FILES, &["sh", "-c", script]);
    let first = run();
    project.remove("out");
    let second = run();
    assert_eq!((&*second.verdict, &second.output), (HIT, &first.output));
    assert_eq!(
        (&*second.output.stdout, &*second.output.stderr),
        (&b"\x1b[1m\xff"[..], &b"hm\n"[..])
    );
    assert_eq!((project.read("out"), project.read("../starts")), ("one".into(), "\n".into()));
    assert_ne!(project.root.join("out").metadata().unwrap().mode() & 0o100, 0);
    assert_eq!((project.stat("hits"), project.stat("misses")), (1.0, 1.0));
    assert!(project.stat("seconds_saved") > 0.0);
}

#[test]
fn a_hit_replaces_an_output_by_rename() {
    let project = project();
    project.write("out", "older");
    shell(&project, FILES, "cat in > out");
    project.write("out", "old");
    let reader = File::open(project.root.join("out")).unwrap();
    assert_eq!(project.run(FILES, &["sh", "-c", "cat in > out"]).verdict, HIT);
    assert_eq!(
        (std::io::read_to_string(reader).unwrap(), project.read("out")),
        ("old".into(), "one".into())
    );
}

#[test]
fn a_hit_makes_the_folder_that_the_command_made() {
    let project = project();
    let run =
        || project.run(&["--output", "a/b/out"], &["sh", "-c", "mkdir -p a/b; echo > a/b/out"]);
    run();
    fs::remove_dir_all(project.root.join("a")).unwrap();
    assert_eq!((run().verdict, project.read("a/b/out")), (HIT.into(), "\n".into()));
}

#[test]
fn a_hit_writes_through_a_link_that_leads_nowhere_yet() {
    let project = project();
    std::os::unix::fs::symlink("real", project.root.join("out")).unwrap();
    shell(&project, FILES, "cat in > out");
    assert_eq!(shell(&project, FILES, "cat in > out"), HIT);
    assert!(project.root.join("out").is_symlink());
}

#[test]
fn a_store_is_no_part_of_an_input_folder() {
    let project = project();
    let project = Project { store: project.root.join(".store"), ..project };
    let run = || project.run(&["--input", ".", "--output", "out"], &["cp", "in", "out"]).verdict;
    run();
    assert_eq!(run(), HIT);
}

#[test]
fn arguments_arrive_as_given() {
    let project = project();
    let words =
        ["sh", "-c", r#"printf '[%s]' "$@" > out"#, "sh", "a b", "", "$HOME;*", "--", "--explain"];
    project.compare_words(FILES, &words);
    assert_eq!(project.run(FILES, &words).verdict, HIT);
    assert_eq!(project.read("out"), "[a b][][$HOME;*][--][--explain]");
}

#[test]
fn a_failure_is_passed_on_and_not_cached() {
    let project = project();
    for _ in 0..2 {
        let verdict = shell(&project, FILES, "echo half > out; echo no >&2; exit 7");
        assert_eq!(verdict, "not cached: the command failed (exit status: 7)");
    }
    assert_eq!(project.run(FILES, &["sh", "-c", "kill -9 $$"]).output.status.code(), Some(137));
    let missing = project.run_command(&[], &["./nothing"]).output().unwrap();
    assert_eq!(missing.status.code(), Some(2));
    assert!(missing.stderr.starts_with(b"error: ./nothing: cannot start it"));
}

#[test]
fn what_cannot_be_accounted_for_runs_uncached() {
    let project = project();
    project.uncached("cp in out", "irmod does not know this program");
    project.write_script("glslc", "cp in out # -fshader-stage=");
    project.uncached("./glslc in -o out", "this is a wrapper");
    for words in [&["./glslc"][..], &["env", "./glslc"]] {
        let verdict = project.compare_words(FILES, words);
        assert!(verdict.starts_with("not cached: ./glslc: this is a wrapper"), "{verdict}");
    }
    let misspelt = shell(&project, &["--input", "ni", "--output", "out"], "cat in > out");
    assert!(misspelt.starts_with("not cached: ni: "), "{misspelt}");
    let discarded = shell(&project, &["--output", "/dev/null"], "true");
    assert_eq!(discarded, "not cached: /dev/null: it is not a regular file");
    project.write("out", "left over");
    assert_eq!(shell(&project, FILES, "true"), "not cached: out: the command did not write it");
}

#[test]
fn a_command_that_reads_its_standard_input_gets_it() {
    let project = project();
    for (text, expected) in [("first", "first"), ("second", "firstsecond")] {
        let mut command = project.run_command(FILES, &["sh", "-c", "cat >> out"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!(ran.verdict, "not cached: the command reads its standard input");
        assert_eq!(project.read("out"), expected);
    }
}

#[test]
fn an_edit_during_the_command_is_not_cached() {
    let project = project();
    let run = |options, script| project.run(options, &["sh", "-c", script]).verdict;
    assert_eq!(
        run(FILES, "printf two > in; cat in > out"),
        "not cached: while the command ran, in changed"
    );
    let undone = "sleep 0.05; printf six > in; cat in > out; printf two > in";
    assert_eq!(run(FILES, undone), "not cached: while the command ran, in was written");
    let listed = "cat in > out; printf ten > in; touch -t 200001010000 in; echo 'out: in' > out.d";
    assert_eq!(run(DEPFILE, listed), "not cached: while the command ran, in was written");
}

#[test]
fn a_depfile_adds_inputs_and_their_shadows() {
    let project = Project::new(&[("late/sub/my file.h", "late"), ("early/other", "")]);
    let script = r#"for d in "${1#-I}" "${2#-I}"; do cat "$d/sub/my file.h" > out 2>&1 && break; done
        echo "out: $d/sub/my\\ file.h" > out.d"#;
    let run = || project.compare_words(DEPFILE, &["sh", "-c", script, "sh", "-Iearly", "-Ilate"]);
    assert!(run().starts_with("miss"));
    assert_eq!(run(), HIT);
    project.write("late/sub/my file.h", "edited");
    assert_eq!(run(), "miss: late/sub/my file.h changed");
    project.write("early/sub/my file.h", "early");
    assert_eq!(run(), "miss: early/sub/my file.h is new");
    project.remove("early/sub/my file.h");
    assert_eq!(run(), HIT);
}

#[test]
fn response_files_and_folders_are_inputs() {
    let project = Project::new(&[
        ("args", "\u{feff}@more\r\n"),
        ("more", "\"a b\""),
        ("a b", "1"),
        ("data/x", ""),
    ]);
    let options = &["--input", "data", "--output", "out"];
    let run = || project.compare_words(options, &["sh", "-c", "cat m* a* data/* > out", "@args"]);
    run();
    assert_eq!(run(), HIT);
    for (name, cause) in [("a b", "changed"), ("data/y", "is new"), ("more", "changed")] {
        project.write(name, "\"a b\" 2");
        assert_eq!(run(), format!("miss: {name} {cause}"));
    }
}

#[test]
fn the_environment_and_the_folder_count_unless_the_command_is_portable() {
    let project = project();
    let (other, noisy) = (project.copy_to("other"), project.with_variable("MODE", "fast"));
    let script = "cat in > out";
    shell(&project, FILES, script);
    assert_eq!(shell(&project.with_variable("MAKEFLAGS", "-j8"), FILES, script), HIT);
    assert_eq!(shell(&noisy, FILES, script), "miss: the variable MODE is new");
    assert_ne!(shell(&other, FILES, script), HIT);

    shell(&project, PORTABLE, script);
    assert_eq!((&*shell(&noisy, PORTABLE, script), &*shell(&other, PORTABLE, script)), (HIT, HIT));
    for script in ["pwd > out", "echo $MODE > out"] {
        for project in [&project, &other, &noisy] {
            shell(project, &[PORTABLE, &["--env", "MODE"]].concat(), script);
        }
    }
}

#[test]
fn the_program_counts_by_content() {
    let project = project();
    let mut verdicts = Vec::new();
    for version in [1, 2, 1] {
        project.write_script("tool", &format!("echo {version} > out"));
        // Long enough for the hash to be remembered.
        std::thread::sleep(std::time::Duration::from_millis(50));
        verdicts.push(project.compare_words(FILES, &["./tool"]));
    }
    assert_eq!(verdicts[1..], ["miss: the compiler changed", HIT]);
}

#[test]
fn so_do_the_programs_that_it_is_seen_to_start() {
    let project = project();
    fs::create_dir(project.root.join("bin")).unwrap();
    let path = format!("{}/bin:{}", project.root.display(), std::env::var("PATH").unwrap());
    let project = project.with_variable("PATH", path);
    project.write_script("outer", "exec bin/tool");
    for words in [&["env", "A=1", "tool"][..], &["sh", "-c", "true; tool"], &["./outer"]] {
        let verdicts = [1, 2, 1].map(|version| {
            project.write_script("bin/tool", &format!("echo {version} > out"));
            project.compare_words(FILES, words)
        });
        assert_eq!(verdicts[1..], ["miss: the compiler changed", HIT]);
    }
}

#[test]
fn racing_runs_compile_once() {
    let project = project();
    let words = ["sh", "-c", "echo >> ../starts; sleep 0.2; cat in > out"];
    let start = |_| project.run_command(FILES, &words).stderr(Stdio::null()).spawn().unwrap();
    let children: Vec<_> = (0..6).map(start).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!((project.read("out"), project.read("../starts")), ("one".into(), "\n".into()));
}

#[test]
fn trouble_with_the_store_or_the_remote_is_only_a_warning() {
    let project = project();
    project.write("../not-a-folder", "");
    let not_a_folder = project.outside("not-a-folder").display().to_string();
    let troubles = [
        ("IRMOD_STORE", format!("{not_a_folder}/store")),
        ("IRMOD_STORE", project.root.display().to_string()),
        ("IRMOD_REMOTE", format!("file://{not_a_folder}/remote")),
        ("IRMOD_REMOTE", "nonsense://".to_owned()),
        ("IRMOD_CACHE_SIZE", "plenty".to_owned()),
    ];
    for (name, value) in troubles {
        project.write("in", &value);
        let ran = project.with_variable(name, &value).run(FILES, &["cp", "in", "out"]);
        assert!(
            ran.output.status.success() && ran.output.stderr.starts_with(b"warning: "),
            "{value}"
        );
        assert_eq!(project.read("out"), value);
    }
}

#[test]
fn a_damaged_store_is_a_miss_and_heals() {
    let project = Project::new(&[("in", "a very particular text")]);
    let run = || project.run(FILES, &["cp", "in", "out"]);
    run();
    for pack in
        fs::read_dir(project.store.join("packs")).unwrap().map(|entry| entry.unwrap().path())
    {
        let mut bytes = fs::read(&pack).unwrap();
        if let Some(at) = bytes.windows(10).position(|window| window == b"particular") {
            bytes[at] ^= 1;
            fs::remove_file(&pack).unwrap();
            fs::write(&pack, bytes).unwrap();
        }
    }
    project.remove("out");
    assert!(run().verdict.starts_with("miss"));
    assert_eq!((run().verdict, project.read("out")), (HIT.into(), project.read("in")));
}

#[test]
fn a_second_machine_hits_through_the_remote() {
    let first = project();
    fs::create_dir(first.outside("remote")).unwrap();
    let first = first
        .with_variable("IRMOD_REMOTE", format!("file://{}", first.outside("remote").display()));
    let second = Project { store: first.outside("second-store"), ..first.copy_to("second") };
    let options = &[DEPFILE, &["--portable"]].concat();
    let script = "cat in > out; echo 'out: in' > out.d";
    shell(&first, options, script);
    assert_eq!(shell(&second, options, script), HIT);
}

#[test]
fn modules_go_in_as_modules_and_come_back_as_they_were() {
    let project = project();
    let module = fixture_bytes("slang/2026.14.1/lighting.slang-module");
    let packed = irmod::Registry::new()
        .read(module.clone())
        .unwrap()
        .to_bytes(irmod::Encoding::Plain)
        .unwrap();
    let copy = || project.compare_words(FILES, &["cp", "in", "out"]);
    for content in [&module[..], &module[..module.len() / 2], &packed, b""] {
        project.write("in", content);
        copy();
        assert_eq!(copy(), HIT);
    }

    // Equal content is stored once, and a module is the same whoever put it.
    project.write("in", &module);
    let before = project.stat("modules");
    assert!(project.irmod(&["store", "put", "lighting", "in"]).output().unwrap().status.success());
    assert_eq!(project.stat("modules"), before);
}

#[test]
fn an_argument_that_names_a_pipe_is_not_cached() {
    let project = project();
    project.direct(&["mkfifo", "pipe"]);
    for argument in ["pipe", "--from=pipe", "-ipipe", "/dev/fd/1"] {
        let verdict = project.compare_words(FILES, &["sh", "-c", "echo > out", argument]);
        assert!(verdict.ends_with("it is not a regular file"), "{argument}: {verdict}");
    }
}

#[test]
fn an_include_that_irmod_cannot_follow_needs_a_depfile() {
    let project = project();
    let script = "cat in > out; echo 'out: in' > out.d";
    for (text, cause) in [
        (
            "#include MATERIAL\n",
            "only a declared depfile can tell which file `include MATERIAL` names",
        ),
        ("#include <far.h>\n", "it includes `far.h`, which irmod cannot find"),
    ] {
        project.write("in", text);
        let verdict = shell(&project, FILES, script);
        assert!(verdict.starts_with("not cached: in: ") && verdict.contains(cause), "{verdict}");
        let with_depfile = || shell(&project, &[DEPFILE, &["--input", "in"]].concat(), script);
        with_depfile();
        assert_eq!(with_depfile(), HIT);
    }
    project.write("in", "const char *built = __TIME__;");
    assert_eq!(shell(&project, FILES, script), "not cached: in: `__TIME__` changes by itself");
}

#[test]
fn includes_are_followed_from_wide_text_and_through_the_folders_of_a_shell_line() {
    let project = Project::new(&[("inc/sub/v.h", "1")]);
    let wide = "\u{feff}#include <v.h>\n".encode_utf16().flat_map(u16::to_le_bytes);
    project.write("in", wide.collect::<Vec<_>>());
    let run = || shell(&project, FILES, r"true '-Iinc\sub'; cat inc/sub/v.h > out");
    run();
    project.write("inc/sub/v.h", "2");
    assert_eq!(run(), "miss: inc/sub/v.h changed");
}

#[test]
fn a_pipe_or_a_descriptor_in_a_shell_line_is_not_cached() {
    let project = project();
    project.direct(&["mkfifo", "pipe"]);
    for (script, cause) in [
        ("exec 3<in; cat <&3 > out", "the command uses descriptor 3"),
        ("exec 4<in; cat /dev/fd/4 > out", "the command uses descriptor 4"),
        ("cat in > pipe & cat pipe > out", "pipe: it is not a regular file"),
    ] {
        assert_eq!(shell(&project, FILES, script), format!("not cached: {cause}"));
    }
    let quiet = || shell(&project, FILES, "cat in > out 2>/dev/null; echo done >&2");
    quiet();
    assert_eq!(quiet(), HIT);
}

#[test]
fn an_output_that_becomes_a_link_or_leads_to_a_stream_is_not_cached() {
    let project = project();
    let verdict = project.run(FILES, &["ln", "-s", "in", "out"]).verdict;
    assert_eq!(verdict, "not cached: out: the command makes or replaces a link");

    project.remove("out");
    project.link("out", "/dev/stdout");
    let log = File::create(project.outside("log")).unwrap();
    let ran = project.run_command(FILES, &["cp", "in", "out"]).stdout(log).output().unwrap();
    assert_eq!(Ran::from(ran).verdict, "not cached: out: it is not a regular file");
    assert_eq!(project.read("../log"), "one");
}

#[test]
fn a_hit_keeps_an_output_private_or_executable() {
    let project = project();
    let run = |words: &[&str]| {
        let verdict = project.run(FILES, words).verdict;
        let mode = project.root.join("out").metadata().unwrap().mode();
        project.remove("out");
        (verdict, mode & 0o777)
    };
    let install = ["install", "-m600", "in", "out"];
    run(&install);
    assert_eq!(run(&install), (HIT.into(), 0o600));

    run(&["cp", "in", "out"]);
    project.direct(&["chmod", "+x", "in"]);
    assert_ne!(run(&["cp", "in", "out"]).1 & 0o100, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn an_inherited_descriptor_counts_only_if_it_is_read() {
    let project = project();
    project.write_script("reads", "cat <&3 > out");
    let run = |command: &str| {
        let line =
            format!(r#"echo piped | "$0" run --explain --output out -- {command} 3<&0 </dev/null"#);
        Ran::from(project.direct(&["sh", "-c", &line, env!("CARGO_BIN_EXE_irmod")])).verdict
    };
    assert_eq!(run("./reads"), "not cached: the command may have read descriptor 3");
    assert_eq!(project.read("out"), "piped\n");
    run("cp in out");
    assert_eq!(run("cp in out"), HIT);
}

#[test]
fn a_folder_that_is_an_argument_by_itself_is_an_input() {
    let project = Project::new(&[("assets/a", "one")]);
    let list = || {
        let words = ["sh", "-c", r#"cat "$1"/* > out"#, "sh", "assets"];
        let verdict = project.run(&["--output", "out"], &words).verdict;
        (verdict == HIT, project.read("out"))
    };
    assert_eq!([list(), list()], [(false, "one".into()), (true, "one".into())]);
    project.write("assets/a", "two");
    assert_eq!(list(), (false, "two".into()));
    project.write("assets/b", "three");
    assert_eq!(list(), (false, "twothree".into()));
}

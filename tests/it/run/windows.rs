//! The cache around `cmd.exe`, batch files and programs with DLLs, and with the paths of Windows.

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;

use irmod::Store;
use irmod::cache::{CacheUse, Run, Surroundings};

use super::project::{HIT, Project, Ran, slangc};
use super::slang::{ENTRY, install};

const FILES: &[&str] = &["--input", "in", "--output", "out"];

fn project() -> Project {
    Project::new(&[("in", "one")])
}

fn shell(project: &Project, options: &[&str], line: &str) -> String {
    project.compare_words(options, &["cmd", "/c", line])
}

/// Long enough for the hash of a new program to be remembered.
fn let_files_settle() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

#[test]
fn a_hit_restores_everything_and_starts_nothing() {
    let project = project();
    let run = || project.run(FILES, &["cmd", "/c", r"echo x>>..\starts& type in >out& echo hm>&2"]);
    let first = run();
    project.remove("out");
    let second = run();
    assert_eq!((&*second.verdict, &second.output), (HIT, &first.output));
    assert_eq!(second.output.stderr, b"hm\r\n");
    assert_eq!((project.read("out"), project.read("../starts")), ("one".into(), "x\r\n".into()));
    assert_eq!((project.stat("hits"), project.stat("misses")), (1.0, 1.0));
}

#[test]
fn a_failure_is_passed_on_and_not_cached() {
    let project = project();
    for _ in 0..2 {
        let verdict = shell(&project, FILES, "echo half >out& exit 7");
        assert_eq!(verdict, "not cached: the command failed (exit code: 7)");
    }
}

#[test]
fn an_edit_during_the_command_is_not_cached() {
    let project = Project::new(&[("in", "one"), ("one", "one"), ("two", "two")]);
    let_files_settle();
    let undone = "type two >in& type in >out& type one >in";
    assert_eq!(shell(&project, FILES, undone), "not cached: while the command ran, in was written");
}

#[test]
fn a_device_or_a_pipe_is_not_cached() {
    let project = project();
    let verdict = shell(&project, &["--output", "NUL"], "type in >NUL");
    assert_eq!(verdict, "not cached: NUL: it is not a regular file");
    let mut command = project.run_command(FILES, &["cmd", "/c", "type in >out"]);
    let verdict = Ran::from(command.stdin(Stdio::piped()).output().unwrap()).verdict;
    assert!(verdict.ends_with("so give it NUL"), "{verdict}");

    let quiet = || shell(&project, FILES, "copy in out >NUL");
    project.remove("out");
    quiet();
    assert_eq!(quiet(), HIT);
}

#[test]
fn racing_runs_compile_once() {
    let project = project();
    project.write("copy.bat", r"@echo x>>..\starts& type in >out");
    let words = [r".\copy.bat", "-o", "out"];
    let start = |_| project.run_command(FILES, &words).stderr(Stdio::null()).spawn().unwrap();
    let children: Vec<_> = (0..4).map(start).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(project.read("out"), "one");
    assert_eq!(project.stat("hits") + project.stat("misses"), 4.0);
    assert_eq!(project.read("../starts").lines().count() as f64, project.stat("misses"));
    assert!(project.stat("hits") > 0.0);
}

#[test]
fn a_batch_file_counts_with_those_that_it_is_seen_to_start() {
    let project = project();
    project.write("outer.bat", "@call \"%~dp0my tools\\tool.cmd\"\r\n");
    let outer = project.root.join("outer.bat");
    for words in [&[outer.to_str().unwrap()][..], &["cmd", "/c", "outer"]] {
        let verdicts = [1, 2, 1].map(|version| {
            project.write("my tools/tool.cmd", format!("@echo v{version}x>out\r\n"));
            let_files_settle();
            project.compare_words(FILES, words)
        });
        assert_eq!(verdicts[1..], ["miss: the compiler changed", HIT]);
    }
}

#[test]
fn a_library_call_runs_in_its_own_folder_however_that_is_spelt() {
    let project = project();
    project.write("tools/copy.bat", "@type in >out");
    let store = Store::open(&project.store).unwrap();
    let run = |folder: &Path| {
        let surroundings = Surroundings::new(folder).variables(std::env::vars_os());
        let run = Run::new("tools/copy.bat", surroundings).inputs(["IN"]).outputs(["out"]);
        let outcome = run.portable(true).execute(&store).unwrap();
        assert_eq!(project.read("out"), "one");
        project.remove("out");
        outcome.cache_use
    };
    assert!(matches!(run(&project.root), CacheUse::Miss(_)));
    assert_eq!(run(&project.root.canonicalize().unwrap()), CacheUse::Hit);
}

fn shaders() -> Project {
    let main = format!("#include \"Sub\\VALUE.h\"\n{ENTRY}");
    Project::new(&[("src/main.slang", &main), ("inc/sub/value.h", "#define VALUE 1\n")])
}

#[test]
#[ignore = "needs slangc"]
fn slangc_finds_its_inputs_under_any_spelling() {
    let project = shaders();
    let root = project.root.to_str().unwrap();
    // slangc itself finds nothing under a path with no drive, such as `\users`.
    let folders = [r"INC\".into(), format!(r"{}\src\..\inc", root.to_lowercase()), "inc.".into()];
    for (value, folder) in (2..).zip(folders) {
        let compiler = slangc("NEW").replace(".exe", "");
        let line = format!(r"{compiler} SRC\Main.slang -I {folder} -target spirv -O0 -o a.spv");
        project.miss_then_hit(&line, "");
        project.rewrite_keeping_time("inc/sub/value.h", format!("#define VALUE {value}\n"));
        let verdict = project.compare(&line).to_lowercase();
        assert!(verdict.starts_with("miss") && verdict.contains("value.h changed"), "{verdict}");
    }
    let line = format!("{} src/main.slang -I {}inc -o a.slang-module", slangc("NEW"), &root[..2]);
    project.uncached(&line, "a drive's current folder");
}

#[test]
#[ignore = "needs slangc"]
fn a_hit_replaces_an_output_that_is_open() {
    let (project, compiler) = (shaders(), slangc("NEW"));
    let words = [&compiler, "src/main.slang", "-Iinc", "-o", "a.slang-module"];
    project.run(&[], &words);
    let output = project.root.join("a.slang-module");
    let compiled = fs::read(&output).unwrap();
    project.write(&output, "old");
    let reader = File::open(&output).unwrap();
    assert_eq!(project.run(&[], &words).verdict, HIT);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert!(fs::read(output).unwrap() == compiled);
}

#[test]
#[ignore = "needs slangc"]
fn a_program_counts_with_the_dlls_that_it_imports() {
    let project = shaders();
    let folder = project.outside("bin");
    // Under these names, irmod knows neither the program nor its library.
    let mut program = fs::read(install("NEW", &folder)).unwrap();
    let (known, unknown) = ("slang-compiler.dll", "other-compiler.dll");
    let at = memchr::memmem::find(&program, known.as_bytes()).unwrap();
    program[at..][..known.len()].copy_from_slice(unknown.as_bytes());
    let tool = folder.join("tool.exe");
    fs::write(&tool, program).unwrap();
    fs::rename(folder.join(known), folder.join(unknown)).unwrap();
    let run = || {
        let_files_settle();
        let words = [tool.to_str().unwrap(), "src/main.slang", "-Iinc", "-o", "a.slang-module"];
        let verdict = project.run(&["--output", "a.slang-module"], &words).verdict;
        project.remove("a.slang-module");
        verdict
    };
    run();
    assert_eq!(run(), HIT);

    // The message for DOS, which the loader never reads.
    let mut library = fs::read(folder.join(unknown)).unwrap();
    let at = memchr::memmem::find(&library, b"This program").unwrap();
    library[at] = b't';
    project.rewrite_keeping_time(folder.join(unknown), library);
    assert_eq!(run(), "miss: the compiler changed");
}

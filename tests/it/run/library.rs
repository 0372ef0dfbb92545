//! `cache::Run` in a program of its own, which is in none of the folders that it compiles in.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use irmod::Store;
use irmod::cache::{CacheUse, Run, RunOutcome, Surroundings};

use super::project::Project;

fn surroundings(folder: &Path) -> Surroundings {
    Surroundings::new(folder).variables([("PATH", std::env::var_os("PATH").unwrap())])
}

/// Four checkouts that differ only in `inc/v.h`, which holds their number.
fn checkouts(project: &Project) -> Vec<PathBuf> {
    let checkout = |number| {
        let copy = project.copy_to(&format!("checkout-{number}"));
        copy.write("inc/v.h", format!("#define V {number}\n"));
        copy.root
    };
    (0..4).map(checkout).collect()
}

fn in_each_at_once(folders: &[PathBuf], job: impl Fn(usize, &Path) + Sync) {
    std::thread::scope(|scope| {
        for (number, folder) in folders.iter().enumerate() {
            let job = &job;
            scope.spawn(move || job(number, folder));
        }
    });
}

#[track_caller]
fn assert_miss(outcome: &RunOutcome) {
    assert!(matches!(outcome.cache_use, CacheUse::Miss(_)), "{outcome:?}");
}

#[test]
fn threads_run_one_command_in_several_folders_and_environments() {
    let project = Project::new(&[("a.c", "#include <v.h>\n"), ("data/x", "x"), ("args", "a.c")]);
    let store = Store::open(&project.store).unwrap();
    in_each_at_once(&checkouts(&project), |number, folder| {
        let run = |mode: &str| {
            let _ = fs::remove_file(folder.join("out"));
            let script = "cat inc/v.h data/x > out; echo $MODE; echo ${HOME-homeless} >&2";
            let surroundings = surroundings(folder).variables([("MODE", mode), ("CPATH", "inc")]);
            let run = Run::new("sh", surroundings).args(["-c", script, "@args"]);
            let run = run.inputs(["data"]).outputs(["out"]).portable(true).variables(["MODE"]);
            let outcome = run.execute(&store).unwrap();
            assert_eq!(outcome.stdout, format!("{mode}\n").as_bytes());
            assert_eq!(outcome.stderr, b"homeless\n");
            (outcome.cache_use, fs::read_to_string(folder.join("out")).unwrap())
        };
        let miss = |cause: &str| CacheUse::Miss(cause.into());
        let text = format!("#define V {number}\nx");
        assert_eq!(run("fast"), (miss("this is the first compile here"), text.clone()));
        assert_eq!(run("fast"), (CacheUse::Hit, text.clone()));
        assert_eq!(run("slow"), (miss("the variable MODE changed"), text));
        fs::write(folder.join("inc/v.h"), number.to_string()).unwrap();
        assert_eq!(run("slow"), (miss("inc/v.h changed"), format!("{number}x")));
    });
}

#[test]
fn equal_runs_on_several_threads_compile_once() {
    let project = Project::new(&[("in", "one")]);
    let store = Store::open(&project.store).unwrap();
    in_each_at_once(&vec![project.root.clone(); 4], |_, folder| {
        let script = "echo >> ../starts; sleep 0.2; cat in > out";
        let run = Run::new("sh", surroundings(folder)).args(["-c", script]);
        assert!(run.inputs(["in"]).outputs(["out"]).execute(&store).unwrap().status.success());
    });
    assert_eq!((project.read("out"), project.read("../starts")), ("one".into(), "\n".into()));
}

#[test]
#[ignore = "needs glslc"]
fn threads_compile_in_several_folders() {
    let source =
        "#version 450\n#include \"v.h\"\nlayout(local_size_x = V + 1) in;\nvoid main() {}\n";
    let project = Project::new(&[("a.comp", source)]);
    let store = Store::open(&project.store).unwrap();
    in_each_at_once(&checkouts(&project), |number, folder| {
        let words = ["-S", "-Iinc", "a.comp", "-o", "a.txt", "-MD"];
        let run = Run::new("glslc", surroundings(folder)).args(words);
        assert_miss(&run.execute(&store).unwrap());
        fs::remove_file(folder.join("a.txt")).unwrap();
        assert_eq!(run.execute(&store).unwrap().cache_use, CacheUse::Hit);
        let text = fs::read_to_string(folder.join("a.txt")).unwrap();
        assert!(text.contains(&format!("LocalSize {} 1 1", number + 1)), "{text}");
    });
}

#[test]
fn a_command_gets_the_streams_that_it_is_given() {
    let project = Project::new(&[("typed", "hello")]);
    let store = Store::open(&project.store).unwrap();
    project.write_script("tool", "cat; echo > out; echo warning >&2");
    for outputs in [&["out"][..], &[]] {
        let surroundings = surroundings(&project.root)
            .stdin(File::open(project.root.join("typed")).unwrap())
            .stdout(File::create(project.outside("log")).unwrap());
        let outcome = Run::new("./tool", surroundings).outputs(outputs).execute(&store).unwrap();
        let CacheUse::Uncached(cause) = outcome.cache_use else { panic!("{outcome:?}") };
        assert!(!cause.contains("--"), "{cause}");
        assert_eq!((&*outcome.stdout, &*outcome.stderr), (&b""[..], &b"warning\n"[..]));
        assert_eq!(project.read("../log"), "hello");
    }
}

#[test]
fn a_missing_folder_is_named() {
    let project = Project::new(&[]);
    let store = Store::open(&project.store).unwrap();
    let folder = project.outside("nowhere");
    let error = Run::new("true", surroundings(&folder)).execute(&store).unwrap_err();
    assert_eq!(error.file(), folder.to_str());
}

#[test]
#[ignore = "needs strace"]
fn with_a_limit_of_one_no_thread_is_started() {
    let project = Project::new(&[]);
    let module = crate::support::fixture_bytes("spirv/blur.comp.spv");
    (0..20).for_each(|number| project.write(format!("in/{number}.spv"), &module));
    let starts_thread = |limit: &str, line: &str| {
        let mut words = vec!["strace", "-o", "../trace", "-e", "clone,clone3"];
        words.push(env!("CARGO_BIN_EXE_irmod"));
        words.extend(line.split(' '));
        assert!(project.with_variable("IRMOD_THREADS", limit).direct(&words).status.success());
        project.read("../trace").contains("CLONE_THREAD")
    };
    assert!(starts_thread("2", "verify in"));
    assert!(!starts_thread("1", "verify in"));
    for _miss_then_hit in 0..2 {
        assert!(!starts_thread("1", "run --input in --output out -- cp in/0.spv out"));
    }
    assert_eq!(project.stat("hits"), 1.0);
}

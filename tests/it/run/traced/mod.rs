//! Real compilers under `strace`, on seeded awkward projects. Whenever a run is cached, a hit must
//! look at every path that the compiler looks at, and read every file that it reads.
//!
//! `IRMOD_SEEDS=100..900` tries other projects than the usual few.

mod awkward;
mod moved;
mod trace;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use proptest::prelude::RngExt;

use super::dxc::dxc;
use super::project::{HIT, Project, Ran, Tree, slangc};
use super::slang_downstream::library_path;
use awkward::{Awkward, Language};
use trace::Trace;

fn seeds(usual: u64) -> Range<u64> {
    let Ok(range) = std::env::var("IRMOD_SEEDS") else { return 0..usual };
    let (start, end) = range.split_once("..").expect("IRMOD_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

fn check_seeds(compiler: &str, language: Language, usual: u64) {
    let installation = Trace::of_command(&Awkward::bare(compiler, language).with_any_output()).0;
    let (mut awkward, mut cached) = (0, 0);
    for seed in seeds(usual) {
        let mut case = Awkward::new(compiler, language, seed).with_any_output();
        let verdict = check(&mut case, &installation);
        println!("seed {seed}: {verdict}");
        let is_cached = verdict.starts_with("miss");
        if case.is_ordinary {
            assert!(is_cached, "an ordinary project is {verdict}\n{case}");
        } else {
            awkward += 1;
            cached += u32::from(is_cached);
        }
    }
    assert!(cached * 4 >= awkward, "{cached} cached runs of {awkward} show little");
}

/// Checks each of `lines` in an ordinary project. They may name the files `limits.conf` and `passes.conf`.
fn check_options(compiler: &str, language: Language, lines: &[&str]) {
    for line in lines {
        let complete = |mut case: Awkward| {
            case.project = case.project.with_variable("LD_LIBRARY_PATH", library_path());
            case.project.write("limits.conf", "MaxLights 32\n");
            case.project.write("passes.conf", "--strip-debug\n-O\n");
            case.with_words(line)
        };
        let installation = Trace::of_command(&complete(Awkward::bare(compiler, language))).0;
        let mut case = complete(Awkward::new(compiler, language, 0));
        // From a source with an entry point, no two runs make the same module.
        if line.contains("-embed-downstream-ir") {
            case.replace_source("base/m_0.slang");
        }
        let verdict = check(&mut case, &installation);
        assert!(verdict.starts_with("miss"), "{verdict}\n{case}");
    }
}

/// Gives the verdict of the first run. `installation` is what the compiler needs for any source.
fn check(case: &mut Awkward, installation: &Trace) -> String {
    let project = &case.project;
    let before = project.tree();
    let Ran { verdict, output: missed } = project.run(&case.options(), &case.words());
    let compiled = project.take_new_files(&before);
    // Without a depfile, that would have been a stale entry.
    assert!(!verdict.contains("did not foresee"), "{verdict}\n{case}");
    if !verdict.starts_with("miss") {
        return verdict;
    }

    let (compiler, direct) = Trace::of_command(case);
    let written = project.take_new_files(&before);
    let (irmod, hit) = Trace::of_irmod(case);
    let restored = project.take_new_files(&before);
    let hit = Ran::from(hit);
    assert_eq!((&*hit.verdict, &hit.output, &missed), (HIT, &direct, &direct), "{case}");
    assert!(restored == written && compiled == written, "other outputs\n{case}");

    assert_reads_are_hashed(case, &compiler, [&irmod, installation], &written);
    let scratch = project.outside("");
    // Of a declared command, irmod cannot know the system's folders.
    let is_ours = |path: &&PathBuf| path.starts_with(&scratch) || !case.is_declared();
    // dxc gives this name to a stream in its memory, and only asks whether such a file is a link.
    let is_in_memory = |path: &&PathBuf| path.ends_with("output.bc");
    // It also asks the C library for locales, to convert text with.
    let is_no_input = |path: &&PathBuf| is_in_memory(path) || path.starts_with("/usr/lib/locale");
    for path in compiler.looked_at.iter().filter(is_ours).filter(|path| !is_no_input(path)) {
        let is_known = irmod.looked_at.contains(path) || installation.looked_at.contains(path);
        assert!(is_known || is_output(project, path, &written), "{path:?} is not tried\n{case}");
    }

    // What irmod looks at must also count.
    let is_source = |path: &&PathBuf| {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let is_input = ["h", "c", "comp", "hlsl", "slang", "spv"].contains(&extension);
        path.starts_with(&scratch) && is_input && !is_output(project, path, &written)
    };
    let sources: Vec<_> = compiler.looked_at.iter().filter(is_source).collect();
    let any_source = sources[case.random.random_range(0..sources.len())];
    let configuration = compiler
        .read
        .iter()
        .find(|path| path.starts_with(&scratch) && path.extension().is_some_and(|it| it == "conf"));
    let path = configuration.unwrap_or(any_source);
    let old = fs::read(path).unwrap_or_default();
    project.write(path, [&old[..], b"\n"].concat());
    let after_edit = project.run(&case.options(), &case.words()).verdict;
    assert_ne!(after_edit, HIT, "{path:?} does not count\n{case}");
    verdict
}

/// Each file that the compiler read must be an output, or have been read in one of the `known` traces.
fn assert_reads_are_hashed(case: &Awkward, compiler: &Trace, known: [&Trace; 2], written: &Tree) {
    for path in &compiler.read {
        let is_known = known.iter().any(|trace| trace.read.contains(path));
        assert!(
            is_known || is_output(&case.project, path, written),
            "{path:?} is not hashed\n{case}"
        );
    }
}

fn is_output(project: &Project, path: &Path, written: &Tree) -> bool {
    path.strip_prefix(&project.root).is_ok_and(|name| written.contains_key(name))
}

#[test]
#[ignore = "needs glslc and strace"]
fn glslc() {
    check_seeds("glslc", Language::Shaderc, 16);
}

#[test]
#[ignore = "needs glslangValidator and strace"]
fn glslang() {
    check_seeds("glslangValidator", Language::Glslang, 16);
}

#[test]
#[ignore = "needs slangc and strace"]
fn old_slangc() {
    check_seeds(&slangc("OLD"), Language::Slang, 8);
}

#[test]
#[ignore = "needs slangc and strace"]
fn new_slangc() {
    check_seeds(&slangc("NEW"), Language::Slang, 8);
}

#[test]
#[ignore = "needs dxc and strace"]
fn dxc_driver() {
    check_seeds(&dxc(), Language::Hlsl, 24);
}

#[test]
#[ignore = "needs glslc, spirv-opt, dxc and strace"]
fn options_that_name_files() {
    check_options(
        "glslc",
        Language::Shaderc,
        &["-flimit-file limits.conf", "-flimit-filelimits.conf"],
    );
    check_options("spirv-opt", Language::Spirv, &["-O -o out", "-Oconfig=passes.conf -o out"]);
    check_options(&dxc(), Language::Hlsl, &["-Tcs_6_0 -setprivate limits.conf -Fo out"]);
}

#[test]
#[ignore = "needs slangc, its optimiser and strace"]
fn options_for_what_slangc_calls() {
    let lines = [
        "-target spirv -separate-debug-info -o out.spv",
        "-target spirv -g -separate-debug-info -o out.spv",
        "-target spirv -embed-downstream-ir -o out.slang-module",
        "-target spirv -source-embed-style u32 -o out.spv",
        "-target spirv -Xglslang -w -Xdxc... -HV 2018 -X. -o out",
    ];
    check_options(&slangc("NEW"), Language::Slang, &lines);
}

#[test]
#[ignore = "needs cpp and strace"]
fn a_declared_preprocessor() {
    check_seeds("cpp", Language::C, 32);
}

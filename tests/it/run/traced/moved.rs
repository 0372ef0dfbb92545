//! The same seeded projects, compiled in one folder and asked for in another: with other names for
//! the outputs, and with definitions that no source can reach.

use super::awkward::{Awkward, Language};
use super::trace::Trace;
use super::{assert_reads_are_hashed, seeds};
use crate::run::dxc::dxc;
use crate::run::project::{HIT, Ran, slangc};

/// What puts a path or the command line in an output.
const RECORDING: [&str; 4] = ["-g", "/Zi", "out.slang-module", "-separate-debug-info"];

fn check_seeds(compiler: &str, language: Language, usual: u64) {
    let installation = Trace::of_command(&Awkward::bare(compiler, language).with_any_output()).0;
    let mut hits = 0;
    for seed in seeds(usual) {
        let new_case =
            || Awkward::new(compiler, language, seed).with_absolute_paths().with_any_output();
        let first = new_case().with_words("-DIDLE=1 -DQUIET");
        let verdict = first.project.run(&[], &first.words()).verdict;
        let mut second = new_case().with_outputs_renamed().with_words("-DQUIET=2 -DOTHER=0");
        second.project.store.clone_from(&first.project.store);
        let is_hit = check(&second, &installation);
        println!("seed {seed}: {verdict}, and then a hit: {is_hit}");
        let records = first.words().iter().any(|word| RECORDING.contains(word));
        assert!(is_hit || records || !first.is_ordinary, "{verdict}\n{second}");
        hits += u32::from(is_hit);
    }
    assert!(hits > 0);
}

/// Whether it is a hit, which has then read all that the compiler reads and written what it writes.
fn check(case: &Awkward, installation: &Trace) -> bool {
    let project = &case.project;
    let before = project.tree();
    let (irmod, output) = Trace::of_irmod(case);
    let restored = project.take_new_files(&before);
    let Ran { verdict, output } = Ran::from(output);
    if verdict != HIT {
        return false;
    }
    let (compiler, direct) = Trace::of_command(case);
    let written = project.take_new_files(&before);
    assert_eq!(output, direct, "{case}");
    assert!(restored == written, "other outputs\n{case}");
    assert_reads_are_hashed(case, &compiler, [&irmod, installation], &written);
    true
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
fn slang() {
    check_seeds(&slangc("NEW"), Language::Slang, 12);
}

#[test]
#[ignore = "needs dxc and strace"]
fn dxc_driver() {
    check_seeds(&dxc(), Language::Hlsl, 16);
}

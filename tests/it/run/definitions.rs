//! Which `-D` options are left out of a key. Every verdict is held against the compiler's own run.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::project::{HIT, Project, slangc};
use super::slang::ENTRY;

/// Each of `FOG`, `USE_RAIN`, `SNOW2` and `HAIL` is reached in a way of its own.
const MATERIAL: &str = "\
#define JOIN(a, b) a ## b
#ifdef FOG
#define A 1
#else
#define A 0
#endif
#define B JOIN(USE_, RAIN)
#define C SN\\\nOW2
#ifndef CHOICE
#define CHOICE 0
#endif
#define VALUE (A + 2 * B + 4 * C + 8 * CHOICE)
";

fn project() -> Project {
    let glsl = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"material.h\"\n\
         layout(binding = 0) buffer Out { int value; };\nvoid main() { value = VALUE; }\n";
    Project::new(&[
        ("material.h", MATERIAL),
        ("s.comp", glsl),
        ("s.slang", &format!("#include \"material.h\"\n{ENTRY}")),
    ])
}

/// Compiles seeded sets of definitions, in seeded orders and to outputs of seeded names. Only the
/// first compile of each set of definitions that count may miss.
fn check_permutations(line: &str, rounds: u8) {
    let project = project();
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[rounds; 32]);
    let mut compiled = Vec::new();
    for round in 0..rounds {
        let mut any_of = |choices: &[&'static str]| choices[random.random_range(0..choices.len())];
        let counting = [
            any_of(&["-DFOG", ""]),
            any_of(&["-DUSE_RAIN=0", "-DUSE_RAIN=1"]),
            any_of(&["-DSNOW2=0", "-DSNOW2=1"]),
            any_of(&["-DCHOICE=HAIL -DHAIL=1", "-DCHOICE=HAIL -DHAIL=2"]),
        ];
        let idle =
            [any_of(&["-DSHADOWS=1", "-D_SHADOWS=0", ""]), any_of(&["-DFOGGY", "-Dunused=0.5"])];
        let mut words: Vec<_> = counting.iter().chain(&idle).copied().collect();
        words.sort_by_cached_key(|_| random.random::<u32>());
        let verdict = project.compare(&format!("{line} {} -o {round}.spv", words.join(" ")));
        assert_eq!(verdict == HIT, compiled.contains(&counting), "{words:?}: {verdict}");
        compiled.push(counting);
    }
    let distinct: std::collections::BTreeSet<_> = compiled.iter().collect();
    assert!(distinct.len() < compiled.len(), "no set came twice");
}

#[test]
#[ignore = "needs glslc"]
fn glslc() {
    check_permutations("glslc s.comp", 24);
}

#[test]
#[ignore = "needs glslangValidator"]
fn glslang() {
    check_permutations("glslangValidator -V s.comp", 24);
}

#[test]
#[ignore = "needs slangc"]
fn slang() {
    check_permutations(&format!("{} s.slang -target spirv -O0", slangc("NEW")), 12);
}

#[test]
#[ignore = "needs glslc, glslangValidator and slangc"]
fn definitions_count_as_typed_wherever_they_could_act() {
    let project = project();
    let needed = "-DUSE_RAIN=1 -DSNOW2=1";
    let slang = format!("{} s.slang", slangc("NEW"));
    for (line, first, second) in [
        // These record the definitions.
        ("glslangValidator -V -g s.comp", "-DIDLE -DFOG", "-DFOG -DIDLE"),
        (&format!("{slang} -target spirv -O0 -g -o a.spv"), "-DIDLE=1", "-DIDLE=2"),
        (&format!("{slang} -o a.slang-module"), "-DIDLE=1", "-DIDLE=2"),
        // The order decides these.
        ("glslangValidator -V s.comp", "-DFOG -UFOG", "-UFOG -DFOG"),
        ("glslc s.comp", "-DCHOICE=1 -DCHOICE=2", "-DCHOICE=2 -DCHOICE=1"),
        // The compiler has something to say about the second.
        ("glslc s.comp -O", "-DIDLE", "-DID__LE"),
        ("glslc s.comp -Os", "-DIDLE", "-DGL_IDLE"),
        ("glslc s.comp -S", "-DIDLE", "-DVULKAN=7"),
        ("glslangValidator -V -Od s.comp", "-DIDLE=1", "-DIDLE=1e"),
        (&format!("{slang} -entry main -o a.hlsl"), "-DIDLE=u0", "-DNV_SHADER_EXTN_SLOT=u0"),
    ] {
        assert!(project.compare(&format!("{line} {needed} {first}")).starts_with("miss"), "{line}");
        assert_ne!(project.compare(&format!("{line} {needed} {second}")), HIT, "{line} {second}");
    }
}

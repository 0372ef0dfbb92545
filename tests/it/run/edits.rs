//! Seeded random edits to a small project, with every cached build held against an uncached one.
//!
//! `IRMOD_EDITS` makes the runs longer, and other than the usual ones.

use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::glsl::SHADER;
use super::project::{HIT, Project, slangc};
use super::slang::ENTRY;

/// A file that may be missing, or have one of its variants, with `N` standing for a number.
struct Slot {
    path: String,
    variants: &'static [&'static str],
}

fn slots(folders: &[&str], names: &[&str], variants: &'static [&'static str]) -> Vec<Slot> {
    let paths =
        folders.iter().flat_map(|folder| names.iter().map(move |name| format!("{folder}/{name}")));
    paths.map(|path| Slot { path, variants }).collect()
}

/// Edits, builds, and often takes the edit back, which is where a stale hit would show.
fn edit_and_build(project: &Project, slots: &[Slot], lines: &[String], usual_steps: u8) {
    let steps = std::env::var("IRMOD_EDITS").map_or(usual_steps, |steps| steps.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[steps; 32]);
    let (mut hits, mut misses) = (0, 0);
    let mut build = |line: &str| {
        let verdict = project.compare(line);
        println!("{verdict}");
        match verdict.split(": ").collect::<Vec<_>>()[..] {
            [HIT] => hits += 1,
            ["miss", ..] => misses += 1,
            _ => assert!(verdict.contains("the command failed"), "{verdict}"),
        }
        verdict.starts_with("not cached")
    };
    let mut line = &lines[0];
    build(line);
    for _ in 0..steps {
        if random.random_ratio(1, 5) {
            line = &lines[random.random_range(0..lines.len())];
            build(line);
        }
        let Slot { path, variants } = &slots[random.random_range(0..slots.len())];
        let old = fs::read(project.root.join(path)).ok();
        let variant = variants[random.random_range(0..variants.len())];
        let text = variant.replace('N', &random.random_range(1..5).to_string());
        println!("{path}: {text:?}");
        if old.is_some() && random.random_ratio(1, 3) {
            project.remove(path);
        } else if path.ends_with(".slang-module") {
            // Compiled apart, so that no source stays behind.
            project.write("../apart/lib.slang", text);
            project.write(path, "");
            let compiler = line.split(' ').next().unwrap();
            assert!(project.direct(&[compiler, "../apart/lib.slang", "-o", path]).status.success());
        } else {
            project.write(path, text);
        }
        if build(line) || random.random_ratio(1, 3) {
            match old {
                Some(bytes) => project.write(path, bytes),
                None => project.remove(path),
            }
            build(line);
        }
    }
    assert!(hits > 0 && misses > steps / 4, "{hits} hits and {misses} misses show little");
}

/// `shader` is the text of `src/s.comp`, which each line compiles.
fn edit_includes(shader: &str, lines: &[&str], steps: u8) {
    let project = Project::new(&[
        ("src/s.comp", shader),
        ("pdb/.keep", ""),
        ("late/sub/a.h", "#define A 1\n#include \"b.h\"\n"),
        ("late/b.h", "#define B 1\n"),
    ]);
    let a = &[
        "#define A N\n#include \"b.h\"\n",
        "#define A N\r\n# include /* \" */ <b.h>\r\n",
        "#define A N\n#if N > 2\n#inc\\\nlude \"../b.h\"\n#else\n#define B 0\n#endif\n",
    ];
    let mut all = slots(&["src", "early", "late"], &["sub/a.h"], a);
    let folders = ["src", "src/sub", "early", "early/sub", "late", "late/sub"];
    all.extend(slots(&folders, &["b.h"], &["#define B N\n", "#define B (N * 7) // b\n"]));
    let lines: Vec<_> =
        lines.iter().map(|line| format!("{line} -Iearly -Ilate src/s.comp")).collect();
    edit_and_build(&project, &all, &lines, steps);
}

#[test]
#[ignore = "needs glslc"]
fn glslc() {
    edit_includes(SHADER, &["glslc -o s.spv", "glslc -g -MD -o s.spv"], 16);
}

#[test]
#[ignore = "needs glslangValidator"]
fn glslang() {
    edit_includes(
        SHADER,
        &["glslangValidator -V -o s.spv", "glslangValidator -V -g --depfile s.d -o s.spv"],
        16,
    );
}

#[test]
#[ignore = "needs dxc"]
#[cfg(target_os = "linux")]
fn dxc() {
    use super::dxc::{SHADER, dxc};

    let lines = [
        "-Fo s.dxil -Fre s.refl -Frs s.root -Fh s.h -DSIGNED",
        "/Zi /Fos.dxil /Fd pdb/",
        "-spirv -Zi -Fo s.spv",
        "-MD -MF s.d -Fo s.dxil",
    ];
    let lines = lines.map(|line| format!("{} -T cs_6_0 {line}", dxc()));
    edit_includes(SHADER, &lines.each_ref().map(String::as_str), 24);
}

#[test]
#[ignore = "needs slangc"]
fn slang() {
    let main =
        format!("module main;\nimport my_lib;\n__include part;\n#define VALUE f() + p()\n{ENTRY}");
    let project = Project::new(&[
        ("src/main.slang", &main),
        ("late/my-lib.slang", "#include \"v.h\"\npublic int f() { return V; }\n"),
        ("late/part.slang", "implementing main;\nint p() { return 1; }\n"),
        ("late/v.h", "#define V 1\n"),
    ]);
    let folders = ["src", "early", "late"];
    let library = &[
        "\u{feff}#include \"v.h\"\r\npublic int f() { return V + N; }\r\n",
        "#include <v.h>\n#warning N\npublic int f() { return V; }\n",
    ];
    let mut all = slots(&folders, &["my_lib.slang", "my-lib.slang"], library);
    all.extend(slots(&folders, &["my_lib.slang-module"], &["public int f() { return N0; }"]));
    all.extend(slots(&folders, &["part.slang"], &["implementing main;\nint p() { return N; }"]));
    all.extend(slots(&folders, &["v.h"], &["#define V N\n"]));
    let lines = ["-target spirv -O0 -o main.spv -depfile main.d", "-o main.slang-module"];
    let lines = lines
        .map(|line| format!("{} src/main.slang -I early -I late -I src {line}", slangc("NEW")));
    edit_and_build(&project, &all, &lines, 10);
}

#[test]
fn content_counts_and_times_do_not() {
    let project = Project::new(&[("in", "one")]);
    let words =
        if cfg!(windows) { ["cmd", "/c", "type in >out"] } else { ["sh", "-c", "cat in > out"] };
    let copy = || project.compare_words(&["--input", "in", "--output", "out"], &words);
    copy();
    project.rewrite_keeping_time("in", "two");
    assert_eq!(copy(), "miss: in changed");
    project.write("in", "one");
    assert_eq!(copy(), HIT);
}

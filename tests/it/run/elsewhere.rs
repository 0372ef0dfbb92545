//! A result from one checkout, used in another and held against what the compiler makes there.

use std::fs;
use std::path::Path;

use irmod::Module;
use irmod::store::Blob;

use super::dxc::dxc;
use super::glsl::SHADER;
use super::project::{HIT, Project, slangc};
use super::slang::{ENTRY, install};

/// Sources that warn, with one include in the checkout and one in the build folder.
fn sources() -> Project {
    let slang = format!(
        "import lib;\n#include \"../inc/sub/a.h\"\n#warning careful\n#define VALUE f() + A + B\n{ENTRY}"
    );
    Project::new(&[
        ("src/s.comp", SHADER),
        ("src/main.slang", &slang),
        ("inc/lib.slang", "public int f() { int x = 1.5; return x; }\n"),
        ("inc/sub/a.h", "#define A 1\n#include \"generated.h\"\n"),
    ])
}

/// A build folder, and the sources that it is for. `ROOT` and `BUILD` in a line stand for them.
struct Build {
    sources: String,
    folder: Project,
}

impl Build {
    fn new(original: &Project, sources: &str, folder: &str) -> Self {
        let sources = original.copy_to(sources).root.display().to_string();
        let folder = Project { root: original.outside(folder), ..original.clone() };
        folder.write("generated.h", "#define B 2\n");
        Self { sources, folder }
    }

    /// Gives the verdict, which the compiler's own run has confirmed.
    fn compare(&self, line: &str) -> String {
        let build = self.folder.root.to_str().unwrap();
        let spell = |word: &str| word.replace("ROOT", &self.sources).replace("BUILD", build);
        let words: Vec<_> = line.split_whitespace().map(spell).collect();
        self.folder.compare_words(&[], &words.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

/// In the first, the build folder sorts before the sources. In the second, it sorts after them.
fn builds(original: &Project) -> [Build; 3] {
    let through_link = Build::new(original, "real/sources", "z");
    through_link.folder.link("../link", "real");
    [
        Build::new(original, "first secret", "first secret/build/debug"),
        Build::new(original, "my $work #2/é [x]", "out/of tree/debug"),
        Build { sources: original.outside("link/sources").display().to_string(), ..through_link },
    ]
}

fn check_all_hit(lines: &[String]) {
    let [first, others @ ..] = builds(&sources());
    for line in lines {
        assert!(first.compare(&line.replace("NAME", "one")).starts_with("miss"), "{line}");
        for other in &others {
            assert_eq!(other.compare(&line.replace("NAME", "two#$")), HIT, "{line}");
        }
    }
}

#[test]
#[ignore = "needs glslc"]
fn glslc_hits() {
    let lines = [
        "-o NAME.spv -MD -MF NAME.d",
        "-O -o BUILD/NAME.spv -MD",
        "-Os -MD -MT NAME -MF BUILD/NAME.d -o out.spv",
        "-E",
        "-S -o NAME.spvasm",
    ];
    check_all_hit(&lines.map(|line| format!("glslc -I ROOT/inc/ -IBUILD ROOT/src/s.comp {line}")));
}

#[test]
#[ignore = "needs glslc and glslangValidator"]
fn a_long_depfile_is_in_the_order_that_the_compiler_gives_it_there() {
    let project = sources();
    let mut header = String::from("// Needs #include \"part9.h\", below.\n");
    for number in 0..35 {
        header += &format!("#include \"part{number}.h\"\n");
        project
            .write(format!("inc/part{number}.h"), format!("#include \"leaf{}.h\"\n", number / 2));
        project.write(format!("inc/leaf{}.h", number / 2), "\n");
    }
    project.write("inc/sub/a.h", header + "#define A 1\n#include \"generated.h\"\n");
    let [first, others @ ..] = builds(&project);
    for compiler in ["glslc -MD", "glslangValidator -V --depfile a.d"] {
        let line = format!("{compiler} -IROOT/inc -IBUILD ROOT/src/s.comp -o a.spv");
        assert!(first.compare(&line).starts_with("miss"));
        assert!(others.iter().all(|other| other.compare(&line) == HIT));
    }
}

#[test]
#[ignore = "needs glslc, glslangValidator and dxc"]
fn a_header_that_is_reached_by_two_paths_hits() {
    let project = sources();
    let guarded =
        |name: &str, text: &str| format!("#ifndef {name}\n#define {name}\n{text}\n#endif\n");
    project.write(
        "inc/sub/a.h",
        "#include \"lib/l.h\"\n#include \"util/u.h\"\n#define A 1\n#define B 2\n",
    );
    project.write("inc/lib/l.h", "#include \"../util/u.h\"\n");
    project.write("inc/util/u.h", guarded("U", "#include \"v.h\"\n#include \"../deep/d.h\""));
    project.write("inc/util/v.h", "\n");
    project.write("inc/deep/d.h", "#include \"e.h\"\n");
    project.write("inc/deep/e.h", "\n");
    project.write("src/s.hlsl", "#include \"sub/a.h\"\n[numthreads(A, B, 1)] void main() {}\n");
    let [first, _, other] = builds(&project);
    for line in [
        "glslc ROOT/src/s.comp -MD".to_owned(),
        "glslc ROOT/src/s.comp -E".to_owned(),
        "glslangValidator -V ROOT/src/s.comp --depfile a.d".to_owned(),
        format!("{} -Tcs_6_0 ROOT/src/s.hlsl -MD -MF a.d", dxc()),
    ] {
        let line = format!("{line} -IROOT/inc");
        assert!(first.compare(&line).starts_with("miss"));
        assert_eq!(other.compare(&line), HIT, "{line}");
    }
}

#[test]
#[ignore = "needs glslangValidator, slangc and dxc"]
fn a_warning_about_a_definition_serves_only_the_same_definitions() {
    let project = sources();
    project.write("src/q.hlsl", format!("#define VALUE 1\n{ENTRY}"));
    project.write("src/q.frag", "#version 450\nvoid main() {}\n");
    let [first, _, other] = builds(&project);
    for line in [
        format!("{} -Tcs_6_0 ROOT/src/q.hlsl -Fo a.dxil -DVALUE=2", dxc()),
        format!("{} ROOT/src/q.hlsl -entry main -o a.glsl -DVALUE=2", slangc("NEW")),
        "glslangValidator -V -r ROOT/src/q.frag -DVALUE=1.0hf".to_owned(),
    ] {
        first.compare(&format!("{line} -DIDLE"));
        assert_eq!(other.compare(&format!("{line} -DIDLE")), HIT, "{line}");
        assert_ne!(other.compare(&line.replace("-DVALUE", "-DIDLE -DVALUE")), HIT, "{line}");
    }
}

#[test]
#[ignore = "needs glslangValidator"]
fn glslang_hits() {
    let lines = [
        "-IROOT/inc -V -o NAME.spv --depfile BUILD/NAME.d",
        "-IROOT/src/../inc/ -V --vn code -o BUILD/NAME.h --depfile NAME.d",
        "-IROOT/inc -E",
    ];
    check_all_hit(&lines.map(|line| format!("glslangValidator -IBUILD ROOT/src/s.comp {line}")));
}

#[test]
#[ignore = "needs slangc"]
fn slangc_hits() {
    let lines = [
        ("NEW", "-target spirv -O0 -o BUILD/NAME.spv -depfile NAME.d"),
        ("NEW", "-entry main -o NAME.hlsl -depfile NAME.d -reflection-json NAME.json"),
        ("OLD", "-entry main -target metal"),
    ];
    check_all_hit(&lines.map(|(release, line)| {
        format!("{} ROOT/src/main.slang -I ROOT/inc -I BUILD {line}", slangc(release))
    }));
}

#[test]
#[ignore = "needs slangc"]
fn a_compiler_that_is_installed_elsewhere_hits() {
    let project = sources();
    let [first, second, _] = builds(&project);
    let line = "ROOT/src/main.slang -I ROOT/inc -I BUILD -entry main -o a.hlsl -depfile a.d";
    assert!(first.compare(&format!("{} {line}", slangc("NEW"))).starts_with("miss"));
    let moved = install("NEW", &project.outside("bin"));
    assert_eq!(second.compare(&format!("{moved} {line}")), HIT);
}

#[test]
#[ignore = "needs glslc and slangc"]
fn a_path_that_is_really_in_the_output_is_a_miss_that_says_so() {
    let [first, second, _] = builds(&sources());
    let slang = format!("{} ROOT/src/main.slang -I ROOT/inc -I BUILD", slangc("NEW"));
    for (line, cause) in [
        ("glslc -IROOT/inc -IBUILD ROOT/src/s.comp -g".to_owned(), "`-g` puts paths in the output"),
        (format!("{slang} -target spirv -g -O0 -o b.spv"), "`-g` puts paths in the output"),
        (format!("{slang} -o c.slang-module"), "`c.slang-module` puts paths in the output"),
    ] {
        first.compare(&line);
        let verdict = second.compare(&line);
        assert!(verdict.starts_with("miss") && verdict.ends_with(cause), "{verdict}");
        assert_eq!(second.compare(&line), HIT);
    }
}

#[test]
#[ignore = "needs slangc"]
fn a_path_that_a_source_spells_stays_as_it_is() {
    let project = sources();
    let header = project.outside("first secret/inc/sub/a.h");
    project.write(
        "inc/lib.slang",
        format!("#warning see {}\npublic int f() {{ return 1; }}", header.display()),
    );
    let [first, second, _] = builds(&project);
    let line =
        format!("{} ROOT/src/main.slang -IROOT/inc -IBUILD -entry main -o a.glsl", slangc("NEW"));
    assert!(first.compare(&line).ends_with("the messages hold a path"));
    assert!(second.compare(&line).starts_with("miss"));
}

#[test]
#[ignore = "needs glslc"]
fn the_same_files_in_other_search_folders_are_a_miss() {
    let project = Project::new(&[
        ("s.comp", &SHADER.replace("sub/a.h", "a.h")),
        ("one/a.h", "#define A 1\n#define B 1\n"),
        ("two/a.h", "#define A 2\n#define B 2\n"),
    ]);
    let build = Build::new(&project, "sources", "build");
    for folders in ["-IROOT/one -IROOT/two", "-IROOT/two -IROOT/one", "-IROOT/none -IROOT/two"] {
        assert!(build.compare(&format!("glslc ROOT/s.comp {folders}")).starts_with("miss"));
    }
    assert_eq!(build.compare("glslc ROOT/s.comp -IROOT/missing -IROOT/two"), HIT);
}

#[test]
#[ignore = "needs glslc"]
fn two_names_for_one_output_are_not_cached() {
    let [build, ..] = builds(&sources());
    build.compare("glslc -IROOT/inc -IBUILD ROOT/src/s.comp -o a -MD -MF BUILD/b");
    let verdict = build.compare("glslc -IROOT/inc -IBUILD ROOT/src/s.comp -o a -MD -MF BUILD/a");
    assert!(verdict.ends_with("it is the same file as another output"), "{verdict}");
}

/// The bytes of each entry that is no shader.
fn plain_entries(remote: &Path) -> Vec<Vec<u8>> {
    const HASH_AND_COST: usize = 40;
    let files = walkdir::WalkDir::new(remote).into_iter().map(Result::unwrap);
    let contents = files.filter_map(|file| fs::read(file.path()).ok());
    let modules =
        contents.filter_map(|it| Module::from_bytes(it.get(HASH_AND_COST..)?.to_vec()).ok());
    modules.filter_map(|module| Some(Blob::of(&module)?.to_vec())).collect()
}

#[test]
#[ignore = "needs glslangValidator and slangc"]
fn a_remote_serves_another_machine_and_learns_no_path() {
    let project = sources();
    let remote = project.outside("remote");
    let project = project.with_variable("IRMOD_REMOTE", format!("file://{}", remote.display()));
    let [first, mut second, _] = builds(&project);
    second.folder.store = project.outside("another store");
    for line in [
        "glslangValidator -V -IROOT/inc -IBUILD ROOT/src/s.comp -o BUILD/s.spv --depfile s.d"
            .into(),
        format!(
            "{} ROOT/src/main.slang -IROOT/inc -IBUILD -entry main -o a.hlsl -depfile a.d",
            slangc("NEW")
        ),
    ] {
        assert!(first.compare(&line).starts_with("miss"));
        assert_eq!(second.compare(&line), HIT);
    }
    // A result from which the paths cannot be cut stays on its machine.
    let quotation =
        format!("#warning {}/src/main.slang\npublic int f() {{ return 1; }}", first.sources);
    fs::write(format!("{}/inc/lib.slang", first.sources), quotation).unwrap();
    let line =
        format!("{} ROOT/src/main.slang -IROOT/inc -IBUILD -entry main -o a.glsl", slangc("NEW"));
    assert!(first.compare(&line).ends_with("the messages hold a path"));
    assert_eq!(first.compare(&line), HIT);

    let entries = plain_entries(&remote);
    let has = |text| entries.iter().any(|entry| memchr::memmem::find(entry, text).is_some());
    assert!(has(b"careful".as_slice()) && !has(b"secret".as_slice()));
}

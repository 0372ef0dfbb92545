//! `slangc`, in two releases.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::glsl::check_lines;
use super::project::{HIT, Project, slangc};

pub const ENTRY: &str = "RWStructuredBuffer<int> result;
[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { result[0] = VALUE; }
";

pub fn project() -> Project {
    let main = format!("import my_lib;\n#warning careful\n#define VALUE f()\n{ENTRY}");
    Project::new(&[
        ("src/main.slang", &main),
        ("inc/my-lib.slang", "import deep.base;\npublic int f() { return g(); }\n"),
        ("inc/deep/base.slang", "public int g() { return 1; }\n"),
    ])
}

fn to_spirv(compiler: &str) -> String {
    format!("{compiler} src/main.slang -I inc -target spirv -O0 -o main.spv")
}

fn precompile(project: &Project, source: &str, module: &str) {
    assert!(project.direct(&[&slangc("NEW"), source, "-I", "inc", "-o", module]).status.success());
}

/// Copies the compiler and its libraries to `folder`, and gives its path there.
pub fn install(release: &str, folder: &Path) -> String {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir(folder).unwrap();
    let program = PathBuf::from(slangc(release));
    for file in fs::read_dir(program.parent().unwrap()).unwrap().map(Result::unwrap) {
        copy_program(&file.path(), &folder.join(file.file_name()));
    }
    folder.join(program.file_name().unwrap()).display().to_string()
}

fn copy_program(from: &Path, to: &Path) {
    if cfg!(windows) {
        fs::copy(from, to).unwrap();
        return;
    }
    // Unix does not start a file that is open for writing, as it is if another test forks just now.
    assert!(Command::new("cp").arg("-Rp").args([from, to]).status().unwrap().success());
}

#[test]
#[ignore = "needs slangc"]
fn each_kind_of_output() {
    let lines = [
        // slangc.exe writes the whole path of the source into the module.
        (!cfg!(windows), "src/main.slang -o main.slang-module"),
        (true, "src/main.slang -entry main -o main.hlsl -reflection-json main.json"),
        (true, "src/main.slang -target spirv -O0 -o main.spv -depfile main.d"),
        (false, "src/main.slang -target spirv -O0 -g -source-embed-style u32 -o main.h"),
        (true, "src/main.slang -target spirv -O0 -o main.spv -source-embed-style u8 -depfile d"),
        (true, "src/main.slang -entry main -source-embed-style text -o main.hlsl"),
        (true, "src/main.slang -target spirv -O0 -Xglslang -w -Xnvrtc... -a b -X. -o main.spv"),
        (
            !cfg!(windows),
            "inc/my-lib.slang -target spirv -O0 -embed-downstream-ir -o l.slang-module",
        ),
        (false, "inc/my-lib.slang -I ROOT/src -o lib.slang-module"),
    ];
    let lines =
        lines.map(|(portable, line)| (portable, format!("{} {line} -I inc", slangc("NEW"))));
    check_lines(&project(), &lines);
}

#[test]
#[ignore = "needs slangc"]
fn compiled_imports_and_their_own_imports_are_inputs() {
    let project = project();
    let line = to_spirv(&slangc("NEW"));
    project.miss_then_hit(&line, "first compile");
    precompile(&project, "inc/deep/base.slang", "inc/deep/base.slang-module");
    precompile(&project, "inc/my-lib.slang", "inc/my-lib.slang-module");
    project.remove("inc/my-lib.slang");
    project.remove("inc/deep/base.slang");
    project.miss_then_hit(&line, "inc/my-lib.slang-module is new");

    // No source and no depfile names this module: only the other module does.
    project.write("other/base.slang", "public int g() { return 2; }\n");
    precompile(&project, "other/base.slang", "inc/deep/base.slang-module");
    project.miss_then_hit(&line, "inc/deep/base.slang-module changed");
    // It is looked for beside the source that imported the other.
    fs::create_dir(project.root.join("src/deep")).unwrap();
    fs::copy(
        project.root.join("inc/deep/base.slang-module"),
        project.root.join("src/deep/base.slang-module"),
    )
    .unwrap();
    project.miss_then_hit(&line, "src/deep/base.slang-module is new");
}

#[test]
#[ignore = "needs slangc"]
fn a_text_output_that_is_right_already_is_cached_and_left_alone() {
    let project = project();
    let compiler = slangc("NEW");
    let run = || {
        project.run(&[], &[&compiler, "src/main.slang", "-Iinc", "-target", "wgsl", "-o", "out"])
    };
    let state =
        || (project.read("out"), project.root.join("out").metadata().unwrap().modified().unwrap());
    run();
    let first = state();
    project.write("inc/deep/base.slang", "public int g() { return 1; } // The same.\n");
    // Only Linux tells that the compiler has looked at it.
    let expected = match cfg!(target_os = "linux") {
        true => "miss: inc/deep/base.slang changed",
        false => "not cached: out: the command did not write it",
    };
    assert_eq!(run().verdict, expected);
    project.write("inc/deep/base.slang", "broken");
    assert!(!run().output.status.success());
    assert_eq!(state(), first);
    project.write("inc/deep/base.slang", "public int g() { return 2; }\n");
    assert!(run().verdict.starts_with("miss") && state().0 != first.0);
    assert_eq!(run().verdict, HIT);
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 3, "only src, inc and out");
}

#[test]
#[ignore = "needs slangc"]
fn upgrading_misses_and_switching_back_hits() {
    let (project, mut verdicts) = (project(), Vec::new());
    for release in ["OLD", "NEW", "OLD"] {
        let compiler = install(release, &project.outside("bin"));
        verdicts
            .push(project.compare(&format!("{compiler} inc/deep/base.slang -o base.slang-module")));
    }
    assert_eq!(verdicts[1..], ["miss: the compiler changed", HIT]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs slangc"]
fn the_compiler_is_its_libraries_and_its_folder() {
    let project = project();
    let module = |compiler: &str| format!("{compiler} inc/deep/base.slang -o base.slang-module");
    project.miss_then_hit(&to_spirv(&slangc("NEW")), "");
    project.miss_then_hit(&module(&slangc("NEW")), "");
    let folder = project.outside("bin");
    let compiler = install("NEW", &folder);
    let line = to_spirv(&compiler);
    assert_eq!(project.compare(&line), HIT);
    // A module holds a hash of the search folders, and the compiler's own is one.
    assert_eq!(project.compare(&module(&compiler)), "miss: the layout of the folders changed");

    // The same size, time and inode, with one byte changed in a table that the loader never reads.
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let library = files
        .filter(|path| path.to_string_lossy().contains(".so"))
        .max_by_key(|path| path.metadata().unwrap().len())
        .unwrap();
    let mut bytes = fs::read(&library).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    project.rewrite_keeping_time(&library, bytes);
    project.miss_then_hit(&line, "the compiler changed");

    fs::write(folder.join("libslang-tint.so"), "loaded on demand").unwrap();
    project.miss_then_hit(&line, "the compiler changed");
    // The compiler's library is looked for in ../lib first.
    fs::create_dir(project.outside("lib")).unwrap();
    let name = library.file_name().unwrap();
    fs::copy(Path::new(&slangc("NEW")).with_file_name(name), project.outside("lib").join(name))
        .unwrap();
    project.miss_then_hit(&line, "the compiler changed");
    fs::write(folder.join("my_lib.slang"), "public int f() { return 9; }\n").unwrap();
    project.miss_then_hit(&line, "bin/my_lib.slang is new");
}

#[test]
#[ignore = "needs slangc"]
fn the_variables_that_slang_reads_count() {
    let project = project();
    let line = to_spirv(&slangc("NEW"));
    project.miss_then_hit(&line, "");
    assert_eq!(
        project
            .with_variable("EDITOR", "ed")
            .run(&[], &line.split(' ').collect::<Vec<_>>())
            .verdict,
        HIT
    );
    project.remove("main.spv");
    let name = "SLANG_USE_SPV_SOURCE_LANGUAGE_UNKNOWN";
    project.with_variable(name, "1").miss_then_hit(&line, name);
}

#[test]
#[ignore = "needs slangc"]
fn what_irmod_cannot_follow_runs_uncached() {
    let project = project();
    let compiler = slangc("NEW");
    project.uncached(&format!("{} -Dmy_lib=my_lib", to_spirv(&compiler)), "the macro `my_lib`");
    project
        .uncached(&format!("{compiler} src/main.slang -I inc -target cuda -o main.cu"), "`cuda`");
    let utf16 = "\u{feff}import deep.base;".encode_utf16().flat_map(u16::to_le_bytes);
    project.write("wide.slang", utf16.collect::<Vec<_>>());
    project.uncached(&format!("{compiler} wide.slang -I inc -o wide.slang-module"), "UTF-16");
}

#[test]
#[ignore = "needs slangc"]
fn a_hit_touches_an_unchanged_output_only_if_the_compiler_does() {
    let (project, compiler) = (project(), slangc("NEW"));
    for (target, output, is_touched) in [
        ("-target hlsl -entry main", "text.spv", false),
        ("-entry main", "text.glsl", false),
        ("-target spirv -O0 -source-embed-style u32", "text.h", false),
        ("-target spirv -O0", "binary.hlsl", true),
        ("", "binary.slang-module", true),
    ] {
        let line = format!("{compiler} src/main.slang -Iinc {target} -o {output}");
        let words: Vec<_> = line.split_whitespace().collect();
        let touches = |run: &dyn Fn()| {
            let file = || fs::File::options().write(true).open(project.root.join(output)).unwrap();
            file().set_modified(std::time::UNIX_EPOCH).unwrap();
            run();
            file().metadata().unwrap().modified().unwrap() != std::time::UNIX_EPOCH
        };
        project.run(&[], &words);
        assert_eq!(touches(&|| drop(project.direct(&words))), is_touched, "{line}");
        let hit = || assert_eq!(project.run(&[], &words).verdict, HIT);
        assert_eq!(touches(&hit), is_touched, "{line}");
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs slangc"]
fn an_include_above_a_linked_folder_is_read_from_above_the_link() {
    let main = format!("#include \"../value.h\"\n{ENTRY}");
    let project = Project::new(&[("vendor/shaders/a.slang", &main), ("vendor/value.h", "")]);
    project.link("shaders", "vendor/shaders");
    let line = format!("{} shaders/a.slang -target spirv -O0 -o a.spv", slangc("NEW"));
    for (value, cause) in [(1, "first compile"), (2, "value.h changed")] {
        project.write("value.h", format!("#define VALUE {value}\n"));
        project.miss_then_hit(&line, cause);
    }
}

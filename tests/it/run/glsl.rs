//! `glslc` and `glslangValidator`.

use std::process::Stdio;

use super::project::{HIT, Project};

pub const SHADER: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_irmod_unknown : warn
#include \"sub/a.h\"
layout(binding = 0) buffer Out { int value; };
void main() { value = A + B; }
";

fn project() -> Project {
    Project::new(&[
        ("src/s.comp", SHADER),
        ("inc/sub/a.h", "#define A 1\n#include \"b.h\"\n"),
        ("inc/b.h", "#define B 2\n"),
        ("limits.conf", "MaxLights 32\n"),
    ])
}

/// Each line is cached, and is right in another checkout: a hit there if it is marked so.
pub fn check_lines(project: &Project, lines: &[(bool, String)]) {
    let other = project.copy_to("deeper/my other");
    for (is_portable, line) in lines {
        let words = |project: &Project| -> Vec<String> {
            line.split_whitespace()
                .map(|word| word.replace("ROOT", project.root.to_str().unwrap()))
                .collect()
        };
        project.miss_then_hit(&words(project).join(" "), "");
        let words = words(&other);
        let verdict =
            other.compare_words(&[], &words.iter().map(|word| &**word).collect::<Vec<_>>());
        assert_eq!(verdict == HIT, *is_portable, "{line}: {verdict}");
    }
}

#[test]
#[ignore = "needs glslc"]
fn glslc_in_each_of_its_modes() {
    let lines = [
        (true, "src/s.comp"),
        (true, "-c -MD -O src/s.comp"),
        (true, "-MD -xglsl -fubo-binding-base comp 2 src/s.comp"),
        (true, "-S -g src/s.comp -flimit-file limits.conf"),
        (true, "src/s.comp -flimit-filelimits.conf"),
        (true, "-M src/s.comp"),
        (true, "-mfmt=c -MD -MF deps -MT target src/s.comp -oout.inc"),
        (true, "-w -I ROOT/inc ROOT/src/s.comp -o ROOT/out.spv"),
        (true, "ROOT/src/s.comp -o warns.spv"),
        (false, "-w -g -mfmt=num ROOT/src/s.comp -o -"),
    ];
    check_lines(
        &project(),
        &lines.map(|(portable, line)| (portable, format!("glslc {line} -Iinc"))),
    );
}

#[test]
#[ignore = "needs glslangValidator"]
fn glslang_in_each_of_its_modes() {
    let lines = [
        (true, "-V src/s.comp"),
        (true, "-E src/s.comp"),
        (true, "--target-env vulkan1.2 -g --sbb comp 1 0 src/s.comp --depfile d -o out.spv"),
        (true, "-V --vn code -S comp src/s.comp -o out.h"),
        (false, "-V --quiet -w -g -x ROOT/src/s.comp -o out.inc"),
    ];
    let lines = lines.map(|(portable, line)| (portable, format!("glslangValidator {line} -Iinc")));
    check_lines(&project(), &lines);
}

#[test]
#[ignore = "needs glslc and glslangValidator"]
fn a_file_that_shadows_an_include_is_a_miss() {
    // Only glslang looks beside the file that included the including file.
    for (compiler, shadows) in [
        ("glslc", &["first/b.h", "inc/sub/b.h"][..]),
        ("glslangValidator -V", &["src/b.h", "inc/sub/b.h"]),
    ] {
        let project = project();
        let line = format!("{compiler} -Ifirst -Iinc src/s.comp -o out.spv");
        project.miss_then_hit(&line, "first compile");
        for (number, shadow) in shadows.iter().enumerate() {
            project.write(shadow, format!("#define B {}\n", number + 10));
            project.miss_then_hit(&line, &format!("{shadow} is new"));
        }
    }
}

#[test]
#[ignore = "needs glslc"]
#[cfg(unix)]
fn links_and_cycles_among_includes() {
    let project = project();
    project.write("one/b.h", "#ifndef B\n#define B 3\n#include \"../one/b.h\"\n#endif\n");
    project.write("two/b.h", "#define B 4\n");
    for folder in ["one", "two"] {
        project.link("link", folder);
        project.miss_then_hit("glslc -Ilink -Iinc src/s.comp -MD", "");
        project.remove("link");
    }
}

#[test]
#[ignore = "needs glslc"]
fn errors_and_unknown_arguments_pass_through() {
    let project = project();
    project.uncached("glslc src/s.comp", "the command failed");
    project.uncached("glslc --version", "does not understand the argument `--version`");
    project.uncached("glslc -Iinc @more src/s.comp", "`@more`");
    project.uncached("glslc -Iinc src/s.comp -o /dev/null", "not a regular file");
    project.uncached("glslc -Iinc src/s.comp -o missing/out.spv", "the command failed");
}

#[test]
#[ignore = "needs glslc"]
fn compiles_that_share_an_output_keep_their_own_results() {
    let project = project();
    let defines = ["-Dvalue=a", "-Dvalue=b", "-Dvalue=c", "-Dvalue=d"];
    let words = |define| ["glslc", "-Iinc", "src/s.comp", define];
    let start =
        |define| project.run_command(&[], &words(define)).stderr(Stdio::null()).spawn().unwrap();
    assert!(defines.map(start).iter_mut().all(|child| child.wait().unwrap().success()));
    project.remove("a.spv");
    assert_eq!(defines.map(|define| project.compare_words(&[], &words(define))), [HIT; 4]);
}

#[test]
#[ignore = "needs glslc"]
#[cfg(unix)]
fn a_library_that_shadows_the_compilers_is_a_miss() {
    let project = project();
    let folder = project.outside("libraries");
    std::fs::create_dir(&folder).unwrap();
    let project = project.with_variable("LD_LIBRARY_PATH", folder.to_str().unwrap());
    project.miss_then_hit("glslc -Iinc src/s.comp", "");
    let copy = r#"library=$(ldd "$(command -v glslc)" | awk '/libstdc/ { print $3 }')
        { cat "$library"; echo patched; } > "$LD_LIBRARY_PATH/${library##*/}""#;
    assert!(project.direct(&["sh", "-ec", copy]).status.success());
    project.miss_then_hit("glslc -Iinc src/s.comp", "the compiler changed");
}

#[test]
#[ignore = "needs glslangValidator"]
fn a_backslash_in_a_search_folder_is_a_slash() {
    let project = project();
    project.write("deep/er/b.h", "#define B 5\n");
    let line = r"glslangValidator -V -Ideep\er -Iinc src/s.comp -o out.spv";
    project.miss_then_hit(line, "first compile");
    project.write("deep/er/b.h", "#define B 6\n");
    project.miss_then_hit(line, "deep/er/b.h changed");
}

#[test]
#[ignore = "needs glslc"]
fn a_name_with_escapes_is_not_cached() {
    let project = project();
    project.write("inc/sub/a.h", "#define A 1\n#include /* c */ \"b\\x2eh\"\n");
    project.uncached("glslc -Iinc src/s.comp", "inc/sub/a.h: irmod cannot tell which file");
}

#[test]
#[ignore = "needs glslc"]
fn a_hit_leaves_an_output_right_and_new_whatever_it_held() {
    use std::fs;
    use std::time::SystemTime;

    let project = Project::new(&[("a.comp", "#version 450\nvoid main() {}\n")]);
    let compile = || project.run(&[], &["glslc", "a.comp", "-o", "a.spv"]).verdict;
    compile();
    let output = project.root.join("a.spv");
    let right = fs::read(&output).unwrap();
    let modified = |name: &str| project.root.join(name).metadata().unwrap().modified().unwrap();
    for old in [right.clone(), vec![0; right.len()], [&right[..], b"more"].concat()] {
        project.write("a.spv", old);
        let file = fs::File::options().write(true).open(&output).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        drop(file);
        assert_eq!(compile(), HIT);
        assert!(fs::read(&output).unwrap() == right && modified("a.spv") >= modified("a.comp"));
    }
}

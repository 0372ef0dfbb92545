//! `dxc`: a real `libdxcompiler` behind `driver.cpp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::glsl::check_lines;
use super::project::{HIT, Project};

pub const SHADER: &str = "#include \"sub/a.h\"
RWStructuredBuffer<int> result : register(u0);
#ifdef SIGNED
[RootSignature(\"UAV(u0)\")]
#endif
[numthreads(1, 1, 1)] void main() { result[0] = A + B; }
";

pub fn dxc() -> String {
    std::env::var("IRMOD_DXC").expect("IRMOD_DXC must be the path of a dxc")
}

/// The folder of its `libdxcompiler.so`.
fn library_folder() -> PathBuf {
    Path::new(&dxc()).parent().unwrap().with_file_name("lib")
}

fn project() -> Project {
    Project::new(&[
        ("src/s.hlsl", SHADER),
        ("inc/sub/a.h", "#define A 1\n#include \"b.h\"\n"),
        ("inc/b.h", "#define B 2\n"),
        ("private.bin", "mine"),
        ("pdb/.keep", ""),
    ])
}

fn compile(options: &str) -> String {
    format!("{} -T cs_6_0 src/s.hlsl -Iinc {options}", dxc())
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Each is cached, and a hit leaves the files that dxc itself leaves.
#[test]
#[ignore = "needs dxc"]
fn each_kind_of_output() {
    let project = project();
    for (options, count) in [
        ("", 0),
        ("-Fo s.dxil -Fc s.txt -Fh s.h -Vn code -Fe s.log -Fre s.refl -Fsh s.hash", 6),
        ("/Fos.dxil /Fcs.txt /Fhs.h /Fre s.refl /Emain /DX=1 /O1 /nologo /HV 2021", 4),
        ("-Fo s.dxil -Frs s.root", 1),
        ("-Fo s.dxil -Frs s.root -D SIGNED", 2),
        ("-Fo first.dxil -Fo s.dxil -setprivate private.bin", 1),
        ("-Zi -Fo s.dxil -Fd s.pdb", 2),
        ("-Zs -Fo s.dxil -Fd pdb/", 2),
        ("-spirv -fvk-u-shift 2 0 -fspv-target-env=vulkan1.1 -Fo s.spv -Fsh s.hash", 1),
        ("-M", 0),
        ("-MD", 1),
        ("-MD -MF s.d -Fo s.dxil", 1),
        ("-P -Fi s.i", 1),
        ("/P", 1),
    ] {
        let line = compile(options);
        let before = project.tree();
        let verdict = project.run(&[], &words(&line)).verdict;
        assert!(verdict.starts_with("miss"), "{options}: {verdict}");
        assert_eq!(project.take_new_files(&before).len(), count, "{options}");
        assert_eq!(project.compare(&line), HIT, "{options}");
    }
}

#[test]
#[ignore = "needs dxc"]
fn other_folders_hit_unless_a_path_is_in_the_output() {
    let project = project();
    project.write("src/file.hlsl", "__BASE_FILE__\n");
    let unnamed = "static struct { int a; } x;
        template<class T> struct Box { T t; };
        template<class T> int open(T y) { Box<T> box; box.t = y; return box.t.a; }
        export int f() { return open(x); }";
    project.write("src/unnamed.hlsl", unnamed);
    let lines = [
        (true, "-T cs_6_0 ROOT/src/s.hlsl -I ROOT/inc -Fo ROOT/s.dxil -Fre s.refl"),
        (true, "-T lib_6_3 ROOT/src/s.hlsl /IROOT/inc /FoROOT/s.dxil"),
        (true, "-T cs_6_0 -spirv ROOT/src/s.hlsl -Iinc -Fo s.spv"),
        (true, "-T cs_6_0 ROOT/src/s.hlsl -IROOT/inc -DSIGNED -Fo s.dxil -Frs ROOT/s.root -Fe log"),
        (true, "-T cs_6_0 ROOT/src/s.hlsl -IROOT/inc/ -MD -MF s.d -Fo ROOT/s.dxil"),
        (true, "-T cs_6_0 ROOT/src/s.hlsl -IROOT/inc -MD"),
        (true, "/P ROOT/old.i ROOT/src/s.hlsl -Iinc"),
        (true, "-P ROOT/src/s.hlsl -IROOT/inc -Fi s.i"),
        (false, "-T cs_6_0 -Zi -Qembed_debug src/s.hlsl -Iinc -Fo s.dxil"),
        (false, "-T cs_6_0 -fcgl src/s.hlsl -Iinc -Fo s.bc"),
        (false, "-P ROOT/src/file.hlsl -Fi file.i"),
        (false, "-T lib_6_3 -HV 2021 -Od -no-warnings ROOT/src/unnamed.hlsl -Fo unnamed.dxil"),
    ];
    check_lines(&project, &lines.map(|(portable, line)| (portable, format!("{} {line}", dxc()))));
}

#[test]
#[ignore = "needs dxc"]
fn names_and_definitions_count_only_where_they_reach_the_result() {
    let project = project();
    project.write(
        "inc/b.h",
        "#define B 2\n#define ONE \"UAV(u0)\"\n#define TWO \"UAV(u0), SRV(t0)\"\n",
    );
    for (first, second, is_hit) in [
        ("-Fo a.dxil -Frs a.root -DSIGNED -DX", "-Fo b.dxil -Frs b.root -D Y -DSIGNED", true),
        ("-MD -MF a.d -Fo a.dxil", "-MD -MF b.d -Fo b.dxil", true),
        ("-M -Fo a.dxil", "-M -Fo b.dxil", false),
        ("-Zi -Fo a.dxil -Fd a.pdb", "-Zi -Fo a.dxil -Fd b.pdb", false),
        ("-Zi -Fo a.dxil -DX", "-Zi -Fo a.dxil -DY", false),
        ("-Fo a.dxil -rootsig-define RS -DRS=ONE", "-Fo a.dxil -rootsig-define RS -DRS=TWO", false),
        ("-Trootsig_1_1 -ERS -Fo a.root -DRS=ONE", "-Trootsig_1_1 -ERS -Fo a.root -DRS=TWO", false),
    ] {
        project.miss_then_hit(&compile(first), "");
        let verdict = project.compare(&compile(second));
        assert!(verdict.starts_with(if is_hit { HIT } else { "miss" }), "{second}: {verdict}");
    }
}

#[test]
#[ignore = "needs dxc"]
fn an_output_that_dxc_leaves_alone_is_left_alone_by_a_hit() {
    let project = project();
    for (options, file) in [("-Fo s.dxil -Frs old", "old"), ("-MF s.d -Fo kept", "kept")] {
        let line = compile(options);
        project.write(file, "first");
        project.miss_then_hit(&line, "");
        project.write(file, "second");
        assert_eq!(project.compare(&line), HIT);
        assert_eq!(project.read(file), "second");
    }
}

#[test]
#[ignore = "needs dxc"]
fn compiles_whose_pdbs_have_one_name_keep_their_own() {
    let project = project();
    let before = project.tree();
    let lines = [1, 2, 3, 4].map(|n| compile(&format!("-Zi -DUNUSED={n} -Fo {n}.dxil -Fd pdb/")));
    let start = |line: &String| {
        project.run_command(&[], &words(line)).stderr(Stdio::null()).spawn().unwrap()
    };
    assert!(lines.each_ref().map(start).iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(project.take_new_files(&before).len(), 5, "they are to share one PDB");
    let verdicts = lines.map(|line| project.compare(&line));
    assert!(verdicts.contains(&HIT.into()), "{verdicts:?}");
}

#[test]
#[ignore = "needs dxc"]
fn whatever_dxc_reads_is_an_input() {
    let project = project();
    let line = compile("-Fo s.dxil -setprivate private.bin");
    project.miss_then_hit(&line, "first compile");
    project.write("private.bin", "ours");
    project.miss_then_hit(&line, "private.bin changed");
    // It looks beside each file in the chain of includes.
    project.write("src/b.h", "#define B 3\n");
    project.miss_then_hit(&line, "src/b.h is new");

    project.write("inc/sub/a.h", "#inc\\ \nlude \"c.h\"\n#line 1 \"named.h\"\n#define B 1\n");
    project.write("inc/c.h", "#define A 1\n");
    let line = compile("-spirv -fspv-debug=vulkan-with-source -Fo s.spv");
    project.miss_then_hit(&line, "");
    project.write("inc/c.h", "#define A 2\n");
    project.miss_then_hit(&line, "inc/c.h changed");
    project.write("named.h", "embedded\n");
    project.miss_then_hit(&line, "named.h is new");
}

#[test]
#[ignore = "needs dxc"]
fn what_irmod_cannot_account_for_is_not_cached() {
    let project = project();
    project.uncached(&compile("-Fo s.dxil -unknown"), "`-unknown`");
    project.uncached(&compile("-Fo s.dxil /unknown"), "`/unknown`");
    project.uncached(&compile("-Fo s.dxil -encoding wide"), "`wide`");
    project.uncached(&compile("-Zi -Fc s.txt -Fd pdb/"), "needs -Fo");
    project.uncached(&compile("-Fo s.dxil -Emissing"), "the command failed");
    // To dxc, this defines `ata/s.hlsl`.
    project.uncached(&format!("{} -T cs_6_0 /Data/s.hlsl", dxc()), "names no source");
    project.write("inc/b.h", "#define B 2\n#define DAY __DATE__\n");
    project.uncached(&compile("-Fo s.dxil"), "`__DATE__`");
    let utf32 = "\u{feff}#define B 2\n".chars().flat_map(|c| u32::from(c).to_le_bytes());
    project.write("inc/b.h", utf32.collect::<Vec<_>>());
    project.uncached(&compile("-Fo s.dxil"), "its encoding is unclear");
}

#[test]
#[ignore = "needs dxc"]
fn declared_files_serve_where_irmod_does_not_understand_the_command() {
    let project = project();
    project.write_script("dxc", &format!("exec {} \"$@\"", dxc()));
    let wrapped = "./dxc -T cs_6_0 src/s.hlsl -Iinc -Fo s.dxil";
    project.uncached(wrapped, "this is a wrapper");

    project.write("src/computed.hlsl", "#define NAME \"b.h\"\n#include NAME\n");
    let computed = format!("{} -T lib_6_3 src/computed.hlsl -Iinc -MD -MF s.d", dxc());
    let object = ["--input", "inc", "--output", "s.dxil"];
    let cases = [
        (&object[..], compile("-Fo s.dxil")),
        (&object, compile("-Fo s.dxil -print-after none")),
        (&object, wrapped.to_owned()),
        (&object, format!("env A=1 {wrapped}")),
        (&["--output", "s.d", "--depfile", "s.d"], computed),
    ];
    for (number, (options, line)) in cases.iter().enumerate() {
        project.write("inc/b.h", format!("#define B {number}\n"));
        let verdict = || project.compare_words(options, &words(line));
        let (first, second) = (verdict(), verdict());
        assert!(first.starts_with("miss") && second == HIT, "{line}: {first}, then {second}");
        project.write("inc/b.h", "#define B 9\n");
        assert!(verdict().contains("b.h changed"), "{line}");
    }
}

/// Gives the line for a copy of the driver in `folder`, which looks for its library in `../lib`.
fn install_driver(project: &Project, folder: &Path) -> String {
    let program = folder.join("bin/dxc").display().to_string();
    fs::create_dir_all(folder.join("bin")).unwrap();
    fs::create_dir_all(folder.join("lib")).unwrap();
    assert!(project.direct(&["cp", &dxc(), &program]).status.success());
    format!("{program} -T cs_6_0 src/s.hlsl -Iinc -Fo s.dxil")
}

#[test]
#[ignore = "needs dxc"]
fn its_libraries_are_part_of_the_compiler() {
    let project = project();
    let folder = project.outside("elsewhere");
    let line = install_driver(&project, &folder);
    project.uncached(&line, "cannot find its dxcompiler library");

    let library = folder.join("lib/libdxcompiler.so");
    let code = fs::read(library_folder().join("libdxcompiler.so")).unwrap();
    fs::write(&library, &code).unwrap();
    project.miss_then_hit(&compile("-Fo s.dxil"), "first compile");
    assert_eq!(project.compare(&line), HIT);
    fs::write(&library, [&code[..], b"patched"].concat()).unwrap();
    project.miss_then_hit(&line, "the compiler changed");
    fs::write(folder.join("lib/libdxil.so"), "a validator").unwrap();
    project.miss_then_hit(&line, "the compiler changed");

    let validator = project.outside("validator.so");
    let project = project.with_variable("DXC_DXIL_DLL_PATH", validator.to_str().unwrap());
    for content in ["one", "two"] {
        fs::write(&validator, content).unwrap();
        project.miss_then_hit(&line, "validator.so");
    }
}

/// Builds `./dxc` from the body of a `main`, before which it loads `library`.
fn build_other_program(project: &Project, library: &Path, body: &str) {
    let source = format!(
        "#include <dlfcn.h>
         #include <stdio.h>
         int main(void) {{
             if (!dlsym(dlopen({library:?}, RTLD_LAZY), \"DxcCreateInstance\")) return 1;
             {body}
         }}"
    );
    project.write("other.c", source);
    assert!(project.direct(&["cc", "other.c", "-o", "dxc"]).status.success());
}

#[test]
#[ignore = "needs dxc and cc"]
fn a_library_that_the_program_names_by_path_is_part_of_it() {
    let project = project();
    let library = project.outside("libdxcompiler_x86_64.so.3.7");
    build_other_program(&project, &library, "");
    let code = fs::read(library_folder().join("libdxcompiler.so")).unwrap();
    for (patch, cause) in [("", "first compile"), ("patched", "the compiler changed")] {
        fs::write(&library, [&code[..], patch.as_bytes()].concat()).unwrap();
        project.miss_then_hit("./dxc src/s.hlsl", cause);
    }
}

#[test]
#[ignore = "needs dxc and cc"]
fn only_another_program_than_dxcs_own_may_compile_as_it_lists_dependencies() {
    let project = project();
    let library = library_folder().join("libdxcompiler.so");
    let line = "./dxc src/s.hlsl -MD -MF s.d -Fo s.dxil";
    let write_both =
        r#"fputs("s.dxil: src/s.hlsl\n", fopen("s.d", "w")); fputs("code", fopen("s.dxil", "w"));"#;
    build_other_program(&project, &library, write_both);
    project.miss_then_hit(line, "first compile");

    let as_own = format!(r#"{write_both} puts("/Fd specified, but no Debug Info was found");"#);
    build_other_program(&project, &library, &as_own);
    project.uncached(line, "s.dxil: while the command ran, another wrote it");
}

//! `slangc` with options for the compilers that it calls, such as its optimiser.

use super::project::{HIT, Project, slangc};
use super::slang;

/// An `LD_LIBRARY_PATH` with the optimiser.
pub fn library_path() -> String {
    let name = "IRMOD_SLANG_OPTIMISER";
    std::env::var(name).unwrap_or_else(|_| panic!("{name} must be a folder"))
}

fn project() -> Project {
    slang::project().with_variable("LD_LIBRARY_PATH", library_path())
}

fn compile(options: &str) -> String {
    format!("{} src/main.slang -I inc {options}", slangc("NEW"))
}

#[test]
#[ignore = "needs slangc and its optimiser"]
fn separate_debug_information_is_restored_under_each_of_its_names() {
    let project = project();
    for (options, ending) in [
        ("-o main.spv", "main.dbg.spv"),
        ("-g -o src/main.spv", ".dbg.spv"),
        ("-g -separate-debug-info-output symbols -o main.spv", "symbols"),
        ("-source-embed-style u8 -o main", "main.dbg.spv.h"),
    ] {
        let line = compile(&format!("-target spirv -separate-debug-info {options}"));
        let before = project.tree();
        let verdict = project.run(&[], &line.split(' ').collect::<Vec<_>>()).verdict;
        assert!(verdict.starts_with("miss"), "{options}: {verdict}");
        let files = project.take_new_files(&before);
        assert!(files.keys().any(|name| name.to_str().unwrap().ends_with(ending)), "{options}");
        assert_eq!(project.compare(&line), HIT, "{options}");
    }
    let unclear = "-target spirv -g -separate-debug-info -source-embed-style u8 -o main.h";
    project.uncached(&compile(unclear), "give -separate-debug-info-output");
}

#[test]
#[ignore = "needs slangc"]
fn options_for_other_compilers_are_cached_unless_they_name_a_file() {
    let project = slang::project();
    let line = |options| compile(&format!("-target spirv -O0 -o main.spv {options}"));
    project.miss_then_hit(&line("-Xdxc -Vd -Xdxc -HV -Xdxc 2018"), "first compile");
    project.miss_then_hit(&line("-Xdxc... -Vd -Od -DA=1"), "the command line changed");
    project.uncached(&line("-Xglslang -Iinc"), "`-Iinc`");

    // slangc has no DXC to load here, so an understood command fails.
    let line = |options| compile(&format!("-profile cs_6_0 -entry main -o main.dxil {options}"));
    project.uncached(&line("-Xdxc -HV -Xdxc 2018 -Xdxc... /Zi -D A -X."), "the command failed");
    project.uncached(&line("-Xdxc... -setprivate private.bin -X."), "`-setprivate`");
}

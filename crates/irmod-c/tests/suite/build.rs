//! Compiles the tests as C99. `main.c` is left out: it is for running them as a program.

fn main() {
    println!("cargo::rerun-if-changed=.");
    println!("cargo::rerun-if-changed=../../include/irmod.h");
    let files = ["builder", "check", "modules", "prepare", "reader", "store", "support"];
    let mut build = cc::Build::new();
    if !build.get_compiler().is_like_msvc() {
        build.std("c99").flag("-pedantic").warnings_into_errors(true);
    }
    build.include("../../include").files(files.map(|name| format!("{name}.c"))).compile("suite");
}

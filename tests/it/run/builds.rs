//! The recipes and commands in the manual, as they stand there.

use std::fs;
use std::path::Path;

use super::project::{Project, slangc};
use crate::support::repository;

const SHADERS: [&str; 4] = ["blur", "fill", "scan", "sort"];

fn block(language: &str) -> String {
    let page = fs::read_to_string(repository("docs/compile-cache.md")).unwrap();
    let (_, start) = page.split_once(&format!("```{language}\n")).unwrap();
    start.split_once("```").unwrap().0.to_owned()
}

fn project() -> Project {
    let project = Project::new(&[
        ("include/size.h", "#define SIZE 8\n"),
        ("lighting.slang", "public float shade(float x) { return x * x; }\n"),
    ]);
    for (number, name) in SHADERS.iter().enumerate() {
        let text = format!(
            "#version 450\n#include \"size.h\"\nlayout(local_size_x = SIZE, local_size_y = {}) in;\nvoid main() {{}}\n",
            number + 1
        );
        project.write(format!("{name}.comp"), text);
    }
    let folder = |program: &str| Path::new(program).parent().unwrap().display().to_string();
    let path = [
        folder(env!("CARGO_BIN_EXE_irmod")),
        folder(&slangc("NEW")),
        std::env::var("PATH").unwrap(),
    ];
    project.with_variable("PATH", path.join(":"))
}

fn shell(project: &Project, script: &str) {
    let output = project.direct(&["sh", "-ec", script]);
    assert!(output.status.success(), "{script}: {output:?}");
}

/// Builds from nothing twice, and then after an edit to the header and after taking that back.
fn check_recipe(project: &Project, build: &str) {
    let counts = || (project.stat("hits"), project.stat("misses"));
    let outputs =
        || SHADERS.map(|name| fs::read(project.root.join(format!("build/{name}.spv"))).unwrap());
    shell(project, build);
    let first = outputs();
    assert_eq!(counts(), (0.0, 5.0));
    fs::remove_dir_all(project.root.join("build")).unwrap();
    shell(project, build);
    assert_eq!(counts(), (5.0, 5.0));
    assert!(project.root.join("build/lighting.slang-module").exists() && outputs() == first);

    // Only the restored depfiles tell the build tool of the header.
    project.write("include/size.h", "#define SIZE 16\n");
    shell(project, build);
    assert_eq!(counts(), (5.0, 9.0));
    assert!(outputs() != first);
    project.write("include/size.h", "#define SIZE 8\n");
    shell(project, build);
    shell(project, build);
    assert_eq!(counts(), (9.0, 9.0));
    assert!(outputs() == first);
}

#[test]
#[ignore = "needs make, glslc and slangc"]
fn the_make_recipe() {
    let project = project();
    project.write("Makefile", block("make"));
    check_recipe(&project, "make -j8");
}

#[test]
#[ignore = "needs cmake, ninja, glslc and slangc"]
fn the_cmake_recipe() {
    let project = project();
    project.write("CMakeLists.txt", block("cmake"));
    check_recipe(&project, "cmake -G Ninja -B build && cmake --build build -j8");
}

#[test]
#[ignore = "needs make and dxc"]
#[cfg(target_os = "linux")]
fn the_make_recipe_for_dxc() {
    let project = project();
    for (number, name) in SHADERS.iter().enumerate() {
        let text =
            format!("#include \"size.h\"\n[numthreads(SIZE, {number} + 1, 1)] void main() {{}}\n");
        project.write(format!("{name}.hlsl"), text);
    }
    project.write("Makefile", block("makefile"));
    let build = format!("make -j8 DXC={}", super::dxc::dxc());
    let counts = || (project.stat("hits"), project.stat("misses"));
    let outputs =
        || SHADERS.map(|name| fs::read(project.root.join(format!("build/{name}.dxil"))).unwrap());
    shell(&project, &build);
    let first = outputs();
    fs::remove_dir_all(project.root.join("build")).unwrap();
    shell(&project, &build);
    assert_eq!(counts(), (8.0, 8.0));

    // Only the restored depfiles tell Make of the header.
    project.write("include/size.h", "#define SIZE 16\n");
    shell(&project, &build);
    assert!(counts() == (8.0, 16.0) && outputs() != first);
    project.write("include/size.h", "#define SIZE 8\n");
    shell(&project, &build);
    assert!(counts() == (16.0, 16.0) && outputs() == first);
}

#[test]
#[ignore = "needs glslc and slangc"]
fn the_first_example() {
    let project = project();
    shell(&project, &block("sh").repeat(2));
    assert_eq!((project.stat("hits"), project.stat("misses")), (2.0, 2.0));
}

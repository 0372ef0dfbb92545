//! Neither a compiler nor an optimiser changes what a host has to do.

use super::tools::{SHADERS, Toolchain, breaks, source, spirv_modules};

#[test]
#[ignore = "needs Debian's and conda-forge's glslang and spirv-opt"]
fn no_build_of_one_source_breaks_another() {
    for name in SHADERS {
        let mut builds = Vec::new();
        for tools in [Toolchain::debian(), Toolchain::current()] {
            for options in [&[][..], &["-g0"], &["-g"], &["--target-env", "vulkan1.3"]] {
                let plain = tools.compile(name, &source(name), options);
                builds.push(tools.optimise(&plain, &["-O"]).unwrap());
                builds.push(plain);
            }
        }
        for (index, build) in builds.iter().enumerate() {
            for other in [&builds[0], &builds[builds.len() - 1]] {
                assert_eq!(breaks(build, other), [""; 0], "{name}, from build {index}");
                assert_eq!(breaks(other, build), [""; 0], "{name}, to build {index}");
            }
        }
    }
}

#[test]
#[ignore = "needs Debian's and conda-forge's glslang and spirv-opt"]
fn optimising_breaks_nothing() {
    let mut compared = 0;
    for (name, module) in spirv_modules() {
        for tools in [Toolchain::debian(), Toolchain::current()] {
            let Some(optimised) = tools.optimise(&module, &["-O", "--strip-debug"]) else {
                continue;
            };
            assert_eq!(breaks(&module, &optimised), [""; 0], "{name}");
            compared += 1;
        }
    }
    println!("{compared} pairs");
    assert!(compared >= 60);
}

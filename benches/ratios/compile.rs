//! `irmod run` against the compiler alone, as whole processes.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::corpus::{Corpus, irmod_command};
use crate::report::{Report, Target};

const GLSL: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"scale.h\"
layout(binding = 0) buffer Data { float values[]; };
void main() { values[gl_GlobalInvocationID.x] *= SCALE; }
";
const SLANG: &str = "#include \"scale.h\"
RWStructuredBuffer<float> values;
[shader(\"compute\")] [numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) { values[id.x] *= SCALE; }
";

pub fn cache(corpus: &Corpus, report: &mut Report) {
    let folder = corpus.scratch("compile");
    fs::create_dir_all(folder.join("include")).unwrap();
    fs::write(folder.join("scale.comp"), GLSL).unwrap();
    fs::write(folder.join("scale.slang"), SLANG).unwrap();
    let edits = Cell::new(0);
    let edit = || {
        let scale = edits.replace(edits.get() + 1);
        fs::write(folder.join("include/scale.h"), format!("#define SCALE {scale}.5\n")).unwrap();
    };
    let slangc = match corpus.is_real() {
        true => corpus.path("slangc/2026.14.1/slangc", ""),
        false => PathBuf::from("slangc"),
    };
    let compiles = [
        (
            "slangc",
            slangc.clone(),
            "Slang to a module",
            "scale.slang -o out.slang-module",
            Target::Faster(50.0),
        ),
        (
            "slangc",
            slangc,
            "Slang to SPIR-V",
            "scale.slang -target spirv -O0 -o out.spv",
            Target::Faster(50.0),
        ),
        ("glslc", "glslc".into(), "GLSL to SPIR-V", "scale.comp -o out.spv", Target::Faster(20.0)),
        (
            "glslangValidator",
            "glslangValidator".into(),
            "GLSL to SPIR-V",
            "-V scale.comp -o out.spv",
            Target::None,
        ),
    ];
    for (peer, compiler, input, arguments, hit_target) in compiles {
        let finish = |mut command: Command| {
            command.args(arguments.split(' ')).arg("-Iinclude").current_dir(&folder).output()
        };
        let direct = || assert!(finish(Command::new(&compiler)).unwrap().status.success());
        let cached = |verdict: &str| {
            let mut irmod = irmod_command();
            irmod
                .args(["run", "--explain", "--store", "store", "--"])
                .arg(&compiler)
                .env_remove("IRMOD_REMOTE");
            let stderr = String::from_utf8(finish(irmod).unwrap().stderr).unwrap();
            assert!(stderr.starts_with(verdict), "{stderr}");
        };
        let miss = || {
            edit();
            cached("irmod: miss");
        };
        if finish(Command::new(&compiler)).is_err() {
            println!("{peer} is not installed, so it is left out.");
            continue;
        }
        miss();
        report.race(["A cache hit", input, peer], hit_target, || cached("irmod: hit"), direct);
        report.race(["A cache miss", input, peer], Target::AtMost(1.1), miss, direct);
    }
}

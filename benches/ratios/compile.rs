//! `irmod run` against the compiler alone, as whole processes.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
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

/// How many headers the larger project has, in how many folders.
const HEADERS: usize = 200;
const HEADER_FOLDERS: usize = 10;

const MISS: Target = Target::AtMost(1.08);

/// Writes headers of about 1 kB that are both GLSL and Slang, and gives the lines that include them.
fn write_headers(include: &Path) -> String {
    let mut includes = String::new();
    for number in 0..HEADERS {
        let name = format!("part{}/header{number}.h", number % HEADER_FOLDERS);
        let mut text = format!("#ifndef HEADER_{number}\n#define HEADER_{number}\n");
        for step in 0..4 {
            text += &format!(
                "// One step of a filter, which weighs a value against its neighbour and keeps the result in range.
float filter_{number}_{step}(float value, float other) {{
    float mixed = value * 0.{step}5 + other * {number}.0;
    return clamp(mixed, 0.0, 1.0);
}}
"
            );
        }
        let path = include.join(&name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text + "#endif\n").unwrap();
        includes += &format!("#include \"{name}\"\n");
    }
    includes
}

pub fn cache(corpus: &Corpus, report: &mut Report) {
    let folder = corpus.scratch("compile");
    fs::create_dir_all(folder.join("include")).unwrap();
    fs::write(folder.join("scale.comp"), GLSL).unwrap();
    fs::write(folder.join("scale.slang"), SLANG).unwrap();
    let includes = write_headers(&folder.join("include"));
    let with_headers = |source: &str| source.replace("#include", &format!("{includes}#include"));
    fs::write(folder.join("many.comp"), with_headers(GLSL)).unwrap();
    fs::write(folder.join("many.slang"), with_headers(SLANG)).unwrap();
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
            Target::Faster(100.0),
        ),
        (
            "slangc",
            slangc.clone(),
            "Slang to SPIR-V",
            "scale.slang -target spirv -O0 -o out.spv",
            Target::Faster(100.0),
        ),
        ("glslc", "glslc".into(), "GLSL to SPIR-V", "scale.comp -o out.spv", Target::Faster(40.0)),
        (
            "glslangValidator",
            "glslangValidator".into(),
            "GLSL to SPIR-V",
            "-V scale.comp -o out.spv",
            Target::None,
        ),
        (
            "slangc",
            slangc,
            "Slang with 200 includes",
            "many.slang -target spirv -O0 -o out.spv",
            Target::None,
        ),
        ("glslc", "glslc".into(), "GLSL with 200 includes", "many.comp -o out.spv", Target::None),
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
        report.race(["A cache miss", input, peer], MISS, miss, direct);
    }
}

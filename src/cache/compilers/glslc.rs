//! `glslc`, from Shaderc.

use std::path::PathBuf;

use super::command_line::{CommandLine, is_among, is_number, not_understood, starts_with_any};
use crate::cache::arguments::Meaning;
use crate::cache::compiler::{
    Compiler, DepfileStyle, Escapes, Heirs, Order, Preprocessor, Spelling,
};
use crate::cache::job::{Definitions, HiddenPaths, Role};
use crate::error::Result;

pub(super) static COMPILER: Compiler = Compiler {
    names: &["glslc"],
    mark: "-fshader-stage=",
    core_library: None,
    may_be_declared: false,
    variables: &[],
    linked_libraries: &["shaderc"],
    plug_ins: &[],
    module_folders: &[],
    preprocessor: Preprocessor::Plain,
    has_imports: false,
    simplifies_paths: false,
    heirs: Heirs::None,
    prints_any_letter: true,
    depfile: DepfileStyle {
        spelling: Spelling::AsFound,
        escapes: Escapes::None,
        order: Order::IncludesHashed,
    },
    own_macros: &["GL_", "VULKAN"],
    has_built_in_headers: false,
};

const FLAGS: &str = "-O -Os -O0 -w -Werror -fauto-bind-uniforms -fauto-combined-image-sampler
    -fauto-map-locations -fhlsl-iomap -fhlsl-offsets -fhlsl_functionality1 -fhlsl-functionality1
    -fhlsl-16bit-types -finvert-y -fnan-clamp -fpreserve-bindings -mfmt=bin";
const JOINED: &str =
    "-fshader-stage= -fentry-point= -flimit= -fmax-id-bound= -std= --target-env= --target-spv=";
const BINDING_BASES: &str = "-fimage-binding-base -ftexture-binding-base -fsampler-binding-base
    -fubo-binding-base -fcbuffer-binding-base -fssbo-binding-base -fuav-binding-base";
const STAGES: &str =
    "vertex vert fragment frag tesscontrol tesc tesseval tese geometry geom compute
    comp rgen rahit rchit rmiss rint rcall task mesh";
/// The extensions that stay in the name of an output.
const STAGE_EXTENSIONS: &str = "vert frag tesc tese geom comp";

/// Where the result goes when `-o` does not say. Of several, the last in this list holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Link,
    Compile,
    Disassemble,
    Preprocess,
}

/// What `-o` says.
#[derive(PartialEq, Eq)]
enum Output {
    Default,
    Stdout,
    File(PathBuf),
}

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    let mut mode = Mode::Link;
    let mut output = Output::Default;
    let mut shaders = Vec::new();
    let mut writes_depfile = false;
    let mut depfile = None;
    let mut named_target = None;
    let mut lists_dependencies = false;
    while let Some(word) = line.take() {
        match word {
            "-c" => mode = mode.max(Mode::Compile),
            "-S" => mode = mode.max(Mode::Disassemble),
            "-E" => mode = Mode::Preprocess,
            "-M" | "-MM" => {
                mode = Mode::Preprocess;
                lists_dependencies = true;
                line.job.may_hide(HiddenPaths::Given);
            }
            "-MD" => writes_depfile = true,
            "-MF" => depfile = Some(line.output_value()?),
            "-MT" => {
                let name = line.value()?;
                line.means(name, Meaning::DepfileTarget);
                named_target = Some(name);
            }
            "-g" => line.job.may_hide(HiddenPaths::Given),
            "-mfmt=c" | "-mfmt=num" => {}
            "-fresource-set-binding" => {
                line.take_if(|word| is_among(STAGES, word));
                while starts_with_three_values(line.rest()) {
                    line.skip_values(3)?;
                }
            }
            _ if is_among(FLAGS, word) || starts_with_any(JOINED, word) => {}
            _ if is_among(BINDING_BASES, word) => {
                line.take_if(|word| !is_number(word));
                line.skip_values(1)?;
            }
            _ if word.starts_with("-flimit-file") => line
                .joined_value("-flimit-file")
                .and_then(|path| line.add_source(path, Role::Data))?,
            _ if word.starts_with("-o") => match line.joined_value("-o")? {
                "-" => output = Output::Stdout,
                path => output = Output::File(line.output(path)?),
            },
            _ if word.starts_with("-x") => line.joined_value("-x").map(drop)?,
            _ if word.starts_with("-I") => {
                line.joined_value("-I").and_then(|path| line.add_folder(path))?
            }
            _ if word.starts_with("-D") => line.define(&word[2..]),
            _ if word.starts_with('-') => return Err(not_understood(word)),
            _ => {
                line.add_source(word, Role::Source)?;
                shaders.push(word);
            }
        }
    }

    // With -MD, these give the depfile a name by rules of their own.
    if writes_depfile && (mode == Mode::Preprocess || output == Output::Stdout) {
        return Err(not_understood("-MD"));
    }
    if depfile.is_some() && !writes_depfile {
        return Err(not_understood("-MF"));
    }
    if lists_dependencies {
        line.job.keep_output_names();
    }
    line.job.definitions = Definitions::ReachOnlySources;
    for shader in shaders {
        let own_name = own_name(shader, if mode == Mode::Disassemble { "spvasm" } else { "spv" });
        match (&output, mode) {
            (Output::File(path), _) => line.job.add_output(path.clone()),
            (Output::Stdout, _) | (Output::Default, Mode::Preprocess) => {}
            (Output::Default, Mode::Link) => line.job.add_output("a.spv".into()),
            (Output::Default, _) => line.job.add_output(own_name.clone()),
        }
        if writes_depfile {
            let target = if let Output::File(path) = &output { path } else { &own_name };
            let named_target = named_target.filter(|name| !name.is_empty());
            line.job.named_targets.push(named_target.map_or(target.clone(), PathBuf::from));
            line.job
                .add_depfile(depfile.clone().unwrap_or_else(|| target.with_added_extension("d")));
        }
    }
    Ok(())
}

fn starts_with_three_values(words: &[&str]) -> bool {
    words.get(..3).is_some_and(|three| three.iter().all(|word| !word.starts_with('-')))
}

/// The output that is named after a source, in the working directory.
fn own_name(shader: &str, extension: &str) -> PathBuf {
    let stem = match shader.rsplit_once('.') {
        Some((stem, stage)) if !is_among(STAGE_EXTENSIONS, stage) => stem,
        _ => shader,
    };
    format!("{}.{extension}", stem.rsplit(['/', '\\']).next().unwrap_or(stem)).into()
}

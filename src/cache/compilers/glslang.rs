//! `glslangValidator`, which newer releases call `glslang`.

use super::command_line::{CommandLine, is_among, is_number, not_understood};
use crate::cache::arguments::Meaning;
use crate::cache::compiler::{
    Compiler, DepfileStyle, Escapes, Heirs, Order, Preprocessor, Spelling,
};
use crate::cache::job::{Definitions, HiddenPaths, Role};
use crate::error::{Error, Result};

pub(super) static COMPILER: Compiler = Compiler {
    names: &["glslang", "glslangvalidator"],
    mark: "auto-map-bindings",
    core_library: None,
    may_be_declared: false,
    variables: &[],
    linked_libraries: &["glslang", "spirv", "hlsl", "spvremapper"],
    plug_ins: &[],
    module_folders: &[],
    preprocessor: Preprocessor::Plain,
    has_imports: false,
    simplifies_paths: false,
    // It looks beside each file in the chain of includes.
    heirs: Heirs::AllFiles,
    prints_any_letter: true,
    depfile: DepfileStyle {
        spelling: Spelling::AsFound,
        escapes: Escapes::Make,
        order: Order::IncludesSorted,
    },
    own_macros: &["GL_", "VULKAN"],
    has_built_in_headers: false,
};

const FLAGS: &str = "-C -D -E -O -Od -Os -R -d -g0 -i -l -q -r -s -w -x -fhlsl_functionality1
    --auto-map-bindings --auto-map-binding --amb --auto-map-locations --aml --auto-sampled-textures
    --bindings-per-resource-type --discard-is-terminate --enhanced-msgs --error-column
    --flatten-uniform-arrays --flatten-uniform-array --fua --hlsl-dx9-compatible
    --hlsl-dx-position-w --hlsl-enable-16bit-types --hlsl-iomap --hlsl-iomapper --hlsl-iomapping
    --hlsl-offsets --invert-y --iy --keep-uncalled --ku --lto --nan-clamp --no-link
    --no-storage-format --nsf --quiet --reflect-all-block-variables --reflect-all-io-variables
    --reflect-basic-array-suffix --reflect-intermediate-io --reflect-separate-buffers
    --reflect-shared-std140-ssbo --reflect-shared-std140-ubo --reflect-strict-array-suffix
    --reflect-unwrap-io-blocks --relax-set-binding-limits --relaxed-errors --spirv-dis --spirv-val
    --suppress-warnings --validate-io";
const ONE_VALUE: &str = "-e --entry-point --glsl-version --source-entrypoint --sep
    --uniform-base --variable-name --vn";
const TWO_VALUES: &str = "--set-block-storage --sbs";
const THREE_VALUES: &str = "--set-default-uniform-block --sdub";
const SHIFTS: &str = "--sib --ssb --suavb --stb --sub --scb --sbb --scsb --sab";
const STAGES: &str = "vert tesc tese geom frag comp rgen rint rahit rchit rmiss rcall mesh task";

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    let mut makes_spirv = false;
    let mut output = None;
    let mut depfile = None;
    let mut stage = None;
    let mut shaders = Vec::new();
    line.job.definitions = Definitions::ReachOnlySources;
    while let Some(word) = line.take() {
        match word {
            "-V" | "-V100" | "-G" | "-G100" | "-H" => makes_spirv = true,
            "--client" | "--target-env" => {
                makes_spirv = true;
                line.skip_values(1)?;
            }
            "-o" => output = Some(line.output_value()?),
            "--depfile" => depfile = Some(line.output_value()?),
            "-S" => stage = Some(line.value()?),
            "-g" | "-gV" | "-gVS" => line.job.may_hide(HiddenPaths::Given),
            "--absolute-path" => line.job.may_hide(HiddenPaths::Absolute),
            "--define-macro" | "--D" => line.value().map(|definition| line.define(definition))?,
            "--undef-macro" | "--U" => {
                line.job.definitions = Definitions::ReachAnything;
                line.skip_values(1)?;
            }
            "--preamble-text" | "--P" => line.value().map(|text| add_text(line, text))?,
            "--resource-set-bindings" | "--resource-set-binding" | "--rsb" => {
                if !is_number(line.value()?) {
                    while line.take_if(|word| !word.starts_with('-')).is_some() {}
                }
            }
            _ if is_among(FLAGS, word) => {}
            _ if is_among(ONE_VALUE, word) => line.skip_values(1)?,
            _ if is_among(TWO_VALUES, word) => line.skip_values(2)?,
            _ if is_among(THREE_VALUES, word) => line.skip_values(3)?,
            _ if is_among(SHIFTS, word) || word.starts_with("--shift-") => skip_shift(line)?,
            _ if word.starts_with("-I") => add_folder(line, &word[2..])?,
            _ if word.starts_with("-D") => line.define(&word[2..]),
            _ if word.starts_with("-P") => add_text(line, &word[2..]),
            _ if word.starts_with("-U") => line.job.definitions = Definitions::ReachAnything,
            _ if word.starts_with("-u") => {}
            _ if word.starts_with('-') => return Err(not_understood(word)),
            _ if word.ends_with(".conf") => line.add_source(word, Role::Data)?,
            _ => {
                line.add_source(word, Role::Source)?;
                shaders.push(word);
            }
        }
    }

    if let Some(path) = output {
        line.job.add_output(path);
    } else if makes_spirv {
        for shader in shaders {
            let stage = stage.or_else(|| stage_of(shader)).filter(|stage| is_among(STAGES, stage));
            let unknown =
                || Error::unsupported("without -o, the name must end in a stage").in_file(shader);
            line.job.add_output(format!("{}.spv", stage.ok_or_else(unknown)?).into());
        }
    }
    depfile.into_iter().for_each(|path| line.job.add_depfile(path));
    Ok(())
}

/// glslang puts a slash after a folder even if that ends in one, and prints the path so.
fn add_folder(line: &mut CommandLine<'_>, folder: &str) -> Result<()> {
    line.path_of(folder, Meaning::Folder)?;
    line.job.add_folder(format!("{folder}/").into());
    Ok(())
}

fn add_text(line: &mut CommandLine<'_>, text: &str) {
    line.job.definitions = Definitions::ReachAnything;
    line.job.preamble.extend([text, "\n"]);
}

/// An optional stage, and then one number or any count of pairs.
fn skip_shift(line: &mut CommandLine<'_>) -> Result<()> {
    let has_pair =
        |line: &CommandLine<'_>| matches!(line.rest(), [a, b, ..] if is_number(a) && is_number(b));
    line.take_if(|word| !is_number(word));
    if !has_pair(line) {
        return line.skip_values(1);
    }
    while has_pair(line) {
        line.skip_values(2)?;
    }
    Ok(())
}

fn stage_of(shader: &str) -> Option<&str> {
    let name = shader.strip_suffix(".glsl").or(shader.strip_suffix(".hlsl")).unwrap_or(shader);
    Some(name.rsplit_once('.')?.1)
}

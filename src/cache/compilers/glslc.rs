//! `glslc`, from Shaderc.

use std::path::PathBuf;

use super::command_line::{CommandLine, is_among, is_number, not_understood, starts_with_any};
use crate::cache::job::{HiddenPaths, Role};
use crate::error::Result;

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

/// Where the result goes when `-o` does not say. A later one overrides an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Link,
    Compile,
    Disassemble,
    Preprocess,
}

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    let (mut mode, mut output, mut shaders) = (Mode::Link, None, Vec::new());
    let (mut writes_depfile, mut depfile) = (false, None);
    while let Some(word) = line.take() {
        match word {
            "-c" => mode = mode.max(Mode::Compile),
            "-S" => mode = mode.max(Mode::Disassemble),
            "-E" | "-M" | "-MM" => mode = Mode::Preprocess,
            "-MD" => writes_depfile = true,
            "-MF" => depfile = Some(line.path_value()?),
            "-MT" => line.skip_values(1)?,
            "-g" => line.job.may_hide(HiddenPaths::Given),
            "-mfmt=c" | "-mfmt=num" => {}
            "-flimit-file" => line.value().and_then(|path| line.add_source(path, Role::Data))?,
            "-fresource-set-binding" => {
                line.take_if(|word| is_among(STAGES, word));
                while line
                    .rest()
                    .get(..3)
                    .is_some_and(|three| three.iter().all(|word| !word.starts_with('-')))
                {
                    line.skip_values(3)?;
                }
            }
            _ if is_among(FLAGS, word) || starts_with_any(JOINED, word) => {}
            _ if is_among(BINDING_BASES, word) => {
                line.take_if(|word| !is_number(word));
                line.skip_values(1)?;
            }
            _ if word.starts_with("-o") => match line.joined_value("-o")? {
                "-" => output = Some(None),
                path => output = Some(Some(line.path(path)?)),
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
    if writes_depfile && (mode == Mode::Preprocess || output == Some(None))
        || depfile.is_some() && !writes_depfile
    {
        return Err(not_understood(if writes_depfile { "-MD" } else { "-MF" }));
    }
    for shader in shaders {
        let own_name = own_name(shader, if mode == Mode::Disassemble { "spvasm" } else { "spv" });
        let named = output.clone().flatten();
        let by_default = match mode {
            Mode::Link => Some("a.spv".into()),
            Mode::Compile | Mode::Disassemble => Some(own_name.clone()),
            Mode::Preprocess => None,
        };
        output.clone().unwrap_or(by_default).into_iter().for_each(|path| line.job.add_output(path));
        if writes_depfile {
            let beside = || named.unwrap_or(own_name).with_added_extension("d");
            line.job.add_depfile(depfile.clone().unwrap_or_else(beside));
        }
    }
    Ok(())
}

/// The output that is named after a source, in the working directory.
fn own_name(shader: &str, extension: &str) -> PathBuf {
    let stem = match shader.rsplit_once('.') {
        Some((stem, stage)) if !is_among(STAGE_EXTENSIONS, stage) => stem,
        _ => shader,
    };
    format!("{}.{extension}", stem.rsplit(['/', '\\']).next().unwrap_or(stem)).into()
}

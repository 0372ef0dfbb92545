//! `slangc`.

use std::path::PathBuf;

use super::command_line::{CommandLine, is_among, not_understood};
use crate::cache::compiler::{Compiler, DepfileStyle, Escapes, Heirs, Order, Spelling};
use crate::cache::job::{Definitions, HiddenPaths, Role};
use crate::error::{Error, Result};

pub(super) static COMPILER: Compiler = Compiler {
    names: &["slangc"],
    mark: "spCreateCompileRequest",
    variables: &["SLANG_", "DXC_"],
    linked_libraries: &["slang"],
    plug_ins: &["slang-", "dxcompiler", "dxil", "d3dcompiler"],
    module_folders: &["slang-standard-module"],
    has_imports: true,
    simplifies_paths: true,
    // A compiled module's imports are looked up from the file that imported it.
    heirs: Heirs::CompiledModules,
    prints_any_letter: true,
    depfile: DepfileStyle {
        spelling: Spelling::Canonical,
        escapes: Escapes::Make,
        order: Order::Fixed,
    },
    own_macros: &["NV_", "SLANG_", "GL_", "VULKAN"],
    has_built_in_headers: false,
};

const FLAGS: &str = "-O -O0 -O1 -O2 -O3 -Onone -Odefault -Ohigh -Omaximal -g0 -gnone -E
    -output-preprocessor -allow-glsl -default-image-format-unknown -disable-dynamic-dispatch
    -disable-non-essential-validations -disable-short-circuit -disable-source-map
    -disable-specialization -emit-ir -emit-spirv-directly -emit-spirv-via-glsl
    -enable-effect-annotations -enable-experimental-dynamic-dispatch -enable-experimental-passes
    -enable-experimental-rich-diagnostics -enable-machine-readable-diagnostics -experimental-feature
    -force-glsl-scalar-layout -fspv-reflect -fvk-invert-y -fvk-use-c-layout -fvk-use-dx-layout
    -fvk-use-dx-position-w -fvk-use-entrypoint-name -fvk-use-gl-layout -fvk-use-scalar-layout
    -ignore-capabilities -incomplete-library -loop-inversion -matrix-layout-column-major
    -matrix-layout-row-major -minimum-slang-optimization -msvc-style-bitfield-packing -no-codegen
    -no-hlsl-binding -no-hlsl-pack-constant-buffer-elements -no-mangle
    -parameter-blocks-use-register-spaces -preserve-params -restrictive-capability-check
    -skip-spirv-validation -spirv-unified-descriptor-heap-stride -unscoped-enum -validate-ir
    -validate-uniformity -whole-program -zero-initialize";
const ONE_VALUE: &str = "-bindless-space-index -capability -conformance -denorm-mode-fp16
    -denorm-mode-fp32 -denorm-mode-fp64 -diagnostic-color -entry -floating-point-mode -fp-mode -lang
    -line-directive-mode -module-name -profile -source-embed-language -source-embed-name -specialize
    -spirv-resource-heap-stride -spirv-sampler-heap-stride -stage -std -warnings-as-errors
    -warnings-disable";
const TWO_VALUES: &str = "-fvk-b-shift -fvk-s-shift -fvk-t-shift -fvk-u-shift -fvk-bind-globals";
/// Options that put resolved paths in the output, which may be compressed or hashed.
const DEBUG_FLAGS: &str =
    "-g -g1 -g2 -g3 -gminimal -gstandard -gmaximal -gdefault-format -gc7 -gpdb
    -gstabs -gcoff -gdwarf -debug-info-include-source -obfuscate -verbose-paths";

/// Targets, and extensions that imply one, for which Slang needs only its own libraries. The rest
/// run a toolchain that it finds on the machine, or look for a prelude there.
const TARGETS: &str = "spirv spirv-asm spirv-assembly spv spv-asm hlsl glsl metal wgsl wgsl-spirv
    wgsl-spirv-asm slangvm slang-vm vert frag geom tesc tese comp";
/// The same where it loads a Direct3D compiler, which has a preprocessor of its own.
const DIRECT3D_TARGETS: &str = "dxil dxil-asm dxil-assembly dxbc dxbc-asm dxbc-assembly";
/// The targets whose output Slang always writes. It writes text only if that has changed.
const BINARY_TARGETS: &str = "spirv spv wgsl-spirv slangvm slang-vm dxil dxbc";
/// What Slang's prelude for those may include.
const DIRECT3D_PRELUDE: &str = "#include \"nvHLSLExtns.h\"\n";

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    if line.surroundings.variable("SLANG_RECORD_LAYER").is_some() {
        return Err(Error::unsupported("SLANG_RECORD_LAYER makes slangc write a recording"));
    }
    let mut targets = Vec::new();
    let mut code_outputs = Vec::new();
    let mut options_end = false;
    let mut embeds_source = false;
    line.job.definitions = Definitions::ReachOnlySources;
    while let Some(word) = line.take() {
        match word {
            _ if options_end || !word.starts_with('-') => add_input(line, word)?,
            "--" => options_end = true,
            "-o" => {
                let path = line.output_value()?;
                match line.last().rsplit_once('.').map_or("", |(_, extension)| extension) {
                    "slang-module" | "slang-lib" => line.job.may_hide(HiddenPaths::Given),
                    "dir" | "zip" => return Err(not_understood(line.last())),
                    extension => code_outputs.push((path.clone(), extension)),
                }
                line.job.add_output(path);
            }
            "-target" => targets.push(line.value()?),
            "-depfile" => line.output_value().map(|path| line.job.add_depfile(path))?,
            "-reflection-json" => line.output_value().map(|path| line.job.add_output(path))?,
            "-r" => line.value().and_then(|path| line.add_source(path, Role::Module))?,
            "-spirv-core-grammar" => {
                line.value().and_then(|path| line.add_source(path, Role::Data))?
            }
            // The output is spelt as numbers. `#line` gives paths in it as they were found.
            "-source-embed-style" => {
                line.job.may_hide(HiddenPaths::Given);
                embeds_source = line.value()? != "none";
            }
            _ if is_among(FLAGS, word) || word.starts_with("-W") => {}
            _ if is_among(DEBUG_FLAGS, word) => line.job.may_hide(HiddenPaths::Absolute),
            _ if is_among(ONE_VALUE, word) => line.skip_values(1)?,
            _ if is_among(TWO_VALUES, word) => line.skip_values(2)?,
            _ if word.starts_with("-I") => {
                line.joined_value("-I").and_then(|path| line.add_folder(path))?
            }
            _ if word.starts_with("-D") => line.joined_value("-D").map(|text| line.define(text))?,
            _ => return Err(not_understood(word)),
        }
    }

    for (path, extension) in &code_outputs {
        // Among several targets, the extension chooses.
        let target = if let [only] = targets[..] { only } else { extension };
        if embeds_source || !is_among(BINARY_TARGETS, target) {
            line.job.written_if_changed.push(path.clone());
        }
    }
    let implied_targets = code_outputs.iter().map(|(_, extension)| *extension).collect();
    for target in if targets.is_empty() { implied_targets } else { targets } {
        if is_among(DIRECT3D_TARGETS, target) {
            line.job.preamble += DIRECT3D_PRELUDE;
            line.job.folders.push(PathBuf::new());
            // Of the two, only FXC is given the definitions.
            if target.starts_with("dxbc") {
                line.job.definitions = Definitions::ReachAnything;
            }
        } else if !is_among(TARGETS, target) {
            let cause = format_args!("irmod does not know what the target `{target}` depends on");
            return Err(Error::unsupported(cause));
        }
    }
    Ok(())
}

fn add_input(line: &mut CommandLine<'_>, word: &str) -> Result<()> {
    let is_compiled = word.ends_with(".slang-module") || word.ends_with(".slang-lib");
    line.add_source(word, if is_compiled { Role::Module } else { Role::Source })
}

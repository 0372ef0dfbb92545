//! `slangc`.

use std::path::{Path, PathBuf};

use super::command_line::{CommandLine, is_among, not_understood, starts_with_any};
use super::dxc;
use crate::cache::compiler::{
    Compiler, DepfileStyle, Escapes, Heirs, Order, Preprocessor, Spelling,
};
use crate::cache::job::{Definitions, HiddenPaths, Role};
use crate::cache::side_output::SideOutput;
use crate::error::{Error, Result};

pub(super) static COMPILER: Compiler = Compiler {
    names: &["slangc"],
    mark: "spCreateCompileRequest",
    core_library: None,
    may_be_declared: false,
    variables: &["SLANG_", "DXC_"],
    linked_libraries: &["slang"],
    plug_ins: &["slang-", "dxcompiler", "dxil", "d3dcompiler"],
    module_folders: &["slang-standard-module"],
    preprocessor: Preprocessor::Plain,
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
    -disable-specialization -embed-downstream-ir -emit-ir -emit-spirv-directly -emit-spirv-via-glsl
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
/// The targets for which Slang can put debug information in a file of its own.
const SEPARABLE_TARGETS: &str = "spirv spv";
/// The levels of debug information with which Slang names that file after a hash.
const DEBUG_LEVELS: &str = "-g -g1 -g2 -g3 -gminimal -gstandard -gmaximal";
/// The extensions that an output keeps when it is embedded in source code. Any other gets `.h` added.
const HEADER_EXTENSIONS: &str = "h hpp hxx h++ hh";

/// What decides which files slangc writes, and which other compilers it uses.
#[derive(Default)]
struct Request<'a> {
    targets: Vec<&'a str>,
    /// Each `-o` that is for code, and its extension.
    code_outputs: Vec<(PathBuf, &'a str)>,
    embeds_source: bool,
    has_debug_level: bool,
    separates_debug_information: bool,
    debug_output: Option<PathBuf>,
    dxc_options: Vec<&'a str>,
}

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    if line.surroundings.variable("SLANG_RECORD_LAYER").is_some() {
        return Err(Error::unsupported("SLANG_RECORD_LAYER makes slangc write a recording"));
    }
    let mut request = Request::default();
    let mut options_end = false;
    line.job.definitions = Definitions::ReachOnlySources;
    while let Some(word) = line.take() {
        match word {
            _ if options_end || !word.starts_with('-') => add_input(line, word)?,
            "--" => options_end = true,
            "-o" => {
                let path = line.output_value()?;
                match line.last().rsplit_once('.').map_or("", |(_, extension)| extension) {
                    "slang-module" | "slang-lib" => {
                        line.job.may_hide(HiddenPaths::Given);
                        line.job.add_output(path);
                    }
                    "dir" | "zip" => return Err(not_understood(line.last())),
                    extension => request.code_outputs.push((path, extension)),
                }
            }
            "-target" => request.targets.push(line.value()?),
            "-depfile" => line.output_value().map(|path| line.job.add_depfile(path))?,
            "-reflection-json" => line.output_value().map(|path| line.job.add_output(path))?,
            "-r" => line.value().and_then(|path| line.add_source(path, Role::Module))?,
            "-spirv-core-grammar" => {
                line.value().and_then(|path| line.add_source(path, Role::Data))?
            }
            "-source-embed-style" => request.embeds_source = line.value()? != "none",
            "-separate-debug-info" => {
                line.job.may_hide(HiddenPaths::Absolute);
                request.separates_debug_information = true;
            }
            "-separate-debug-info-output" => request.debug_output = Some(line.output_value()?),
            _ if is_among(FLAGS, word) || word.starts_with("-W") => {}
            _ if is_among(DEBUG_FLAGS, word) => {
                line.job.may_hide(HiddenPaths::Absolute);
                request.has_debug_level |= is_among(DEBUG_LEVELS, word);
            }
            _ if is_among(ONE_VALUE, word) => line.skip_values(1)?,
            _ if is_among(TWO_VALUES, word) => line.skip_values(2)?,
            _ if word.starts_with("-I") => {
                line.joined_value("-I").and_then(|path| line.add_folder(path))?
            }
            _ if word.starts_with("-D") => line.joined_value("-D").map(|text| line.define(text))?,
            _ if word.starts_with("-X") => take_passed_on(line, &word[2..], &mut request)?,
            _ => return Err(not_understood(word)),
        }
    }
    request.add_code_outputs(line);
    request.add_debug_outputs(line)?;
    request.check_targets(line)
}

/// Takes what `-XTOOL` passes on to another compiler: one word, or after `-XTOOL...` all up to `-X.`.
fn take_passed_on<'a>(
    line: &mut CommandLine<'a>,
    tool: &str,
    request: &mut Request<'a>,
) -> Result<()> {
    let mut words = Vec::new();
    if tool.ends_with("...") {
        words.extend(std::iter::from_fn(|| line.take()).take_while(|word| *word != "-X."));
    } else {
        words.push(line.value()?);
    }
    // Slang takes `-I` for itself. Of the compilers that a cached target uses, only DXC has other
    // options that name files.
    if let Some(word) = words.iter().find(|word| starts_with_any("-I -X @", word)) {
        return Err(not_understood(word));
    }
    if tool.trim_end_matches('.').eq_ignore_ascii_case("dxc") {
        request.dxc_options.extend(words);
    }
    Ok(())
}

impl<'a> Request<'a> {
    /// Among several targets, the extension chooses.
    fn target_of(&self, extension: &'a str) -> &'a str {
        if let [only] = self.targets[..] { only } else { extension }
    }

    fn add_code_outputs(&self, line: &mut CommandLine<'_>) {
        for (path, extension) in &self.code_outputs {
            self.add_output(line, path, self.target_of(extension));
            // A depfile gives the name without the `.h`.
            if self.embeds_source {
                line.job.named_targets.push(path.clone());
            }
        }
    }

    fn add_output(&self, line: &mut CommandLine<'_>, path: &Path, target: &str) {
        let name = path.to_string_lossy();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let path = match self.embeds_source && !is_among(HEADER_EXTENSIONS, extension) {
            true => path.with_added_extension("h"),
            false => path.to_owned(),
        };
        if self.embeds_source || !is_among(BINARY_TARGETS, target) {
            line.job.written_if_changed.push(path.clone());
        }
        line.job.add_output(path);
    }

    fn add_debug_outputs(&self, line: &mut CommandLine<'_>) -> Result<()> {
        if !self.separates_debug_information {
            return Ok(());
        }
        if let Some(path) = &self.debug_output {
            self.add_output(line, path, "spirv");
            return Ok(());
        }
        let is_separable = |target: &str| is_among(SEPARABLE_TARGETS, target);
        let outputs = self.code_outputs.iter();
        let modules: Vec<_> =
            outputs.filter(|(_, extension)| is_separable(self.target_of(extension))).collect();
        if modules.is_empty() && !self.targets.iter().any(|target| is_separable(target)) {
            return Ok(());
        }
        if modules.is_empty() || self.has_debug_level && self.embeds_source {
            let cause = "irmod cannot tell the name of the file of debug information, so give -separate-debug-info-output";
            return Err(Error::unsupported(cause));
        }
        if self.has_debug_level {
            line.job.side_outputs.push(SideOutput::DebugSpirv);
            return Ok(());
        }
        for (path, _) in modules {
            let path = path.to_string_lossy();
            let stem = path.strip_suffix(".spv").unwrap_or(&path);
            self.add_output(line, format!("{stem}.dbg.spv").as_ref(), "spirv");
        }
        Ok(())
    }

    fn check_targets(&self, line: &mut CommandLine<'_>) -> Result<()> {
        let implied: Vec<_> = self.code_outputs.iter().map(|(_, extension)| *extension).collect();
        for &target in if self.targets.is_empty() { &implied } else { &self.targets } {
            // Text that is embedded may be spelt as numbers, and `#line` gives paths in it.
            if self.embeds_source && !is_among(BINARY_TARGETS, target) {
                line.job.may_hide_for("-source-embed-style", HiddenPaths::Given);
            }
            if is_among(DIRECT3D_TARGETS, target) {
                line.job.preamble += DIRECT3D_PRELUDE;
                line.job.folders.push(PathBuf::new());
                line.job.may_hide_for("-Xdxc", dxc::check_passed_on(&self.dxc_options)?);
                // Of the two, only FXC is given the definitions.
                if target.starts_with("dxbc") {
                    line.job.definitions = Definitions::ReachAnything;
                }
            } else if !is_among(TARGETS, target) {
                let cause =
                    format_args!("irmod does not know what the target `{target}` depends on");
                return Err(Error::unsupported(cause));
            }
        }
        Ok(())
    }
}

fn add_input(line: &mut CommandLine<'_>, word: &str) -> Result<()> {
    let is_compiled = word.ends_with(".slang-module") || word.ends_with(".slang-lib");
    line.add_source(word, if is_compiled { Role::Module } else { Role::Source })
}

//! `dxc`, the DirectX Shader Compiler. The options are those of its `HLSLOptions.td`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::command_line::{CommandLine, is_among, not_understood, starts_with_any};
use crate::cache::compiler::{
    Compiler, DepfileStyle, Escapes, Heirs, Order, Preprocessor, Spelling,
};
use crate::cache::job::{Definitions, HiddenPaths, Role};
use crate::cache::side_output::SideOutput;
use crate::error::{Error, Result};

pub(super) static COMPILER: Compiler = Compiler {
    names: &["dxc"],
    // The library's only entry point, which any program that drives it has to name.
    mark: "DxcCreateInstance",
    core_library: Some("dxcompiler"),
    may_be_declared: true,
    variables: &["DXC_"],
    linked_libraries: &["dxcompiler"],
    plug_ins: &["dxcompiler", "dxil"],
    module_folders: &[],
    preprocessor: Preprocessor::Clang,
    has_imports: false,
    simplifies_paths: false,
    // It looks beside each file in the chain of includes.
    heirs: Heirs::AllFiles,
    prints_any_letter: false,
    depfile: DepfileStyle {
        spelling: Spelling::AsFound,
        escapes: Escapes::None,
        order: Order::Fixed,
    },
    own_macros: &[],
    has_built_in_headers: true,
};

/// Names a validator to load in place of the usual `libdxil`.
const VALIDATOR_VARIABLE: &str = "DXC_DXIL_DLL_PATH";

/// Text in DXC's own program, in every release from 2019 to 2026.
const OWN_PROGRAM_MARK: &str = "/Fd specified, but no Debug Info was ";

// These may start with `-` or `/`.
const FLAGS: &str = "O0 O1 O2 O3 Od Odump Cc Gec Ges Gfa Gfp Gis Lx Ni No Vd Vi WX Zpc Zpr Zsb
    Qembed_debug Qkeep_reflect_in_dxil Qpdb_in_private Qstrip_debug Qstrip_priv Qstrip_reflect
    Qstrip_reflect_from_dxil Qstrip_rootsignature all-resources-bound all_resources_bound
    disable-exception-handling disable-lifetime-markers disable-payload-qualifiers
    enable-16bit-types enable-lifetime-markers enable-payload-qualifiers
    enable_unbounded_descriptor_tables export-shaders-only extractrootsignature
    flegacy-macro-expansion flegacy-resource-reservation force-zero-store-lifetimes
    ignore-line-directives ignore-opt-semdefs no-legacy-cbuf-layout no-warnings nologo
    not_use_legacy_cbuf_load pack-optimized pack_optimized pack-prefix-stable pack_prefix_stable
    preserve-intermediate-values res-may-alias res_may_alias";
/// Options that put the working folder or the command line in an output, as bitcode or in a hash.
const DEBUG_FLAGS: &str = "Zi Zs Zss Qsource_in_debug_module fcgl";
const ONE_VALUE: &str = "HV auto-binding-space default-linkage exports ignore-semdef
    memdep-block-scan-limit opt-disable opt-enable override-semdef precise-output validator-version";
/// The same, where the value is the name of a macro.
const ONE_MACRO: &str = "binding-table-define rootsig-define";
// The value of each of these may be joined to it.
const JOINABLE: &str = "Vn denorm force-rootsig-ver force_rootsig_ver";
const JOINABLE_INPUTS: &str =
    "import-binding-table setprivate setrootsignature verifyrootsignature";
const JOINABLE_OUTPUTS: &str = "Fc Fd Fe Fh Fi Fo MF getprivate";
const SEPARATE_OUTPUTS: &str = "Fre Frs Fsh";

// These start only with `-`.
const DASH_FLAGS: &str = "-H -Qunused-arguments -spirv --all-warnings -fdiagnostics-color
    -fdiagnostics-show-option -fno-diagnostics-show-option -fdisable-loc-tracking -ffinite-math-only
    -fno-finite-math-only -fnew-inlining-behavior -fspv-enable-maximal-reconvergence
    -fspv-fix-func-call-arguments -fspv-flatten-resource-arrays -fspv-preserve-bindings
    -fspv-preserve-interface -fspv-reduce-load-size -fspv-reflect -fspv-use-descriptor-heap
    -fspv-use-emulated-heap -fspv-use-legacy-buffer-matrix-order -fspv-use-unknown-image-format
    -fspv-use-vulkan-memory-model -fvk-auto-shift-bindings -fvk-invert-y
    -fvk-support-nonzero-base-instance -fvk-support-nonzero-base-vertex -fvk-use-dx-layout
    -fvk-use-dx-position-w -fvk-use-gl-layout -fvk-use-scalar-layout";
const DASH_JOINED: &str = "-W -Oconfig= -fdiagnostics-format= -ferror-limit= -fspv-entrypoint-name=
    -fspv-extension= -fspv-target-env= -fvk-stage-io-order=";
const DASH_TWO_VALUES: &str = "-fvk-b-shift -fvk-s-shift -fvk-t-shift -fvk-u-shift
    -fvk-bind-counter-heap -fvk-bind-globals -fvk-bind-resource-heap -fvk-bind-sampler-heap";
const DASH_FOUR_VALUES: &str = "-fvk-bind-register -vkbr";

/// What dxc does. Of several, the last in this list holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Compile,
    PrintDependencies,
    WriteDependencies,
    Preprocess,
}

/// What decides which files dxc writes.
struct Request<'a> {
    mode: Mode,
    source: Option<&'a str>,
    /// The word after `-P`: the output in the older form, `-P a.i a.hlsl`, and otherwise the source.
    after_preprocess: Option<&'a str>,
    /// By the name of the option. Of two, the later holds.
    outputs: BTreeMap<&'a str, PathBuf>,
    /// Whether it makes a DXIL container, from which come `-Fre` and `-Fsh`.
    makes_container: bool,
}

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    let mut request = Request {
        mode: Mode::Compile,
        source: None,
        after_preprocess: None,
        outputs: BTreeMap::new(),
        makes_container: true,
    };
    line.job.definitions = Definitions::ReachOnlySources;
    while let Some(word) = line.take() {
        if word.is_empty() || take_option(line, word, &mut request)? {
            continue;
        }
        // What starts with `/` and is no option is a path. So an option that irmod does not know
        // shows as a second source.
        if word.starts_with('-') {
            return Err(not_understood(word));
        }
        if let Some(first) = request.source.replace(word) {
            return Err(not_understood(if may_be_option(first) { first } else { word }));
        }
        line.add_source(word, Role::Source)?;
    }
    match (request.after_preprocess, request.source) {
        (None, _) => {}
        (Some(word), None) => {
            request.source = Some(word);
            line.job.sources.push((word.into(), Role::Source));
        }
        (Some(word), Some(_)) if request.outputs.contains_key("Fi") => {
            return Err(not_understood(word));
        }
        (Some(word), Some(_)) => drop(request.outputs.insert("Fi", word.into())),
    }
    if let Some(path) = line.surroundings.variable(VALIDATOR_VARIABLE).filter(|it| !it.is_empty()) {
        line.job.sources.push((path.into(), Role::Data));
    }
    add_outputs(line, request)
}

/// Whether a word that starts with `/` looks more like an option than like a path.
fn may_be_option(word: &str) -> bool {
    let is_joined = |name: &str| joinable_option(name).is_some();
    word.strip_prefix('/').is_some_and(|name| !name.contains('/') || is_joined(name))
}

/// The option that `name` starts with, of those whose value may be joined to them.
fn joinable_option(name: &str) -> Option<&'static str> {
    let lists = ["D E I T", JOINABLE, JOINABLE_INPUTS, JOINABLE_OUTPUTS];
    lists.into_iter().flat_map(str::split_ascii_whitespace).find(|option| name.starts_with(option))
}

/// False if `word` is no option that irmod knows.
fn take_option<'a>(
    line: &mut CommandLine<'a>,
    word: &'a str,
    request: &mut Request<'a>,
) -> Result<bool> {
    let Some(name) = word.strip_prefix(['-', '/']) else { return Ok(false) };
    if word == "-spirv" || name == "fcgl" {
        request.makes_container = false;
    }
    if let Some(count) = count_of_plain_values(word) {
        line.skip_values(count)?;
        return Ok(true);
    }
    match name {
        "M" => request.mode = request.mode.max(Mode::PrintDependencies),
        "MD" => request.mode = request.mode.max(Mode::WriteDependencies),
        "P" | "Po" if request.mode != Mode::Preprocess => take_preprocess(line, request)?,
        // Any other makes dxc read sources in a way that irmod does not.
        "encoding" if line.value()?.eq_ignore_ascii_case("utf8") => {}
        "encoding" => return Err(not_understood(line.last())),
        _ if adds_debug_information(word) => line.job.may_hide(HiddenPaths::Absolute),
        _ if is_among(ONE_MACRO, name) => {
            line.job.definitions = Definitions::ReachAnything;
            line.skip_values(1)?;
        }
        _ if is_among(SEPARATE_OUTPUTS, name) => {
            request.outputs.insert(name, line.output_value()?);
        }
        _ => return take_joinable_option(line, name, request),
    }
    Ok(true)
}

fn take_preprocess<'a>(line: &mut CommandLine<'a>, request: &mut Request<'a>) -> Result<()> {
    request.mode = Mode::Preprocess;
    let is_path = |word: &str| !word.starts_with('-') && !may_be_option(word);
    let Some(word) = line.take_if(is_path) else { return Ok(()) };
    // Given `a.hlsl -P a.i`, releases from 2026 on take `a.i` for the source, and overwrite it.
    if request.source.is_some() && word.ends_with(".i") {
        return Err(not_understood(word));
    }
    request.after_preprocess = Some(word);
    line.path(word).map(drop)
}

/// `name` is the last word without its `-` or `/`.
fn take_joinable_option<'a>(
    line: &mut CommandLine<'a>,
    name: &'a str,
    request: &mut Request<'a>,
) -> Result<bool> {
    let Some(option) = joinable_option(name) else { return Ok(false) };
    let value = match name[option.len()..].trim_start_matches(' ') {
        "" => line.value()?,
        joined => joined,
    };
    match option {
        "D" => define(line, value),
        "I" => line.add_folder(value)?,
        "T" if value.starts_with("rootsig") => {
            request.makes_container = false;
            // The entry point of a root signature is a macro.
            line.job.definitions = Definitions::ReachAnything;
        }
        _ if is_among(JOINABLE_INPUTS, option) => line.add_source(value, Role::Data)?,
        _ if is_among(JOINABLE_OUTPUTS, option) => {
            request.outputs.insert(option, line.output(value)?);
        }
        _ => {}
    }
    Ok(true)
}

/// How many words follow an option that has nothing to do with files or macros. None for any other.
fn count_of_plain_values(word: &str) -> Option<usize> {
    let name = word.strip_prefix(['-', '/'])?;
    match word {
        _ if is_among(FLAGS, name) || is_among(DASH_FLAGS, word) => Some(0),
        _ if starts_with_any(DASH_JOINED, word) => Some(0),
        _ if is_among(ONE_VALUE, name) || word == "-fspv-max-id" => Some(1),
        _ if is_among(DASH_TWO_VALUES, word) || name == "opt-select" => Some(2),
        _ if is_among(DASH_FOUR_VALUES, word) => Some(4),
        _ => None,
    }
}

fn adds_debug_information(word: &str) -> bool {
    let name = word.strip_prefix(['-', '/']);
    name.is_some_and(|name| is_among(DEBUG_FLAGS, name)) || word.starts_with("-fspv-debug=")
}

fn define(line: &mut CommandLine<'_>, definition: &str) {
    line.define(definition);
    // A macro that is named as a keyword may draw a warning or an error, even if it is never used.
    let name = definition.split('=').next().unwrap_or_default();
    if !name.contains(|c: char| c.is_ascii_uppercase()) {
        line.job.definitions = Definitions::ReachAnything;
    }
}

fn add_outputs(line: &mut CommandLine<'_>, request: Request<'_>) -> Result<()> {
    let Request { mut mode, source, mut outputs, makes_container, .. } = request;
    let Some(source) = source else {
        return Err(Error::unsupported("the command names no source"));
    };
    if outputs.contains_key("MF") {
        mode = mode.max(Mode::WriteDependencies);
    }
    match mode {
        Mode::Preprocess => {
            let beside_source = || Path::new(source).with_extension("i");
            line.job.add_output(outputs.remove("Fi").unwrap_or_else(beside_source));
        }
        Mode::WriteDependencies => {
            let stem = source.rsplit_once('.').map_or(source, |(stem, _)| stem);
            let path = outputs.remove("MF").unwrap_or_else(|| format!("{stem}.d").into());
            line.job.add_depfile(path);
            line.job.named_targets.push(outputs.get("Fo").cloned().unwrap_or(source.into()));
        }
        Mode::PrintDependencies => {
            // What it prints starts with the name of the output.
            line.job.may_hide_for("-M", HiddenPaths::Given);
            line.job.keep_output_names();
        }
        Mode::Compile => {}
    }
    // A warning there may point into the definitions, by their order.
    if outputs.contains_key("Fe") {
        line.job.definitions = Definitions::ReachAnything;
    }
    // Another program than DXC's own may compile as it lists the dependencies. Its PDB would go unseen.
    let has_pdb_folder = outputs.get("Fd").is_some_and(|path| is_folder(path));
    let mark = (!has_pdb_folder).then_some(OWN_PROGRAM_MARK);
    for (&option, path) in &outputs {
        let is_written = match option {
            "Fe" => mode != Mode::Preprocess,
            "Fi" | "MF" => false,
            "Fre" | "Frs" | "Fsh" => mode == Mode::Compile && makes_container,
            _ => mode == Mode::Compile,
        };
        match option {
            // Other compiles write there all the time.
            "Fd" if !is_written && is_folder(path) => {}
            _ if !is_written => {
                line.job.side_outputs.push(SideOutput::Unused { path: path.clone(), mark });
            }
            // Only the source says whether there is a root signature.
            "Frs" => line.job.side_outputs.push(SideOutput::Perhaps(path.clone())),
            "Fd" if is_folder(path) => {
                let no_object = || Error::unsupported("a folder after -Fd needs -Fo");
                let object = outputs.get("Fo").ok_or_else(no_object)?.clone();
                line.job.side_outputs.push(SideOutput::Pdb { folder: path.clone(), object });
            }
            _ => line.job.add_output(path.clone()),
        }
    }
    Ok(())
}

fn is_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

/// Checks the options that Slang is to hand to DXC's library, and gives the paths that they may hide.
pub(super) fn check_passed_on(words: &[&str]) -> Result<HiddenPaths> {
    let mut hidden = HiddenPaths::None;
    let mut words = words.iter();
    while let Some(&word) = words.next() {
        let name = word.strip_prefix(['-', '/']).ok_or_else(|| not_understood(word))?;
        let count = match count_of_plain_values(word) {
            Some(count) => count,
            None if adds_debug_information(word) => {
                hidden = HiddenPaths::Absolute;
                0
            }
            None if name == "D" || is_among(JOINABLE, name) || is_among(ONE_MACRO, name) => 1,
            None if name.starts_with('D') || starts_with_any(JOINABLE, name) => 0,
            None => return Err(not_understood(word)),
        };
        words.by_ref().take(count).for_each(drop);
    }
    Ok(hidden)
}

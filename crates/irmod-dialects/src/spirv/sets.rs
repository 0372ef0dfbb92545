//! The extended instruction sets, such as `GLSL.std.450`. Each has a history of its own, with a
//! release for each SDK that changed it.

use irmod_core::schema::{Release, Schema, Table};
use irmod_schema::upstream::InstructionSets;

use crate::built_in::built_in;

/// One set, under the name of its grammar: `extinst.NAME.grammar.json`.
type Set = (&'static str, fn() -> &'static Schema);

macro_rules! sets {
    ($($name:literal,)*) => {
        &[$(($name, || built_in!(concat!("spirv-sets/", $name))),)*]
    };
}

const SETS: &[Set] = sets![
    "arm.experimental-ml-operations",
    "arm.motion-engine.100",
    "debuginfo",
    "glsl.std.450",
    "nonsemantic.clspvreflection",
    "nonsemantic.debugbreak",
    "nonsemantic.debugprintf",
    "nonsemantic.graph.debuginfo",
    "nonsemantic.shader.debuginfo",
    "nonsemantic.shader.debuginfo.100",
    "nonsemantic.vkspreflection",
    "opencl.debuginfo.100",
    "opencl.std.100",
    "spv-amd-gcn-shader",
    "spv-amd-shader-ballot",
    "spv-amd-shader-explicit-vertex-parameter",
    "spv-amd-shader-trinary-minmax",
    "tosa.001000.1",
];

/// The name that a module imports, and that of the grammar. A name that ends in a dot is followed
/// by a version.
const IMPORTS: [(&str, &str); 11] = [
    ("Arm.ExperimentalMLOperations.", "arm.experimental-ml-operations"),
    ("Arm.MotionEngine.100", "arm.motion-engine.100"),
    ("DebugInfo", "debuginfo"),
    ("GLSL.std.450", "glsl.std.450"),
    ("OpenCL.DebugInfo.100", "opencl.debuginfo.100"),
    ("OpenCL.std", "opencl.std.100"),
    ("SPV_AMD_gcn_shader", "spv-amd-gcn-shader"),
    ("SPV_AMD_shader_ballot", "spv-amd-shader-ballot"),
    ("SPV_AMD_shader_explicit_vertex_parameter", "spv-amd-shader-explicit-vertex-parameter"),
    ("SPV_AMD_shader_trinary_minmax", "spv-amd-shader-trinary-minmax"),
    ("TOSA.001000.1", "tosa.001000.1"),
];

/// The same for the sets that any reader may skip.
const NON_SEMANTIC_IMPORTS: [(&str, &str); 6] = [
    ("NonSemantic.ClspvReflection.", "nonsemantic.clspvreflection"),
    ("NonSemantic.DebugBreak", "nonsemantic.debugbreak"),
    ("NonSemantic.DebugPrintf", "nonsemantic.debugprintf"),
    ("NonSemantic.Graph.DebugInfo.", "nonsemantic.graph.debuginfo"),
    ("NonSemantic.Shader.DebugInfo.", "nonsemantic.shader.debuginfo"),
    ("NonSemantic.VkspReflection.", "nonsemantic.vkspreflection"),
];

fn is_meant(name: &str, import: &str) -> bool {
    import == name.trim_end_matches('.') || (name.ends_with('.') && import.starts_with(name))
}

/// The name of any set that a module imports, without a version that varies, and its newest table.
pub(super) fn latest(import: &str) -> Option<(&'static str, &'static Table)> {
    let mut imports = IMPORTS.iter().chain(&NON_SEMANTIC_IMPORTS);
    let (name, grammar) = imports.find(|(name, _)| is_meant(name, import))?;
    Some((name.trim_end_matches('.'), schema(grammar)?.latest()))
}

/// Whether a module imports a set whose instructions any reader may skip.
pub(crate) fn is_non_semantic(import: &str) -> bool {
    import.starts_with("NonSemantic.")
}

/// The history of the set with this grammar's name.
fn schema(name: &str) -> Option<&'static Schema> {
    SETS.iter().find(|set| set.0 == name).map(|set| set.1())
}

/// The sets, as the release check sees them.
pub(super) struct ExtendedSets;

impl InstructionSets for ExtendedSets {
    fn name_in<'a>(&self, file_name: &'a str) -> Option<&'a str> {
        file_name.strip_prefix("extinst.")?.strip_suffix(".grammar.json")
    }

    fn history(&self, name: &str) -> Option<&Schema> {
        schema(name)
    }

    /// Only the built-in history is known to name its releases after the SDKs.
    fn of_release(&self, core: &Table) -> Option<Vec<(&str, Release<'_>)>> {
        let in_sdk = |&(name, schema): &Set| Some((name, release_for(schema(), core)?));
        core.is_built_in().then(|| SETS.iter().filter_map(in_sdk).collect())
    }

    /// A non-semantic set is private to its tools, and a driver skips it.
    fn is_skippable(&self, name: &str) -> bool {
        name.starts_with("nonsemantic.")
    }
}

/// The instructions of a semantic set that a module imports, if the SDK of a core table has it.
pub(crate) fn imported(import: &str, core: &Table) -> Option<&'static Table> {
    let (_, name) = IMPORTS.iter().find(|(name, _)| is_meant(name, import))?;
    Some(release_for(schema(name)?, core)?.table())
}

fn release_for(set: &'static Schema, core: &Table) -> Option<Release<'static>> {
    set.releases().rfind(|release| is_since(core, release.name()))
}

/// Whether a core table is that of this SDK or a later one. So is one that has no SDK's number.
pub(crate) fn is_since(core: &Table, sdk: &str) -> bool {
    sdk_numbers(core.release()).is_none_or(|own| Some(own) >= sdk_numbers(sdk))
}

/// Those of a name such as `1.3.268.0`, which may lack the last.
fn sdk_numbers(name: &str) -> Option<[u32; 4]> {
    let mut parts = name.as_bytes().split(|&byte| byte == b'.');
    let digit =
        |sum: u32, byte: u8| sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
    let number = |part: &[u8]| part.iter().copied().try_fold(0, digit);
    let mut next = || number(parts.next()?);
    Some([next()?, next()?, next()?, parts.next().map_or(Some(0), number)?])
}

//! `spirv-opt`, from SPIRV-Tools.

use std::path::Path;

use super::command_line::{CommandLine, is_among, not_understood};
use crate::cache::compiler::{
    Compiler, DepfileStyle, Escapes, Heirs, Order, Preprocessor, Spelling,
};
use crate::cache::folder::WorkingFolder;
use crate::cache::job::Role;
use crate::error::{Error, InFile, Result};

pub(super) static COMPILER: Compiler = Compiler {
    names: &["spirv-opt"],
    mark: "Flag -Oconfig= may not be used",
    core_library: None,
    may_be_declared: true,
    variables: &[],
    linked_libraries: &["spirv-tools"],
    plug_ins: &[],
    module_folders: &[],
    preprocessor: Preprocessor::Plain,
    has_imports: false,
    simplifies_paths: false,
    heirs: Heirs::None,
    prints_any_letter: false,
    depfile: DepfileStyle {
        spelling: Spelling::AsFound,
        escapes: Escapes::None,
        order: Order::Fixed,
    },
    own_macros: &[],
    has_built_in_headers: false,
};

/// Each may end in `=VALUE`.
const FLAGS: &str = "-O -Os --amd-ext-to-khr --before-hlsl-legalization --canonicalize-ids --ccp
    --cfg-cleanup --code-sink --combine-access-chains --compact-ids --convert-local-access-chains
    --convert-relaxed-to-half --convert-to-sampled-image --convert-to-untyped
    --copy-propagate-arrays --descriptor-array-scalar-replacement
    --descriptor-composite-scalar-replacement --descriptor-scalar-replacement
    --eliminate-dead-branches --eliminate-dead-code-aggressive --eliminate-dead-const
    --eliminate-dead-functions --eliminate-dead-input-components --eliminate-dead-inserts
    --eliminate-dead-members --eliminate-dead-variables --eliminate-insert-extract
    --eliminate-local-multi-store --eliminate-local-single-block --eliminate-local-single-store
    --fix-func-call-param --fix-opextinst-opcodes --fix-storage-class --flatten-decorations
    --fold-spec-const-op-composite --freeze-spec-const --graphics-robust-access --if-conversion
    --inline-entry-points-exhaustive --inline-entry-points-opaque --interpolate-fixup
    --legalize-hlsl --legalize-multidim-array --local-redundancy-elimination
    --loop-invariant-code-motion --loop-peeling --loop-unroll --loop-unswitch --max-id-bound
    --merge-blocks --merge-return --modify-maximal-reconvergence --preserve-bindings
    --preserve-interface --preserve-spec-constants --print-all --private-to-local --reduce-load-size
    --redundancy-elimination --relax-block-layout --relax-float-ops --relax-logical-pointer
    --relax-struct-store --remove-dont-inline --remove-duplicates
    --remove-unused-interface-variables --replace-desc-array-access-using-var-index
    --replace-invalid-opcode --resolve-binding-conflicts --scalar-block-layout --scalar-replacement
    --simplify-instructions --skip-block-layout --skip-validation --split-combined-image-sampler
    --spread-volatile-semantics --ssa-rewrite --strength-reduction --strip-debug --strip-nonsemantic
    --strip-reflect --struct-packing --switch-descriptorset --target-env --trim-capabilities
    --unify-const --upgrade-memory-model --validate-after-all --vector-dce --workaround-1209
    --workgroup-scalar-block-layout --wrap-opkill";
/// The same, but without `=VALUE` the next word is the value.
const ONE_VALUE: &str =
    "--loop-fission --loop-fusion --loop-peeling-threshold --loop-unroll-partial
    --set-spec-const-default-value";

pub(super) fn parse(line: &mut CommandLine<'_>) -> Result<()> {
    let mut module = None;
    while let Some(word) = line.take() {
        if let Some(path) = word.strip_prefix("-Oconfig=") {
            line.add_source(path, Role::Data)?;
            check_configuration(line, path.as_ref()).in_file(path)?;
        } else if word == "-o" {
            line.output_value().map(|path| line.job.add_output(path))?;
        } else if word.starts_with('-') {
            line.skip_values(count_of_values(word)?)?;
        } else {
            line.add_source(word, Role::Data)?;
            module = Some(Path::new(word));
        }
    }
    // Without one, it reads its standard input.
    let module = module.ok_or_else(|| Error::unsupported("the command names no module"))?;
    if line.job.outputs.iter().any(|output| output == module) {
        return Err(Error::unsupported("the command reads it before it writes it").in_file(module));
    }
    Ok(())
}

fn count_of_values(flag: &str) -> Result<usize> {
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    match flag {
        _ if is_among(ONE_VALUE, flag) => Ok(1),
        _ if is_among(FLAGS, name) || is_among(ONE_VALUE, name) => Ok(0),
        _ => Err(not_understood(flag)),
    }
}

/// The file holds more arguments, which could name the module or the output.
fn check_configuration(line: &CommandLine<'_>, path: &Path) -> Result<()> {
    let folder = WorkingFolder::new(line.surroundings.folder())?;
    // This refuses a pipe, which reading would use up.
    folder.look(path)?;
    let (bytes, _) = folder.read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    while let Some(word) = words.next() {
        if count_of_values(word)? == 1 {
            // A blank at the end of a line is a word to spirv-opt, which may take that for the value.
            let is_value = |value: &&str| value.starts_with(|c: char| c.is_ascii_digit());
            words.next().filter(is_value).ok_or_else(|| not_understood(word))?;
        }
    }
    Ok(())
}

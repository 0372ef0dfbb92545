//! Operands, under the grammar of each release.

use irmod::Registry;
use irmod::compat::check::Answer;
use proptest::prelude::*;

use super::{causes, check, spirv};
use crate::spirv::binary;
use crate::support::{seeded, text_module};

const OLD: &str = "spirv@1.3.296.0";

/// `OpCapability`, and `OpExtension` of a name, before an integer type 1 and its constant 2.
fn with_extension(capability: u32, name: &str, last: &[u32]) -> irmod::Module {
    let extension = [&[10][..], &super::spirv_val::text(name)].concat();
    let file = binary(&[&[17, capability], &extension, &[21, 1, 32, 0], &[43, 1, 2, 7], last]);
    Registry::new().read(file).unwrap()
}

#[test]
fn only_the_grammars_that_an_instruction_fits_accept_it() {
    // For each: the capability and its extension, then the old form and the new.
    let cases: [(u32, &str, &[u32], &[u32]); 4] = [
        // Fewer operands.
        (5948, "SPV_INTEL_fpga_reg", &[5949, 1, 3, 2, 2], &[5949, 1, 3, 2]),
        // No result type.
        (5606, "SPV_INTEL_inline_assembly", &[5609, 1, 3, 0x61], &[5609, 3, 0x61]),
        // As many words, but no result.
        (5945, "SPV_INTEL_blocking_pipes", &[5946, 1, 3, 2, 2], &[5946, 2, 2, 2, 2]),
        // A parameter that was a string, and is an id.
        (5067, "SPV_AMDX_shader_enqueue", &[71, 2, 5091, 0x61], &[71, 2, 5091, 2]),
    ];
    for (capability, extension, old, new) in cases {
        let accepted = |words| {
            let module = with_extension(capability, extension, words);
            [OLD, "spirv@latest"].map(|it| check(&module, it, None).answer == Answer::Accepted)
        };
        assert_eq!([accepted(old), accepted(new)], [[true, false], [false, true]], "{extension}");
    }
}

#[test]
fn an_instruction_of_an_earlier_revision_loads_where_it_is_accepted() {
    let registry = Registry::new();
    let module = with_extension(5948, "SPV_INTEL_fpga_reg", &[5949, 1, 3, 2, 2]);
    let unrecognized = |release| registry.load(&module, release).unwrap().unrecognized().count();
    assert_eq!([OLD, "spirv@latest"].map(unrecognized), [0, 1]);
    assert_eq!(check(&module, OLD, None).oldest_release.unwrap(), "1.2.198.0");
}

#[test]
fn no_release_takes_too_few_operands_or_too_many() {
    for (body, op) in [
        ("%s = OpIAdd %v : %v", "OpIAdd"),
        ("%s = OpIAdd %v, %v, %v : %v", "OpIAdd"),
        ("%p = OpPhi %v : %v", "OpPhi"),
        ("OpStore %v, %v, 2", "OpStore"),
        ("OpDecorate %v, 19, 1", "OpDecorate"),
    ] {
        let module = spirv(100, &format!("%v = OpTypeVoid\n{body}"));
        assert_eq!(causes(&module, "spirv@latest", None), [format!("operands {op}")]);
        assert_eq!(check(&module, "spirv@latest", None).oldest_release, None);
    }
}

#[test]
fn an_extended_instruction_needs_its_set_its_number_and_its_operands() {
    let module = |version, set: &str, operands: &str| {
        let import = format!("%set = OpExtInstImport \"{set}\"\n%v = OpTypeVoid");
        spirv(version, &format!("{import}\n%r = OpExtInst %set, {operands} : %v"))
    };
    let latest = |set, operands| causes(&module(100, set, operands), "spirv@latest", None);
    assert_eq!(latest("GLSL.std.450", "1, %v"), [""; 0]);
    assert_eq!(latest("GLSL.std.450", "1, %v, %v"), ["operands Round"]);
    assert_eq!(latest("GLSL.std.450", "900, %v"), ["missing-op"]);
    assert_eq!(latest("GLSL.std.450", "76, %v"), ["undeclared InterpolateAtCentroid"]);
    assert_eq!(latest("GLSL.std.451", "1, %v"), ["missing-op GLSL.std.451"]);
    assert_eq!(latest("NonSemantic.Mine", "1"), ["undeclared NonSemantic.Mine"]);
    assert_eq!(causes(&module(106, "NonSemantic.Mine", "1"), OLD, None), [""; 0]);

    let later = spirv(100, "%set = OpExtInstImport \"TOSA.001000.1\"");
    assert_eq!(causes(&later, OLD, None), ["missing-op TOSA.001000.1"]);
    assert_eq!(check(&later, OLD, None).oldest_release.unwrap(), "1.4.321.0");
}

#[test]
fn a_dxil_op_with_no_name_is_judged_by_its_arguments() {
    // `CreateHandleFromHeap` took two arguments before it took three.
    let causes = |arguments| {
        let text = format!(
            ".dialect dxil\n.version 106\n.op heap [id 218, unnamed]\n%t = irmod.type \"createHandleFromHeap\"\n\
             irmod.function \"main\", \"Compute\", \"void ()\" {{\nheap {arguments} : %t\n}}"
        );
        causes(&text_module(&Registry::new(), &text), "dxil@latest", None)
    };
    assert_eq!(causes("0, 0, 0"), [""; 0]);
    assert_eq!(causes("0, 0"), ["operands CreateHandleFromHeap"]);
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn the_oldest_release_is_the_same_whichever_is_asked_and_accepts_the_module(
        opcode in prop_oneof![0..90u32, Just(22), Just(62), Just(71), Just(5949)],
        words in proptest::collection::vec(0..6u32, 0..5),
    ) {
        prop_assume!(![15, 54].contains(&opcode));
        let module = with_extension(5948, "SPV_INTEL_fpga_reg", &[&[opcode][..], &words].concat());
        let [old, new] = [OLD, "spirv@latest"].map(|release| check(&module, release, None));
        prop_assert_eq!(&old.oldest_release, &new.oldest_release);
        match &new.oldest_release {
            Some(oldest) => prop_assert_eq!(causes(&module, &format!("spirv@{oldest}"), None), [""; 0]),
            None => prop_assert_eq!([old.answer, new.answer], [Answer::Rejected; 2]),
        }
    }
}

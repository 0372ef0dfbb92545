//! TableGen.

use super::{NONE, Source, source};

pub const VERSIONED: &str = r#"#ifndef CALC_OPS
#define CALC_OPS
include "mlir/IR/OpBase.td"
def Calc_Versioned : OpInterface<"Versioned"> { let methods = [Method<[{ It's a } def. }], (ins "int":$x)>]; }
class Calc_Op<string mnemonic, string minVersion, string maxVersion, list<Trait> traits = []> :
    Op<Calc_Dialect, mnemonic, [Declare<Calc_Versioned>] # traits> {
  let extra = [{ return }] # !if(!eq(maxVersion, "current"), "a", "b");
}
class Calc_Binary<string name, Type of = Any> : Calc_Op<name # "_v1", "0.9.0", "current"> {
  dag both = (ins of:$lhs, Arg<of, "the other, if any">:$rhs);
  let arguments = both;
  let results = (outs of:$result);
}
def Calc_AddV1 : Calc_Binary<"add">;
def Calc_MixV1 : Calc_Binary<"mix", of = Float> { let arguments = !con(both, (ins Attr<1, 2>:$ratio)); }
def Calc_SumV1 : Calc_Op<"sum_v1", "0.9.0", "current"> { let arguments = (ins Any:$of); }
def : Pat<(Calc_AddV1 $a, $b), (Calc_SumV1 $a)>;
#endif
"#;

fn tablegen(text: &str) -> Source {
    source("ops.td", text)
}

#[test]
fn ops_go_by_mnemonic_and_inherit_operands_and_versions() {
    let expected = "add_v1(lhs: Any, rhs: Any) mix_v1(lhs: Float, rhs: Float, ratio: Attr<1;2>$ratio) sum_v1(of: Any)";
    assert_eq!(tablegen(VERSIONED).listing(), expected);
    assert_eq!(tablegen(VERSIONED).ops("Calc_Op").listing(), expected);
    let input = tablegen(VERSIONED).open().unwrap();
    let mix = input.table().op("mix_v1").unwrap();
    assert_eq!(mix.result(), Some("Float"));
    assert_eq!(mix.version_range().unwrap().to_string(), "0.9.0 to current");
}

#[test]
fn a_superseded_op_that_is_kept_is_no_break() {
    let old = tablegen(VERSIONED);
    let second = r#"def Calc_SumV2 : Calc_Op<"sum_v2", "1.5.0", "current"> { let arguments = (ins Variadic<Any>:$of); }"#;
    let superseded = VERSIONED
        .replace(r#""sum_v1", "0.9.0", "current""#, r#""sum_v1", "0.9.0", "1.4.0""#)
        + second;
    assert_eq!(old.errors_to(&superseded), NONE);
    assert_eq!(
        old.errors_to(&VERSIONED.replace("Calc_SumV1", "Calc_Total").replace("$of", "$terms")),
        NONE
    );
    assert_eq!(old.errors_to(&VERSIONED.replace("sum_v1", "sum_v2")), ["removed sum_v1"]);
    assert_eq!(
        old.errors_to(&VERSIONED.replace("Any:$of", "Variadic<Any>:$of")),
        ["operands-changed sum_v1"]
    );
    assert_eq!(old.errors_to(&VERSIONED.replace("$ratio", "$share")), ["operands-changed mix_v1"]);
}

#[test]
fn an_opcode_is_a_parameter_or_a_field() {
    let text = "include \"base.td\"\ndefvar base = 16;\ndef Add : Byte<base>;
        #ifdef WIDE\ndef Wide : Byte<0x20>;\n#endif\nlet Opcode = 3 in { def Sub : Inst; }";
    let ops = || {
        tablegen(text).with("base.td", "class Inst; class Byte<bits<8> opcode> : Inst;").ops("Inst")
    };
    assert_eq!(ops().listing(), "Add=16 Sub=3");
    assert!(ops().assumed().contains("`-D WIDE`"));
    assert_eq!(ops().define("WIDE").listing(), "Add=16 Wide=32 Sub=3");
}

#[test]
fn what_is_not_expanded_is_refused() {
    for (more, refusal) in [
        ("foreach i = [1, 2] in def B#i : I<i>;", "2:1: `foreach` may make ops"),
        ("multiclass M<int n> { def X : I<n>; }\ndefm B : M<2>;", "2:1: `multiclass` may make ops"),
        ("defm B : Elsewhere<2>;", "2:10: `Elsewhere` may make ops"),
        ("def B : I<!add(1, 2)>;", "2:11: expected a whole number"),
        ("def B : I<2 { }", "2:5: in `B`: expected `,` or `>`"),
    ] {
        let found = tablegen(&format!("class I<int opcode>; def A : I<1>;\n{more}")).refusal();
        assert!(found.starts_with(refusal), "{found}");
    }
    let unrelated =
        "class I<int opcode>; class R;\nforeach i = 0-3 in { def R#i : R; }\ndef A : I<1>;";
    assert_eq!(tablegen(unrelated).listing(), "A=1");
}

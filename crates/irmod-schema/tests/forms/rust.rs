//! Rust enums.

use super::{NONE, Source, source};

fn rust(text: &str) -> Source {
    source("ops.rs", text)
}

#[test]
fn variants_have_discriminants_and_fields() {
    let text = r##"const BASE: u8 = 0x1_0u8;
        /* enum Hidden { A /* nested */ } */
        const HELP: &str = r#"enum Quoted { "A" }"#;
        macro_rules! ops { ($v:vis enum $name:ident { $($op:ident),* }) => {} }
        ops! {
            #[repr(u8)]
            pub enum Op<'a, const N: usize> where [u8; N]: Sized {
                /// It's nothing.
                Nop,
                #[doc = "a, b"] Load { pub name: &'a str, r#from: Map<a::K, u8> } = BASE + 1,
                Call(u8, [u8; N]),
                r#Quote = b'\'' as u8,
                Next = Self::Quote as u8 + 1,
                Count,
            }
        }
        #[cfg(test)]
        mod tests { enum Op { Other } }"##;
    let expected =
        "Nop=0 Load=17(name: &'a_str, from: Map<a.K;u8>) Call=18(u8, [u8;N]) Quote=39 Next=40";
    assert_eq!(rust(text).listing(), expected);
}

#[test]
fn a_field_may_be_renamed_but_not_changed() {
    let old = rust("enum Op { Move { from: u8, to: u8 } }");
    assert_eq!(old.errors_to("enum Op { Move { source: u8, to: u8 }, New }"), NONE);
    for fields in
        ["to: u8, from: u8", "from: u16, to: u8", "from: u8", "from: u8, to: u8, wide: bool"]
    {
        assert_eq!(
            old.errors_to(&format!("enum Op {{ Move {{ {fields} }} }}")),
            ["operands-changed Move"]
        );
    }
}

#[test]
fn serde_goes_by_position() {
    let swapped = "enum Op { B = 2, A = 1 }";
    assert_eq!(rust("enum Op { A = 1, B = 2 }").errors_to(swapped), NONE);
    let derive = "#[derive(serde::Serialize)]";
    let old = rust(&format!("{derive} enum Op {{ A = 1, B = 2 }}"));
    assert_eq!(
        old.errors_to(&format!("{derive} {swapped}")),
        ["operands-changed A", "operands-changed B"]
    );
}

#[test]
fn cfg_is_decided_by_defines() {
    let text = "enum Op { A, #[cfg(all(feature = \"jit\", not(lite)))] Jit, B(#[cfg(lite)] u8) }";
    assert_eq!(rust(text).listing(), "A=0 B=1");
    assert!(rust(text).assumed().starts_with("`feature=jit` is not set; `-D feature=jit` sets it"));
    assert_eq!(rust(text).define("feature=jit").listing(), "A=0 Jit=1 B=2");
    assert_eq!(rust(text).define("feature=\"jit\"").define("lite").listing(), "A=0 B=1(u8)");
}

#[test]
fn a_value_that_cannot_be_worked_out_is_refused() {
    assert!(
        rust("enum Op { A = other::BASE }").refusal().starts_with("1:22: `BASE` is not defined")
    );
    assert_eq!(rust("enum Op { A = other::BASE }").define("BASE=3").listing(), "A=3");
    assert!(rust("enum Op { A = !0 }").refusal().starts_with("1:15: expected a whole number"));
    assert!(rust("enum Op { A = id(1) }").refusal().contains("runs no function"));
    assert!(rust("enum Op { A B }").refusal().starts_with("1:13: expected `,` or `=`"));
}

#[test]
fn constants_are_a_table() {
    assert_eq!(
        rust("pub const ADD: u8 = 1;\npub const SUB: u8 = ADD << 1;").listing(),
        "ADD=1 SUB=2"
    );
}

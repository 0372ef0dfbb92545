//! `#if`, and what is said of it.

use super::header;

const NOT_DEFINED: &str = "`WIDE` is not defined; say otherwise as in `-D WIDE`";

#[test]
fn a_condition_that_decides_numbers_is_named_and_can_be_set() {
    for (text, without, with) in [
        ("enum Op { A,\n#ifdef WIDE\nW,\n#endif\nB };", "A=0 B=1", "A=0 W=1 B=2"),
        (
            "#if WIDE > 0\nenum Op { W };\n#elif 1\nenum Op { A };\n#else\n#error\n#endif",
            "A=0",
            "W=0",
        ),
        (
            "#if defined(WIDE)\n#define BASE 8\n#else\n#define BASE 4\n#endif\nenum Op { A = BASE };",
            "A=4",
            "A=8",
        ),
        (
            "#ifdef WIDE\n#define ON 1\n#else\n#define ON 0\n#endif\nenum Op {\n#if ON\nW,\n#endif\nA };",
            "A=0",
            "W=0 A=1",
        ),
        (
            "#ifndef WIDE\n#define WIDE 5\n#endif\nconst int k = WIDE;\nenum Op { A = k };",
            "A=5",
            "A=1",
        ),
        ("OP(a)\nOP(b)\n#if WIDE\nOP(w)\n#endif", "a=0 b=1", "a=0 b=1 w=2"),
        (
            "#ifdef WIDE\n#define MORE(V) V(w)\n#else\n#define MORE(V)\n#endif\n#define OPS(V) MORE(V) V(a)",
            "a=0",
            "w=0 a=1",
        ),
        ("#define A 1\n#define B 2\n#ifdef WIDE\n#define W 3\n#endif", "A=1 B=2", "A=1 B=2 W=3"),
    ] {
        assert_eq!(
            (header(text).listing(), header(text).assumed()),
            (without.into(), NOT_DEFINED.into()),
            "{text}"
        );
        let wide = header(text).define("WIDE");
        assert_eq!((wide.listing(), wide.assumed()), (with.into(), String::new()), "{text}");
    }
}

#[test]
fn other_conditions_are_not_mentioned() {
    let text = "#ifndef OPS_H\n#define OPS_H\n#ifdef __cplusplus\nextern \"C\" {\n#endif
        #if __has_include(<x.h>)\ntypedef int a;\n#endif\ntypedef enum { A,\n#if 0\nit's gone\n#endif\nB } Op;\n#endif";
    assert_eq!((header(text).listing(), header(text).assumed()), ("A=0 B=1".into(), String::new()));
}

#[test]
fn a_condition_that_cannot_be_worked_out_is_refused_if_it_matters() {
    let text = "enum Op { A,\n#if AT_LEAST(3)\nB,\n#endif\n};";
    assert!(header(text).refusal().starts_with("2:5: `AT_LEAST` is no macro"));
    assert_eq!(header(text).define("AT_LEAST(n)=n<4").listing(), "A=0 B=1");
    let must_choose = "enum Op { A,\n#if X\nB\n#else\n#error choose\n#endif\n};";
    assert!(header(must_choose).refusal().starts_with("5:2: the file refuses to be built"));
    assert_eq!(header("#if 1\nenum Op { A };").refusal(), "1:2: this has no `#endif`");
    assert_eq!(
        header("#ifdef WIDE\nenum Op { A };\n#endif").refusal(),
        format!("not an op table, assuming that {NOT_DEFINED}")
    );
}

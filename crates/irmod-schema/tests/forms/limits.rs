//! Input that is deep, that expands to far more than itself, or that would invite quadratic work.

use irmod_core::ErrorKind;

use super::{header, source};

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn deep_nesting_is_refused() {
    let deep = |piece: &str| piece.repeat(5000);
    let chain = |link: fn(usize) -> String| each(5000, link);
    for (name, text) in [
        ("a.h", format!("enum A {{ B = {}1{} }};", deep("("), deep(")"))),
        ("a.h", format!("enum A {{ B = {}1 }};", deep("- "))),
        ("a.h", format!("enum A {{ B = {}1 }};", deep("1 ? 1 : "))),
        ("a.h", format!("#define F(x) x\nenum A {{ {}B{} }};", deep("F("), deep(")"))),
        ("a.h", chain(|n| format!("#define M{n} M{} + 1\n", n + 1)) + "enum A { B = M0 };"),
        ("a.h", deep("#if 1\n")),
        ("a.h", "#include \"a.h\"".to_owned()),
        ("a.rs", format!("enum A {{ #[cfg({}a{})] B }}", deep("not("), deep(")"))),
        ("a.rs", chain(|n| format!("const C{n}: u8 = C{};", n + 1))),
        (
            "a.td",
            "class C0<int op>;".to_owned()
                + &chain(|n| format!("class C{} : C{n}<1>;", n + 1))
                + "def A : C4999;",
        ),
        ("a.td", "def A : Op<D, \"a\"> { dag x = x; let arguments = x; }".to_owned()),
    ] {
        let error = source(name, &text).open().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{error} in {text:.80}");
    }
}

#[test]
fn a_small_file_cannot_expand_to_a_huge_one() {
    let doubling = |first: &str, link: fn(usize, usize) -> String| {
        first.to_owned() + &each(60, |n| link(n + 1, n))
    };
    for (name, text) in [
        (
            "a.h",
            doubling("#define M0 a,\n", |n, m| format!("#define M{n} M{m} M{m}\n"))
                + "enum A { M60 };",
        ),
        (
            "a.h",
            doubling("#define P(a) a##a\n#define M0(a) P(a)\n", |n, m| {
                format!("#define M{n}(a) M{m}(P(a))\n")
            }) + "M60(a)",
        ),
        (
            "a.td",
            doubling("class C0<int op>;", |n, m| {
                format!("class C{n}<int op> : C{m}<op>, C{m}<op>;")
            }) + "def A : C60<1>;",
        ),
    ] {
        let error = source(name, &text).open().unwrap_err();
        assert!(error.message().contains("expanded tokens is past the limit"), "{error}");
    }
}

#[test]
fn long_tables_take_linear_work() {
    const OPS: usize = 20_000;
    let chained = "#define OP_0 0\n".to_owned()
        + &each(OPS - 1, |n| format!("#define OP_{} (OP_{n} + 1)\n", n + 1));
    for found in [
        header(&chained),
        header(&format!(
            "enum A {{ {} }};",
            each(OPS, |n| format!("\n#ifndef C{n}\nO{n},\n#endif\n"))
        )),
        header(&format!(
            "#define L(X) {}\n#define E(n) n,\nenum A {{ L(E) }};",
            each(OPS, |n| format!("X(o{n}) "))
        )),
        header(&each(OPS, |n| format!("OP(o{n}, {n})\nNOTE{n}(o{n})\n"))),
        source(
            "a.rs",
            &format!("enum A {{ {} }}", each(OPS, |n| format!("#[cfg(not(c{n}))] O{n}(u8),"))),
        ),
        source("a.py", &("a = {}\n".to_owned() + &each(OPS, |n| format!("a['O{n}'] = {n}\n")))),
        source(
            "a.td",
            &("class I<int op>;".to_owned() + &each(OPS, |n| format!("def O{n} : I<{n}>;"))),
        ),
    ] {
        let input = found.open().unwrap();
        assert_eq!(input.table().ops()[OPS - 1].id(), Some(OPS as u32 - 1));
    }
}

//! X-macros.

use irmod_schema::table::{Decisions, diff};

use super::{NONE, header, source};

pub const BY_POSITION: &str = "#ifdef FMT\nFMT(none)\nFMT(u8)\n#endif
#ifdef DEF
#ifndef def
#define def(id, size, pops, f) DEF(id, size, pops, f)
#endif
DEF(nop, 1, 0, none)
DEF(push, 2, 0, u8) /* DEF(hidden, 1, 1, none) */
def(label, 5, 0, none)
DEF(drop, 0x1, 1, none)
#undef DEF
#endif";

pub const NESTED: &str = "#ifndef OP_1\n#define OP_1(name, ...) OP(name)\n#endif
#ifndef OP_2\n#define OP_2(name, ...) OP(name)\n#endif
#ifndef OP\n#define OP(...)\n#endif
#define JUMP(name) OP_1(name, Addr8) \\\n OP_1(name##Long, Addr32)
OP_2(Mov, Reg8, Reg8)
JUMP(Jmp)
OP_1(Ret, Reg8)";

#[test]
fn rows_are_numbered_by_position_and_other_arguments_are_the_signature() {
    let old = header(BY_POSITION).ops("DEF");
    assert_eq!(old.listing(), "nop=0(1, 0, none) push=1(2, 0, u8) drop=2(1, 1, none)");
    assert!(
        old.assumed().ends_with("calls of `def` are no ops; say otherwise as in `--ops DEF,def`")
    );
    assert!(
        header(BY_POSITION)
            .ops("DEF,def")
            .listing()
            .ends_with("label=2(5, 0, none) drop=3(1, 1, none)")
    );
    assert_eq!(
        header(BY_POSITION).refusal(),
        "say with `--ops` which holds the ops: `DEF` (3) and `FMT` (2)"
    );
    assert_eq!(
        old.errors_to(&BY_POSITION.replace("def(label", "def(scope, 1, 1, u8)\ndef(label")),
        NONE
    );
    assert_eq!(old.errors_to(&BY_POSITION.replace("0, u8)", "0, u16)")), ["operands-changed push"]);
    assert!(
        old.errors_to(&BY_POSITION.replace("DEF(drop", "DEF(dup, 1, 1, none)\nDEF(drop"))
            .contains(&"renumbered drop".into())
    );
}

#[test]
fn macros_may_call_each_other() {
    let expected = "Mov=0(Reg8, Reg8) Jmp=1(Addr8) JmpLong=2(Addr32) Ret=3(Reg8)";
    assert_eq!(header(NESTED).listing(), expected);
    for ops in ["OP", "OP_*", "OP*"] {
        assert_eq!(header(NESTED).ops(ops).listing(), expected);
    }
    assert_eq!(
        header(NESTED).errors_to(&NESTED.replace("Addr32", "Addr16")),
        ["operands-changed JmpLong"]
    );
}

#[test]
fn rows_are_numbered_by_an_argument() {
    for (text, expected) in [
        ("OP(add, 0x10, 2)\nOP(sub, 0x01, 2)", "add=16(2) sub=1(2)"),
        ("OP(5, add, Binary)\nOP(3, sub, Binary)", "add=5(Binary) sub=3(Binary)"),
        ("#define BASE 4\nOP(\"add\", BASE + 1, 1)\nOP(\"sub\", BASE + 2, 1)", "add=5(1) sub=6(1)"),
        (
            "#ifndef OP\n#define OP(name, size, value)\n#endif\nOP(add, 1, 7)\nOP(sub, 2, 3)",
            "add=7(1) sub=3(2)",
        ),
    ] {
        assert_eq!(header(text).listing(), expected);
        assert!(header(text).assumed().starts_with("`OP` numbers ops by its argument"));
    }
    assert!(
        header("OP(add, 0x1)\nOP(sub, BASE + 2)")
            .refusal()
            .starts_with("2:9: `BASE` is not defined")
    );
    assert_eq!(header("OP(push, 1)\nOP(pop, -1)").listing(), "push=0(1) pop=1(-1)");
}

#[test]
fn rows_may_move_only_if_their_numbers_are_surely_ids() {
    let old = "OP(add, 1)\nOP(sub, 2)\nOP(mul, 3)";
    let new = "OP(mul, 3)\nOP(new, 4)\nOP(add, 1)\nOP(sub, 2)";
    let doubt = header(old).diff_to(new).unwrap_err().to_string();
    assert!(doubt.contains("`add` is in another row"), "{doubt}");
    assert!(doubt.contains("`--ops 'OP(name, id)'` if they are IDs, or `--ops 'OP(name)'`"));
    assert_eq!(header(old).ops("OP(name, id)").errors_to(new), NONE);
    assert!(header(old).ops("OP(name)").errors_to(new).contains(&"renumbered add".into()));

    // Either reading gives the same verdict.
    assert_eq!(header(old).errors_to(&format!("{old}\nOP(new, 7)")), NONE);
    assert_eq!(header(old).errors_to("OP(add, 1)\nOP(mul, 3)"), ["removed sub"]);

    for (heading, rows) in [
        ("", "OP(a, 0x1) OP(b, 0x2)"),
        ("", "OP(1,a) OP(2,b)"),
        ("", "OP(a, 0) OP(b, 10) OP(c, 20)"),
        ("", "OP(a, 0) OP(b, 1) OP(c, 2) OP(d, 3) OP(e, 4)"),
        ("#define OP(name, code)\n", "OP(a, 1) OP(b, 2)"),
    ] {
        let reversed: Vec<_> = rows.split_inclusive(')').rev().collect();
        let old = header(&format!("{heading}{rows}")).ops("OP");
        assert_eq!(old.errors_to(&format!("{heading}{}", reversed.concat())), NONE, "{rows}");
    }
    let sizes = header("#define OP(name, size_in_bytes)\nOP(a, 0x1)\nOP(b, 0x5)");
    assert_eq!(sizes.listing(), "a=0(1) b=1(5)");
}

#[test]
fn a_call_that_may_be_an_op_cannot_come_or_go_unseen() {
    let [plain, with_call] = ["OP(a)\nOP(b)\nOP(c)", "OP(a)\nOP(b)\nJUMP(j)\nOP(c)"];
    for [old, new] in [[plain, with_call], [with_call, plain]] {
        let doubt = header(old).diff_to(new).unwrap_err().to_string();
        assert!(doubt.contains("`--ops 'OP,JUMP'` if it is, or `--ops 'OP,!JUMP'`"), "{doubt}");
        assert_eq!(header(old).ops("OP,!JUMP").errors_to(new), NONE);
        assert!(header(old).ops("OP,JUMP").errors_to(new).contains(&"renumbered c".into()));
    }
    let appended = format!("{with_call}\nJUMP(k)\nOP(d)");
    assert_eq!(header(with_call).ops("OP").errors_to(&appended), NONE);
}

#[test]
fn the_user_can_say_what_the_arguments_are() {
    let text = "OP(a, 1, 0x10)\nOP(b, 2, 0x20)";
    assert!(
        header(text).refusal().contains("say `--ops 'OP(name, id)'` or `--ops 'OP(name, _, id)'`")
    );
    assert_eq!(header(text).ops("OP(name, _, id)").listing(), "a=16(1) b=32(2)");
    assert_eq!(header(text).ops("OP(name)").listing(), "a=0(1, 16) b=1(2, 32)");
    assert_eq!(header(text).ops("OP(name)").assumed(), "");
    assert!(
        header(text).ops("OP(name, _, _, id)").refusal().starts_with("1:1: expected the arguments")
    );
}

#[test]
fn sides_that_read_differently_are_not_compared() {
    let [old, new] =
        ["OP(a, 1)\nOP(b, 2)", "OP(a, 1)\nOP(b, 2)\nOP(c, 1)"].map(|it| header(it).open().unwrap());
    let error = diff(&old, &new, &Decisions::default()).unwrap_err();
    assert!(
        error.to_string().contains("as `OP(name)`: say with `--ops` which is right"),
        "{error}"
    );
}

#[test]
fn a_macro_may_be_the_list() {
    let nested = "#define JUMPS(V) V(Jump, Label)\n#define OPS(V) \\\n V(Wide, None) \\\n JUMPS(V) \\\n V(Ret, None)";
    assert_eq!(header(nested).listing(), "Wide=0(None) Jump=1(Label) Ret=2(None)");
    let with_fixed_name = "#define OPS X(add), X(sub)";
    assert_eq!(header(with_fixed_name).listing(), "add=0 sub=1");
    let unknown = header("#define OPS(V) V(a) MORE(V) V(b)");
    assert!(unknown.refusal().starts_with("1:21: `MORE` may add ops"));
    assert_eq!(unknown.define("MORE(V)=V(c)").listing(), "a=0 c=1 b=2");
}

#[test]
fn the_enum_that_the_file_makes_gives_the_numbers() {
    let text = "#define OPS(_) _(add, 2) _(neg, 1)
        #define MEMBER(name, arity) OP_##name,
        enum Op { OP_INVALID = 9, OPS(MEMBER) OP_COUNT };
        #define NAME(name, arity) #name,
        const char *names[] = { OPS(NAME) };";
    for found in [header(text), header(text).ops("OPS"), header(text).ops("MEMBER")] {
        assert_eq!(
            (found.listing(), found.assumed()),
            ("add=10(2) neg=11(1)".into(), String::new())
        );
    }
    assert_eq!(header(text).ops("Op").listing(), "OP_INVALID=9 OP_add=10 OP_neg=11");

    let twice = "enum {\n#define X(name) name,\n#include \"ops.def\"\n#undef X\n};
        #define X(name) #name,\nconst char *names[] = {\n#include \"ops.def\"\n};";
    assert_eq!(source("vm.h", twice).with("ops.def", "X(a)\nX(b)").listing(), "a=0 b=1");
}

#[test]
fn what_may_add_rows_is_refused_or_named() {
    let guarded = "#ifndef OP\n#define OP(name)\n#endif\n";
    for (rows, refusal) in [
        ("OP(a)\nEACH_TYPE(OP)\nOP(b)", "5:1: `EACH_TYPE` may add ops"),
        ("#define T(t) OP(t)\nEACH_TYPE(T)\nOP(b)", "5:1: `EACH_TYPE` may add ops"),
        ("OP(a)\n#include \"more.def\"\nOP(b)", "5:10: this file may add ops"),
        ("OP(a)\nOP(b", "5:3: this `(` is never closed"),
    ] {
        let found = header(&format!("{guarded}{rows}")).ops("OP").refusal();
        assert!(found.starts_with(refusal), "{found}");
    }
    assert!(
        header("OP(a)\nJUMP(j)\nOP(b)")
            .ops("OP")
            .assumed()
            .starts_with("calls of `JUMP` are no ops")
    );
    assert!(
        header("OP(a)\nOP(b)\n#include \"x.def\"").assumed().contains("was not found, adds no ops")
    );
}

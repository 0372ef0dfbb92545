//! C and C++ enums, `#define`s, and the markers in them.

use super::{NONE, header, source};

#[test]
fn values_are_implicit_or_computed() {
    let text = "#define SHIFT 4
        static const int kBase = 1 << SHIFT;
        namespace other { enum class Kind : std::uint8_t { A = 7, B }; }
        typedef enum op_s { NOP, ADD [[deprecated(\"x, y\")]], MUL = kBase | 0x2, DIV, CH = 'a',
            OCT = 010, BIG = 1'000u, FAR = static_cast<int>(other::Kind::B) * 100 + (DIV > 3 ? 1 : 2),
            WRAPPED = (uint8_t)300, ALL = ~0u >> 1, } op_t;";
    let expected =
        "NOP=0 ADD=1 MUL=18 DIV=19 CH=97 OCT=8 BIG=1000 FAR=801 WRAPPED=44 ALL=2147483647";
    for name in ["op_t", "op_s", "op_*"] {
        assert_eq!(header(text).ops(name).listing(), expected);
    }
    assert_eq!(
        header(text).refusal(),
        "say with `--ops` which holds the ops: `op_t` (10) and `Kind` (2)"
    );
    assert_eq!(
        header(text).ops("Op").refusal(),
        "no ops are in `Op`: the file has `op_t` (10) and `Kind` (2)"
    );
}

#[test]
fn a_value_that_cannot_be_worked_out_is_refused() {
    for (members, refusal) in [
        ("A = BASE + 1", "2:5: `BASE` is not defined here"),
        ("A = sizeof(int)", "2:5: `sizeof` is no macro"),
        ("A = 1 / 0", "2:7: 1 / 0 has no sure value"),
        ("A = 1 << 40", "2:7: 1 << 40 has no sure value"),
        ("A = (Byte)300", "2:5: irmod cannot tell if this type holds 300"),
        ("A = 0x100000000", "2:1: 4294967296 is too large"),
        ("A = 1.5", "2:6: expected an operator"),
        ("A = A", "2:1: `A` is defined by itself"),
        ("A, MORE_OPS(X) B", "2:4: expected `,` or `=` after `MORE_OPS`"),
        ("A,\n<<<<<<< HEAD\nB", "3:1: expected a name"),
        ("A,\n#include \"more.def\"\nB", "3:10: this file may add ops"),
    ] {
        let found = header(&format!("enum Op {{\n{members}\n}};")).refusal();
        assert!(found.starts_with(refusal), "{found}");
    }
    assert_eq!(header("enum Op { A,").refusal(), "1:9: this `{` is never closed");
    assert_eq!(header("enum Op { A = BASE + 1, B };").define("BASE=4").listing(), "A=5 B=6");
    // Another enum's trouble is not this one's.
    assert_eq!(header("enum Op { A }; enum Other { B = sizeof(int) };").ops("Op").listing(), "A=0");
}

#[test]
fn includes_are_found_beside_the_file_or_from_a_folder_above() {
    let ops = source(
        "include/vm/ops.h",
        "#include \"base/first.h\"\nenum Op { A = FIRST,\n#include \"more.def\"\n};",
    )
    .with(
        "include/base/first.h",
        "#pragma once\n#include \"../vm/../base/first.h\"\nenum Base { FIRST = 8 };",
    )
    .with("include/vm/more.def", "B, C");
    assert_eq!(ops.listing(), "A=8 B=9 C=10");

    let angled =
        || source("vm/ops.h", "enum Op {\n#include <vm/ops.def>\n};\n#define X 1\n#define Y 2");
    assert_eq!(angled().with("vm/ops.def", "A, B").listing(), "A=0 B=1");
    assert!(angled().refusal().contains("`#define` (2) and `Op` (0)"));
    assert!(angled().ops("Op").refusal().ends_with("is a file that it includes missing?"));
}

#[test]
fn markers_and_aliases_are_no_ops() {
    for marker in [
        "OP_COUNT",
        "OP__COUNT",
        "NUM_OPCODES",
        "OP_MAX",
        "kNumOps",
        "OP_LAST = OP_B",
        "OPCODES_END",
        "OP_LAST = OP_B, OP_NUM",
    ] {
        let old = header(&format!("enum Op {{ OP_A, OP_B, {marker} }};"));
        assert_eq!(old.listing(), "OP_A=0 OP_B=1", "{marker}");
        assert!(old.assumed().contains("marker"));
        let appended =
            format!("enum Op {{ OP_A, OP_B, OP_C, {} }};", marker.replace("OP_B", "OP_C"));
        assert_eq!(old.errors_to(&appended), NONE);
    }
    let ranges = "enum Op { INVALID = -1, NOP, FIRST_JUMP, JUMP = FIRST_JUMP, LOOP, JUMPS_END = LOOP, GOTO = JUMP };";
    assert_eq!(header(ranges).listing(), "NOP=0 JUMP=1/GOTO LOOP=2");
    assert_eq!(header("enum Op { A, OLD };").errors_to("enum Op { A, NEW, OLD = NEW };"), NONE);
}

#[test]
fn an_op_that_only_sounds_like_a_marker_is_checked() {
    for ops in [
        "OP_A, OP_MIN, OP_MAX",
        "OP_A, OP_POP_COUNT",
        "OP_A, OP_END",
        "OP_A, OP_COUNT, OP_B",
        "OP_A, OP_GET_LAST",
    ] {
        let old = header(&format!("enum Op {{ {ops} }};"));
        assert_eq!(
            (old.listing().split(' ').count(), old.assumed()),
            (ops.split(',').count(), String::new())
        );
    }
    assert_eq!(header("enum Op { A, END };").ops("Op,!END").listing(), "A=0");
    assert_eq!(
        header("enum Op { A, B };").errors_to("enum Op { A, B, C = 1 };")[0],
        "duplicate-id B"
    );
}

#[test]
fn several_enums_each_have_their_own_numbers() {
    let old =
        header("enum TypeCodes { VOID, INT }; enum FunctionCodes { RET, CALL }; enum Other { X };")
            .ops("*Codes");
    assert_eq!(
        old.errors_to("enum TypeCodes { VOID, INT, PTR }; enum FunctionCodes { RET, CALL };"),
        NONE
    );
    let moved =
        old.errors_to("enum TypeCodes { VOID, INT }; enum FunctionCodes { RET, CALL = 5 };");
    assert_eq!(moved, ["renumbered CALL"]);
    assert_eq!(old.errors_to("enum TypeCodes { VOID, INT };"), ["removed FunctionCodes"]);
    let twice = header("namespace a { enum Op { A }; }\nnamespace b { enum Op { B }; }").ops("Op");
    assert!(twice.refusal().starts_with("2:15: `Op` is defined twice"));
}

#[test]
fn a_glob_can_name_the_members() {
    let text = "enum { VERSION = 3, TAG_NIL = 0, TAG_INT };\n#define TAG_SIZE(x) 4\n#define REG_A 0\n#define REG_B 1";
    assert_eq!(header(text).ops("TAG_*").listing(), "TAG_NIL=0 TAG_INT=1");
    assert_eq!(header(text).ops("REG_*").listing(), "REG_A=0 REG_B=1");
}

#[test]
fn defines_are_a_table() {
    let text = "#ifndef OPS_H\n#define OPS_H 1\n#define API extern\n#define NAME \"vm\"\n#define BYTE unsigned char
        #define POP 1\n#define END_FOR 2\n#define HAVE_ARGUMENT 3\n#define LOAD 3\n#define SUM 1 + 2
        #define STORE SUM * 2\n#define FETCH LOAD\n#define HAS_ARG(op) ((op) >= HAVE_ARGUMENT)\n#undef SUM\n#define SUM 2 + 2\n#endif";
    assert_eq!(header(text).listing(), "POP=1 END_FOR=2 LOAD=3/FETCH STORE=6 SUM=4");
    assert_eq!(header(text).assumed(), "`HAVE_ARGUMENT` is a marker, and no op");
    let versioned = header("#define VM_VERSION 7\n#define OP_A 0\n#define OP_B 1\n#define OP_C 2");
    assert_eq!(versioned.listing(), "OP_A=0 OP_B=1 OP_C=2");
    assert!(
        header("#define A 1\n#define B (BASE + 1)")
            .refusal()
            .starts_with("2:12: `BASE` is not defined")
    );
    // A few beside an enum are not a second candidate.
    assert_eq!(header("#define SLOTS 9\n#define REGS 4\nenum Op { A, B };").listing(), "A=0 B=1");
}

#[test]
fn consts_of_c_and_cpp_are_ops() {
    let text = "#include <cstdint>
        namespace op {
        constexpr std::uint8_t Add = 1, Sub{Add + 1}, Mul = 7;
        static const int Neg{0x10};
        constexpr float Pi = 3.14f;
        const std::string Name = \"vm\";
        }";
    for found in [header(text), header(text).ops("const")] {
        assert_eq!(found.listing(), "Add=1 Sub=2 Mul=7 Neg=16");
    }
    assert_eq!(header(text).errors_to(&text.replace('7', "8")), ["renumbered Mul"]);
}

#[test]
fn a_name_that_the_last_marker_counts_is_an_op() {
    let old = header("enum Op { OP_PUSH, OP_POP, OP_SIZE, OP_COUNT, OP_LIMIT = 255 };");
    assert_eq!(old.listing(), "OP_PUSH=0 OP_POP=1 OP_SIZE=2");
    let errors = old.errors_to("enum Op { OP_PUSH, OP_POP, OP_DUP, OP_SIZE, OP_COUNT };");
    assert!(errors.contains(&"renumbered OP_SIZE".into()));
}

//! The text form, `irmod dump`, and serde.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use irmod::module::Binding;
use irmod::text::{self, Printer};
use irmod::{Builder, Encoding, ErrorKind, Module, Operand, Place, Registry, Schema, SymbolKind};
use proptest::prelude::*;

use crate::support::forest::{Forest, forests};
use crate::support::{fixture, fixture_bytes, fixture_module, irm, irmod, native_fixtures, seeded};

const CALC: &str = r#"
dialect = "calc"
module_versions = [1, 4]
enums.Mode = { Fast = 0, Exact = 7 }
bits.Access = { Read = 1, Write = 2 }

[[release]]
name = "1"
ops.func = {}
ops.plus = { operands = ["lhs", "rhs"] }
ops.real = { operands = ["value: float"] }
ops.whole = { operands = ["value: int", "rest: bool*"] }
ops.open = { operands = ["mode: Mode", "access: Access"] }

[ops]
func = {}
add = { was = "plus", operands = ["lhs", "rhs"] }
real = { operands = ["value: float"] }
whole = { operands = ["value: int", "rest: bool*"] }
open = { operands = ["mode: Mode", "access: Access"] }
"#;

fn calc() -> Schema {
    Schema::parse(
        &irmod::compat::table::release(&Schema::parse(CALC).unwrap(), "2", &Default::default())
            .unwrap(),
    )
    .unwrap()
}

fn dump(module: &Module) -> String {
    Registry::new().printer(module, None).unwrap().to_text().unwrap()
}

fn read(text: &str) -> irmod::Result<Module> {
    Registry::new().read(text.to_owned())
}

fn plain(module: &Module) -> Vec<u8> {
    module.to_bytes(Encoding::Plain).unwrap()
}

/// Through the text form, JSON and a binary serde format, all with no schema.
fn copies(module: &Module) -> [Module; 3] {
    [
        read(&dump(module)).unwrap(),
        serde_json::from_str(&serde_json::to_string(module).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_stdvec(module).unwrap()).unwrap(),
    ]
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_module_comes_back_byte_for_byte(forest in forests(60)) {
        let module = forest.build(false);
        for copy in copies(&module) {
            prop_assert_eq!(plain(&copy), plain(&module));
        }
    }

    #[test]
    fn any_float_keeps_its_bits(bits in prop_oneof![any::<u64>(), any::<f64>().prop_map(f64::to_bits)]) {
        let schema = calc();
        let module = text::parse(format!(".dialect calc\nreal {bits:#x}"), &schema).unwrap();
        let printed = Printer::new(&module, schema.latest()).unwrap().to_text().unwrap();
        prop_assert_eq!(plain(&read(&printed).unwrap()), plain(&module));
    }

    #[test]
    fn damaged_text_never_panics(edits in proptest::collection::vec((any::<usize>(), "[%\"\\\\{}\\[\\],:;=|.x0\né ]{0,2}"), 1..4)) {
        let mut text: Vec<char> = HAND_WRITTEN.chars().collect();
        for (at, new) in edits {
            let at = at % text.len();
            text.splice(at..=at, new.chars());
        }
        match text::parse(String::from_iter(text), &calc()) {
            Ok(module) => prop_assert_eq!(plain(&read(&dump(&module)).unwrap()), plain(&module)),
            Err(error) => prop_assert!(error.place().is_some(), "{}", error),
        }
    }
}

#[test]
fn native_files_come_back_with_their_digests() {
    for path in ["slang", "spirv", "dxil"].into_iter().flat_map(native_fixtures) {
        let module = Registry::new().open(&path).unwrap();
        for copy in copies(&module) {
            assert_eq!(copy.native_digest(), module.native_digest(), "{}", path.display());
            assert_eq!(plain(&copy), plain(&module));
        }
    }
}

#[test]
fn a_module_of_many_blocks_comes_back() {
    let module = Forest::functions(400).build(false);
    assert_eq!(plain(&read(&dump(&module)).unwrap()), plain(&module));
}

const HAND_WRITTEN: &str = r#"; A comment.
.dialect calc

%main = func [export, local "ma\xffin\u{202e}", at 3] {
  %sum = plus %x, %y : %main   ; a former name, and labels that come later
  %x = real -1.5e300
  %y = real 0x7ff8000000000123
  whole -2, true,
    false, 2
  open Mode.Exact, Access.Read|Access.Write [id 9]
  open 5, 4
  func null, "a\"\n", x"ff00" { func }
}
.attachment "notes" { "one\n" x"74776f" }
"#;

#[test]
fn hand_written_text_prints_in_its_usual_form() {
    let schema = calc();
    let module = text::parse(HAND_WRITTEN, &schema).unwrap();
    let printed = Printer::new(&module, schema.latest()).unwrap().to_text().unwrap();
    let expected = r#".dialect calc
.begin
.release 2
.version 4

%main = func [export, local "ma\xffin\u{202e}", at 3] {
  add %_2, %_3 : %main
  %_2 = real -1.5e300
  %_3 = real 0x7ff8000000000123
  whole -2, true, false, 2
  %9 = open Mode.Exact, Access.Read|Access.Write
  open 5, 4
  func null, "a\"\n", "\xff\0" {
    func
  }
}

.native-ids
.op func
.op open
.op add [stable plus]
.op real
.op whole
.value Access.Read 1
.value Access.Write 2
.value Mode.Exact 7

.attachment "notes" {
  "one\n"
  "two"
}
.end
"#;
    assert_eq!(printed, expected);
}

#[test]
fn hand_written_text_equals_what_a_builder_makes() {
    for schema in [calc(), Schema::parse(CALC).unwrap()] {
        let mut builder = Builder::new(schema.latest());
        let real = builder.push(None, schema.latest().op("real").unwrap());
        let real = real.operand(0.5f64.to_bits()).id();
        builder.symbol("half", SymbolKind::Export, real);
        let module = text::parse(".dialect calc\n%half = real 0.5 [export]", &schema).unwrap();
        assert_eq!(plain(&module), plain(&builder.finish().unwrap()));
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let mut registry = Registry::new();
    registry.add(calc());
    let digest = |text: String| registry.read(text).unwrap().digest().unwrap();
    let variants = [
        HAND_WRITTEN.replace('\n', "\r\n"),
        format!("\u{feff}{HAND_WRITTEN}"),
        format!("\n\t \n{}", HAND_WRITTEN.trim_end().replace("  ", "\t")),
        "; a long licence\n".repeat(1000) + HAND_WRITTEN,
    ];
    for variant in variants {
        assert_eq!(digest(variant), digest(HAND_WRITTEN.to_owned()));
    }
    let wide: Vec<u8> = "\u{feff}.dialect calc".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(registry.read(wide).unwrap_err().message().contains("UTF-16"));
    assert!(!Registry::new().is_module(b"; SPIR-V\n; Version: 1.0\nOpCapability Shader"));
}

#[test]
fn errors_have_a_line_and_a_column() {
    let cases: &[(&[u8], _, _)] = &[
        (b"func {\n  sub", (3, 3), "calc@2 has no op `sub`"),
        (b"add %a, %b\n%a = func", (2, 9), "no instruction has the label `%b`"),
        (b"%a = func\n%a = func", (3, 1), "`%a` is defined twice"),
        (b"func {\nfunc {\n}", (2, 6), "this `{` is never closed"),
        (b"}", (2, 1), "this `}` closes nothing"),
        (b"whole 1 2", (2, 9), "expected `,` or the end of the line, found `2`"),
        (b"whole 18446744073709551616", (2, 7), "expected a number that fits 64 bits"),
        (b"real 2", (2, 6), "this operand takes a float such as 2.0,"),
        (b"whole 1e3", (2, 7), "this operand takes a whole number,"),
        (b"real 1e999", (2, 6), "expected a finite number"),
        (b"open Mode.Slow", (2, 6), "calc@2 has no value `Mode.Slow`"),
        ("func \"é\\q\"".as_bytes(), (2, 8), "unknown escape"),
        (b"func \"open\nfunc", (2, 6), "this string does not end on its line"),
        (b"func \"\xe9\"", (2, 7), "the text form must be UTF-8"),
        (b"func [public]", (2, 7), "expected `export`, `import`"),
        (b"func [export]", (2, 13), "expected a string in double quotes"),
        (b".version 1\n.version 2", (3, 1), "`.version` is given twice"),
        (b".release 9\nfunc", (3, 1), "cannot look up `func`: calc has no release `9`"),
        (b".section \"INST\" {}", (2, 1), "a section's tag is four bytes"),
        (b".attachment a {}\n.attachment a {}", (3, 1), "the attachment \"a\" is given twice"),
    ];
    for &(body, (line, column), message) in cases {
        let error = text::parse([b".dialect calc\n", body].concat(), &calc()).unwrap_err();
        assert!(error.message().starts_with(message), "{error}");
        assert_eq!(error.place(), Some(Place::Text { line, column }), "{error}");
    }
    let deep = format!(".dialect calc\n{}", "func {".repeat(100_000));
    assert_eq!(text::parse(deep, &calc()).unwrap_err().kind(), ErrorKind::Limit);
    let error = read(".dialect typo\nfunc").unwrap_err();
    assert!(error.message().contains("unknown dialect `typo`"), "{error}");
}

#[test]
fn a_spirv_constant_must_be_spelled_as_its_type() {
    let constant = |ty, value| read(&format!(".dialect spirv\n%t = {ty}\nOpConstant {value} : %t"));
    let (float, int) = ("OpTypeFloat 32", "OpTypeInt 32, 1");
    for (ty, value) in [(float, "2"), (float, "1.5"), (int, "-1"), (int, "1.5f32")] {
        let place = constant(ty, value).unwrap_err().place();
        assert_eq!(place, Some(Place::Text { line: 3, column: 12 }));
    }
    for (ty, value) in [(float, "2.0f32"), (float, "0x7fc00001"), (int, "7")] {
        Registry::new().to_native(&constant(ty, value).unwrap()).unwrap();
    }
}

#[test]
fn a_cut_off_dump_is_refused() {
    let text = dump(&fixture_module("spirv/cutout.frag.spv"));
    for (end, _) in text.trim_end().match_indices('\n').skip(1) {
        assert!(read(&text[..=end]).is_err(), "{}", &text[..=end]);
    }
}

#[test]
fn unknown_ops_and_sections_survive() {
    let text = ".dialect calc\n.begin\n.release 7\n.version none\n\n\
        later 1  ; unrecognized\n#12 2  ; unrecognized\nadd  ; unrecognized\n\
        real'5 3  ; unrecognized\nreal 0.0\n\"a b\"  ; unrecognized\n\n\
        .op #12 [unnamed, id 12, raw]\n.op \"a b\"\n.op add\n\
        .op later [id 4, revision 2]\n.op real\n.op real'5 [stable real, revision 1]\n\n\
        .section \"NEW\\xff\" {\n  x\"0001\"\n}\n.end\n";
    let module = Module::from_bytes(plain(&read(text).unwrap())).unwrap();
    let sections = irm::Container::of(&plain(&module)).sections;
    assert!(sections[0].ends_with(b"\x02\x04NEW\xff"), "the manifest has the tag");
    assert_eq!(sections.last().unwrap(), &[0, 1]);
    assert_eq!(Printer::new(&module, calc().latest()).unwrap().to_text().unwrap(), text);
    copies(&module).iter().for_each(|copy| assert_eq!(plain(copy), plain(&module)));
}

#[test]
fn an_edited_dump_stops_standing_for_its_native_file() {
    let (registry, path) = (Registry::new(), "spirv/blur.comp.spv");
    let text = dump(&fixture_module(path));
    let reworded = text.replace("%main", "%start").replace("[entry-point", "[entry-point \"main\"");
    assert_eq!(registry.to_native(&read(&reworded).unwrap()).unwrap(), fixture_bytes(path));

    let edited = read(&text.replace("OpName %main, \"main\"", "OpName %main, \"blur\"")).unwrap();
    assert_eq!(edited.native_digest(), None);
    assert_ne!(edited.digest().unwrap(), fixture_module(path).digest().unwrap());
    let again = registry.read(registry.to_native(&edited).unwrap()).unwrap();
    assert!(dump(&again).contains("OpName %blur, \"blur\""), "{}", dump(&again));

    let digest = fixture_module(path).digest().unwrap().to_string();
    let error = read(&text.replace(&digest, &"0".repeat(64))).unwrap_err();
    assert!(error.message().contains("does not match its own digest"), "{error}");
}

#[test]
fn an_edit_that_a_bound_attachment_would_hide_is_refused() {
    let text = dump(&fixture_module("dxil/tint.dxil")).replacen("\"Pixel\"", "\"Vertex\"", 1);
    let unsealed = |text: &str| text.replace(".seal", "; ");
    for text in [unsealed(&text), text] {
        assert!(read(&text).unwrap_err().message().contains("depends on the instructions"));
    }

    let schema = calc();
    let mut builder = Builder::new(schema.latest());
    builder.push(None, schema.latest().op("whole").unwrap()).operand(41);
    builder.attach("machine code", Binding::Instructions, [41]);
    let module = builder.finish().unwrap();
    let edited = dump(&module).replace("whole 41", "whole 42");
    assert!(read(&edited).unwrap_err().message().contains("\"machine code\" depends on"));
    let view = read(&unsealed(&edited)).unwrap().load(schema.latest()).unwrap();
    assert_eq!(view.roots().unwrap().next().unwrap().operand(0), Some(Operand::Literal(42)));

    let json = serde_json::to_string(&module).unwrap().replace(":41}", ":42}");
    assert!(serde_json::from_str::<Module>(&json).unwrap_err().to_string().contains("depends on"));
}

#[test]
fn a_format_with_no_field_names_has_the_layout_of_the_first_release() {
    const NONE: Option<u8> = None;
    let module = read(".dialect d\n.op a\na 7").unwrap();
    let digests = (NONE, NONE);
    let ops = vec![("a", Some("a"), NONE, 0u32, false, NONE)];
    let literal = (2u32, 7u64);
    let instructions = vec![(0u32, NONE, "a", NONE, vec![literal], NONE, NONE)];
    let nothing = Vec::<u8>::new();
    let document = (module.header(), digests, ops, instructions, &nothing, &nothing);
    let bytes = postcard::to_stdvec(&document).unwrap();
    assert_eq!(postcard::to_stdvec(&module).unwrap(), bytes);
    assert_eq!(plain(&postcard::from_bytes(&bytes).unwrap()), plain(&module));
}

#[test]
fn data_that_is_no_module_is_refused() {
    let json = serde_json::to_string(&Forest::functions(1).build(false)).unwrap();
    let cases = [
        ("\"parent\":0", "\"parent\":7", "comes before its parent"),
        ("{\"ref\":3}", "{\"ref\":4294967295}", "not in the module"),
        ("\"type\":null", "\"type\":4294967295", "not in the module"),
        ("\"op\":\"op3\"", "\"op\":\"other\"", "not listed"),
        ("\"target\":0", "\"target\":50", "is not there"),
    ];
    for (from, to, message) in cases {
        let error = serde_json::from_str::<Module>(&json.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn dumping_a_symbol_reads_only_its_blocks() {
    let scratch = tempfile::tempdir().unwrap();
    let mut bytes = plain(&Forest::functions(200).build(false));
    let blocks = irm::places(&bytes).into_iter().skip(1).take(10_000usize.div_ceil(2048));
    // `f100` is in the third block, and refers to the second.
    for (_, block) in blocks.enumerate().filter(|(index, _)| *index != 2) {
        bytes[block.start + 100] ^= 1;
    }
    let path = scratch.path().join("damaged.irm");
    fs::write(&path, bytes).unwrap();
    let dump = || irmod(["dump"]).arg(&path);
    dump().args(["--symbol", "f100"]).assert().success().stdout_eq(
        "%f100 = op2 %f50, 5000 [export] {\n  op3 %f50, 5001\n  op4 %2501, 5002\n...\n}\n",
    );
    let output = dump().args(["--symbol", "f100", "--format", "json"]).output().unwrap();
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(json["instructions"].as_array().unwrap().len(), 50);
    assert_eq!(json["instructions"][1]["parent"], 5000);
    dump().assert().code(2).stdout_eq("");
    let missing = dump().args(["--symbol", "g"]).assert().code(2);
    missing.stderr_eq("error: [..]damaged.irm: the module has no symbol \"g\"\n");
}

#[test]
fn a_dump_as_an_older_release_marks_what_it_lacks_and_packs_the_same() {
    let scratch = tempfile::tempdir().unwrap();
    let (native, text) = (fixture("dxil/instance.dxil"), scratch.path().join("a.irt"));
    let output = irmod(["dump", "--as", "dxil@1.6.2112"]).arg(&native).output().unwrap();
    assert!(str::from_utf8(&output.stdout).unwrap().contains("; unrecognized"));
    fs::write(&text, output.stdout).unwrap();
    let packed = scratch.path().join("packed");
    irmod(["pack"]).arg(scratch.path()).arg("-o").arg(&packed).assert().success();
    assert_eq!(
        fs::read(packed.join("a.irm")).unwrap(),
        plain(&fixture_module("dxil/instance.dxil"))
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("large.irm");
    Forest::functions(400).build(false).write(&path, Encoding::Plain).unwrap();
    for format in ["text", "json"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_irmod"));
        command.args(["dump", "--format", format]).arg(&path);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 8]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn a_module_with_no_instructions_keeps_its_spelling_of_the_release() {
    let unreleased = Schema::parse(CALC).unwrap();
    for (schema, release) in [(calc(), "v1"), (calc(), "latest"), (unreleased, "unreleased")] {
        let mut builder = Builder::new(schema.latest());
        builder.header_mut().release = Some(release.to_owned());
        let module = builder.finish().unwrap();
        let read = text::parse(dump(&module), &schema).unwrap();
        assert_eq!(read.header(), module.header());
        assert_eq!(read.digest().unwrap(), module.digest().unwrap());
    }
}

#[test]
fn every_line_ending_ends_a_comment() {
    let text = "; A title.\n.dialect spirv ; A remark.\nOpNop ; Another.\nOpNop\n";
    let [unix, windows, old_mac] =
        ["\n", "\r\n", "\r"].map(|end| Registry::new().read(text.replace('\n', end)).unwrap());
    assert_eq!(unix.len(), 2);
    assert_eq!([windows, old_mac].map(|it| it.digest().unwrap()), [unix.digest().unwrap(); 2]);
}

#[test]
fn a_header_reads_back_whatever_characters_it_has() {
    let registry = Registry::new();
    for text in ('\0'..='\u{80}').flat_map(|c| [format!("{c}a"), format!("a{c}b"), c.into()]) {
        let table = irmod::Table::empty(&text);
        let mut builder = irmod::Builder::new(&table);
        let header = builder.header_mut();
        [header.release, header.name, header.producer] = [(); 3].map(|()| Some(text.clone()));
        let module = builder.finish().unwrap();
        let printed = registry.printer(&module, None).unwrap().to_text().unwrap();
        assert_eq!(registry.read(printed).unwrap().header(), module.header());
    }
}

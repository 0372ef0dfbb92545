//! Each upstream syntax, on small tables written for these tests.

use irmod::compat::Severity;
use irmod::compat::table::{Decisions, NewRelease, import, lint};
use irmod::dialects::upstream::Input;
use irmod::{ErrorKind, Place};
use proptest::prelude::*;

use super::{Project, compare, compare_texts, errors, found, names_file, table_of};
use crate::support::seeded;

pub const INSTRUCTIONS: &str = r#"-- A comment with { braces.
local insts = {
	{ nop = {} },
	--[[ { hidden = {} }, ]]
	{ Type = {
		hoistable = true, use_other = true,
		{ unit_type = {} },
		{ List = { struct_name = "ListType", operands = { { "item", "IRType" }, { "size", optional = true } } } },
		{ Record = { hoistable = false, parent = true, operands = { "fields", "IRType", variadic = true } } },
	} },
	{ add = { min_operands = 2 } };
}
local function process(insts) return { insts = insts } end
return process(insts)
"#;

pub const NAMES: &str = r#"return {
	["nop"] = 0,
	["Type.unit_type"] = 1,
	["Type.List"] = 2,
	["Type.Record"] = 3,
	["add"] = 9,
}
"#;

const HEADER: &str = "#define PARENT kIROpFlag_Parent
INST(Nop, nop, 0, 0)
/* INST(Hidden, hidden, 0, 0) */
#define BASE(NAME) \\
    INST(NAME ## Type, NAME, 0, HOISTABLE)
INST(Add, add, 2, 0)
INST(ListType, std::List, 1, USE_OTHER | HOISTABLE)
INST_RANGE(Type, ListType, ListType)
";

const GRAMMAR: &str = r#"{
  "magic_number": "0x07230203", "major_version": 1, "minor_version": 3,
  "instructions": [
    { "opname": "OpMix", "opcode": 5, "class": "Math", "version": "1.2",
      "operands": [{ "kind": "IdResult" }, { "kind": "IdRef", "name": "'Part 1', +\n'Part 2'", "quantifier": "*" }] },
    { "opname": "OpMixEXT", "opcode": 5, "version": "None", "extensions": ["SPV_EXT_mix"],
      "operands": [{ "kind": "IdResult" }, { "kind": "IdRef", "quantifier": "*" }] },
    { "opname": "OpHalt", "opcode": 6 }
  ],
  "operand_kinds": [{ "category": "BitEnum", "kind": "Hint", "enumerants": [
    { "enumerant": "Soon", "value": "0x0010", "parameters": [{ "kind": "IdRef" }] },
    { "enumerant": "SoonEXT", "value": "0x0010" }
  ] }]
}
"#;

const TABLEGEN: &str = r#"include "Base.td"
class Op<string name, bits<16> Opcode, dag ins = (ins)> { field bits<16> Inst; let Inst{15-0} = Opcode; }
let isTerminator = 1 in {
  def OpHalt : Op<"Op" # "Halt", 0x6> { let size = !add(1, 2); }
  // def OpHidden : Op<"", 7>;
  def inst_OpMix : Op<"OpMix", 5, (ins ID:$a)>;
}
"#;

const DXIL_FLAT: &str = r#"const OP::OpCodeProperty OP::m_OpCodeProps[(unsigned)OP::OpCode::NumOpCodes] = {
  { OC::Halve, "Halve", OCC::Unary, "unary", false, true, true, false, false, false, false, false, false, Attribute::ReadNone, },
  { OC::Stop, "Stop", OCC::Stop, "stop", true, false, false, false, false, false, false, false, false, Attribute::None, },
};
"#;

const DXIL_MASKS: &str = r#"static const OP::OpCodeProperty CoreOps_OpCodeProps[] = {
  {OC::Halve, "Halve", OCC::Unary, "unary", Attribute::ReadNone, 1, {{0x403}}, {{0x2}}},
  {OC::Stop, "Stop", OCC::Stop, "stop", Attribute::None, 0, {}, {}},
  {OC::Spare, "Spare", OCC::Reserved, "reserved", Attribute::None, 0, {}, {}},
};
static const OP::OpCodeProperty ExperimentalOps_OpCodeProps[] = {
  {OC::Blend, "Blend", OCC::Blend, "blend", Attribute::None, 2, {{0x200}, {0x40}}, {{0x0}, {0x0}}},
};
bool OP::IsDxilOpWave(OpCode C) { return op == 1 || (2147483648 <= op && op <= 2147483649); }
bool OP::IsDxilOpGradient(OpCode C) { return op == 0; }
void OP::GetMinShaderModelAndMask(OpCode C, bool bWithTranslation) {
  major = 6; minor = 0;
  mask = everything;
  if (op == 1) { mask = SFLAG(Pixel) | SFLAG(Mesh); return; }
  if (op == 2147483648) {
    if (bWithTranslation) { major = 6; minor = 0; } else { major = 6; minor = 10; }
    return;
  }
}
Function *OP::GetOpFunc(OpCode opCode, Type *pOverloadType) {
  switch (opCode) {
  case OpCode::Halve: A(pETy); A(pI32); A(pETy); break;
  case OpCode::Stop: A(pV); A(pI32); break;
  case OpCode::Blend: RRT(EXT(1)); A(pI32); A(EXT(0)); A(pI8); break;
  default: break;
  }
}
"#;

const SAMPLES: [&str; 7] = [INSTRUCTIONS, NAMES, HEADER, GRAMMAR, TABLEGEN, DXIL_FLAT, DXIL_MASKS];

/// Each op on one line.
fn listing(input: &Input) -> Vec<String> {
    let line = |op: &irmod::schema::OpDef| {
        let mut words = Vec::from_iter(op.id().map(|id| id.to_string()));
        words.push(op.name().into());
        words.extend(op.aliases().iter().map(|alias| format!("={alias}")));
        words.extend(op.operands().iter().map(|operand| format!("({operand})")));
        words.extend(op.result().map(|result| format!("->{result}")));
        words.extend(op.overloads().iter().map(|types| format!("[{}]", types.join(" "))));
        words.extend(op.flags().iter().chain(op.stages()).cloned());
        words.extend(op.availability().version.map(|version| version.to_string()));
        words.join(" ")
    };
    input.table().ops().iter().map(line).collect()
}

fn listing_of(text: &str) -> Vec<String> {
    listing(&table_of(text).unwrap())
}

#[test]
fn either_lua_file_finds_the_other_and_the_versions() {
    let project = Project::with(&[
        ("source/slang/slang-ir-insts.lua", INSTRUCTIONS),
        ("source/slang/slang-ir-insts-stable-names.lua", NAMES),
        ("source/slang/saved.lua", NAMES),
        (
            "source/slang/slang-ir.h",
            "int k_minSupportedModuleVersion = 2;\nint k_maxSupportedModuleVersion = 3;",
        ),
    ]);
    for path in [
        "source/slang/slang-ir-insts.lua",
        "source/slang/slang-ir-insts-stable-names.lua",
        "source",
        "",
    ] {
        let input = project.open(path).unwrap();
        assert_eq!(
            listing(&input),
            [
                "0 nop",
                "1 Type.unit_type hoistable",
                "2 Type.List (item: IRType) (size?) hoistable",
                "3 Type.Record (fields: IRType*) parent",
                "9 add (_) (_)",
            ]
        );
        assert_eq!(input.table().by_id(1).unwrap().struct_name(), Some("UnitType"));
        assert_eq!(input.table().module_versions(), Some(2..=3));
    }
    assert_eq!(listing(&project.open("source/slang/saved.lua").unwrap())[4], "9 add");
}

#[test]
fn a_side_without_ids_or_operands_says_what_it_skips() {
    let report = compare_texts(NAMES, INSTRUCTIONS);
    assert!(report.findings.is_empty());
    for rules in ["operands and flags", "module versions", "IDs"] {
        assert!(
            report.skipped.iter().any(|it| it.starts_with(&format!("the rules on {rules}"))),
            "{report}"
        );
    }
}

#[test]
fn the_header_is_numbered_by_position_and_matched_by_struct_name() {
    assert_eq!(
        listing_of(HEADER),
        ["0 Nop", "1 Add (_) (_)", "2 ListType (_) hoistable use_other"]
    );
    let with_types = HEADER.replace("INST(Add, add, 2, 0)", "FOREACH_BASE_TYPE(BASE)");
    assert_eq!(listing_of(&with_types)[16], "16 UIntPtrType hoistable");
    let older = Project::with(&[
        ("defs.h", &with_types),
        ("slang-type-system-shared.h", "#define FOREACH_BASE_TYPE(X) \\\n X(Void) \\\n/* end */"),
    ]);
    assert_eq!(
        listing(&older.open("defs.h").unwrap()),
        ["0 Nop", "1 VoidType hoistable", "2 ListType (_) hoistable use_other"]
    );
    let later = Project::with(&[("a.lua", INSTRUCTIONS), ("a-stable-names.lua", NAMES)]);
    let report = compare(&table_of(HEADER).unwrap(), &later.open("a.lua").unwrap());
    assert_eq!(errors(&report), ["renumbered Add"]);
}

#[test]
fn both_styles_of_alias_give_one_op() {
    let old_style = table_of(GRAMMAR).unwrap();
    assert_eq!(
        listing(&old_style),
        ["5 OpMix =OpMixEXT (_: IdResult) (part_1: IdRef*) 1.2", "6 OpHalt 1.0"]
    );
    assert_eq!(old_style.table().ops()[0].availability().extensions, ["SPV_EXT_mix"]);
    assert_eq!(
        old_style.table().enumeration("Hint").unwrap().enumerant(16).unwrap().aliases(),
        ["SoonEXT"]
    );

    let grammar = |ops: &str| format!("{{ \"instructions\": [{}] }}", ops.replace('\'', "\""));
    let old = grammar("{ 'opname': 'OpANV', 'opcode': 1 }");
    let judge = |ops| errors(&compare_texts(&old, &grammar(ops)));
    assert_eq!(judge("{ 'opname': 'OpB', 'opcode': 1, 'aliases': ['OpANV'] }"), [""; 0]);
    assert_eq!(
        judge("{ 'opname': 'OpAKHR', 'opcode': 1 }, { 'opname': 'OpANV', 'opcode': 1 }"),
        [""; 0]
    );
    assert_eq!(
        judge("{ 'opname': 'OpANV', 'opcode': 1 }, { 'opname': 'OpOther', 'opcode': 1 }"),
        ["duplicate-id OpANV"]
    );
    assert_eq!(
        judge(
            "{ 'opname': 'OpANV', 'opcode': 1 }, { 'opname': 'OpB', 'opcode': 2, 'aliases': ['OpANV'] }"
        ),
        ["duplicate-name OpB"]
    );
}

#[test]
fn tablegen_is_read_past_its_mistakes() {
    assert_eq!(listing_of(TABLEGEN), ["6 OpHalt", "5 OpMix"]);
    assert!(compare_texts(GRAMMAR, TABLEGEN).findings.is_empty());
    let draft = "class I<int op, list<Operand> operands = []> { int = 1; }
        class Unfinished<int op> : I<op, [a,
        def OpNop : Unfinished<0>;
        def OpUndef : I<1, [a, b>;
        def OpSource I<1>;
        def OpName : I<5, [a, [b], 1]>;
        def OpString : I<7, [], 3>;
        def OpLine : Missing<8>;
        def OpKill : I<252> { let x = 1; };";
    let report = lint(&table_of(draft).unwrap(), &Decisions::default());
    let syntax = report.findings.iter().filter(|it| it.rule.id() == "syntax");
    assert!(syntax.map(|it| it.location.as_ref().unwrap().line()).eq([1, 2, 4, 5, 6, 7, 8, 9]));
    assert!(
        errors(&report).starts_with(&["duplicate-id OpUndef".into(), "renumbered OpSource".into()])
    );
    // A side that could not all be read never passes, even as the old one.
    let report = compare_texts(draft, "class I<int op>;\ndef OpNop : I<0>;");
    assert_eq!(found(&report, Severity::Warning), ["duplicate-id OpUndef"]);
    assert!(errors(&report).contains(&"syntax OpKill".into()));
}

#[test]
fn every_dxil_syntax_gives_the_same_kind_of_table() {
    let expected = ["0 Halve [f16 f32] ReadNone", "1 Stop"];
    assert_eq!(listing_of(DXIL_FLAT), expected);
    let braced = DXIL_FLAT
        .replace("y\", f", "y\", {f")
        .replace("p\", t", "p\", {t")
        .replace(", Attr", ", false,\n false}, Attr");
    assert_eq!(listing_of(&braced), expected);
    assert_eq!(
        listing_of(DXIL_MASKS),
        [
            "0 Halve (_: T) ->T [f16 f32 vec<f32>] ReadNone gradient 6.0",
            "1 Stop ->void wave Mesh Pixel 6.0",
            "2147483648 Blend (_: T0) (_: i8) ->ResRet<T1> [obj] [i32] wave 6.10",
        ]
    );
    let report = compare_texts(DXIL_FLAT, DXIL_MASKS);
    assert_eq!(
        found(&report, Severity::Info),
        ["added Blend", "overloads-changed Halve", "unused-id Spare"]
    );
    assert_eq!((report.findings.len(), report.skipped.len()), (3, 3));
}

#[test]
fn a_table_reads_the_same_however_it_was_saved_or_pasted() {
    for sample in SAMPLES {
        let gutter: String = (1..=sample.lines().count()).map(|line| format!("{line}\n")).collect();
        for saved in [
            format!("\u{feff}{}", sample.replace('\n', "\r\n")),
            sample.replace('\n', "\r"),
            format!("project/table\nIt's revision 3a (#12), by \"someone\n\n{sample}"),
            format!("{gutter}|\n{sample}|"),
            format!("```\n{sample}```\n"),
            sample.trim_end().to_owned(),
        ] {
            assert_eq!(listing_of(&saved), listing_of(sample), "{saved}");
        }
    }
}

#[test]
fn an_unreadable_or_empty_table_is_an_error_with_its_line() {
    let deep = format!("return {{\n{}", "{".repeat(100_000));
    for (text, line, cause) in [
        ("", 1, "the file is empty"),
        ("Dear diary,", 1, "not an op table"),
        ("return {\n}", 2, "the table has no ops"),
        ("{ \"instructions\": [] }", 1, "the table has no ops"),
        ("return {\n['a'] = 1,\n<<<<<<< HEAD\n", 3, "expected a table"),
        ("return {\n['a'] = 1\n['b'] = 2 }", 3, "expected `,` or `}`"),
        ("return {\n['a'] = 4294967296 }", 2, "expected a whole number"),
        ("return {\n['a'] = 'b' }", 2, "expected `[\"NAME\"] = ID`"),
        ("local insts = {\n{ a = {} } },\n{ b = {} } }", 2, "the table has already ended"),
        ("local insts = {\n{ a = {}, b = {} } }", 2, "expected one instruction"),
        (&deep, 2, "129 levels of nesting"),
        (&GRAMMAR.replace("\"opcode\": 6", "\"opcode\": -6"), 8, "expected a whole number"),
        (&GRAMMAR.replace("\"opname\": \"OpHalt\",", ""), 8, "missing field `opname`"),
        (&GRAMMAR[..GRAMMAR.find("\"OpHalt").unwrap()], 8, "EOF"),
        (&HEADER.replace("add, 2", "add"), 6, "expected `,`"),
        (&DXIL_MASKS.replace("0x403", "0x803"), 2, "this mask has a type"),
        (&DXIL_FLAT[..DXIL_FLAT.find("OC::Stop").unwrap()], 3, "expected `OC`"),
    ] {
        let error = table_of(text).unwrap_err();
        assert!(
            matches!(error.place(), Some(Place::Text { line: at, .. }) if at == line),
            "{error}"
        );
        assert!(error.message().starts_with(cause) && error.file().is_some(), "{error}");
    }
    let project = Project::with(&[]);
    std::fs::write(project.path("wide"), b"\xff\xfer\0e\0").unwrap();
    assert_eq!(project.open("wide").unwrap_err().kind(), ErrorKind::Malformed);
    assert_eq!(project.open("").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_broken_partner_is_not_ignored() {
    let project = Project::with(&[("a.lua", INSTRUCTIONS), ("a-stable-names.lua", "")]);
    assert!(project.open("a.lua").unwrap_err().file().unwrap().ends_with("a-stable-names.lua"));
    project.write("a-stable-names.lua", &names_file([("nop", 0)]));
    assert_eq!(errors(&lint(&project.open("a.lua").unwrap(), &Decisions::default())).len(), 4);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_damaged_table_is_refused_or_judged_without_a_panic(
        sample in prop::sample::select(&SAMPLES[..]),
        at in any::<prop::sample::Index>(),
        cut in 0..12_usize,
        pasted in "[{}()<>\\[\\],;=\"'#/*\\\\\n0é-]{0,3}",
    ) {
        let start = at.index(sample.len());
        let damaged = format!("{}{pasted}{}", &sample[..start], &sample[(start + cut).min(sample.len())..]);
        match table_of(&damaged) {
            Ok(input) => {
                let report = compare(&table_of(sample).unwrap(), &input);
                for location in report.findings.iter().filter_map(|it| it.location.as_ref()) {
                    let (line, marked) = location.excerpt();
                    prop_assert!(line.get(marked).is_some());
                }
            }
            Err(error) => prop_assert!(error.file().is_some() && error.place().is_some()),
        }
    }
}

#[test]
fn an_operand_that_would_read_back_as_another_is_not_imported() {
    let release = NewRelease::new("1");
    for (sound, odd) in [
        ("\"IdResult\"", "\"IdResult \""),
        ("\"IdResult\"", "\"IdResult?\""),
        ("\"IdRef\" }] }", "\"IdRef*\" }] }"),
    ] {
        let table = table_of(&GRAMMAR.replace(sound, odd)).unwrap();
        let error = import(&table, None, &release, &Decisions::default()).unwrap_err();
        assert!(error.message().starts_with("a schema cannot hold the operand"), "{error}");
    }
}

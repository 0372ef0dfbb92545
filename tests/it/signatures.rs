//! Signatures and source columns, through the text form, JSON, `info`, `diff` and native files.

use irmod::compat::module::Differ;
use irmod::module::StoredOp;
use irmod::{ErrorKind, Module, Place, Registry, limits};

use crate::support::{fixture_module, irmod};

const LINES: &str = r#"%0 = Load 7, -1, 1.5f32, -0.0, true, "é" [at 12:5]
Table (1, -2, 300), (0.5f32, 0x7fc00000), (true, false), () [at :0]
Wrapped null, -3, (-1), %0, 0 [at 3]
Big -1, x"30313233343536373839616263646566", x"6869"
"#;

const OPS: &str = r#".op Big [signature "0:i128,1:u128,2:serde"]
.op Load [signature "index:u32,by:i8,x:f32,y:f64,is_last:bool,name:string"]
.op Table [signature "a:[i16],b:[f32],c:[bool],d:[u32]"]
.op Wrapped [signature "a:option<i8>,b:option<Reg(i8)>,c:[Reg(i8)],d:label,e:[Load]"]
"#;

fn read(lines: &str) -> irmod::Result<Module> {
    Registry::new().read(format!(".dialect vm\n{lines}\n{OPS}"))
}

fn dump(module: &Module) -> String {
    Registry::new().printer(module, None).unwrap().to_text().unwrap()
}

#[test]
fn a_dump_with_no_schema_spells_operands_by_their_signatures() {
    let module = read(LINES).unwrap();
    let text = dump(&module);
    assert!(text.contains(&format!("{LINES}\n{OPS}")), "{text}");
    assert_eq!(Registry::new().read(text).unwrap().digest().unwrap(), module.digest().unwrap());
}

#[test]
fn bytes_that_no_list_packs_to_are_printed_as_they_are() {
    // Too wide, cut short, with a base that is too low, and empty but for its start.
    let line = r#"Table x"01020000", x"010200", x"000001", x"0000""#;
    assert!(dump(&read(line).unwrap()).contains(line));
    assert!(dump(&read("Table 0x10").unwrap()).contains("Table 0x10\n"));
}

#[test]
fn a_list_may_be_laid_out_freely_and_a_name_may_still_have_parentheses() {
    let digest = |lines| read(lines).unwrap().digest().unwrap();
    let expected = digest("Table (1, 2), (), (), (3) [at 1:2]");
    assert_eq!(digest("Table ( 1,0x2 ),( ),(\n),(\n  3, ; three\n)[at 1 : 2]"), expected);
    assert!(dump(&read(".op (f)\n%g(int) = (f) %g(int)").unwrap()).contains("%0 = (f) %0"));
}

#[test]
fn a_mistake_in_a_list_a_column_or_a_signature_has_its_place() {
    let cases = [
        ("Table (1 2)", 10, "expected `,` or `)`"),
        ("Table (1,, 2)", 10, "expected a number or `)`"),
        ("Table ((1))", 8, "expected a number or `)`"),
        ("Table (1.5)", 8, "takes a whole number"),
        ("Table (), (2)", 12, "takes a float such as 2.0f32"),
        ("Table 1", 7, "takes a list in parentheses"),
        ("Load (1)", 6, "takes no list"),
        ("Load 1, 1, 2", 12, "takes a float such as 2.0f32"),
        ("Load [at 1:]", 12, "expected a whole number"),
        (".op a [signature x:u8]", 18, "a signature in double quotes"),
    ];
    for (line, column, message) in cases {
        let error = read(line).unwrap_err();
        assert_eq!(error.place(), Some(Place::Text { line: 2, column }), "{line}: {error}");
        assert!(error.message().contains(message), "{line}: {error}");
    }
    let long = "x".repeat(limits::SIGNATURE_BYTES as usize + 1);
    assert_eq!(read(&format!(".op a [signature {long:?}]")).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn json_has_both_and_reads_without_them() {
    let mut json = serde_json::to_value(read("Load 7 [at 12:5]").unwrap()).unwrap();
    let signature = json["ops"][0].as_object_mut().unwrap().remove("signature").unwrap();
    let column = json["instructions"][0].as_object_mut().unwrap().remove("column").unwrap();
    assert!(signature.as_str().unwrap().starts_with("index:u32,"));
    assert_eq!(column, 5);
    let old: Module = serde_json::from_value(json).unwrap();
    assert!(dump(&old).contains("Load 7 [at 12]\n\n.op Load\n"));
}

#[test]
fn info_shows_a_signature_beside_its_op() {
    let info = |format| {
        let text = ".dialect vm\nLoad 7\n.op Load [signature \"index:u32\"]";
        let scratch = tempfile::tempdir().unwrap();
        std::fs::write(scratch.path().join("a.irt"), text).unwrap();
        let command = irmod(["info", "a.irt", "--format", format]).current_dir(scratch.path());
        String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
    };
    assert!(info("text").contains("  Load(index:u32)  [unrecognized]\n"));
    assert!(info("json").contains(r#""signature":"index:u32""#));
}

/// All that `diff` finds in a function whose one instruction changes.
fn differences(old: [&str; 2], new: [&str; 2], ignore_debug: bool) -> String {
    let registry = Registry::new();
    let [old, new] = [old, new].map(|[signature, place]| {
        let ops = format!(".op func\n.op Load [signature {signature:?}]");
        let text = format!(".dialect vm\n{ops}\n%f = func [export] {{\nLoad 7 [at {place}]\n}}");
        registry.read(text).unwrap()
    });
    let findings = Differ::new(&registry).ignore_debug(ignore_debug).diff(&old, &new).unwrap();
    findings.iter().map(|finding| format!("{finding:?}")).collect::<String>().replace('\\', "")
}

#[test]
fn diff_shows_how_two_signatures_differ() {
    let found = differences(["index:u8", "1"], ["slot:u8", "1"], true);
    assert!(found.contains(r#"-  Load 7 [signature "index:u8"]"#), "{found}");
    assert!(found.contains(r#"+  Load 7 [signature "slot:u8"]"#), "{found}");
    assert!(found.contains("op `Load(slot:u8)` is newly needed"), "{found}");
}

#[test]
fn diff_takes_a_column_for_debug_information() {
    let [old, new] = [["index:u8", "1:2"], ["index:u8", "1:3"]];
    let found = differences(old, new, false);
    assert!(
        found.contains("-  Load 7 [at 1:2]") && found.contains("+  Load 7 [at 1:3]"),
        "{found}"
    );
    assert_eq!(differences(old, new, true), "");
}

#[test]
fn a_native_file_that_cannot_hold_them_is_refused() {
    let registry = Registry::new();
    for path in ["spirv/blur.comp.spv", "slang/2026.14.1/tiles.slang-module"] {
        let module = fixture_module(path);
        let table = registry.default_table(&module).unwrap();
        // With no attachment bound, so that it can be edited.
        let editable = |module: &Module| {
            let mut builder = module.edit(table).unwrap();
            module.attachments().filter_map(|it| it.name()).for_each(|name| {
                let bytes = module.attachment(name).unwrap().bytes().unwrap();
                builder.attach(name, irmod::module::Binding::Independent, bytes);
            });
            builder
        };
        let first = module.id_at(0).unwrap();
        let refusal = |builder: irmod::Builder<'_>| {
            registry.to_native(&builder.finish().unwrap()).unwrap_err().to_string()
        };

        let mut builder = editable(&module);
        builder.inst(first).column(5);
        assert!(refusal(builder).contains("has a column"), "{path}");

        let mut builder = editable(&module);
        let mut op = StoredOp::of(&table.ops()[0]);
        op.signature = Some("0:u8");
        builder.push_stored(first, op);
        assert!(refusal(builder).contains("has a signature"), "{path}");
    }
}

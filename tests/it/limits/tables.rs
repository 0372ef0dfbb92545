//! Schemas and upstream op tables.

use irmod::limits;

use super::{Scratch, each};

const LINT: &str = "schema lint input";

fn copies_limit(text: &str) -> u64 {
    limits::COPIED_BYTES + limits::COPIED_BYTES_PER_BYTE * text.len() as u64
}

/// A schema whose first release has `first`, and each of `count` more has `later`.
fn releases(first: &str, count: u64, later: impl Fn(u64) -> String) -> String {
    let later = each(count, |n| format!("[[release]]\nname = '{n}'\n{}\n", later(n)));
    format!("dialect = 'a'\n[[release]]\nname = 'first'\nops.a = {{}}\n{first}\n{later}")
}

/// A `DxilOperations.cpp` with this many rows of the symbol `A`.
fn dxil_rows(count: u64) -> String {
    let rows =
        each(count, |n| format!("{{OC::A,\"A{n}\",OCC::B,\"\",Attribute::None,0,{{}},{{}}}},\n"));
    format!("OpCodeProperty CoreOps_OpCodeProps[] = {{\n{rows}}};\n")
}

fn shader_models(rows: u64, branches: &str) -> String {
    let start = "OP::GetMinShaderModelAndMask(OpCode C) { major = 6; minor = 0; mask = 0;";
    format!("{}{start}\n{branches}}}", dxil_rows(rows))
}

#[test]
fn a_huge_table_is_refused_unread() {
    let scratch = Scratch::with("dialect = 'a'").stretched(limits::TABLE_BYTES + 1);
    for arguments in [LINT, "--schema input schema list", "diff input input"] {
        scratch.refuses(arguments, "bytes", limits::TABLE_BYTES);
    }
}

#[test]
fn deep_nesting_is_an_error_in_each_syntax() {
    let deep = |start: &str, open: &str| Scratch::with(format!("{start}{}", open.repeat(100_000)));
    deep("return {", "{").refuses(LINT, "levels of nesting", limits::SYNTAX_DEPTH);
    let signature = dxil_rows(1) + "OP::GetOpFunc() { switch (op) { case OpCode::A: ";
    for (start, open, status, cause) in [
        ("def OpA : B<", "[", 1, "levels of nesting"),
        ("def OpA : B<", "a # ", 1, "levels of nesting"),
        ("def OpA : B<", "(", 1, "expected `)`"),
        ("dialect = 'a'\nops = ", "[", 2, "recurs"),
        ("dialect = 'a'\nops = ", "{a=", 2, "recurs"),
        ("dialect = 'a'\nops", ".a", 2, "input:2"),
        ("{\"instructions\": ", "[", 2, "EOF"),
        ("{\"instructions\": [], \"other\": ", "{\"a\":", 2, "EOF"),
        (&signature, "A(", 2, "expected a name"),
    ] {
        let printed = deep(start, open).run(LINT, status);
        assert!(printed.contains(cause), "{printed:.500}");
    }
}

#[test]
fn a_long_op_name_is_refused_in_each_syntax() {
    let name = "A".repeat(100_000);
    for text in [
        format!("dialect = 'a'\nops.{name} = {{}}"),
        format!("return {{{{ {name} = {{ {} }} }}}}", each(10_000, |n| format!("{{a{n}={{}}}},"))),
        format!("dialect = 'a'\nops.a.class = '{name}'"),
        format!("dialect = 'a'\nops.a = {{}}\nenums.{name}.b = 1"),
        format!("return {{ {name} = 1 }}"),
        format!("INST(Nop, nop, 0, 0)\nINST({name}, a, 0, 0)"),
        format!("{{\"instructions\": [{{\"opname\": \"{name}\"}}]}}"),
        format!("def Op{name} {{ {} }}", ";".repeat(10_000)),
    ] {
        Scratch::with(text).refuses(LINT, "bytes in a name", limits::OP_NAME_BYTES);
    }
}

#[test]
fn a_small_schema_cannot_stand_for_a_huge_history() {
    let long = "x".repeat(200_000);
    for text in [
        releases("", 5000, |_| String::new()),
        releases(&each(5000, |n| format!("ops.a{n} = {{}}\n")), 1000, |_| String::new()),
        releases(&format!("ops.b.class = '{long}'"), 2000, |n| format!("ops.b.id = {n}")),
        releases(&format!("enums.E.{long} = 0"), 2000, |n| format!("enums.E.a = {n}")),
        releases(&format!("reserved.1 = '{long}'"), 2000, |_| String::new()),
    ] {
        Scratch::with(&text).refuses(LINT, "bytes of copies", copies_limit(&text));
    }
}

#[test]
fn dxil_rows_cannot_share_a_long_list() {
    let stages = each(5000, |n| format!("SFLAG(S{n}) | "));
    let branch = format!("if (0 <= op && op <= 9999) {{ mask = {stages} SFLAG(S); return; }}");
    let types = "A(pV);".repeat(5000);
    let signature = format!("OP::GetOpFunc() {{ switch (op) {{ case OpCode::A: {types} break; }}");
    for text in [shader_models(3000, &branch), dxil_rows(3000) + &signature] {
        Scratch::with(&text).refuses(LINT, "bytes of copies", copies_limit(&text));
    }
}

#[test]
fn a_matrix_of_too_many_releases_is_refused() {
    let scratch = Scratch::with(releases("", limits::MATRIX_RELEASES, |_| String::new()));
    let printed = scratch.run("--schema input schema matrix a -o page.html", 2);
    assert!(printed.contains("257 releases in a matrix is past the limit"), "{printed}");
}

#[test]
fn overlapping_ranges_of_dxil_opcodes_take_linear_memory() {
    let ranges = "0 <= op && op <= 9999 || ".repeat(15_000);
    let text = shader_models(5000, &format!("if ({ranges} op == 0) {{ return; }}"));
    Scratch::with(text).run("diff input dxil@latest", 1);
}

#[test]
fn a_tablegen_class_with_many_parameters_is_searched_once() {
    let parameters = each(15_000, |n| format!("int p{n} = 0, "));
    let text = format!("class C<{parameters}>;\ndef OpA : {}C;", "C, ".repeat(15_000));
    Scratch::with(text).run(LINT, 1);
}

#[test]
fn many_extensions_of_an_alias_are_merged_in_linear_time() {
    let entry = |name: &str| {
        let extensions = each(50_000, |n| format!("\"{name}{n}\","));
        format!(
            "{{\"opname\": \"Op{name}\", \"opcode\": 60000, \"extensions\": [{extensions}\"e\"]}}"
        )
    };
    Scratch::with(format!("{{\"instructions\": [{}, {}]}}", entry("AA"), entry("AB"))).run(LINT, 0);
}

#[test]
fn a_class_that_many_lists_of_parents_name_is_searched_once() {
    let schema = |class: &str, more: &str| {
        let op =
            |n| format!("o{n} = {{ class = '{class}', parents = ['{class}', 'o{n}'{more}] }}\n");
        format!("dialect = 'a'\n[ops]\nz = {{}}\n{}", each(6000, op))
    };
    let scratch = Scratch::with(schema("C", ""));
    for new in [schema("C", ", 'z'"), schema("D", "")] {
        std::fs::write(scratch.0.path().join("new"), new).unwrap();
        scratch.run("diff input new --format json", 0);
    }
}

#[test]
fn many_missing_ops_are_explained_in_linear_time() {
    let scratch =
        Scratch::with(releases("", 1, |_| each(20_000, |n| format!("ops.o{n} = {{}}\n"))));
    let module = format!(".dialect a\n{}", each(20_000, |n| format!("o{n}\n")));
    std::fs::write(scratch.0.path().join("module"), module).unwrap();
    scratch.run("--schema input check module --against a@first", 1);
}

#[test]
fn a_table_of_too_many_ops_is_refused() {
    let text = format!("return {{{}}}", each(limits::OPS + 1, |n| format!("a{n}={n},")));
    Scratch::with(text).refuses(LINT, "ops", limits::OPS);
}

#[test]
fn many_moves_are_explained_in_linear_time() {
    let names =
        |id: fn(u64) -> u64| format!("return {{{}}}", each(30_000, |n| format!("a{n}={},", id(n))));
    let scratch = Scratch::with(names(|n| n));
    for new in [names(|n| n + 1), names(|n| 30_000 - n), names(|n| n + n / 2), names(|n| n ^ 1)] {
        std::fs::write(scratch.0.path().join("new"), new).unwrap();
        assert!(scratch.run("diff input new", 1).lines().count() < 30);
    }
}

#[test]
fn macros_that_double_again_and_again_are_refused() {
    let doublings = each(60, |n| format!("#define M{} M{n} M{n}\n", n + 1));
    let scratch = Scratch::with(format!("#define M0 a,\n{doublings}enum A {{ M60 }};"));
    std::fs::rename(scratch.0.path().join("input"), scratch.0.path().join("input.h")).unwrap();
    let printed = scratch.run("schema lint input.h", 2);
    assert!(printed.contains("input.h:") && printed.contains("tokens is past the"), "{printed}");
}

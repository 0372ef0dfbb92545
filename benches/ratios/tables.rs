//! The release check, as whole processes.

use std::fs;
use std::process::Stdio;

use crate::corpus::{Corpus, irmod_command};
use crate::report::{Report, Target};

pub fn irmod(arguments: &[&str]) {
    let mut command = irmod_command();
    let status = command.args(arguments).stdout(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)));
}

/// A table's first line, the line of an op with a name and an ID, and its last line.
type Syntax = (&'static str, fn(usize, usize) -> String, &'static str);

const SYNTAXES: [(&str, Syntax); 6] = [
    (
        "schema",
        (
            "dialect = 'x'\n[ops]\n",
            |name, id| format!("op{name} = {{ id = {id}, operands = ['lhs', 'rhs'] }}\n"),
            "",
        ),
    ),
    ("Slang names", ("return {\n", |name, id| format!("[\"op{name}\"] = {id},\n"), "}")),
    (
        "SPIR-V grammar",
        (
            "{ \"instructions\": [\n",
            |name, id| format!("{{ \"opname\": \"Op{name}\", \"opcode\": {id} }},\n"),
            "{ \"opname\": \"OpLast\", \"opcode\": 999999 }] }",
        ),
    ),
    ("C enum", ("enum Op {\n", |name, id| format!("OP_{name} = {id},\n"), "};")),
    ("X-macro", ("", |name, id| format!("OP(op{name}, {id}, Reg8, Reg8)\n"), "")),
    ("Rust enum", ("pub enum Op {\n", |name, id| format!("Op{name}(u8, u8) = {id},\n"), "}")),
];

pub fn diff(corpus: &Corpus, report: &mut Report) {
    for [old, new] in [
        ["slang@2026.5.2", "slang@2026.7"],
        ["slang@2025.13", "slang@2026.16"],
        ["spirv@1.2.198.0", "spirv@1.4.357.0"],
        ["dxil@1.2.0-alpha", "dxil@1.9.2607"],
    ] {
        let labels = ["`diff` of two releases", &format!("{old} to {new}"), "`irmod --version`"];
        report.race(
            labels,
            Target::AtMost(5.0),
            || irmod(&["diff", old, new]),
            || irmod(&["--version"]),
        );
    }
    for (label, (first, line, last)) in SYNTAXES {
        // One op in ten takes a new name, and one in ten a new ID.
        let write = |ops: usize, changed: bool| {
            let bump = |op, digit| if changed && op % 10 == digit { op + ops } else { op };
            let lines: String = (0..ops).map(|op| line(bump(op, 0), bump(op, 1))).collect();
            let path = corpus.scratch(&format!("table-{ops}-{changed}"));
            fs::write(&path, format!("{first}{lines}{last}")).unwrap();
            path.into_os_string().into_string().unwrap()
        };
        let [large, small] = [60_000, 6_000].map(|ops| {
            let [old, new] = [false, true].map(|changed| write(ops, changed));
            move || irmod(&["diff", &old, &new])
        });
        report.race(
            ["`diff` of 60,000 ops", label, "6,000 ops"],
            Target::AtMost(15.0),
            large,
            small,
        );
    }
}

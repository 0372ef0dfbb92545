//! Op tables in source code.

mod compilers;
mod conditions;
mod constants;
mod damage;
mod enums;
mod limits;
mod python;
mod random;
mod rust;
mod tablegen;
mod x_macros;

use std::path::PathBuf;

use irmod_core::Result;
use irmod_core::schema::OpDef;
use irmod_schema::report::{Report, Severity};
use irmod_schema::table::{Decisions, diff};
use irmod_schema::upstream::{Input, NoDialects, Selection};

/// A source file in a scratch folder, and how it is to be read.
struct Source {
    folder: tempfile::TempDir,
    name: String,
    selection: Selection,
}

fn source(name: &str, text: &str) -> Source {
    let folder = tempfile::tempdir().unwrap();
    Source { folder, name: name.into(), selection: Selection::default() }.with(name, text)
}

fn header(text: &str) -> Source {
    source("ops.h", text)
}

impl Source {
    fn with(self, name: &str, text: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    fn ops(mut self, ops: &str) -> Self {
        self.selection.ops = Some(ops.into());
        self
    }

    fn define(mut self, define: &str) -> Self {
        self.selection.defines.push(define.parse().unwrap());
        self
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join(&self.name)
    }

    fn open(&self) -> Result<Input> {
        Input::open_with(self.path(), &self.selection, &NoDialects)
    }

    /// Each op as `NAME=ID/ALIAS(OPERANDS)`.
    #[track_caller]
    fn listing(&self) -> String {
        let ops: Vec<_> = self.open().unwrap().table().ops().iter().map(brief).collect();
        ops.join(" ")
    }

    #[track_caller]
    fn assumed(&self) -> String {
        self.open().unwrap().assumed().join("\n")
    }

    /// The error, from its line on.
    #[track_caller]
    fn refusal(&self) -> String {
        let error = self.open().unwrap_err().to_string();
        let (_, after_file) = error.split_once(&format!("{}:", self.name)).expect(&error);
        after_file.trim().to_owned()
    }

    /// From this to `new`, which is read in the same way.
    #[track_caller]
    fn diff_to(&self, new: &str) -> Result<Report> {
        let new = Source { selection: self.selection.clone(), ..source(&self.name, new) };
        diff(&self.open().unwrap(), &new.open().unwrap(), &Decisions::default())
    }

    /// `RULE OP` for each error in going to `new`.
    #[track_caller]
    fn errors_to(&self, new: &str) -> Vec<String> {
        let report = self.diff_to(new);
        let errors =
            report.unwrap().findings.into_iter().filter(|it| it.severity == Severity::Error);
        let mut errors: Vec<_> =
            errors.map(|it| format!("{} {}", it.rule.id(), it.op.unwrap())).collect();
        errors.sort();
        errors
    }
}

fn brief(op: &OpDef) -> String {
    let mut text = op.name().to_owned();
    text.extend(op.id().map(|id| format!("={id}")));
    text.extend(op.aliases().iter().map(|alias| format!("/{alias}")));
    let operands: Vec<_> =
        op.operands().iter().map(|it| it.to_string().replace("_: ", "")).collect();
    if !operands.is_empty() {
        text += &format!("({})", operands.join(", "));
    }
    text
}

const NONE: [&str; 0] = [];

#[test]
fn a_table_reads_the_same_however_it_was_saved_or_pasted() {
    for (name, text) in [
        ("ops.h", "// Ops.\nenum Op {\n  ADD, // One.\n  SUB = \\\n 4\n};\n"),
        ("ops.def", "#define TWO(a) \\\n OP(a) \\\n OP(a##2)\nOP(add)\nTWO(sub)\n"),
        ("ops.h", "#define ADD 1\n#define SUB \\\n (ADD + 1)\n"),
        ("ops.rs", "/// Ops.\npub enum Op {\n  Add(u8),\n  Sub,\n}\n"),
        ("ops.py", "opmap = {\n  'ADD': 1, # One.\n  'SUB': 2,\n}\n"),
        ("ops.td", "class I<int opcode>;\ndef Add : I<1>;\ndef Sub : I<2>;\n"),
    ] {
        let expected = source(name, text).listing();
        let gutter: String = (1..=text.lines().count()).map(|line| format!("{line}\n")).collect();
        for saved in [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', "\r"),
            format!(
                "project/table\nIt's revision 3a (#12), by \"someone\"\nFix this (at last\n\n{text}"
            ),
            format!("{gutter}|\n{text}|"),
            format!("```\n{text}```\n"),
            text.trim_end().to_owned(),
        ] {
            assert_eq!(source(name, &saved).listing(), expected, "{saved}");
            assert_eq!(source("copy.txt", &saved).listing(), expected, "{saved}");
        }
    }
}

#[test]
fn source_code_need_not_be_utf_8() {
    let text = "\u{feff}// Caf\u{e9}\r\nenum Op { A = FIRST, B };\r\n";
    let utf_16 =
        |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let latin_1 = b"// Caf\xe9\nenum Op { A = FIRST, B };".to_vec();
    for saved in [latin_1, utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
        assert_eq!(header("").with("ops.h", saved).define("FIRST=2").listing(), "A=2 B=3");
    }
    let configured = header("#include \"config.h\"\nenum Op { A,\n#if JIT\nB,\n#endif\nC };");
    assert_eq!(configured.with("config.h", b"// \xa9\n#define JIT 1").listing(), "A=0 B=1 C=2");
}

#[test]
fn the_text_of_ops_is_checked() {
    for (ops, cause) in
        [("", "expected a name"), ("A(id)", "one `name`"), ("A(name", "a last `)`"), ("[", "range")]
    {
        let error = header("enum A { B };").ops(ops).open().unwrap_err().to_string();
        assert!(error.contains("--ops") && error.contains(cause), "{error}");
    }
}

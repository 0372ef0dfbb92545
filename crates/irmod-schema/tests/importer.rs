//! An importer that uses only the documented API, through the check, `update` and `import`.

use std::fs;
use std::sync::LazyLock;

use irmod_core::{Result, Schema, Table};
use irmod_schema::report::{Report, Severity};
use irmod_schema::table::{Decisions, NewRelease, diff, import, update};
use irmod_schema::upstream::{
    FreshIds, Input, KnownDialects, NoDialects, TableBuilder, TableImporter, Updated, UpstreamFile,
};
use tempfile::TempDir;

const HISTORY: &str = "dialect = 'calc'
[[release]]
name = '1'
ops = { add = { id = 0, operands = ['lhs', 'rhs'] }, neg.id = 1, old.id = 2 }
[[release]]
name = '2'
ops.old = 'removed'
";

/// Reads a line such as `0 add lhs rhs` for each op. `?` stands for an ID that is not chosen yet.
struct Listing;

impl TableImporter for Listing {
    fn project(&self) -> &str {
        "Calc"
    }

    fn formats(&self) -> &str {
        "Calc's list of opcodes"
    }

    fn checkout_paths(&self) -> &[&str] {
        &["vm/opcodes.txt"]
    }

    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
        if !file.text().starts_with("# calc") {
            return Ok(None);
        }
        let mut table = TableBuilder::new("calc");
        if file.text().starts_with("# calc names") {
            table.names_only();
        }
        for (line, at) in file.lines().skip(1) {
            let [id, name, operands @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
                return Err(at.error("expected an ID and a name"));
            };
            let op = table.op(name, &at);
            if *id != "?" {
                op.id(id.parse().map_err(|error| at.error(error))?);
            }
            for operand in operands {
                op.operand(operand.parse()?);
            }
        }
        if let Some(file) = file.beside("version.txt")? {
            let at = file.location(0..file.text().len());
            table.module_versions(1..=file.text().parse().map_err(|error| at.error(error))?, &at);
        }
        table.finish().map(Some)
    }

    fn assign_ids(&self, table: &Table, fresh: &mut FreshIds) -> Result<Option<Updated>> {
        let file = table.location(&table.ops()[0]).unwrap();
        let mut text = file.file_text().to_owned();
        let mut assigned = Vec::new();
        for op in table.ops().iter().filter(|op| op.id().is_none()) {
            let id = fresh.take()?;
            text = text.replacen('?', &id.to_string(), 1);
            assigned.push((op.name().to_owned(), id));
        }
        Ok(Some(Updated::new(&file, &text, assigned)))
    }
}

struct OnlyCalc(Schema);

impl KnownDialects for OnlyCalc {
    fn names(&self) -> Vec<&str> {
        vec!["calc"]
    }

    fn schema(&self, dialect: &str) -> Result<&Schema> {
        if dialect == "calc" { Ok(&self.0) } else { NoDialects.schema(dialect) }
    }

    fn importer(&self, dialect: &str) -> Option<&'static dyn TableImporter> {
        (dialect == "calc").then_some(&Listing)
    }
}

fn open(argument: impl AsRef<std::ffi::OsStr>) -> Result<Input> {
    static KNOWN: LazyLock<OnlyCalc> = LazyLock::new(|| OnlyCalc(Schema::parse(HISTORY).unwrap()));
    Input::open(argument, &KNOWN)
}

fn checkout(opcodes: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("vm")).unwrap();
    fs::write(folder.path().join("vm/opcodes.txt"), opcodes).unwrap();
    folder
}

fn compare(old: &Input, new: &Input) -> Report {
    diff(old, new, &Decisions::default()).unwrap()
}

/// The rule and the place of each error.
fn errors(report: &Report) -> Vec<String> {
    let mut errors = Vec::new();
    for finding in report.findings.iter().filter(|it| it.severity == Severity::Error) {
        let place = finding.location.as_ref().unwrap().to_string();
        errors.push(format!("{} {}", finding.rule.id(), place.rsplit(['/', '\\']).next().unwrap()));
    }
    errors
}

#[test]
fn a_checkout_is_held_against_the_whole_history() {
    let new = checkout("# calc\n0 add lhs\n1 neg\n2 mul");
    let report = compare(&open("calc@2").unwrap(), &open(new.path()).unwrap());
    assert_eq!(errors(&report), ["operands-changed opcodes.txt:2", "id-reused opcodes.txt:4"]);
}

#[test]
fn a_finding_points_into_a_second_file() {
    let sides = ["# calc\n0 add", "# calc\n0 add\n7 mul"].map(|opcodes| {
        let folder = checkout(opcodes);
        fs::write(folder.path().join("vm/version.txt"), "3").unwrap();
        open(folder.path()).unwrap()
    });
    assert_eq!(errors(&compare(&sides[0], &sides[1])), ["version-not-bumped version.txt:1"]);
}

#[test]
fn a_new_op_gets_an_unused_id_and_joins_the_history() {
    let folder = checkout("# calc\r\n0 add lhs rhs\r\n1 neg\r\n? mul\r\n");
    let updated = update(&open(folder.path()).unwrap()).unwrap();
    assert_eq!(updated.text, "# calc\r\n0 add lhs rhs\r\n1 neg\r\n3 mul\r\n");
    fs::write(updated.file.unwrap(), updated.text).unwrap();

    let input = open(folder.path()).unwrap();
    let text = import(&input, Some(input.history()), &NewRelease::new("3"), &Decisions::default());
    let schema = Schema::parse(&text.unwrap()).unwrap();
    assert_eq!(schema.table("3").unwrap().by_id(3).unwrap().name(), "mul");
}

#[test]
fn errors_name_the_place_and_what_the_importer_reads() {
    let error = |opcodes| open(checkout(opcodes).path()).unwrap_err().to_string();
    assert!(error("# calc\n0 add\nneg").ends_with("opcodes.txt:3:1: expected an ID and a name"));
    assert!(error("hello").ends_with("or a TableGen class, or Calc's list of opcodes"));
    let empty = tempfile::tempdir().unwrap();
    assert!(open(empty.path()).unwrap_err().message().ends_with("not a checkout of Calc"));
}

#[test]
fn a_table_of_names_alone_is_not_taken_to_have_lost_its_operands() {
    let new = checkout("# calc names\n0 add\n1 neg");
    let report = compare(&open("calc@2").unwrap(), &open(new.path()).unwrap());
    assert_eq!(errors(&report), [""; 0]);
    assert!(!report.skipped.is_empty());
}

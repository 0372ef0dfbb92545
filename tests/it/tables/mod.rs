//! Schemas, the importers of upstream tables, and the release check.

mod causes;
mod definitions;
mod evolution;
mod git;
mod grammars;
mod history;
mod importers;
mod keeping;
mod model;
mod projects;
mod reports;
mod rules;
mod schemas;
mod tags;
mod version_ranges;

use std::fs;
use std::path::PathBuf;

use irmod::Registry;
use irmod::compat::table::{Decisions, diff};
use irmod::compat::{Report, Severity};
use irmod::dialects::upstream::Input;
use irmod::schema::Schema;
use snapbox::cmd::OutputAssert;

use crate::support::irmod;

/// A scratch folder of text files.
struct Project(tempfile::TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> OutputAssert {
        irmod(arguments.split(' ')).current_dir(self.0.path()).assert()
    }

    fn output(&self, arguments: &str) -> String {
        String::from_utf8(self.run(arguments).get_output().stdout.clone()).unwrap()
    }

    fn open(&self, name: &str) -> irmod::Result<Input> {
        Input::open(self.path(name), &Registry::new())
    }
}

/// The table in a file with this content.
fn table_of(text: &str) -> irmod::Result<Input> {
    Project::with(&[("table", text)]).open("table")
}

fn compare(old: &Input, new: &Input) -> Report {
    diff(old, new, &Decisions::default()).unwrap()
}

fn compare_texts(old: &str, new: &str) -> Report {
    compare(&table_of(old).unwrap(), &table_of(new).unwrap())
}

fn compare_releases(old: &str, new: &str) -> Report {
    let [old, new] = [old, new].map(|name| Input::open(name, &Registry::new()).unwrap());
    compare(&old, &new)
}

/// A schema of the dialect `calc`.
fn calc(rest: &str) -> Schema {
    Schema::parse(&format!("dialect = 'calc'\n{rest}")).unwrap()
}

/// `RULE OP` for each finding of one severity, sorted.
fn found(report: &Report, severity: Severity) -> Vec<String> {
    let findings = report.findings.iter().filter(|it| it.severity == severity);
    let lines = findings.map(|it| format!("{} {}", it.rule.id(), it.op.as_deref().unwrap_or("-")));
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

fn errors(report: &Report) -> Vec<String> {
    found(report, Severity::Error)
}

/// The IDs that one rule reports, sorted.
fn ids(report: &Report, rule: &str) -> Vec<u32> {
    let findings = report.findings.iter().filter(|it| it.rule.id() == rule);
    let mut ids: Vec<_> = findings.filter_map(|it| it.id).collect();
    ids.sort_unstable();
    ids
}

/// A Slang stable-names file.
fn names_file<N: AsRef<str>>(entries: impl IntoIterator<Item = (N, u32)>) -> String {
    let line = |(name, id): (N, u32)| format!("\t[\"{}\"] = {id},\n", name.as_ref());
    format!("return {{\n{}}}\n", entries.into_iter().map(line).collect::<String>())
}

/// The names and IDs of a Slang release, as its stable-names file lists them.
fn slang_names(release: &str) -> Vec<(&'static str, u32)> {
    let table = irmod::dialects::slang::schema().table(release).unwrap();
    let ops = table.ops().iter().map(|op| (op.name(), op.id().unwrap()));
    ops.chain(table.undefined().map(|(id, name)| (name, id))).collect()
}

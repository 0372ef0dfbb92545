//! Dialects that a program adds through the public API.

use std::io::Write;

use bytes::Bytes;
use irmod::compat::check::{Answer, CauseKind, Checker, Checkers, Target};
use irmod::dialects::requirements::{Need, Needs, Reader, Requirements, Subject, VersionLimit};
use irmod::dialects::{Naming, NativeFormat, Plugin};
use irmod::schema::SpecVersion;
use irmod::{Builder, Encoding, Module, Registry, Result, Schema, Table};

use crate::support::text_module;

/// Release 2 swaps the IDs of `push` and `pop`, and release 3 lets `push` nest deeply.
const SCHEMA: &str = "
dialect = 'stack'

[[release]]
name = '1'
ops = { nop = { id = 0 }, push = { id = 1 }, pop = { id = 2 } }

[[release]]
name = '2'
ops = { push = { id = 2 }, pop = { id = 1 } }

[[release]]
name = '3'
ops = { push = { id = 2, flags = ['deep'] } }
";

/// `STK`, the writer's release as a digit, and a byte for each op.
struct Format;

impl NativeFormat for Format {
    fn matches(&self, start: &[u8]) -> bool {
        start.len() >= 4 && start.starts_with(b"STK")
    }

    fn import(&self, file: &Bytes, naming: Naming<'_>) -> Result<Module> {
        let writer = naming.schema.table(&char::from(file[3]).to_string())?;
        let mut builder = Builder::new(writer);
        for &id in &file[4..] {
            builder.push(None, writer.by_id(id.into()).unwrap());
        }
        builder.finish()
    }

    fn export(&self, module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
        let release = module.header().release.as_deref().unwrap();
        write!(out, "STK{release}")?;
        for inst in module.load(schema.table(release)?)?.instructions()? {
            out.write_all(&[inst.stored_op().id.unwrap() as u8])?;
        }
        Ok(())
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct DeepStack;

impl Need for DeepStack {
    fn is_met(&self, table: &Table) -> bool {
        table.op("push").is_ok_and(|op| op.flags() == ["deep"])
    }

    fn subject(&self, _: Reader<'_>) -> Subject {
        Subject::new("a deep stack")
    }
}

struct StackRequirements;

impl Requirements for StackRequirements {
    fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
        let mut needs = Needs::of(module, reader)?;
        if module.len() > 2 {
            needs.add(DeepStack);
        }
        Ok(needs)
    }

    fn parse_target(&self, text: &str) -> Option<VersionLimit> {
        let version: SpecVersion = text.strip_prefix("vm")?.parse().ok()?;
        let module_version = version.number();
        Some(VersionLimit {
            dialect: "stack",
            noun: "VM",
            version,
            module_version,
            api_version: None,
        })
    }
}

fn registry(complete: impl FnOnce(Plugin) -> Plugin) -> Registry {
    let mut registry = Registry::new();
    registry.add_plugin(complete(Plugin::new(Schema::parse(SCHEMA).unwrap())));
    registry
}

#[test]
fn a_native_format_with_no_requirements_is_checked_by_id() {
    let native = registry(|plugin| plugin.with_native_format(&Format));
    let causes = |registry, module: &Module, release| {
        let verdict = Checker::new(registry, release).unwrap().check(module).unwrap();
        verdict.causes.iter().map(|cause| cause.kind).collect::<Vec<_>>()
    };
    let push = native.read(b"STK1\x00\x01").unwrap();
    assert_eq!(causes(&native, &push, "stack@1"), []);
    assert_eq!(causes(&native, &push, "stack@2"), [CauseKind::RenumberedOp]);
    assert_eq!(causes(&native, &native.read(b"STK1\x00").unwrap(), "stack@2"), []);

    // With no native format, the name is enough.
    let plain = registry(|plugin| plugin);
    let push = text_module(&plain, ".dialect stack\n.release 1\npush");
    assert_eq!(causes(&plain, &push, "stack@2"), []);
}

#[test]
fn a_dialects_own_need_is_in_the_report_on_a_folder() {
    let registry = registry(|plugin| plugin.with_requirements(&StackRequirements));
    let folder = tempfile::tempdir().unwrap();
    for (name, body) in [("a", "nop"), ("b", "push\npush\npush"), ("c", "push\npush\npop")] {
        let module = text_module(&registry, &format!(".dialect stack\n.release 1\n{body}"));
        let bytes = module.to_bytes(Encoding::Plain).unwrap();
        std::fs::write(folder.path().join(format!("{name}.irm")), bytes).unwrap();
    }
    std::fs::write(folder.path().join("d.irm"), "no module").unwrap();

    let checkers = Checkers::new(&registry, &["stack@2"], &[]).unwrap();
    let report = checkers.check_paths(&[folder.path()]).unwrap();
    let answers: Vec<_> = report.modules.iter().map(|module| module.verdict.answer).collect();
    assert_eq!(answers, [Answer::Accepted, Answer::Rejected, Answer::Rejected]);
    assert!(matches!(&report.errors[..], [error] if error.file.ends_with("d.irm")));
    let release = &report.releases[0];
    assert_eq!(release.oldest_release.as_deref(), Some("3"));
    let [group] = &release.causes[..] else { panic!("{:?}", release.causes) };
    assert_eq!(group.cause.message, "a deep stack is not in stack@2; first in 3");
    assert_eq!(group.files.len(), 2);
}

#[test]
fn a_dialect_can_have_targets_of_its_own() {
    let registry = registry(|plugin| plugin.with_requirements(&StackRequirements));
    let module = text_module(&registry, ".dialect stack\n.release 1\n.version 102\nnop");
    let verdict = |target| {
        let target = Target::new(&registry, target).unwrap();
        let checker = Checker::new(&registry, "stack@1").unwrap().with_target(target).unwrap();
        checker.check(&module).unwrap()
    };
    assert_eq!(verdict("vm1.2").answer, Answer::Accepted);
    assert_eq!(verdict("vm1.1").answer, Answer::Rejected);
    assert_eq!(verdict("vm1.1").causes[0].kind, CauseKind::Target);
}

//! `check` against `spirv-val`, over the whole grammar.

mod reasons;
mod sample;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::{Command, Stdio};

use irmod::compat::check::{Answer, Checker};
use irmod::schema::{EnumDef, Enumerant, OpDef, OperandDef, Table};
use irmod::{Registry, Schema};
use reasons::{IN_CONSTANTS, Said, reason};
pub use sample::text;
use sample::{Declared, GOT_THROUGH, Place, Sample, whole_module};

use crate::support::repository;

const MINOR_VERSIONS: std::ops::RangeInclusive<u32> = 0..=6;

/// How `spirv-val` says that a version, an extension, a capability or the grammar is at fault.
const REFUSALS: [&str; 11] = [
    "supported only with extension",
    "requires SPIR-V version",
    "requires one of",
    "reserved for future use",
    "Invalid opcode",
    "Invalid Opcode name",
    "Invalid extended instruction",
    " operand: ",
    "expected no more operands",
    "End of input reached",
    "invalid mask component",
];

struct Validator {
    program: String,
    /// The release that has its grammar.
    release: &'static str,
}

impl Validator {
    fn run(&self, module: &[u8], minor: u32) -> Said {
        let mut command = Command::new(&self.program);
        command.args(["--target-env", &format!("spv1.{minor}"), "-"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(module).unwrap();
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() || message.contains(GOT_THROUGH) {
            Said::Allowed
        } else if REFUSALS.iter().any(|it| message.contains(it)) {
            Said::Refused(message)
        } else {
            Said::Nothing(message)
        }
    }
}

/// The comparisons with one validator.
struct Trial<'r> {
    validator: Validator,
    registry: &'r Registry,
    checker: Checker<'r>,
    /// How often both accepted, and both refused.
    agreed: [usize; 2],
    /// For each reason, what it was needed for.
    explained: BTreeMap<&'static str, BTreeSet<String>>,
    /// The first disagreement about each op or value.
    unexplained: BTreeMap<String, String>,
}

impl<'r> Trial<'r> {
    fn compare(&mut self, name: &str, module: Vec<u8>, minor: u32, said: Said) {
        let verdict = self.checker.check(&self.registry.read(module).unwrap()).unwrap();
        match (&said, verdict.answer) {
            (Said::Allowed, Answer::Accepted) => self.agreed[0] += 1,
            (Said::Refused(_), Answer::Rejected) => self.agreed[1] += 1,
            _ => match reason(name, &said, &verdict.causes) {
                Some(reason) => _ = self.explained.entry(reason).or_default().insert(name.into()),
                None => {
                    let causes: Vec<_> = verdict.causes.iter().map(|it| &it.message).collect();
                    let line = format!("at 1.{minor}: {said:?}, but irmod has {causes:?}");
                    self.unexplained.entry(name.into()).or_insert(line);
                }
            },
        }
    }

    /// `table` is the grammar that the sample follows.
    fn sample(&mut self, sample: &Sample<'_>, table: &Table, minors: &[u32]) {
        let declarations = sample.declarations(table);
        let fullest = declarations.last().unwrap();
        let is_conclusive = |place: &Place| {
            !matches!(self.validator.run(&sample.module(*place, 6, fullest), 6), Said::Nothing(_))
        };
        let places = sample.places();
        let place = places.iter().copied().find(is_conclusive).unwrap_or(places[0]);
        let mut cases = Vec::new();
        for &minor in minors {
            cases.extend(declarations.iter().map(|declared| (minor, declared.clone())));
        }
        if !fullest.capabilities.is_empty() {
            cases.push((6, Declared { capabilities: Vec::new(), ..fullest.clone() }));
        }
        for (minor, declared) in cases {
            let module = sample.module(place, minor, &declared);
            let said = self.validator.run(&module, minor);
            self.compare(&sample.name, module, minor, said);
        }
    }

    fn core_grammar(&mut self) {
        let (own, latest) = (self.checker.table(), self.registry.table("spirv@latest").unwrap());
        let samples = samples_of(own);
        let known: BTreeSet<_> = samples.iter().map(|it| &it.words).collect();
        samples.iter().for_each(|it| self.sample(it, own, &Vec::from_iter(MINOR_VERSIONS)));
        // What came later is refused whatever the version.
        for sample in samples_of(latest).iter().filter(|it| !known.contains(&it.words)) {
            self.sample(sample, latest, &[6]);
        }
    }

    fn extensions(&mut self) {
        let table = self.checker.table();
        let values = table.enumerations().flat_map(EnumDef::enumerants);
        let all =
            table.ops().iter().map(OpDef::availability).chain(values.map(|it| it.availability()));
        let extensions: BTreeSet<_> =
            all.flat_map(|it| &it.extensions).map(String::as_str).collect();
        let mut cases = Vec::from_iter(extensions.into_iter().map(|name| (vec![name], None)));
        cases.push((vec![], Some("NonSemantic.Mine")));
        cases.push((vec!["SPV_KHR_non_semantic_info"], Some("NonSemantic.Mine")));
        for (extensions, import) in cases {
            let name = import.unwrap_or_else(|| extensions[0]);
            let declared = Declared { capabilities: Vec::new(), extensions };
            for minor in MINOR_VERSIONS {
                let module = whole_module(minor, &declared, import);
                let said = match self.validator.run(&module, minor) {
                    Said::Nothing(message) => Said::Refused(message),
                    said => said,
                };
                self.compare(name, module, minor, said);
            }
        }
    }

    fn extended_instructions(&mut self) {
        let core = self.checker.table();
        for (import, file) in [
            ("Arm.MotionEngine.100", "arm.motion-engine.100"),
            ("GLSL.std.450", "glsl.std.450"),
            ("OpenCL.std", "opencl.std.100"),
            ("OpenCL.DebugInfo.100", "opencl.debuginfo.100"),
            ("SPV_AMD_shader_ballot", "spv-amd-shader-ballot"),
            ("TOSA.001000.1", "tosa.001000.1"),
        ] {
            let set = Schema::read(repository(&format!("schemas/spirv-sets/{file}.toml"))).unwrap();
            for op in set.latest().ops() {
                let mut sample = Sample::extended(import, op.id().unwrap());
                sample.name = format!("{import}.{}", op.name());
                let defines_kinds = set.latest().enumerations().next().is_some();
                sample.parts.push((op.availability(), false));
                sample.add(if defines_kinds { set.latest() } else { core }, op.operands(), &[]);
                self.sample(&sample, core, &[6]);
                sample.words.pop();
                self.sample(&sample, core, &[6]);
            }
            self.sample(&Sample::extended(import, 900), core, &[6]);
        }
    }
}

/// One for each op, and for each named value that an instruction can hold.
fn samples_of(table: &Table) -> Vec<Sample<'_>> {
    // An extended instruction needs a set, and has samples of its own.
    let is_extended = |op: &&OpDef| op.name().starts_with("OpExtInst");
    let ops = table.ops().iter().filter(|op| !is_extended(op));
    let mut samples: Vec<_> = ops.map(|op| Sample::new(table, op, &[])).collect();
    for kind in table.enumerations() {
        let Some((op, path)) = holder(table, kind) else {
            assert!(IN_CONSTANTS.contains(&kind.kind()), "nothing holds {}", kind.kind());
            continue;
        };
        for value in kind.enumerants() {
            samples.push(Sample::new(table, op, &[&path[..], &[(kind, value)]].concat()));
        }
    }
    samples
}

type Path<'t> = Vec<(&'t EnumDef, &'t Enumerant)>;

/// The first op that takes a kind, itself or as the parameter of a value.
fn holder<'t>(table: &'t Table, kind: &EnumDef) -> Option<(&'t OpDef, Path<'t>)> {
    let takes = |operands: &[OperandDef]| operands.iter().any(|it| it.kind() == kind.kind());
    if let Some(op) = table.ops().iter().find(|op| takes(op.operands())) {
        return Some((op, Vec::new()));
    }
    table.enumerations().find_map(|outer| {
        let value = outer.enumerants().iter().find(|it| takes(it.parameters()))?;
        let (op, mut path) = holder(table, outer)?;
        path.push((outer, value));
        Some((op, path))
    })
}

fn compare_with(validator: Validator) {
    let registry = Registry::new();
    let checker = Checker::new(&registry, validator.release).unwrap();
    let (explained, unexplained) = Default::default();
    let mut trial =
        Trial { validator, registry: &registry, checker, agreed: [0; 2], explained, unexplained };
    trial.core_grammar();
    trial.extensions();
    trial.extended_instructions();
    println!("agreed on {:?}, and explained {:#?}", trial.agreed, trial.explained);
    assert!(trial.unexplained.is_empty(), "{:#?}", trial.unexplained);
    assert!(trial.agreed.iter().all(|&count| count > 3000));
}

#[test]
#[ignore = "needs Debian 12's spirv-val"]
fn check_agrees_with_an_old_spirv_val() {
    compare_with(Validator { program: "spirv-val".into(), release: "spirv@1.3.239.0" });
}

#[test]
#[ignore = "needs spirv-val 2026.4"]
fn check_agrees_with_a_new_spirv_val() {
    let program = std::env::var("IRMOD_SPIRV_VAL_NEW").unwrap();
    compare_with(Validator { program, release: "spirv@1.4.357.0" });
}

//! TableGen, as MLIR's dialects and some VMs use it: each `def` of a class is an op.

mod instance;
mod parse;
mod preprocess;
mod records;
mod values;

use std::collections::BTreeMap;

use irmod_core::schema::{OperandDef, Quantifier, VersionRange};

use self::instance::{Instance, Layer};
pub use self::parse::parse;
pub use self::records::{Mistake, Record, Records};
use self::values::{Values, type_and_name};
use super::constants::{Constant, Constants, Spelling};
use super::files::Files;
use super::integer::Arithmetic;
use super::listing::{Candidate, Entry, Listing, id_from, kind_from};
use super::pattern::Pattern;
use super::problem::{Outcome, Problem};
use super::reader::Reader;
use crate::upstream::Define;
use crate::upstream::tokens::{Kind, Token};

/// MLIR's base class, which takes a dialect and then a mnemonic.
const MLIR_OP: &str = "Op";
const OPCODE: [&str; 2] = ["op", "opcode"];
const MNEMONIC: [&str; 2] = ["mnemonic", "opname"];
/// The fields of an MLIR op that list what it takes, each with the class that can set it instead.
const INPUTS: [(&str, &str); 3] = [("arguments", "Arguments"), ("regions", ""), ("successors", "")];
const RESULTS: (&str, &str) = ("results", "Results");

pub(super) struct TableGenReader<'a> {
    files: Files<'a>,
    records: Records<'a>,
    constants: Constants<'a>,
}

impl<'a> TableGenReader<'a> {
    pub fn new(mut files: Files<'a>, defines: &[Define]) -> irmod_core::Result<Self> {
        let records = parse(&mut files, defines)?;
        let mut constants = Constants::new(Arithmetic::Exact);
        for (&text, &value) in &records.variables {
            let name = Token { text, ..value[0] };
            constants.add_global(Constant {
                name,
                spelling: Spelling::Expression(value),
                list: None,
                span: 0..0,
            });
        }
        Ok(Self { files, records, constants })
    }
}

impl<'a> Reader<'a> for TableGenReader<'a> {
    fn files(&self) -> &Files<'a> {
        &self.files
    }

    fn candidates(&mut self) -> Outcome<Vec<Candidate<'a>>> {
        let mut counts = BTreeMap::<_, usize>::new();
        for def in &self.records.defs {
            let instance = Instance::of(def, &self.records, &mut self.files)?;
            let classes = instance.classes();
            let Some(base) = classes.iter().position(is_op_class) else { continue };
            // The project's own class says more than MLIR's.
            let own = classes
                .get(base + 1)
                .filter(|it| classes[base].name == MLIR_OP && derives_from_op(it));
            *counts.entry(own.unwrap_or(&classes[base]).name).or_default() += 1;
        }
        Ok(counts.into_iter().map(|(name, ops)| Candidate { name, ops }).collect())
    }

    fn listings(&mut self, pattern: &Pattern) -> Outcome<Vec<Listing<'a>>> {
        let mut entries = Vec::new();
        for def in &self.records.defs {
            let instance = Instance::of(def, &self.records, &mut self.files)?;
            let mut names = instance.layers.iter().map(|it| it.name);
            if !instance.classes().iter().any(|it| pattern.wants(it.name))
                || names.any(|it| pattern.leaves_out(it))
            {
                continue;
            }
            if let Some(keyword) = def.scope.and_then(|it| self.records.scopes[it].template) {
                return Err(not_expanded(keyword));
            }
            entries.push(entry(
                Values { instance: &instance, files: &mut self.files },
                &mut self.constants,
            )?);
        }
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(&multiclass) =
            self.records.unknown_multiclasses.iter().find(|it| !pattern.leaves_out(it.text))
        {
            return Err(not_expanded(multiclass));
        }
        Ok(vec![Listing::new(self.files.arena.alloc_str(pattern.text()), entries)])
    }

    fn constants(&mut self) -> &mut Constants<'a> {
        &mut self.constants
    }

    fn assumed(&mut self) -> Outcome<Vec<String>> {
        Ok(self.records.assumed.clone())
    }

    fn all_assumed(&self) -> Option<String> {
        self.records.assumed.first().cloned()
    }
}

fn not_expanded(at: Token<'_>) -> Problem {
    Problem::new(at, format_args!("{} may make ops, and irmod does not expand it", at.described()))
}

fn is_op_class(layer: &Layer<'_, '_>) -> bool {
    match layer.record {
        Some(class) => {
            layer.name == MLIR_OP
                || class
                    .opcode
                    .is_some_and(|it| class.parameters[it].shape == records::Shape::Number)
        }
        None => layer.name.ends_with(MLIR_OP),
    }
}

fn derives_from_op(layer: &Layer<'_, '_>) -> bool {
    layer.record.is_some_and(|class| class.parents.iter().any(|it| it.class == MLIR_OP))
}

fn entry<'a>(mut values: Values<'_, 'a>, constants: &mut Constants<'a>) -> Outcome<Entry<'a>> {
    let instance = values.instance;
    let at = instance.def().name;
    if let Some(problem) = instance.problem() {
        return Err(problem);
    }
    let mut entry = Entry::new(at.text, at);
    let opcode = match instance.parameter(&OPCODE) {
        Some(value) => Some(value.clone()),
        None => instance.field("Opcode", values.files)?,
    };
    // In MLIR, `op` may be a string: the name of another op.
    if let Some(opcode) = opcode.filter(|it| it.iter().all(|token| token.kind != Kind::String)) {
        entry.id = Some(id_from(constants.evaluate(&opcode, at)?, at)?);
    } else if let Some(mnemonic) = mnemonic(instance) {
        let mnemonic = values.text(mnemonic, 0)?;
        entry.name = values.files.arena.alloc_str(&mnemonic);
    }
    if let (Some(first), Some(last)) =
        (instance.parameter(&["minversion"]), instance.parameter(&["maxversion"]))
    {
        let range = VersionRange::between(&values.text(first, 0)?, &values.text(last, 0)?);
        entry.version_range = Some(range.map_err(|error| Problem::new(at, error))?);
    }
    signature(&mut values, &mut entry)?;
    Ok(entry)
}

/// What files call the op. If its class was not found, that is the first string that it is given.
fn mnemonic<'i, 'a>(instance: &'i Instance<'_, 'a>) -> Option<&'i Vec<Token<'a>>> {
    let unknown = instance.classes().iter().find(|it| it.record.is_none() && is_op_class(it));
    match unknown {
        Some(class) if class.name == MLIR_OP => class.arguments.get(1),
        Some(class) => {
            class.arguments.iter().find(|it| it.iter().any(|token| token.kind == Kind::String))
        }
        None => instance.parameter(&MNEMONIC),
    }
}

fn signature<'a>(values: &mut Values<'_, 'a>, entry: &mut Entry<'a>) -> Outcome<()> {
    let instance = values.instance;
    let mut is_given = false;
    let mut items_of = |(field, class): (&str, &str)| {
        let by_class = instance
            .classes()
            .iter()
            .find(|it| it.name == class)
            .and_then(|it| it.arguments.first());
        let value = instance.field(field, values.files)?.or(by_class.cloned());
        is_given |= value.is_some();
        values.items(&value.unwrap_or_default(), 0)
    };
    for list in INPUTS {
        for item in items_of(list)? {
            let (of, name) = type_and_name(&item);
            let mut kind = kind_from(of);
            // Files hold an attribute under its name, so another name is another attribute.
            if kind.contains("Attr") {
                kind = format!("{kind}${name}");
            }
            entry.operands.push(OperandDef::new(name, Some(&kind), Quantifier::One));
        }
    }
    let results: Vec<_> =
        items_of(RESULTS)?.iter().map(|it| kind_from(type_and_name(it).0)).collect();
    entry.result = (!results.is_empty()).then(|| results.join(";"));
    let is_plain_mlir = instance.classes().iter().any(|it| it.name == MLIR_OP);
    entry.lacks_operands = !is_given && !is_plain_mlir;
    Ok(())
}

//! `spirv.core.grammar.json`.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irmod_core::Result;
use irmod_core::limits;
use irmod_core::schema::model::{Op, Spot, Traits};
use irmod_core::schema::{
    Availability, EnumDef, Enumerant, OperandDef, Quantifier, Source, SpecVersion, Table,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::spirv::json::{offset_in, parse};

/// The first SPIR-V whose grammar says in which version each op and value came.
const FIRST_WITH_VERSIONS: u64 = 103;

#[derive(Deserialize)]
struct Grammar<'a> {
    magic_number: Option<&'a RawValue>,
    major_version: Option<u8>,
    minor_version: Option<u8>,
    #[serde(borrow)]
    instructions: Vec<&'a RawValue>,
    #[serde(default)]
    operand_kinds: Vec<Kind<'a>>,
}

#[derive(Deserialize)]
struct Kind<'a> {
    category: String,
    #[serde(borrow)]
    kind: &'a RawValue,
    #[serde(default)]
    bases: Vec<String>,
    #[serde(default, borrow)]
    enumerants: Vec<&'a RawValue>,
}

/// An instruction or an enumerant.
#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(rename = "opname", alias = "enumerant", borrow)]
    name: &'a RawValue,
    #[serde(rename = "opcode", alias = "value")]
    number: Option<&'a RawValue>,
    class: Option<String>,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default, alias = "parameters")]
    operands: Vec<Operand>,
    version: Option<String>,
    #[serde(rename = "lastVersion")]
    last_version: Option<String>,
    #[serde(default)]
    extensions: Vec<String>,
    #[serde(default)]
    capabilities: Vec<String>,
    #[serde(default)]
    provisional: bool,
}

#[derive(Deserialize)]
struct Operand {
    kind: String,
    #[serde(default)]
    name: String,
    quantifier: Option<Mark>,
}

#[derive(Deserialize)]
enum Mark {
    #[serde(rename = "")]
    One,
    #[serde(rename = "?")]
    Optional,
    #[serde(rename = "*")]
    Variadic,
}

/// Where the grammar starts, past any pasted header, if `text` is one.
pub(super) fn start(text: &str) -> Option<usize> {
    let opens = |line: &&str| line.trim_start().starts_with('{');
    let start = offset_in(text, text.lines().find(opens)?);
    let json = text[start..].trim_start()[1..].trim_start().starts_with('"');
    (json && ["\"instructions\"", "\"magic_number\""].iter().any(|key| text.contains(key)))
        .then_some(start)
}

pub(super) fn read(source: &Source, start: usize, table: &mut Table) -> Result<()> {
    let grammar: Grammar<'_> = parse(source, &source.text()[start..])?;
    let magic = grammar.magic_number.map_or(start..start, |it| spot(source, it).range());
    if let (Some(major), Some(minor)) = (grammar.major_version, grammar.minor_version) {
        let newest = SpecVersion { major, minor }.number();
        table.versions = Some(([newest.min(100), newest], Spot::new(0, magic)));
        table.coverage.availability =
            newest >= FIRST_WITH_VERSIONS || source.text()[start..].contains("\"version\"");
    }
    let ops = grammar.instructions.iter().map(|entry| op(source, parse(source, entry.get())?));
    let ops = ops.collect::<Result<Vec<_>>>()?;
    let lists_aliases = ops.iter().any(|op| !op.traits.aliases.is_empty());
    table.set_listed_ops(if lists_aliases { ops } else { fold_aliases(ops, is_same_op) });

    for kind in &grammar.operand_kinds {
        let name: String = parse(source, kind.kind.get())?;
        limits::check_op_name(&name).map_err(|error| source.locate(start, error))?;
        if !kind.category.ends_with("Enum") {
            let encoding = match &kind.bases[..] {
                [] => kind.category.clone(),
                bases => format!("{}({})", kind.category, bases.join(", ")),
            };
            table.plain_kinds.insert(name.clone(), (encoding, spot(source, kind.kind)));
        }
        if kind.enumerants.is_empty() {
            continue;
        }
        let mut listed = Vec::new();
        for entry in &kind.enumerants {
            let entry: Entry<'_> = parse(source, entry.get())?;
            let (is_provisional, value) = (entry.provisional, op(source, entry)?);
            table.provisional.extend(is_provisional.then(|| format!("{name}.{}", value.name())));
            listed.push(value);
        }
        let listed = if lists_aliases { listed } else { fold_aliases(listed, |_, _| true) };
        let mut enumerants = Vec::new();
        for entry in listed {
            let missing = || source.error(entry.at.range().start, "an enumerant needs a `value`");
            let (value, traits) = (entry.id.ok_or_else(missing)?, Traits::clone(&entry.traits));
            enumerants.push(Enumerant::new(entry.stable_name, value, traits, entry.at));
        }
        table.enums.push(Arc::new(EnumDef::new(&name, kind.category == "BitEnum", enumerants)));
    }
    table.enums.sort_by(|a, b| a.kind().cmp(b.kind()));
    Ok(())
}

fn op(source: &Source, entry: Entry<'_>) -> Result<Op> {
    let at = spot(source, entry.name);
    let version = |text: Option<&str>| match text {
        None | Some("None") => Ok(None),
        Some(text) => text.parse().map(Some).map_err(|why| source.error(at.range().start, why)),
    };
    let number = entry.number.map(|raw| {
        // The values of bit sets are strings, in hexadecimal.
        let digits = raw.get().trim_matches('"');
        let number =
            digits.strip_prefix("0x").map_or(digits.parse(), |it| u32::from_str_radix(it, 16));
        let at = spot(source, raw).range().start;
        number.map_err(|_| source.error(at, "expected a whole number below 2^32"))
    });
    let traits = Traits {
        aliases: entry.aliases,
        class: entry.class,
        operands: entry.operands.iter().map(operand).collect(),
        availability: {
            let mut availability = Availability::default();
            availability.version = version(entry.version.as_deref().or(Some("1.0")))?;
            availability.last_version = version(entry.last_version.as_deref())?;
            availability.extensions = entry.extensions;
            availability.capabilities = entry.capabilities;
            availability
        },
        ..Traits::default()
    };
    let name: String = parse(source, entry.name.get())?;
    limits::check_op_name(&name).map_err(|error| source.locate(at.range().start, error))?;
    Ok(Op::new(name, number.transpose()?, at, traits))
}

fn operand(operand: &Operand) -> OperandDef {
    // Names are prose, such as `'Member 0 type', +\n'member 1 type', +\n...`.
    let first = operand.name.split(',').next().unwrap_or_default();
    let words = first.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_lowercase();
    let quantifier = match operand.quantifier {
        None | Some(Mark::One) => Quantifier::One,
        Some(Mark::Optional) => Quantifier::Optional,
        Some(Mark::Variadic) => Quantifier::Variadic,
    };
    OperandDef::new(&name, Some(&operand.kind), quantifier)
}

/// Older grammars give an alias an entry of its own, with the same number.
fn fold_aliases(listed: Vec<Op>, is_alias: fn(&Op, &Op) -> bool) -> Vec<Op> {
    let mut ops: Vec<(Op, Vec<Op>)> = Vec::with_capacity(listed.len());
    let mut first_with = HashMap::default();
    for op in listed {
        let first = op.id.map(|id| *first_with.entry(id).or_insert(ops.len()));
        match first.and_then(|first| ops.get_mut(first)) {
            Some((first, aliases)) if first.name() != op.name() && is_alias(first, &op) => {
                aliases.push(op);
            }
            _ => ops.push((op, Vec::new())),
        }
    }
    let fold = |(mut op, aliases): (Op, Vec<Op>)| {
        let mut traits = Traits::clone(&op.traits);
        let mut listed: HashSet<_> = traits.availability.extensions.iter().cloned().collect();
        for alias in aliases {
            let (own, other) = (&mut traits.availability, &alias.traits.availability);
            own.version = own.version.into_iter().chain(other.version).min();
            let new = other.extensions.iter().filter(|&it| listed.insert(it.clone()));
            own.extensions.extend(new.cloned());
            traits.aliases.push(alias.stable_name);
        }
        op.traits = traits.into();
        op
    };
    ops.into_iter().map(fold).collect()
}

/// An alias differs in its vendor suffix alone. Any other op on the same opcode is a mistake.
fn is_same_op(first: &Op, second: &Op) -> bool {
    let [a, b] =
        [first, second].map(|op| op.name().trim_end_matches(|c: char| c.is_ascii_uppercase()));
    let [first, second] = [first, second].map(|op| op.traits.operands.iter().map(OperandDef::kind));
    a == b && first.eq(second)
}

fn spot(source: &Source, value: &RawValue) -> Spot {
    let start = offset_in(source.text(), value.get());
    Spot::new(0, start..start + value.get().len())
}

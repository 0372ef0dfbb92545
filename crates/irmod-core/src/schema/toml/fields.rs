//! The keys of an op and of an enumerant. `schema::write` is the reverse.

use foldhash::HashSet;

use super::value::{Node, Parsed};
use crate::schema::model::Enumerant;
use crate::schema::model::OperandDef;
use crate::schema::model::{Availability, Op, Traits};

const OP_KEYS: &str = "id, operands, result, class, flags, parents, was, aliases, revision, doc, \
    struct, overloads, stages, version, last_version, version_range, extensions, capabilities";
const ENUMERANT_KEYS: &str =
    "value, aliases, parameters, version, last_version, extensions, capabilities";

/// Changes `op` by the keys of `entry`.
pub(super) fn patch_op(op: &mut Op, entry: Node<'_>, working: bool) -> Parsed<()> {
    let mut traits = Traits::clone(&op.traits);
    op.at = entry.at;
    for field in entry.entries()? {
        match field.key {
            "was" => traits.former_names = field.strings()?,
            "name" if !working => op.set_names(op.stable_name.clone(), name(field, field.str()?)?),
            "unset" if !working => drop(field.list(|key| unset(op, &mut traits, key))?),
            "id" => (op.id, op.id_at) = (Some(field.number()?), entry.at),
            "revision" => op.revision = field.number()?,
            "aliases" => traits.aliases = field.strings()?,
            "struct" => traits.struct_name = Some(field.string()?),
            "class" => traits.class = Some(field.string()?),
            "flags" => traits.flags = set(field)?,
            "result" => traits.result = Some(field.string()?),
            "operands" => traits.operands = field.list(Node::parsed)?,
            "parents" => traits.parents = set(field)?,
            "overloads" => traits.overloads = field.list(Node::strings)?,
            "stages" => traits.stages = set(field)?,
            "version_range" => traits.version_range = Some(field.parsed()?),
            "doc" => traits.doc = Some(field.string()?),
            _ => availability(&mut traits.availability, field, OP_KEYS)?,
        }
        if working && field.key == "operands" {
            check_operands(&traits.operands, field)?;
        }
    }
    op.traits = traits.into();
    Ok(())
}

/// Removes a value that has no empty spelling.
fn unset(op: &mut Op, traits: &mut Traits, key: Node<'_>) -> Parsed<()> {
    match key.str()? {
        "id" => op.id = None,
        "struct" => traits.struct_name = None,
        "class" => traits.class = None,
        "result" => traits.result = None,
        "version" => traits.availability.version = None,
        "last_version" => traits.availability.last_version = None,
        "version_range" => traits.version_range = None,
        other => return Err(key.mistake(format_args!("`{other}` cannot be unset"))),
    }
    Ok(())
}

fn check_operands(operands: &[OperandDef], field: Node<'_>) -> Parsed<()> {
    let mut seen = HashSet::default();
    match operands.iter().find(|it| !it.name().is_empty() && !seen.insert(it.name())) {
        Some(twice) => Err(field.mistake(format_args!("two operands are `{}`", twice.name()))),
        None => Ok(()),
    }
}

pub(super) fn name(node: Node<'_>, name: &str) -> Parsed<String> {
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(node.mistake(format_args!("{name:?} is not a name: it must be one word")));
    }
    if name.starts_with("irmod.") {
        return Err(node.mistake("names that start with `irmod.` are irmod's own"));
    }
    Ok(name.to_owned())
}

fn set(field: Node<'_>) -> Parsed<Vec<String>> {
    let mut names = field.strings()?;
    names.sort();
    names.dedup();
    Ok(names)
}

fn availability(into: &mut Availability, field: Node<'_>, known: &str) -> Parsed<()> {
    match field.key {
        "version" => into.version = Some(field.parsed()?),
        "last_version" => into.last_version = Some(field.parsed()?),
        "extensions" => into.extensions = field.strings()?,
        "capabilities" => into.capabilities = field.strings()?,
        _ => return Err(field.unknown_key(known)),
    }
    Ok(())
}

pub(super) fn enumerant(entry: Node<'_>) -> Parsed<Enumerant> {
    let name = name(entry, entry.key)?;
    let mut traits = Traits::default();
    if !entry.is_table() {
        return Ok(Enumerant::new(name, entry.number()?, traits, entry.at));
    }
    let mut value = None;
    for field in entry.entries()? {
        match field.key {
            "value" => value = Some(field.number()?),
            "aliases" => traits.aliases = field.strings()?,
            "parameters" => traits.operands = field.list(Node::parsed)?,
            _ => availability(&mut traits.availability, field, ENUMERANT_KEYS)?,
        }
    }
    let value = value.ok_or_else(|| entry.mistake("an enumerant needs a `value`"))?;
    Ok(Enumerant::new(name, value, traits, entry.at))
}

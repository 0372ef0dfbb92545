//! The `[migrate_from.RELEASE]` tables.

use std::sync::Arc;

use foldhash::HashMap;

use super::defaults::constant;
use super::value::{Node, Parsed};
use crate::schema::model::{
    AdoptedKinds, Fit, History, Kind, Migration, Op, OperandDef, carries_over,
};
use crate::schema::model::{
    OperandSource, Quantifier, Renumbering, Rewrite, Snapshot, is_positional,
};

pub(super) fn parse(history: &History, table: Node<'_>) -> Parsed<Vec<Migration>> {
    let migration = |node: Node<'_>| {
        let named = history.releases.iter().position(|it| it.name == node.key && !it.working);
        let unknown = || node.mistake(format_args!("no release is named `{}`", node.key));
        let release = named.ok_or_else(unknown)?;
        let last = || node.mistake(format_args!("nothing follows release `{}`", node.key));
        let next = history.successor(release).ok_or_else(last)?;
        let [old, new] = [release, next].map(|index| Side::new(history, index));
        let rules = node.entries()?.into_iter().map(|entry| rule(entry, &old, &new));
        Ok(Migration { release, rules: rules.collect::<Parsed<_>>()? })
    };
    table.entries()?.into_iter().map(migration).collect()
}

/// A release, with its ops by name and by stable name.
struct Side {
    table: Snapshot,
    kinds: Arc<AdoptedKinds>,
    is_derived: bool,
    names: HashMap<String, Arc<Op>>,
    stable_names: HashMap<String, Arc<Op>>,
}

impl Side {
    fn new(history: &History, release: usize) -> Self {
        let table = history.snapshot(Some(release));
        let index = |key: fn(&Op) -> &str| {
            table.ops.iter().flatten().map(|op| (key(op).to_owned(), op.clone())).collect()
        };
        let (names, stable_names) = (index(Op::name), index(|op| &op.stable_name));
        let is_derived = history.conventions.derived;
        Self { table, kinds: history.kinds.clone(), is_derived, names, stable_names }
    }

    fn kind<'a>(&'a self, operand: &'a OperandDef) -> Kind<'a> {
        let name = operand.kind();
        Kind::named(name, self.table.enums.get(name).map(Arc::as_ref), &self.kinds)
    }
}

fn rule(entry: Node<'_>, old: &Side, new: &Side) -> Parsed<(String, Option<Rewrite>)> {
    let name = entry.key;
    let unknown = || entry.mistake(format_args!("that release has no op `{name}`"));
    let before = old.names.get(name).ok_or_else(unknown)?;
    let mut after = new.stable_names.get(&before.stable_name);
    if after.is_some_and(|after| after.revision == before.revision) {
        return Err(entry.mistake(format_args!(
            "`{name}` needs no migration: the next release reads it as it is. If its operands \
             have a new meaning, give it `revision = {}`",
            before.revision.saturating_add(1)
        )));
    }
    let fields = match entry.str() {
        Ok("hook") => return Ok((before.stable_name.clone(), None)),
        Ok("by-name") => Vec::new(),
        _ => entry.entries().map_err(|_| entry.expected("a table, \"by-name\" or \"hook\""))?,
    };
    let mut keys = Keys::default();
    for field in fields {
        match field.key {
            "to" => {
                let to = field.str()?;
                let unknown = || field.mistake(format_args!("the next release has no op `{to}`"));
                after = Some(new.names.get(to).ok_or_else(unknown)?);
            }
            "from" => keys.from = field.entries()?,
            "defaults" => keys.defaults = field.entries()?,
            "drop" => keys.dropped = field.strings()?,
            _ => return Err(field.unknown_key("to, from, defaults, drop")),
        }
    }
    let gone = || entry.mistake(format_args!("`{name}` is gone: name its successor with `to`"));
    let after = after.ok_or_else(gone)?;
    let has_parameters = |side: &Side, op: &Op| {
        let mut kinds = op.traits.operands.iter().filter_map(|it| side.table.enums.get(it.kind()));
        kinds.any(|kind| kind.has_parameters())
    };
    if has_parameters(old, before) || has_parameters(new, after) {
        return Err(entry.mistake("only a hook can migrate enumerants that may have parameters"));
    }
    let mut sources = keys.sources(entry, before, after, new)?;
    for (source, operand) in sources.iter_mut().zip(&after.traits.operands) {
        let [old, new] = [old, new].map(|side| side.table.enums.get(operand.kind()));
        source.renumbering = old.zip(new).and_then(|(old, new)| {
            Some(Renumbering { is_bits: new.is_bits(), pairs: new.renumbering(old)? })
        });
    }
    Ok((before.stable_name.clone(), Some(Rewrite { to: after.stable_name.clone(), sources })))
}

#[derive(Default)]
struct Keys<'a> {
    from: Vec<Node<'a>>,
    defaults: Vec<Node<'a>>,
    dropped: Vec<String>,
}

impl Keys<'_> {
    fn sources(
        &self,
        entry: Node<'_>,
        old: &Op,
        new: &Op,
        side: &Side,
    ) -> Parsed<Vec<OperandSource>> {
        let (before, after) = (&old.traits.operands, &new.traits.operands);
        if !is_positional(before) || !is_positional(after) {
            return Err(entry.mistake("only a hook can migrate operands that follow a `?` or `*`"));
        }
        let position = |op: &Op, name: &str, node: Node<'_>| {
            let found = op.traits.operands.iter().position(|it| it.name() == name);
            let side = if std::ptr::eq(op, old) { "old" } else { "new" };
            let message = format_args!("the {side} `{}` has no operand `{name}`", op.name());
            found.ok_or_else(|| node.mistake(message))
        };
        let mut sources = vec![OperandSource::default(); after.len()];
        let mut is_placed = vec![false; before.len()];
        for &node in &self.from {
            let operand = position(old, node.str()?, node)?;
            sources[position(new, node.key, node)?].operand = Some(operand);
            is_placed[operand] = true;
        }
        for name in &self.dropped {
            is_placed[position(old, name, entry)?] = true;
        }
        for &node in &self.defaults {
            let index = position(new, node.key, node)?;
            let operand = &after[index];
            sources[index].default = Some(constant(node, operand, side.kind(operand))?);
        }
        for (source, operand) in sources.iter_mut().zip(after) {
            let namesake = |index: &usize| {
                !is_placed[*index]
                    && !operand.name().is_empty()
                    && before[*index].name() == operand.name()
            };
            source.operand = source.operand.or_else(|| (0..before.len()).find(namesake));
            let old = source.operand.map(|index| &before[index]);
            check_source(old, operand, source.default.is_some(), side)
                .map_err(|it| entry.mistake(it))?;
        }
        sources.iter().filter_map(|it| it.operand).for_each(|index| is_placed[index] = true);
        match is_placed.iter().position(|placed| !placed) {
            None => Ok(sources),
            Some(lost) => Err(entry.mistake(format_args!(
                "the old operand `{}` would be lost: give it a place in `from`, or list it in `drop`",
                before[lost]
            ))),
        }
    }
}

fn check_source(
    old: Option<&OperandDef>,
    new: &OperandDef,
    default: bool,
    side: &Side,
) -> Result<(), String> {
    let is_misread = |old: &OperandDef| {
        if side.is_derived {
            return !carries_over(old.kind(), new.kind());
        }
        old.kind() != new.kind() && Fit::of_kinds(side.kind(old), side.kind(new)) == Fit::Broken
    };
    let is_variadic = |it: &OperandDef| it.quantifier() == Quantifier::Variadic;
    let is_always_there = old.is_some_and(|old| old.quantifier() == Quantifier::One);
    match old {
        Some(old) if is_misread(old) || (is_variadic(old) && !is_variadic(new)) => {
            Err(format!("only a hook can turn the operand `{old}` into `{new}`"))
        }
        _ if is_always_there && default => Err(format!("the default of `{new}` is never used")),
        _ if new.quantifier() == Quantifier::One && !is_always_there && !default => {
            Err(format!("the operand `{new}` needs a value: give one in `defaults` or `from`"))
        }
        _ => Ok(()),
    }
}

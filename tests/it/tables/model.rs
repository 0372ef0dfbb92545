//! Random histories, checked against a model that knows which op is which.

use std::collections::BTreeSet;

use irmod::compat::table::{Decisions, check, release};
use irmod::schema::Schema;
use proptest::prelude::*;

use super::errors;
use crate::support::seeded;

#[derive(Clone, Debug)]
struct Op {
    first_name: String,
    name: String,
    /// Its name in the last release, if it was in that.
    was: Option<String>,
    id: u32,
    operands: usize,
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Add,
    Remove,
    Rename,
    Renumber,
    AddOperand,
    Reorder,
}

const EDITS: &[Edit] =
    &[Edit::Add, Edit::Remove, Edit::Rename, Edit::Renumber, Edit::AddOperand, Edit::Reorder];

fn apply(edit: Edit, ops: &mut Vec<Op>, index: usize, fresh: u32) {
    let name = format!("op{fresh}");
    match edit {
        Edit::Add => {
            ops.push(Op { first_name: name.clone(), name, was: None, id: fresh, operands: 0 })
        }
        Edit::Remove if ops.len() > 1 => drop(ops.remove(index)),
        Edit::Rename if ops[index].was.is_some() => ops[index].name = name,
        Edit::Renumber => ops[index].id = fresh,
        Edit::AddOperand => ops[index].operands += 1,
        _ => ops.rotate_left(index),
    }
}

fn schema(ops: &[Op], versions: [usize; 2], releases: &str) -> Schema {
    let line = |op: &Op| {
        let was =
            op.was.iter().filter(|was| **was != op.name).map(|was| format!(", was = '{was}'"));
        let (was, operands) = (was.collect::<String>(), vec!["_"; op.operands]);
        format!("{} = {{ id = {}, operands = {operands:?}{was} }}\n", op.name, op.id)
    };
    let ops: String = ops.iter().map(line).collect();
    Schema::parse(&format!("dialect = 'x'\nmodule_versions = {versions:?}\n[ops]\n{ops}{releases}"))
        .unwrap()
}

fn breaks(old: &[Op], new: &[Op]) -> BTreeSet<String> {
    let mut breaks = BTreeSet::new();
    for before in old {
        let rules = match new.iter().find(|op| op.first_name == before.first_name) {
            None => [Some("removed"), None],
            Some(op) => [
                (op.id != before.id).then_some("renumbered"),
                (op.operands != before.operands).then_some("operands-changed"),
            ],
        };
        for rule in rules.into_iter().flatten() {
            breaks.extend([format!("{rule} {}", before.name), "version-not-bumped -".into()]);
        }
    }
    breaks
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_check_finds_exactly_the_breaks_and_every_release_reads_back(
        steps in prop::collection::vec(
            prop::collection::vec((prop::sample::select(EDITS), any::<prop::sample::Index>()), 0..5),
            1..6,
        ),
    ) {
        let (mut ops, mut fresh, mut oldest) = (Vec::new(), 0.., 1);
        (0..3).for_each(|_| apply(Edit::Add, &mut ops, 0, fresh.next().unwrap()));
        let (mut released, mut releases) = (Vec::<Vec<Op>>::new(), String::new());
        for (edits, version) in steps.into_iter().zip(1..) {
            for (edit, index) in edits {
                let index = index.index(ops.len());
                apply(edit, &mut ops, index, fresh.next().unwrap());
            }
            let expected = breaks(released.last().map_or(&[], Vec::as_slice), &ops);
            let report = check(&schema(&ops, [oldest, version], &releases), &Decisions::default());
            prop_assert_eq!(BTreeSet::from_iter(errors(&report)), expected);
            if !report.passes() {
                oldest = version;
            }
            let working = schema(&ops, [oldest, version], &releases);
            let text = release(&working, &version.to_string(), &Decisions::default()).unwrap();
            releases = text[text.find("[[release]]").unwrap()..].to_owned();
            ops.iter_mut().for_each(|op| op.was = Some(op.name.clone()));
            released.push(ops.clone());
        }
        let history = Schema::parse(&format!("dialect = 'x'\n{releases}")).unwrap();
        for (release, ops) in history.releases().zip(&released) {
            prop_assert_eq!(release.table().ops().len(), ops.len());
            for op in ops {
                let read = release.table().by_stable_name(&op.first_name).unwrap();
                prop_assert_eq!((read.name(), read.id(), read.operands().len()), (&*op.name, Some(op.id), op.operands));
            }
        }
    }
}

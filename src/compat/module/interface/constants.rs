//! Whether the specialization constants that a host sets still mean what they did.
//!
//! Each has a default, and a pipeline ignores an ID that the shader lacks. So one that comes or goes
//! breaks nothing, unless the two are one constant with another ID.

use foldhash::HashMap;
use irmod_schema::module_rules::CONSTANT_CHANGED;

use super::label::{Label, was_and_is};
use super::matching::{Match, Placed, pair};
use crate::compat::Finding;
use crate::dialects::interface::SpecializationConstant as Constant;

impl Placed for &Constant {
    type Place = u32;

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn place(&self) -> u32 {
        self.id
    }
}

pub(super) fn compare([old, new]: [&[Constant]; 2]) -> Vec<Finding> {
    // A host may have set one that the old shader only declared.
    let old: Vec<_> = old.iter().collect();
    let new: Vec<_> = new.iter().filter(|constant| constant.used).collect();
    let matches = pair(&new, &old);
    let mut gone: Vec<&Constant> =
        matches.spare.into_iter().copied().filter(|it| it.used).collect();
    let mut pairs = Vec::new();
    let mut added = Vec::new();
    for (&new, found) in matches.wanted {
        match found {
            Match::InPlace(old) => pairs.push([*old[0], new]),
            Match::Moved(&old) => pairs.push([old, new]),
            Match::Missing => added.push(new),
        }
    }
    pair_swapped_defaults(&mut pairs);
    pair_renumbered(&mut gone, &mut added, &mut pairs);

    let mut findings = Vec::new();
    for [old, new] in pairs {
        let label = label(if new.name.is_some() { new } else { old });
        if old.id != new.id {
            let change = format!("moved from ID {} to {}", old.id, new.id);
            findings.push(label.finding(&CONSTANT_CHANGED, change));
        }
        if old.ty != new.ty {
            findings.push(label.finding(&CONSTANT_CHANGED, was_and_is(old.ty, new.ty)));
        } else if old.default != new.default {
            let change = format!("had a default of {} and has {}", old.default, new.default);
            findings.push(label.note(change));
        }
    }
    let placed = |constant: &Constant| label(constant).at(format!("ID {}", constant.id));
    findings.extend(added.into_iter().map(|it| placed(it).note("is new")));
    findings.extend(gone.into_iter().map(|it| placed(it).note("is no longer used")));
    findings
}

fn label(constant: &Constant) -> Label {
    Label::of("specialization constant", constant.name.as_deref(), format!("ID {}", constant.id))
}

/// With no names to go by, a default that has gone from one ID to another is the evidence.
fn pair_swapped_defaults(pairs: &mut [[&Constant; 2]]) {
    let is_in_doubt = |[old, new]: &&mut [&Constant; 2]| {
        (old.name.is_none() || new.name.is_none()) && old.default != new.default
    };
    let mut in_doubt: Vec<_> = pairs.iter_mut().filter(is_in_doubt).collect();
    let by_default: HashMap<_, _> =
        in_doubt.iter().map(|pair| pair[0]).map(|old| ((old.ty, &old.default), old)).collect();
    for [old, new] in &mut in_doubt {
        *old = by_default.get(&(new.ty, &new.default)).unwrap_or(old);
    }
}

/// One that went and one that came are taken for the same if they have one type and one default.
/// If a name is missing, one type is enough.
fn pair_renumbered<'a>(
    gone: &mut Vec<&'a Constant>,
    added: &mut Vec<&'a Constant>,
    pairs: &mut Vec<[&'a Constant; 2]>,
) {
    /// Past this many, the first few are evidence enough.
    const MOST_TRIED: usize = 256;
    added.retain(|&new| {
        let may_be_it = |old: &&Constant| {
            let lacks_name = old.name.is_none() || new.name.is_none();
            old.ty == new.ty && (lacks_name || old.default == new.default)
        };
        let found = gone.iter().take(MOST_TRIED).position(may_be_it);
        pairs.extend(found.map(|index| [gone.swap_remove(index), new]));
        found.is_none()
    });
}

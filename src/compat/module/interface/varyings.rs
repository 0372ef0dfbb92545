//! Whether an entry point still fits what comes before it and after it in a pipeline.

use irmod_schema::module_rules::{INPUT_ADDED, INPUT_CHANGED, OUTPUT_CHANGED, OUTPUT_REMOVED};

use super::label::Label;
use super::layouts::{Layouts, is_prefix};
use super::matching::{Match, Placed, pair};
use crate::compat::{Finding, Severity};
use crate::dialects::interface::{Fit, Length, Place, Type, Varying};
use crate::error::Result;

/// More than any device has.
const MOST_LOCATIONS: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    In,
    Out,
}

/// A varying, or one location of it.
struct Slot<'a> {
    varying: &'a Varying,
    name: Option<String>,
    place: Place,
    /// None if it is the whole varying.
    part: Option<Type>,
}

impl Slot<'_> {
    fn ty(&self) -> &Type {
        self.part.as_ref().unwrap_or(&self.varying.ty)
    }

    fn label(&self, direction: Direction) -> Label {
        let noun = if direction == Direction::In { "input" } else { "output" };
        match &self.place {
            Place::Semantic { .. } => {
                let semantic = self.place.to_string();
                Label::nameless(semantic.clone(), format!("{noun} `{semantic}`"))
            }
            place => Label::of(noun, self.name.as_deref(), place),
        }
    }
}

impl Placed for Slot<'_> {
    type Place = (bool, Place);

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn place(&self) -> Self::Place {
        (self.varying.per_patch, self.place.clone())
    }
}

/// Each input that the new entry point reads has to be one that the old one read.
pub(super) fn compare_inputs<'a>(
    inputs: [&'a [Varying]; 2],
    layouts: &Layouts<'a>,
) -> Result<Vec<Finding>> {
    let [old, new] = inputs.map(|all| slots(all.iter().filter(|it| it.used)));
    let matches = pair(&new, &old);
    let mut findings = Vec::new();
    for (new, found) in matches.wanted {
        let label = new.label(Direction::In).at(&new.place);
        match found {
            Match::Missing if new.varying.built_in => findings.push(label.note("is new")),
            Match::Missing => findings.push(label.finding(&INPUT_ADDED, "is newly needed")),
            Match::Moved(old) => findings.extend(differences([old, new], Direction::In, layouts)?),
            Match::InPlace(old) => {
                findings.extend(differences([old[0], new], Direction::In, layouts)?);
            }
        }
    }
    let dropped = matches.spare.into_iter().map(|old| old.label(Direction::In).at(&old.place));
    findings.extend(dropped.map(|label| label.note("is no longer needed")));
    Ok(findings)
}

/// Each output that the old entry point wrote has to be one that the new one writes.
pub(super) fn compare_outputs<'a>(
    [old, new]: [&'a [Varying]; 2],
    layouts: &Layouts<'a>,
) -> Result<Vec<Finding>> {
    let (old, new) = (slots(old.iter().filter(|it| it.used)), slots(new.iter()));
    let matches = pair(&old, &new);
    let mut findings = Vec::new();
    for (old, found) in matches.wanted {
        let label = old.label(Direction::Out).at(&old.place);
        let new = match found {
            Match::Missing => {
                findings.push(label.finding(&OUTPUT_REMOVED, "is gone"));
                continue;
            }
            Match::Moved(new) => new,
            // One stream of a geometry shader may have a place that another has too.
            Match::InPlace(all) => {
                let is_alike = |new: &&&Slot<'_>| new.varying.qualifiers == old.varying.qualifiers;
                all.iter().find(is_alike).unwrap_or(&all[0])
            }
        };
        findings.extend(differences([old, new], Direction::Out, layouts)?);
        if !new.varying.used {
            let finding =
                label.finding(&OUTPUT_REMOVED, "is still declared, but no longer written");
            findings.push(finding.severity(Severity::Warning));
        }
    }
    let added = matches.spare.into_iter().filter(|new| new.varying.used);
    findings.extend(added.map(|new| new.label(Direction::Out).at(&new.place).note("is new")));
    Ok(findings)
}

fn differences<'a>(
    [old, new]: [&Slot<'a>; 2],
    direction: Direction,
    layouts: &Layouts<'a>,
) -> Result<Vec<Finding>> {
    let rule = if direction == Direction::In { &INPUT_CHANGED } else { &OUTPUT_CHANGED };
    let label = if new.name.is_some() { new } else { old }.label(direction);
    let placed = label.at(&new.place);
    let mut findings = Vec::new();
    if old.place != new.place {
        findings.push(label.finding(rule, format!("moved from {} to {}", old.place, new.place)));
    }
    let [before, after] = [old, new].map(|slot| qualifiers(slot.varying));
    if before != after {
        findings.push(placed.finding(rule, format!("had {before} and has {after}")));
    }

    let types = [old.ty(), new.ty()];
    if types.iter().all(|ty| ty.components().is_some()) || old.part.is_some() || new.part.is_some()
    {
        let [reader, writer] =
            if direction == Direction::In { [types[1], types[0]] } else { types };
        if !fits(reader, writer, new.varying.fit) {
            findings.push(placed.finding(rule, layouts.retyped(types)));
        } else if reader != writer {
            findings.push(placed.note(layouts.retyped(types)));
        }
    } else if let Some(first) = layouts.compare([&old.varying.ty, &new.varying.ty], &placed)?.pop()
    {
        findings.push(Finding::new(rule, first.message).of_symbol(label.subject().as_bytes()));
    }
    Ok(findings)
}

fn qualifiers(varying: &Varying) -> String {
    let mut all = varying.qualifiers.clone();
    all.extend(varying.per_patch.then(|| "per patch".to_owned()));
    if all.is_empty() { "no qualifier".to_owned() } else { format!("`{}`", all.join(", ")) }
}

fn fits(reader: &Type, writer: &Type, fit: Fit) -> bool {
    match (fit, reader.components(), writer.components()) {
        (Fit::Converted, Some((read, count)), Some((written, available))) => {
            let are_both_wide_or_neither = (read.bits > 32) == (written.bits > 32);
            read.class == written.class && are_both_wide_or_neither && count <= available
        }
        (Fit::Prefix, ..) if is_prefix(reader, writer) => true,
        _ => reader == writer,
    }
}

/// A host describes each location of a matrix or an array by itself, so those are taken apart.
fn slots<'a>(varyings: impl Iterator<Item = &'a Varying>) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    for varying in varyings {
        let (name, place) = (varying.name.clone(), varying.place.clone());
        let (&Place::Location { location, component, index }, Some((vector, count))) =
            (&place, vectors_in(&varying.ty).filter(|_| varying.fit == Fit::Converted))
        else {
            slots.push(Slot { varying, name, place, part: None });
            continue;
        };
        let takes_two = vector.components().is_some_and(|(it, len)| it.bits > 32 && len > 2);
        for position in 0..count as u32 {
            let location = location.saturating_add(position << u32::from(takes_two));
            slots.push(Slot {
                varying,
                name: name.as_ref().map(|name| format!("{name}[{position}]")),
                place: Place::Location { location, component, index },
                part: Some(vector.clone()),
            });
        }
    }
    slots
}

/// The vectors that a matrix or an array is made of, and their number.
fn vectors_in(ty: &Type) -> Option<(Type, u64)> {
    let (vector, count) = match ty {
        &Type::Matrix { scalar, rows, columns, .. } => (Type::vector(scalar, rows), columns.into()),
        Type::Array { element, length: Length::Fixed(length), .. } => match element.components() {
            Some(_) => (Type::clone(element), *length),
            None => vectors_in(element).map(|(it, each)| (it, each.saturating_mul(*length)))?,
        },
        _ => return None,
    };
    (count <= MOST_LOCATIONS).then_some((vector, count))
}

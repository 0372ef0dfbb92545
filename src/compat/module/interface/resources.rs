//! Whether what a host bound for one entry point will do for another.

use irmod_schema::module_rules::{
    ACCESS_WIDENED, LAYOUT_UNKNOWN, RESOURCE_ADDED, RESOURCE_CHANGED, RESOURCE_MOVED,
};

use super::label::{Label, was_and_is};
use super::layouts::{Layouts, is_within};
use super::matching::{Match, Placed, pair};
use crate::compat::Finding;
use crate::dialects::interface::{EntryPoint, Image, Place, Resource, ResourceKind, Type};
use crate::error::Result;

/// Whether two modules have the same instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::compat::module) enum Code {
    Same,
    Differs,
}

impl Placed for &Resource {
    type Place = Place;

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn place(&self) -> Place {
        self.place.clone()
    }
}

pub(super) fn compare<'a>(
    entry_points: [&'a EntryPoint; 2],
    layouts: &Layouts<'a>,
    code: Code,
) -> Result<Vec<Finding>> {
    let [old, new] = entry_points.map(|entry| {
        let all = entry.resources.iter().chain(&entry.push_constants);
        all.filter(|resource| resource.used).collect::<Vec<_>>()
    });
    let matches = pair(&new, &old);
    let mut findings = Vec::new();
    for (&new, found) in matches.wanted {
        match found {
            Match::Missing => {
                findings.push(
                    label(new, None).at(&new.place).finding(&RESOURCE_ADDED, "is newly needed"),
                );
            }
            Match::Moved(old) => {
                let change = format!("moved from {} to {}", old.place, new.place);
                findings.push(label(new, None).finding(&RESOURCE_MOVED, change));
                findings.extend(differences([old, new], layouts, code)?);
            }
            Match::InPlace(aliases) => {
                let each = aliases.into_iter().map(|old| differences([old, new], layouts, code));
                let each = each.collect::<Result<Vec<_>>>()?;
                let worst = |found: &Vec<Finding>| found.iter().map(|it| it.severity).max();
                findings.extend(each.into_iter().min_by_key(worst).unwrap_or_default());
            }
        }
    }
    let dropped = matches.spare.into_iter().map(|old| label(old, None).at(&old.place));
    findings.extend(dropped.map(|label| label.note("is no longer needed")));
    Ok(findings)
}

/// `other` is the same resource on the other side, which may have kept its name.
fn label(resource: &Resource, other: Option<&Resource>) -> Label {
    let name = resource.name.as_deref().or(other.and_then(|it| it.name.as_deref()));
    match (&resource.place, name) {
        (Place::PushConstants | Place::ShaderRecord, Some(name)) => {
            Label::of("block", Some(name), &resource.place)
        }
        (Place::PushConstants | Place::ShaderRecord, None) => {
            Label::nameless(resource.place.to_string(), format!("the block of {}", resource.place))
        }
        (place, name) if other.is_some_and(|it| it.kind != resource.kind) => {
            Label::of("resource", name, place)
        }
        (place, name) => Label::of(resource.kind, name, place),
    }
}

fn differences<'a>(
    [old, new]: [&'a Resource; 2],
    layouts: &Layouts<'a>,
    code: Code,
) -> Result<Vec<Finding>> {
    let label = label(new, Some(old));
    let placed = label.at(&new.place);
    let mut findings = Vec::new();
    let mut report = |is_break: bool, change: String| {
        findings.push(match is_break {
            true => placed.finding(&RESOURCE_CHANGED, change),
            false => placed.note(change),
        });
    };
    if old.kind != new.kind {
        // Vulkan lets a shader use either half of a combined descriptor alone.
        let is_half = old.kind == ResourceKind::CombinedImageSampler
            && matches!(new.kind, ResourceKind::Sampler | ResourceKind::SampledImage);
        report(!is_half, was_and_is(with_article(old.kind), with_article(new.kind)));
        if !is_half {
            return Ok(findings);
        }
    }
    if old.count != new.count {
        let change = format!("had a count of {} and has {}", old.count, new.count);
        report(!is_within(&new.count, &old.count), change);
    }
    if let (Some(old), Some(new)) = (&old.image, &new.image)
        && old != new
    {
        report(!will_do(old, new), was_and_is(old, new));
    }
    match (old.compares, new.compares) {
        (Some(false), Some(true)) => report(true, "now compares depths".to_owned()),
        (Some(true), Some(false)) => report(true, "no longer compares depths".to_owned()),
        _ => {}
    }
    match (old.counter, new.counter) {
        (false, true) => report(true, "now needs a counter".to_owned()),
        (true, false) => report(false, "no longer needs a counter".to_owned()),
        _ => {}
    }
    match (old.writable, new.writable) {
        (false, true) => findings.push(placed.finding(&ACCESS_WIDENED, "is no longer read-only")),
        (true, false) => findings.push(placed.note("is now read-only")),
        _ => {}
    }
    match (&old.layout, &new.layout) {
        (Some(before), Some(after)) if old.stripped == new.stripped => {
            findings.extend(layouts.compare([before, after], &label)?);
        }
        _ if (old.stripped || new.stripped) && code == Code::Differs => {
            findings.push(placed.finding(&LAYOUT_UNKNOWN, why_unknown([old, new])));
        }
        _ => {}
    }
    Ok(findings)
}

fn with_article(kind: ResourceKind) -> String {
    let article = if kind.to_string().starts_with(['a', 'i']) { "an" } else { "a" };
    format!("{article} {kind}")
}

/// Whether a view that was made for `old` is right for `new`.
fn will_do(old: &Image, new: &Image) -> bool {
    // A texel is converted to any precision up to 32 bits.
    let class = |image: &Image| image.scalar.map(|scalar| (scalar.class, scalar.bits > 32));
    let shape = |it: &Image| (it.dimension, it.arrayed, it.multisampled, it.attachment);
    shape(old) == shape(new)
        && class(old) == class(new)
        && (new.format.is_none() || new.format == old.format)
}

fn why_unknown([old, new]: [&Resource; 2]) -> String {
    let whose = match (old.stripped, new.stripped) {
        (true, true) => "both modules were",
        (true, false) => "the old module was",
        _ => "the new module was",
    };
    let size = |resource: &Resource| match resource.layout {
        Some(Type::Array { stride, .. }) => stride,
        _ => resource.size,
    };
    let change = match (size(old), size(new)) {
        (Some(old), Some(new)) if old != new => format!("went from {old} bytes to {new}"),
        _ => "may have another layout".to_owned(),
    };
    format!("{change}: the code differs, and {whose} stripped of reflection")
}

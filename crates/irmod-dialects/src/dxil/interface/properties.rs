//! The properties of an entry point that a pipeline has to agree with.

use irmod_core::Result;

use crate::dxil::node::Node;
use crate::interface::{EntryPoint, Length, Setting};

const GEOMETRY: u32 = 1;
const DOMAIN: u32 = 2;
pub(super) const HULL: u32 = 3;
const THREADS: u32 = 4;
const MESH: u32 = 9;
const AMPLIFICATION: u32 = 10;

const DOMAINS: &[(u32, &str)] = &[(1, "isolines"), (2, "triangles"), (3, "quads")];
const PRIMITIVES: &[(u32, &str)] = &[
    (1, "points"),
    (2, "lines"),
    (3, "triangles"),
    (6, "lines with adjacency"),
    (7, "triangles with adjacency"),
];

/// A tag, the member of its value if that is a node of several, a name, and words for numbers.
type Source = (u32, Option<usize>, &'static str, &'static [(u32, &'static str)]);

const SETTINGS: [Source; 13] = [
    (GEOMETRY, Some(0), "input primitive", PRIMITIVES),
    (DOMAIN, Some(0), "domain", DOMAINS),
    (DOMAIN, Some(1), "input control points", &[]),
    (HULL, Some(1), "input control points", &[]),
    (HULL, Some(2), "output control points", &[]),
    (HULL, Some(3), "domain", DOMAINS),
    (MESH, Some(4), "payload bytes", &[]),
    (AMPLIFICATION, Some(1), "payload bytes", &[]),
    (13, None, "node launch", &[(1, "broadcasting"), (2, "coalescing"), (3, "thread")]),
    (15, None, "node ID", &[]),
    (16, None, "local root arguments", &[]),
    (20, None, "node inputs", &[]),
    (21, None, "node outputs", &[]),
];

/// The nodes of a work graph's records go no deeper.
const DEPTH: u32 = 5;

pub(super) fn add(properties: Node<'_>, entry: &mut EntryPoint) -> Result<()> {
    let state = properties.tagged(MESH).or(properties.tagged(AMPLIFICATION));
    if let Some(threads) = properties.tagged(THREADS).or(state.map(|state| state.get(0))) {
        let side = |index| Length::Fixed(threads.get(index).number().unwrap_or(1).into());
        entry.workgroup_size = Some([0, 1, 2].map(side));
    }
    for (tag, member, name, words) in SETTINGS {
        let Some(node) = properties.tagged(tag) else { continue };
        let node = member.map_or(node, |member| node.get(member));
        let value = match words.iter().find(|word| node.number() == Some(word.0)) {
            Some(&(_, word)) => word.to_owned(),
            None => node.spell(DEPTH)?,
        };
        entry.settings.push(Setting { name, value });
    }
    Ok(())
}

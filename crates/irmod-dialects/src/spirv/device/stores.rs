//! The features that a graphics stage needs for a buffer or an image that it may write to.

use super::registry::Names;
use crate::interface::EntryPoint;

/// The feature that an entry point needs, with the use that needs it in words.
pub(super) fn use_in(entry: &EntryPoint) -> Option<(Names, &'static str)> {
    if !entry.resources.iter().any(|resource| resource.used && resource.writable) {
        return None;
    }
    match entry.stage.as_str() {
        "fragment" => Some(IN_FRAGMENT),
        "vertex" | "tessellation control" | "tessellation evaluation" | "geometry" => {
            Some(BEFORE_FRAGMENT)
        }
        _ => None,
    }
}

const IN_FRAGMENT: (Names, &str) =
    (&["fragmentStoresAndAtomics"], "a writable buffer or image in the fragment stage");
const BEFORE_FRAGMENT: (Names, &str) =
    (&["vertexPipelineStoresAndAtomics"], "a writable buffer or image before the fragment stage");

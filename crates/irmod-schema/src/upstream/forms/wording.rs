//! How messages list names.

use crate::prose::series;

/// Such as "`a`, `b` and `c`". A long list ends with a count.
pub(super) fn some_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let quoted =
        names.into_iter().map(|name| format!("`{}`", &name[..name.floor_char_boundary(80)]));
    some(quoted.collect(), 8)
}

pub(super) fn some(mut items: Vec<String>, most: usize) -> String {
    if items.len() > most + 1 {
        let others = items.split_off(most).len();
        items.push(format!("{others} more"));
    }
    series(&items, " and ")
}

//! Which table of one `irmod.toml` is which of an earlier one.

use foldhash::HashMap;

use super::entry::TableEntry;

type Key = Option<String>;

/// What may show that two entries are one table, from the surest on. In the end, the only two that
/// are left are taken for one.
const KEYS: [fn(&TableEntry) -> Key; 5] = [
    |entry| entry.name.clone(),
    |entry| Some(format!("{:?} {:?}", entry.file, entry.selection.ops)),
    |entry| entry.selection.ops.clone(),
    |entry| Some(entry.file.display().to_string()),
    |_| Some(String::new()),
];

/// For each new entry, the old one that it follows; and the old ones that none follows.
pub(super) fn pair_entries(
    old: Vec<TableEntry>,
    new: &[TableEntry],
) -> (Vec<Option<TableEntry>>, Vec<TableEntry>) {
    let mut unpaired: Vec<_> = old.into_iter().map(Some).collect();
    let mut predecessors = vec![None; new.len()];
    for key in KEYS {
        let mut by_key = HashMap::<String, [Vec<usize>; 2]>::default();
        let old_keys = unpaired.iter().map(|entry| key(entry.as_ref()?));
        let new_keys = new
            .iter()
            .zip(&predecessors)
            .map(|(entry, predecessor)| key(entry).filter(|_| Option::is_none(predecessor)));
        for (side, keys) in
            [old_keys.collect::<Vec<_>>(), new_keys.collect()].into_iter().enumerate()
        {
            for (index, key) in keys.into_iter().enumerate() {
                if let Some(key) = key {
                    by_key.entry(key).or_default()[side].push(index);
                }
            }
        }
        for [old, new] in by_key.into_values() {
            if let ([old], [new]) = (&old[..], &new[..]) {
                predecessors[*new] = unpaired[*old].take();
            }
        }
    }
    (predecessors, unpaired.into_iter().flatten().collect())
}

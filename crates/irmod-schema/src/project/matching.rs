//! Which table of one `irmod.toml` is which of an earlier one.

use super::entry::TableEntry;
use crate::table::sole_owners;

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
        let old_keys = unpaired.iter().map(|entry| key(entry.as_ref()?));
        let old_owners = sole_owners(old_keys.zip(0..).filter_map(|(key, at)| Some((key?, at))));
        let still_new = (0..new.len()).filter(|&at| Option::is_none(&predecessors[at]));
        let new_owners = sole_owners(still_new.filter_map(|at| Some((key(&new[at])?, at))));
        for (key, new_owner) in new_owners {
            if let (Some(&Some(old)), Some(new)) = (old_owners.get(&key), new_owner) {
                predecessors[new] = unpaired[old].take();
            }
        }
    }
    (predecessors, unpaired.into_iter().flatten().collect())
}

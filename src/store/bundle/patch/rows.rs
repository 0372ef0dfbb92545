//! The rows of a patch: one for each name that it adds, changes or removes.

use irmod_core::bundle::page::Place;

use super::compare::{Comparison, Content, New};
use crate::store::bundle::pages::{Edit, Naming, Row, common_start};

/// About what it costs to point at a name of the base.
const BYTES_FOR_A_MODEL: usize = 2;

/// How many names a patch touches. A renamed file is one removed and one added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// Names that the base lacks.
    pub added: u64,
    /// Names whose files differ from the base's.
    pub changed: u64,
    /// Names that only the base has.
    pub removed: u64,
}

pub(super) fn changes(comparison: &Comparison<'_>) -> Changes {
    let mut changes = Changes { removed: comparison.old.len() as u64, ..Changes::default() };
    for new in &comparison.new {
        match new.namesake {
            Some(ordinal) => {
                changes.removed -= 1;
                changes.changed += u64::from(new.content != Content::Old(ordinal));
            }
            None => changes.added += 1,
        }
    }
    changes
}

/// `places` says where each file with a fresh content went.
pub(super) fn of<'a>(comparison: &'a Comparison<'_>, places: &[Place]) -> Vec<Row<'a>> {
    let mut merge = Merge { comparison, rows: Vec::new(), next_old: 0, untouched: 0 };
    let mut places = places.iter();
    for new in &comparison.new {
        merge.remove_while(|name| name < new.name);
        let (place, dialect) = match new.content {
            Content::Old(ordinal) if new.namesake == Some(ordinal) => {
                merge.next_old += 1;
                merge.untouched += 1;
                continue;
            }
            Content::Old(ordinal) => (Place::Base(ordinal as u64), ""),
            Content::Fresh(index) => {
                let place = *places.next().expect("each has a place");
                (place, &*comparison.fresh_modules[index].dialect)
            }
        };
        let naming = if new.namesake.is_some() { Naming::OfBase } else { merge.naming(new) };
        merge.push(Row { naming, ..Row::new(new.name, place, dialect) });
    }
    merge.remove_while(|_| true);
    merge.rows
}

/// Goes through the old names and the new together.
struct Merge<'a, 'c> {
    comparison: &'a Comparison<'c>,
    rows: Vec<Row<'a>>,
    next_old: usize,
    untouched: u64,
}

impl<'a> Merge<'a, '_> {
    fn push(&mut self, row: Row<'a>) {
        self.next_old += usize::from(row.naming == Naming::OfBase);
        self.rows.push(Row { untouched: std::mem::take(&mut self.untouched), ..row });
    }

    fn remove_while(&mut self, is_gone: impl Fn(&str) -> bool) {
        while let Some(old) = self.comparison.old.get(self.next_old).filter(|it| is_gone(&it.name))
        {
            self.push(Row { naming: Naming::OfBase, ..Row::new(&old.name, Place::Removed, "") });
        }
    }

    /// The shortest way to spell a name that the base lacks.
    fn naming(&self, new: &New<'_>) -> Naming<'a> {
        let old = &self.comparison.old;
        let source = match new.content {
            Content::Old(ordinal) => Some(ordinal),
            Content::Fresh(index) => self.comparison.fresh[index].models.first().copied(),
        };
        let edit_of = |ordinal: usize| Naming::Edited(ordinal as u64, &old[ordinal].name);
        let text_len = |ordinal: usize| Edit::between(&old[ordinal].name, new.name).text.len();
        // The edit of a renamed folder is the same for each file, and so costs nothing however long.
        if let Some(source) = source.filter(|&source| self.repeats_last_edit(source, new.name)) {
            return edit_of(source);
        }
        let previous = self.rows.last().map_or("", |row| row.name);
        let to_beat = new.name.len() - common_start(new.name, previous);
        let neighbours = self.next_old.saturating_sub(1)..old.len().min(self.next_old + 1);
        match source.into_iter().chain(neighbours).min_by_key(|&ordinal| text_len(ordinal)) {
            Some(model) if text_len(model) + BYTES_FOR_A_MODEL < to_beat => edit_of(model),
            _ => Naming::AfterPrevious,
        }
    }

    fn repeats_last_edit(&self, source: usize, name: &str) -> bool {
        let edit = Edit::between(&self.comparison.old[source].name, name);
        let last = self.rows.iter().rev().take(2).find_map(|row| match row.naming {
            Naming::Edited(_, model) => Some(Edit::between(model, row.name)),
            Naming::AfterPrevious | Naming::OfBase => None,
        });
        let keeps_the_file_name = edit.text.len() <= name.rfind('/').map_or(0, |slash| slash + 1);
        last.map_or(keeps_the_file_name, |last| last.text == edit.text)
    }
}

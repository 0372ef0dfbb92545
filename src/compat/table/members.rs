//! The ops that a name in `parents` stands for.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::schema::{OpDef, Table};

pub(crate) struct Members<'a> {
    table: &'a Table,
    by_class: OnceCell<HashMap<&'a str, Vec<&'a OpDef>>>,
}

impl<'a> Members<'a> {
    pub fn of(table: &'a Table) -> Self {
        Self { table, by_class: OnceCell::new() }
    }

    /// The op with this name, and those in the class with this name.
    pub fn get(&self, name: &str) -> impl Iterator<Item = &'a OpDef> {
        let by_class = self.by_class.get_or_init(|| {
            let mut by_class = HashMap::<_, Vec<_>>::default();
            for op in self.table.ops() {
                let classes = std::iter::successors(op.class(), |it| Some(it.rsplit_once('.')?.0));
                classes.for_each(|class| by_class.entry(class).or_default().push(op));
            }
            by_class
        });
        self.table.op(name).into_iter().chain(by_class.get(name).into_iter().flatten().copied())
    }

    /// The stable names of all that `names` stand for.
    pub fn named(&self, names: &[String]) -> HashSet<&'a str> {
        names.iter().flat_map(|name| self.get(name)).map(OpDef::stable_name).collect()
    }
}

//! Naming the opcodes of a container.

use crate::dialects::Naming;
use crate::module::StoredOp;
use crate::schema::{Release, Table};

pub(super) struct Names<'s> {
    naming: Naming<'s>,
    /// The releases that the writer may be. None if it is no release, or an unknown one.
    writers: Vec<&'s Table>,
}

impl<'s> Names<'s> {
    /// A release calls itself `dxcoob 1.8.2403.34 (c9660a8c0)`. The last number counts builds, so
    /// it does not tell 1.8.2403 from 1.8.2403.1.
    pub fn new(naming: Naming<'s>, producer: Option<&str>) -> Self {
        let version = producer.and_then(|it| it.strip_prefix("dxcoob ")?.split(' ').next());
        let family = version.and_then(|version| Some(version.rsplit_once('.')?.0));
        let family = family.filter(|family| family.split('.').count() == 3);
        let is_member = |release: &Release<'_>| {
            let rest = family.and_then(|family| release.name().strip_prefix(family));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
        };
        let writers = naming.schema.releases().filter(is_member).map(Release::table).collect();
        Self { naming, writers }
    }

    /// The writer's release, if that is certain.
    pub fn release(&self) -> Option<&'s str> {
        if let [only] = self.writers[..] { Some(only.release()) } else { None }
    }

    pub fn op(&self, id: u32) -> StoredOp<'s> {
        let Naming { schema, reader } = self.naming;
        let in_table = |table: &'s Table| table.by_id(id).map(StoredOp::of);
        let settled = match self.writers.is_empty() {
            false => unanimous(self.writers.iter().copied().map(in_table)),
            true => schema.sole_meaning(id).and_then(|name| {
                // A later compiler may have given a retired ID to a new op.
                schema.latest().by_id(id)?;
                let states = schema.history().states().filter(|(_, op)| op.id == Some(id));
                let revision = unanimous(states.map(|(_, op)| Some(op.revision)))?;
                Some(StoredOp::new(Some(name), Some(id), revision))
            }),
        };
        settled.or_else(|| in_table(reader?)).unwrap_or(StoredOp::unnamed(id))
    }
}

fn unanimous<T: PartialEq>(mut answers: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = answers.next()??;
    answers.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

//! Naming the opcodes of a container.

use irmod_core::module::StoredOp;
use irmod_core::native::Naming;
use irmod_core::schema::{Release, Table};

pub(super) struct Names<'s> {
    naming: Naming<'s>,
    /// The releases that the writer may be. None if it is no release, or an unknown one.
    writers: Vec<&'s Table>,
}

impl<'s> Names<'s> {
    pub fn new(naming: Naming<'s>, producer: Option<&str>) -> Self {
        let writers = match producer.and_then(family_of) {
            Some(family) => {
                let members = naming.schema.releases().filter(|it| is_in_family(it.name(), family));
                members.map(Release::table).collect()
            }
            None => Vec::new(),
        };
        Self { naming, writers }
    }

    /// The writer's release, if that is certain.
    pub fn release(&self) -> Option<&'s str> {
        if let [only] = self.writers[..] { Some(only.release()) } else { None }
    }

    pub fn op(&self, id: u32) -> StoredOp<'s> {
        let in_table = |table: &'s Table| table.by_id(id).map(StoredOp::of);
        let settled = if self.writers.is_empty() {
            self.op_in_history(id)
        } else {
            unanimous(self.writers.iter().copied().map(in_table))
        };
        settled.or_else(|| in_table(self.naming.reader?)).unwrap_or(StoredOp::unnamed(id))
    }

    /// The op with this ID, if every release that has the ID agrees on its name and revision.
    fn op_in_history(&self, id: u32) -> Option<StoredOp<'s>> {
        let schema = self.naming.schema;
        let name = schema.sole_meaning(id)?;
        // A later compiler may have given a retired ID to a new op.
        schema.latest().by_id(id)?;
        let states = schema.history().states().filter(|(_, op)| op.id == Some(id));
        let revision = unanimous(states.map(|(_, op)| Some(op.revision)))?;
        Some(StoredOp::new(Some(name), Some(id), revision))
    }
}

/// `1.8.2403` for a compiler that calls itself `dxcoob 1.8.2403.34 (c9660a8c0)`. The last number counts
/// builds, so it does not tell the release 1.8.2403 from 1.8.2403.1.
fn family_of(producer: &str) -> Option<&str> {
    let version = producer.strip_prefix("dxcoob ")?.split(' ').next()?;
    let (family, _build) = version.rsplit_once('.')?;
    (family.split('.').count() == 3).then_some(family)
}

fn is_in_family(release: &str, family: &str) -> bool {
    release.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
}

/// The answer, if all give the same one.
fn unanimous<T: PartialEq>(mut answers: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = answers.next()??;
    answers.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

//! Which [`InstId`]s a builder takes.

use crate::module::{InstId, Operand, Owner, copies};

pub(super) struct Owners {
    /// That of the IDs which the builder hands out.
    pub own: Owner,
    /// That of the module being edited.
    pub original: Owner,
    /// That of the builder which made the module being edited.
    pub original_maker: Owner,
    /// The first ID of somebody else's that was given as an operand or a type.
    pub stray: Option<InstId>,
}

impl Owners {
    pub fn new() -> Self {
        Self { own: Owner::new(), original: Owner::ANY, original_maker: Owner::ANY, stray: None }
    }

    /// The owner of the result if no instruction has moved, so that the original's IDs stay good.
    pub fn heir(&self) -> Owner {
        if self.original == Owner::ANY { self.own } else { self.original }
    }

    #[inline(always)]
    pub fn accepts(&self, id: InstId) -> bool {
        let owner = id.owner();
        owner == self.own
            || [self.original, self.original_maker, Owner::ANY].contains(&owner)
            || copies::may_be_copies(owner, self.original)
    }

    /// Remembers a reference to another module, for `finish` to report.
    #[inline(always)]
    pub fn note(&mut self, operand: Operand<'_>) {
        if let Operand::Ref(id) = operand
            && !self.accepts(id)
        {
            std::hint::cold_path();
            self.stray.get_or_insert(id);
        }
    }
}

//! What capabilities and extensions allow, when one can imply another.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use irmod_core::schema::{Availability, Enumerant, SpecVersion, Table};

/// The operand kind whose values the `capabilities` lists name.
pub(super) const CAPABILITY: &str = "Capability";

/// How many implied capabilities are followed from one, which keeps the time linear.
const MOST_IMPLIED: usize = 32;

/// What an availability belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    /// A capability, which lists the capabilities that it implies.
    Capability,
    /// An op or any other named value, which lists the capabilities that enable it.
    Other,
}

/// One table's capabilities, by name and alias.
pub(super) struct Capabilities<'a> {
    table: &'a Table,
    by_name: OnceCell<HashMap<&'a str, &'a Enumerant>>,
}

impl<'a> Capabilities<'a> {
    pub fn of(table: &'a Table) -> Self {
        Self { table, by_name: OnceCell::new() }
    }

    fn get(&self, name: &str) -> Option<&'a Enumerant> {
        let by_name = self.by_name.get_or_init(|| {
            let all =
                self.table.declared_enum(CAPABILITY).into_iter().flat_map(|it| it.enumerants());
            all.flat_map(|it| it.names().map(move |name| (name, it))).collect()
        });
        by_name.get(name).copied()
    }

    /// What this table calls a capability of either table.
    fn own_name<'n>(&self, name: &'n str, other: &Self) -> &'n str
    where
        'a: 'n,
    {
        let from_other = || {
            let theirs = other.get(name)?;
            let by_value = || self.table.declared_enum(CAPABILITY)?.enumerant(theirs.value());
            theirs.names().find_map(|name| self.get(name)).or_else(by_value)
        };
        self.get(name).or_else(from_other).map_or(name, Enumerant::name)
    }

    /// The capability, and those that declaring it declares too.
    fn implied<'n>(&self, name: &'n str, other: &Self) -> Vec<&'n str>
    where
        'a: 'n,
    {
        let mut found = vec![self.own_name(name, other)];
        for next in 0..MOST_IMPLIED {
            let Some(name) = found.get(next) else { break };
            let direct = self.get(name).into_iter().flat_map(|it| &it.availability().capabilities);
            found.extend(direct.take(MOST_IMPLIED).map(|name| self.own_name(name, other)));
        }
        found
    }

    /// Whether a module that declares just one of `had`, from the `other` table, may lack all of
    /// `needs`, from this one. An empty list asks for nothing.
    pub fn locks_out(&self, had: &[String], needs: &[String], other: &Self) -> bool {
        let needs: HashSet<_> = needs.iter().map(|name| self.own_name(name, other)).collect();
        let suffices =
            |name: &String| self.implied(name, other).iter().any(|it| needs.contains(it));
        !needs.is_empty() && (had.is_empty() || !had.iter().all(suffices))
    }

    /// Whether a capability that implied all of `implied` in the `other` table no longer does, now
    /// that it lists `implies` in this one.
    pub fn leaves_out(&self, implied: &[String], implies: &[String], other: &Self) -> bool {
        let all: HashSet<_> = implies.iter().flat_map(|name| self.implied(name, other)).collect();
        implied.iter().any(|name| !all.contains(self.own_name(name, other)))
    }

    /// Whether some module that used `before` lacks every extension that supplies `after`, which is
    /// of this table.
    pub fn withdraws(&self, before: &Availability, after: &Availability, subject: Subject) -> bool {
        // An extension may supply it through a capability.
        let enabling = after.capabilities.iter().filter(|_| subject == Subject::Other);
        let enabling = enabling.filter_map(|name| self.get(name)).map(Enumerant::availability);
        let indirect = enabling.flat_map(|it| it.extensions.iter().take(MOST_IMPLIED));
        let indirect: HashSet<_> = indirect.collect();
        let direct: HashSet<_> = after.extensions.iter().collect();
        match after.version {
            // Every version has it, so it needs no extension.
            Some(version) if version <= (SpecVersion { major: 1, minor: 0 }) => false,
            // It needs no extension of its own.
            None if direct.is_empty() => false,
            // It needed none and now needs one, unless its capabilities bring one with them.
            None if before.version.is_none() && before.extensions.is_empty() => indirect.is_empty(),
            _ => before.extensions.iter().any(|it| !direct.contains(it) && !indirect.contains(it)),
        }
    }
}

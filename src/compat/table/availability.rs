//! Changes in the versions, capabilities and extensions that allow an op or a named value.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::check::Comparison;
use super::definitions::{Effect, list};
use crate::schema::{Availability, Enumerant, SpecVersion, Table};

/// The operand kind whose values the `capabilities` lists name.
pub(super) const CAPABILITY: &str = "Capability";

/// How many implied capabilities are followed from one, which keeps the time linear.
const MOST_IMPLIED: usize = 32;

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

    /// Whether some module that one of `had` enabled has none of `needs`, which is of this table.
    fn locks_out(&self, had: &[String], needs: &[String], other: &Self) -> bool {
        let needs: HashSet<_> = needs.iter().map(|name| self.own_name(name, other)).collect();
        let suffices =
            |name: &String| self.implied(name, other).iter().any(|it| needs.contains(it));
        !needs.is_empty() && (had.is_empty() || !had.iter().all(suffices))
    }

    /// Whether `implies`, which is of this table, leaves out one of `implied`.
    fn leaves_out(&self, implied: &[String], implies: &[String], other: &Self) -> bool {
        let all: HashSet<_> = implies.iter().flat_map(|name| self.implied(name, other)).collect();
        implied.iter().any(|name| !all.contains(self.own_name(name, other)))
    }

    /// Whether some module that used `before` lacks every extension that supplies `after`, which is
    /// of this table.
    fn withdraws(&self, before: &Availability, after: &Availability, is_capability: bool) -> bool {
        // An extension may supply it through a capability.
        let enabling = after.capabilities.iter().filter(|_| !is_capability);
        let enabling = enabling.filter_map(|name| self.get(name)).map(Enumerant::availability);
        let indirect = enabling.flat_map(|it| it.extensions.iter().take(MOST_IMPLIED));
        let indirect: HashSet<_> = indirect.collect();
        let direct: HashSet<_> = after.extensions.iter().collect();
        match after.version {
            Some(version) if version <= (SpecVersion { major: 1, minor: 0 }) => false,
            None if direct.is_empty() => false,
            None if before.version.is_none() && before.extensions.is_empty() => indirect.is_empty(),
            _ => before.extensions.iter().any(|it| !direct.contains(it) && !indirect.contains(it)),
        }
    }
}

impl Comparison<'_> {
    /// Each change, in words. A capability lists the capabilities that it implies, not that it needs.
    pub(super) fn availability(
        &self,
        before: &Availability,
        after: &Availability,
        is_capability: bool,
    ) -> Vec<(Effect, String)> {
        if before == after {
            return Vec::new();
        }
        let mut changes = Vec::from_iter(self.versions_allowed(before, after));
        let mut add = |noun: &str, [before, after]: [&Vec<String>; 2], effect| {
            if effect != Effect::NEITHER {
                let [before, after] = [before, after].map(|it| list(it, "none"));
                changes.push((effect, format!("changed its {noun} from {before} to {after}")));
            }
        };
        let [old, new] = &self.capabilities;
        let lists @ [had, has] = [&before.capabilities, &after.capabilities];
        if had != has {
            let (noun, loses, gains) = if is_capability {
                (
                    "implied capabilities",
                    new.leaves_out(had, has, old),
                    old.leaves_out(has, had, new),
                )
            } else {
                ("capabilities", new.locks_out(had, has, old), old.locks_out(has, had, new))
            };
            add(noun, lists, Effect { loses, gains });
        }
        if before.extensions != after.extensions {
            let loses = new.withdraws(before, after, is_capability);
            let gains = old.withdraws(after, before, is_capability);
            add("extensions", [&before.extensions, &after.extensions], Effect { loses, gains });
        }
        changes
    }

    fn versions_allowed(
        &self,
        before: &Availability,
        after: &Availability,
    ) -> Option<(Effect, String)> {
        if (before.version, before.last_version) == (after.version, after.last_version)
            || !(self.old.coverage.availability && self.new.coverage.availability)
        {
            return None;
        }
        // In SPIR-V, no version means that only an extension supplies the op.
        let unversioned = if self.new.dialect() == "spirv" { u64::MAX } else { 0 };
        let span = |it: &Availability, table: &Table| {
            let newest = table.module_versions().filter(|_| !table.conventions.version_bumps);
            let first = it.version.map_or(unversioned, SpecVersion::number);
            let last = it.last_version.map_or(u64::MAX, SpecVersion::number);
            (first, last, newest.map_or(u64::MAX, |versions| *versions.end()))
        };
        let exceeds = |(first, last, newest): (u64, u64, u64), (other_first, other_last, _)| {
            first < other_first || last.min(newest) > other_last
        };
        let (old_span, new_span) = (span(before, self.old), span(after, self.new));
        let effect =
            Effect { loses: exceeds(old_span, new_span), gains: exceeds(new_span, old_span) };
        let [before, after] = [before, after].map(|it| match (it.version, it.last_version) {
            (Some(first), Some(last)) => format!("{first} to {last}"),
            (Some(first), None) => format!("{first} and later"),
            (None, Some(last)) => format!("up to {last}"),
            (None, None) => "none".into(),
        });
        Some((effect, format!("changed its versions from {before} to {after}")))
    }
}

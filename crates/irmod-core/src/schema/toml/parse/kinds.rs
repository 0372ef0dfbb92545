//! Works out whether a kind such as `u32` or `label` has irmod's meaning or the schema's own.
//!
//! The first release to use the name settles that for good. A frozen one lists in `kinds` those that
//! it adopts. Any other adopts each that is not the name of one of its enums, ops or classes.

use std::sync::Arc;

use foldhash::HashSet;

use super::parser::Parser;
use crate::schema::model::{Enumerant, Kind, OperandDef, Release};
use crate::schema::toml::value::{Node, Parsed};

impl Parser {
    /// Reads the `kinds` of a release.
    pub(super) fn adopt_listed_kinds(&mut self, field: Node<'_>) -> Parsed<()> {
        for kind in field.strings()? {
            if !Kind::is_adoptable(&kind) {
                return Err(field.mistake(format_args!("irmod has no kind `{kind}` to adopt")));
            }
            if self.own_kinds.contains(&kind) {
                let message = format_args!("an earlier release has its own meaning for `{kind}`");
                return Err(field.mistake(message));
            }
            self.adopt(kind);
        }
        Ok(())
    }

    /// Settles the kinds that a release is the first to use. It has been applied to the table.
    pub(super) fn settle_kinds(&mut self, release: &Release) {
        let ops = release.changes.iter().filter_map(|change| change.op.as_ref());
        let enumerants = release.enums.iter().flat_map(|values| values.enumerants());
        let operands = ops.flat_map(|op| &op.traits.operands);
        let used = operands.chain(enumerants.flat_map(Enumerant::parameters)).map(OperandDef::kind);
        let unsettled: HashSet<_> = used.filter(|kind| self.is_unsettled(kind)).collect();
        if unsettled.is_empty() {
            return;
        }
        let names = self.defined_names();
        let is_own = |kind: &&str| self.is_frozen || names.contains(kind);
        let (own, adopted): (Vec<_>, Vec<_>) = unsettled.into_iter().partition(is_own);
        self.own_kinds.extend(own.into_iter().map(str::to_owned));
        adopted.into_iter().for_each(|kind| self.adopt(kind.to_owned()));
    }

    /// What a kind means, as far as that is known while a release is being read.
    pub(super) fn expected_kind<'a>(&'a self, name: &'a str) -> Kind<'a> {
        let is_defined =
            self.working_names.contains_key(name) || self.table.enums.contains_key(name);
        if self.is_unsettled(name) && !is_defined {
            return Kind::parse(name);
        }
        self.settled_kind(name)
    }

    /// What a kind means after the releases that have been read.
    pub(super) fn settled_kind<'a>(&'a self, name: &'a str) -> Kind<'a> {
        Kind::named(name, self.table.enums.get(name).map(Arc::as_ref), &self.history.kinds)
    }

    fn is_unsettled(&self, kind: &str) -> bool {
        Kind::is_adoptable(kind)
            && !self.own_kinds.contains(kind)
            && !self.history.kinds.contains_key(kind)
    }

    fn adopt(&mut self, kind: String) {
        let release = self.history.releases.len();
        Arc::make_mut(&mut self.history.kinds).entry(kind).or_insert(release);
    }

    /// Every name by which a kind can mean one of the table's enums, ops or classes.
    fn defined_names(&self) -> HashSet<&str> {
        let mut names: HashSet<_> = self.table.enums.keys().map(String::as_str).collect();
        for op in self.table.ops.iter().flatten() {
            names.extend([op.name(), &op.stable_name]);
            names.extend(
                op.traits.aliases.iter().chain(&op.traits.former_names).map(String::as_str),
            );
            names.extend(op.classes());
        }
        names
    }
}

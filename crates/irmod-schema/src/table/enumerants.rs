//! Changes to the named values of operand kinds.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irmod_core::schema::model::{Fit, Spot};
use irmod_core::schema::{EnumDef, Enumerant, Table};

use super::capabilities::{CAPABILITY, Subject};
use super::comparison::Comparison;
use super::wording::operand_list;
use crate::report::{Files, Finding, Severity};
use crate::rules::{AVAILABILITY_CHANGED, ENUMERANT_CHANGED, OPERANDS_CHANGED};
use crate::upstream::TableImporter;

impl Comparison<'_> {
    pub(super) fn enumerations(&mut self) {
        let (old, new) = (self.old, self.new);
        if !self.both(|table| table.coverage.definitions) {
            return;
        }
        // Releases share the definitions that they do not change, which then need no decoding.
        for before in &old.enums {
            let after = new.declared_enum(before.kind());
            if !after.is_some_and(|after| std::ptr::eq(after, &**before)) {
                self.enumeration(before.kind(), Some(before), after);
            }
        }
        for after in new.enums.iter().filter(|it| old.declared_enum(it.kind()).is_none()) {
            self.enumeration(after.kind(), None, Some(after));
        }
        let only_new = new.plain_kinds.keys().filter(|kind| !old.plain_kinds.contains_key(*kind));
        old.plain_kinds.keys().chain(only_new).for_each(|kind| self.encoding(kind));
    }

    /// Reports an operand kind that keeps its name, but whose words are read in another way.
    fn encoding(&mut self, kind: &str) {
        if let [Some((before, old_at)), Some((after, new_at))] =
            [self.old, self.new].map(|table| encoding(table, kind, self.importer))
            && before != after
        {
            let message = format!("the operand kind `{kind}` was {before}, and is now {after}");
            let finding = Finding::new(&OPERANDS_CHANGED, message)
                .about(kind, None)
                .at(new_at.and_then(|at| self.new.locate(at)))
                .see(old_at.and_then(|at| self.old.locate(at)), "before");
            self.push(finding.severity(Severity::Error).breaking(Files::ALL, Files::ALL));
        }
    }

    /// Reports a change to one value. Only a provisional one may break with a mere warning.
    fn push_value(
        &mut self,
        kind: &str,
        old: &Enumerant,
        new: Option<&Enumerant>,
        mut finding: Finding,
    ) {
        let name = format!("{kind}.{}", old.name());
        finding.message = format!("`{name}` (value {}) {}", old.value(), finding.message);
        if finding.severity == Severity::Error && self.was_provisional(&name) {
            finding.message += ", but was provisional";
            finding.severity = Severity::Warning;
        }
        let (finding, before) = (finding.about(&name, None), self.old.locate(old.at));
        self.push(match new {
            Some(new) => finding.at(self.new.locate(new.at)).see(before, "before"),
            None => finding.at(before),
        });
    }

    /// Whether the value `KIND.NAME` was still free to change on the old side.
    fn was_provisional(&self, name: &str) -> bool {
        if self.decisions.provisional.contains(name) || self.old.provisional.contains(name) {
            return true;
        }
        // A schema cannot mark such values, so the importer lists those of the built-in one.
        let standing = || self.importer.standing_decisions();
        self.old.is_built_in() && standing().is_some_and(|it| it.provisional.contains(name))
    }

    fn enumeration(&mut self, kind: &str, old: Option<&EnumDef>, new: Option<&EnumDef>) {
        if old.zip(new).is_some_and(|(old, new)| old.is_bits() != new.is_bits()) {
            self.encoding(kind);
        }
        let before = self.values_to_compare(old, new);
        let after = self.values_to_compare(new, old);
        let by_name: HashMap<&str, &Enumerant> =
            after.iter().flat_map(|&it| it.names().map(move |name| (name, it))).collect();
        let old_names: HashSet<&str> = before.iter().copied().flat_map(Enumerant::names).collect();
        let is_new = |it: &&Enumerant| !it.names().any(|name| old_names.contains(name));

        for value in before {
            if let Some(successor) = value.names().find_map(|name| by_name.get(name)) {
                self.kept_value(kind, value, successor);
                continue;
            }
            // Another value may have taken its number.
            let heir = new.and_then(|new| new.enumerant(value.value()));
            let change = match heir {
                None => "was removed".to_owned(),
                Some(heir) if is_new(&heir) => format!("is now `{}`, with no alias", heir.name()),
                Some(heir) => format!("was removed, and `{}` has its value", heir.name()),
            };
            let new_modules = if heir.is_some() { Files::ALL } else { Files::NONE };
            let finding =
                Finding::new(&ENUMERANT_CHANGED, change).breaking(Files::ALL, new_modules);
            self.push_value(kind, value, heir, finding);
        }

        let added: Vec<&Enumerant> = after.into_iter().filter(is_new).collect();
        if let Some(first) = added.first() {
            let names: Vec<&str> = added.iter().map(|it| it.name()).collect();
            let message = format!("`{kind}` gained {}", names.join(", "));
            let finding = Finding::new(&ENUMERANT_CHANGED, message).about(kind, None);
            let finding = finding.at(self.new.locate(first.at)).severity(Severity::Info);
            self.push(finding.breaking(Files::NONE, Files::ALL));
        }
    }

    /// The values of one side, except those that the other takes from the same line of one schema.
    fn values_to_compare<'e>(
        &self,
        own: Option<&'e EnumDef>,
        other: Option<&EnumDef>,
    ) -> Vec<&'e Enumerant> {
        let sources = self.old.sources.first().zip(self.new.sources.first());
        let is_one_file = sources.is_some_and(|(old, new)| Arc::ptr_eq(old, new));
        let is_shared = |value: &Enumerant| {
            let twin = other.and_then(|other| other.enumerant(value.value()));
            twin.is_some_and(|twin| twin.at == value.at)
        };
        let values = own.into_iter().flat_map(EnumDef::enumerants);
        values.filter(|value| !(is_one_file && is_shared(value))).collect()
    }

    /// Reports the changes to a value that both sides have.
    fn kept_value(&mut self, kind: &str, old: &Enumerant, new: &Enumerant) {
        let subject = if kind == CAPABILITY { Subject::Capability } else { Subject::Other };
        for (effect, change) in self.availability(old.availability(), new.availability(), subject) {
            let finding = effect.judge(Finding::new(&AVAILABILITY_CHANGED, change));
            self.push_value(kind, old, Some(new), finding);
        }
        if let Some(finding) = change_of_meaning(old, new) {
            self.push_value(kind, old, Some(new), finding);
        }
    }
}

/// The finding for a value that has another number, or takes other parameters.
fn change_of_meaning(old: &Enumerant, new: &Enumerant) -> Option<Finding> {
    if old.value() != new.value() {
        let finding = Finding::new(&ENUMERANT_CHANGED, format!("moved to {}", new.value()));
        return Some(finding.breaking(Files::ALL, Files::ALL));
    }
    let (severity, old_modules) = match Fit::of_parameters(old.parameters(), new.parameters()) {
        Fit::Same => return None,
        Fit::Wider => (Severity::Warning, Files::NONE),
        Fit::Broken => (Severity::Error, Files::ALL),
    };
    let (before, after) = (operand_list(old.parameters()), operand_list(new.parameters()));
    let finding = Finding::new(&ENUMERANT_CHANGED, format!("took {before}, and now takes {after}"));
    Some(finding.severity(severity).breaking(old_modules, Files::ALL))
}

/// How a table says that an operand of this kind is read, and where it says so.
fn encoding<'a>(
    table: &'a Table,
    kind: &str,
    importer: &'a dyn TableImporter,
) -> Option<(&'a str, Option<Spot>)> {
    if let Some((encoding, at)) = table.plain_kinds.get(kind) {
        return Some((encoding, Some(*at)));
    }
    match table.declared_enum(kind) {
        Some(values) => {
            let at = values.enumerants().first()?.at;
            Some((if values.is_bits() { "a set of bits" } else { "one named value" }, Some(at)))
        }
        None if table.coverage.stable_names => Some((importer.usual_encoding(kind)?, None)),
        None => None,
    }
}

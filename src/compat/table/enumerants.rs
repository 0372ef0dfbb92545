//! Changes to the named values of operand kinds.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::check::Comparison;
use super::definitions::operand_list;
use super::rules::ENUMERANT_CHANGED;
use crate::compat::{Files, Finding, Severity};
use crate::schema::model::Fit;
use crate::schema::{EnumDef, Enumerant, Version};

impl Comparison<'_> {
    pub(super) fn enumerations(&mut self) {
        let (old, new) = (self.old, self.new);
        if !old.coverage.definitions || !new.coverage.definitions {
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
    }

    fn enumeration(&mut self, kind: &str, old: Option<&EnumDef>, new: Option<&EnumDef>) {
        // In one schema, a value that both sides take from the same line has not changed.
        let sources = self.old.sources.first().zip(self.new.sources.first());
        let one_file = sources.is_some_and(|(old, new)| Arc::ptr_eq(old, new));
        let [before, after] = [(old, new), (new, old)].map(|(own, other)| {
            let shared = |it: &Enumerant| {
                one_file
                    && other
                        .and_then(|other| other.enumerant(it.value()))
                        .is_some_and(|same| same.at == it.at)
            };
            Vec::from_iter(own.iter().flat_map(|own| own.enumerants()).filter(|it| !shared(it)))
        });
        let by_name: HashMap<&str, &Enumerant> =
            after.iter().flat_map(|&it| names(it).map(move |name| (name, it))).collect();
        for &old in &before {
            let by_value = new.and_then(|new| new.enumerant(old.value()));
            let successor = names(old).find_map(|name| by_name.get(name).copied());
            let mut severity = if is_core(old) { Severity::Error } else { Severity::Warning };
            let mut breaks = (Files::ALL, Files::ALL);
            let change = match (successor, by_value) {
                (None, None) => {
                    breaks.1 = Files::NONE;
                    "was removed".to_owned()
                }
                (Some(new), _) if new.value() != old.value() => format!("moved to {}", new.value()),
                (None, Some(new)) => format!("is now `{}`, with no alias", new.name()),
                (Some(new), _) => {
                    let [before, after] = [old, new].map(Enumerant::parameters);
                    match Fit::of_parameters(before, after) {
                        Fit::Same => continue,
                        Fit::Wider => (severity, breaks.0) = (Severity::Warning, Files::NONE),
                        Fit::Broken => {}
                    }
                    format!("took {}, and now takes {}", operand_list(before), operand_list(after))
                }
            };
            let name = format!("{kind}.{}", old.name());
            let message = format!("`{name}` (value {}) {change}", old.value());
            let finding = Finding::new(&ENUMERANT_CHANGED, message).about(&name, None);
            let finding = match successor.or(by_value) {
                Some(new) => {
                    finding.at(self.new.locate(new.at)).see(self.old.locate(old.at), "before")
                }
                None => finding.at(self.old.locate(old.at)),
            };
            self.push(finding.severity(severity).breaking(breaks.0, breaks.1));
        }

        let known: HashSet<&str> = before.iter().copied().flat_map(names).collect();
        let is_new = |it: &&Enumerant| !names(it).any(|name| known.contains(name));
        let added: Vec<&Enumerant> = after.into_iter().filter(is_new).collect();
        if let Some(first) = added.first() {
            let names: Vec<&str> = added.iter().map(|it| it.name()).collect();
            let message = format!("`{kind}` gained {}", names.join(", "));
            let finding = Finding::new(&ENUMERANT_CHANGED, message).about(kind, None);
            let finding = finding.at(self.new.locate(first.at)).severity(Severity::Info);
            self.push(finding.breaking(Files::NONE, Files::ALL));
        }
    }
}

fn names(enumerant: &Enumerant) -> impl Iterator<Item = &str> {
    [enumerant.name()].into_iter().chain(enumerant.aliases().iter().map(String::as_str))
}

/// Whether a module can use it with no extension.
fn is_core(enumerant: &Enumerant) -> bool {
    let it = enumerant.availability();
    match it.version {
        // Older grammars leave out the version of an extension's values, which reads as 1.0.
        Some(version) => version > Version { major: 1, minor: 0 } || it.extensions.is_empty(),
        None => it.extensions.is_empty() && it.capabilities.is_empty(),
    }
}

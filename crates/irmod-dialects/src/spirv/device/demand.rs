//! One thing that a module asks of a device.

use std::collections::BTreeSet;

use irmod_core::module::{Module, Operand};
use irmod_core::requirements::{Cause, CauseKind, OptionalFeature, Reader, Subject};
use irmod_core::schema::SpecVersion;

use super::code::{Code, OP_CAPABILITY};
use super::registry::{self, Names};
use super::version;
use crate::spirv::binary::{OP_EXT_INST_IMPORT, OP_EXTENSION};

pub(super) const CAPABILITY: &str = "Capability";

#[derive(Debug)]
pub(super) struct Demand {
    pub what: What,
    /// Any one will do. Empty if the registry has none.
    pub suppliers: Names,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum What {
    Version(SpecVersion),
    /// Its number, and its name if any grammar has it.
    Capability(u32, Option<String>),
    Extension(String),
    /// Something that the code does, in words.
    Use(String),
}

impl Demand {
    pub fn version_of(module: &Module) -> Option<Self> {
        let version = SpecVersion::from_number(module.header().version?)?;
        let suppliers = version::suppliers(version).unwrap_or_default();
        Some(Self { what: What::Version(version), suppliers })
    }

    /// The module's capabilities and extensions, each once.
    pub fn declared(code: &Code<'_>, reader: Reader<'_>) -> Vec<Self> {
        let mut capabilities = BTreeSet::new();
        let mut extensions = BTreeSet::new();
        for declaration in
            code.all(|it| matches!(it, OP_CAPABILITY | OP_EXTENSION | OP_EXT_INST_IMPORT))
        {
            match (declaration.opcode, declaration.operand(0)) {
                (OP_CAPABILITY, Some(Operand::Literal(value))) => capabilities.insert(value as u32),
                (OP_EXTENSION, Some(Operand::Bytes(name))) => extensions.insert(name),
                // Such a set has the name of the extension that brings it.
                (_, Some(Operand::Bytes(set))) if set.starts_with(b"SPV_") => {
                    extensions.insert(set)
                }
                _ => false,
            };
        }
        let capabilities = capabilities.into_iter().map(|value| Self::capability(value, reader));
        capabilities.chain(extensions.into_iter().map(Self::extension)).collect()
    }

    /// The registry may have it under any of its names.
    fn capability(value: u32, reader: Reader<'_>) -> Self {
        let tables = reader.own_and_latest();
        let known = tables.filter_map(|table| table.enumeration(CAPABILITY)?.enumerant(value));
        let name = known.clone().next().map(|it| it.name().to_owned());
        let suppliers = known.flat_map(|it| it.names()).find_map(registry::suppliers_of_capability);
        Self { what: What::Capability(value, name), suppliers: suppliers.unwrap_or_default() }
    }

    fn extension(name: &[u8]) -> Self {
        let name = String::from_utf8_lossy(name).into_owned();
        let suppliers = registry::suppliers_of_extension(&name).unwrap_or_default();
        Self { what: What::Extension(name), suppliers }
    }

    pub fn subject(&self) -> Subject {
        match &self.what {
            What::Version(version) => Subject::new(format!("SPIR-V version {version}")),
            What::Capability(value, name) => {
                Subject::named(CAPABILITY, name.as_deref(), Some(*value))
            }
            What::Extension(name) => Subject::named("the extension", Some(name), None),
            What::Use(words) => Subject::new(words),
        }
    }

    /// The rest of a sentence that starts with the subject.
    fn predicate(&self) -> String {
        if let What::Capability(_, None) = self.what {
            return "has no name in any grammar that irmod knows".to_owned();
        }
        if self.suppliers.is_empty() {
            return format!("is not in Vulkan {}", registry::RELEASE);
        }
        let any_of: Vec<_> = self.suppliers.iter().map(|name| registry::describe(name)).collect();
        format!("needs {}", any_of.join(" or "))
    }

    /// Why the device with this name does not meet it.
    pub fn cause(&self, device: &str) -> Cause {
        let predicate = self.predicate();
        if self.suppliers.is_empty() {
            // The grammar is no newer than the registry, but a number or an extension's name may be.
            return match self.what {
                What::Capability(_, Some(_)) => {
                    self.subject().cause(CauseKind::MissingFeature, predicate)
                }
                _ => {
                    let problem =
                        format_args!("{predicate}, so irmod cannot tell what supplies it");
                    self.subject().cause(CauseKind::NotAssured, problem)
                }
            };
        }
        let kind = match self.what {
            What::Version(_) => CauseKind::Target,
            _ => CauseKind::MissingFeature,
        };
        self.subject().cause(kind, format_args!("{predicate}, which {device} lacks"))
    }

    pub fn to_feature(&self) -> OptionalFeature {
        let supplied_by: Vec<_> = self.suppliers.iter().map(|&name| name.to_owned()).collect();
        let (kind, name) = match &self.what {
            What::Version(version) => ("version", format!("spirv{version}")),
            What::Capability(value, name) => {
                ("capability", name.clone().unwrap_or_else(|| value.to_string()))
            }
            What::Extension(name) => ("extension", name.clone()),
            What::Use(_) => {
                let is_version = |name: &&String| name.starts_with("VK_VERSION_");
                let first = supplied_by.iter().find(|name| !is_version(name));
                ("feature", first.cloned().unwrap_or_default())
            }
        };
        let message = format!("{} {}", self.subject(), self.predicate());
        OptionalFeature { kind, name, supplied_by, at_least: None, message }
    }
}

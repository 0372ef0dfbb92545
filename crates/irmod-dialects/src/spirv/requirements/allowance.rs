//! Whether a module may use something, by its own version, extensions and capabilities.

use std::collections::BTreeSet;
use std::fmt;

use foldhash::HashSet;
use irmod_core::requirements::OpNeed;
use irmod_core::schema::{Availability, Enumerant, SpecVersion, Table};

use super::need::{SpirvNeed, enumerant, extended_op};
use crate::spirv::sets;

const FIRST_VERSION: SpecVersion = SpecVersion { major: 1, minor: 0 };

const CAPABILITY: &str = "Capability";

/// The extensions that `spirv-val` refuses below a minor version of SPIR-V, each with the first SDK
/// that does. The grammar does not say.
const EXTENSION_VERSIONS: [(&str, u8, &str); 11] = [
    ("SPV_EXT_mesh_shader", 4, "1.3.231.0"),
    ("SPV_EXT_shader_invocation_reorder", 4, "1.4.335.0"),
    ("SPV_KHR_opacity_micromap", 4, "1.4.357.0"),
    ("SPV_KHR_vulkan_memory_model", 3, "1.4.313.0"),
    ("SPV_KHR_workgroup_memory_explicit_layout", 4, "1.2.198.0"),
    ("SPV_NV_cluster_acceleration_structure", 4, "1.4.309.0"),
    ("SPV_NV_linear_swept_spheres", 4, "1.4.309.0"),
    ("SPV_NV_shader_invocation_reorder", 4, "1.3.236.0"),
    ("SPV_QCOM_cooperative_matrix_conversion", 3, "1.4.328.0"),
    ("SPV_QCOM_image_processing", 4, "1.4.328.0"),
    ("SPV_QCOM_image_processing2", 4, "1.4.328.0"),
];

/// What brought the instruction sets that a reader may skip.
const NON_SEMANTIC_EXTENSION: &str = "SPV_KHR_non_semantic_info";
const NON_SEMANTIC_VERSION: SpecVersion = SpecVersion { major: 1, minor: 6 };

/// Compilers name these whether or not the module uses them, so they need no capability.
const MERE_MENTIONS: [(&str, &str); 4] = [
    ("BuiltIn", "PointSize"),
    ("BuiltIn", "ClipDistance"),
    ("BuiltIn", "CullDistance"),
    ("MemorySemantics", "AtomicCounterMemory"),
];

/// It supplies its ops, and the first three group operations, in place of their capabilities.
const AMD_BALLOT: &str = "SPV_AMD_shader_ballot";

/// The operands of a module's `OpExtension` and `OpCapability` instructions.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Declared {
    extensions: BTreeSet<String>,
    capabilities: Vec<u32>,
}

impl Declared {
    pub fn among(needs: &[SpirvNeed]) -> Self {
        let mut declared = Self::default();
        for need in needs {
            match need {
                SpirvNeed::Extension(name) => {
                    declared.extensions.insert(name.clone());
                }
                SpirvNeed::Enumerant { kind, value } if kind == CAPABILITY => {
                    declared.capabilities.push(*value);
                }
                _ => {}
            }
        }
        declared
    }
}

/// What would allow a need. It prints as what follows "needs".
#[derive(Clone, Copy)]
pub(super) enum Lack<'t> {
    /// This version or a later one.
    Version(SpecVersion),
    /// This version or an earlier one.
    LastVersion(SpecVersion),
    Extension(&'t str),
    /// Any of these.
    Capability(&'t [String]),
    /// Nothing would: the grammar only reserves it.
    Reserved,
}

impl fmt::Display for Lack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(first) => write!(f, "SPIR-V version {first}"),
            Self::LastVersion(last) => write!(f, "SPIR-V version {last} or earlier"),
            Self::Extension(name) => write!(f, "the module to declare {name}"),
            Self::Capability(names) => {
                write!(f, "the module to declare the capability {}", names.join(" or "))
            }
            Self::Reserved => f.write_str("another release"),
        }
    }
}

/// A module's declarations, as one release reads them at one version.
pub(super) struct Allowance<'a, 't> {
    extensions: &'a BTreeSet<String>,
    table: &'t Table,
    version: SpecVersion,
    /// The capabilities that are declared or implied, under all their names.
    capabilities: HashSet<&'t str>,
    /// Those of them that the module is allowed to have.
    enabled: Vec<&'t Enumerant>,
}

impl<'a, 't> Allowance<'a, 't> {
    pub fn new(declared: &'a Declared, table: &'t Table, version: SpecVersion) -> Self {
        let mut this = Self {
            extensions: &declared.extensions,
            table,
            version,
            capabilities: HashSet::default(),
            enabled: Vec::new(),
        };
        let Some(all) = table.enumeration(CAPABILITY) else { return this };
        let direct = declared.capabilities.iter().filter_map(|&value| all.enumerant(value));
        let (allowed, others): (Vec<_>, Vec<_>) =
            direct.partition(|it| this.version_lack(it.availability()).is_none());
        this.enabled = this.declare(allowed, all.enumerants());
        this.declare(others, all.enumerants());
        this
    }

    /// Declares capabilities and those that they imply, and gives the ones that are new.
    fn declare(
        &mut self,
        mut pending: Vec<&'t Enumerant>,
        all: &'t [Enumerant],
    ) -> Vec<&'t Enumerant> {
        let mut new = Vec::new();
        while let Some(capability) = pending.pop() {
            if self.capabilities.contains(capability.name()) {
                continue;
            }
            self.capabilities.extend(capability.names());
            new.push(capability);
            for name in &capability.availability().capabilities {
                let by_alias = || all.iter().find(|it| it.aliases().contains(name));
                pending.extend(all.iter().find(|it| it.name() == name).or_else(by_alias));
            }
        }
        new
    }

    /// What an op calls for, if it is not allowed.
    pub fn lack_of_op(&self, op: &OpNeed) -> Option<Lack<'t>> {
        let available = op.find(self.table)?.availability();
        if self.has(AMD_BALLOT) && available.extensions.iter().any(|it| it == AMD_BALLOT) {
            return None;
        }
        let version_lack = self.version_lack(available);
        if matches!(version_lack, Some(Lack::LastVersion(_))) {
            return version_lack;
        }
        if self.comes_with_capability(available) {
            return None;
        }
        let is_reserved = available.version.is_none() && available.extensions.is_empty();
        version_lack
            .or_else(|| self.capability_lack(available))
            .or(is_reserved.then_some(Lack::Reserved))
    }

    /// What any other need calls for, if it is not allowed.
    pub fn lack(&self, need: &SpirvNeed) -> Option<Lack<'t>> {
        match need {
            SpirvNeed::Enumerant { kind, value } => {
                self.enumerant_lack(kind, enumerant(kind, *value, self.table)?)
            }
            SpirvNeed::Extended { set, number, .. } => {
                self.capability_lack(extended_op(set, *number, self.table)?.availability())
            }
            SpirvNeed::Extension(name) => {
                let first = extension_version(name, self.table)?;
                (self.version < first).then_some(Lack::Version(first))
            }
            SpirvNeed::Set(name) if sets::is_non_semantic(name) => {
                let is_supplied =
                    self.version >= NON_SEMANTIC_VERSION || self.has(NON_SEMANTIC_EXTENSION);
                (!is_supplied).then_some(Lack::Extension(NON_SEMANTIC_EXTENSION))
            }
            SpirvNeed::Set(_) | SpirvNeed::Operands { .. } => None,
        }
    }

    fn enumerant_lack(&self, kind: &str, enumerant: &'t Enumerant) -> Option<Lack<'t>> {
        let available = enumerant.availability();
        // The values of these kinds are in constants, and an extension lists only their capability.
        let is_constant = matches!(kind, "Scope" | "MemorySemantics");
        if is_constant && self.comes_with_capability(available) {
            return None;
        }
        if let Some(lack) = self.version_lack(available) {
            return Some(lack);
        }
        self.capability_lack(available).filter(|_| self.needs_its_capability(kind, enumerant))
    }

    fn needs_its_capability(&self, kind: &str, enumerant: &Enumerant) -> bool {
        match kind {
            // The capabilities of a capability are those that it implies.
            CAPABILITY => false,
            "GroupOperation" if enumerant.value() <= 2 => !self.has(AMD_BALLOT),
            _ => !MERE_MENTIONS.contains(&(kind, enumerant.name())),
        }
    }

    fn version_lack(&self, available: &'t Availability) -> Option<Lack<'t>> {
        if let Some(last) = available.last_version.filter(|&last| last < self.version) {
            return Some(Lack::LastVersion(last));
        }
        if available.extensions.iter().any(|name| self.has(name)) {
            return None;
        }
        match available.version {
            Some(first) => (self.version < first).then_some(Lack::Version(first)),
            None => available.extensions.first().map(|name| Lack::Extension(name)),
        }
    }

    fn capability_lack(&self, available: &'t Availability) -> Option<Lack<'t>> {
        let any_of = &available.capabilities;
        let is_met = any_of.is_empty() || any_of.iter().any(|it| self.capabilities.contains(&**it));
        (!is_met).then_some(Lack::Capability(any_of))
    }

    /// Whether an enabled capability brings it. One that SPIR-V had earlier does not.
    fn comes_with_capability(&self, available: &Availability) -> bool {
        self.enabled.iter().any(|capability| {
            let is_as_new = match capability.availability().version {
                None => true,
                Some(own) => available.version.is_some_and(|first| first <= own),
            };
            let is_listed = |name| available.capabilities.iter().any(|listed| listed == name);
            is_as_new && capability.names().any(is_listed)
        })
    }

    fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }
}

/// Whether some module may not have this op.
pub(super) fn is_op_limited(op: &OpNeed, table: &Table) -> bool {
    op.find(table).is_some_and(|op| !is_open_to_all(op.availability()))
}

/// Whether some module may not have this need.
pub(super) fn is_limited(need: &SpirvNeed, table: &Table) -> bool {
    match need {
        SpirvNeed::Enumerant { kind, value } => {
            enumerant(kind, *value, table).is_some_and(|it| !is_open_to_all(it.availability()))
        }
        SpirvNeed::Extended { set, number, .. } => {
            extended_op(set, *number, table).is_some_and(|op| !is_open_to_all(op.availability()))
        }
        SpirvNeed::Extension(name) => extension_version(name, table).is_some(),
        SpirvNeed::Set(name) => sets::is_non_semantic(name),
        SpirvNeed::Operands { .. } => false,
    }
}

fn is_open_to_all(available: &Availability) -> bool {
    available.version == Some(FIRST_VERSION)
        && available.last_version.is_none()
        && available.capabilities.is_empty()
}

fn extension_version(extension: &str, table: &Table) -> Option<SpecVersion> {
    let &(_, minor, sdk) = EXTENSION_VERSIONS.iter().find(|(name, ..)| *name == extension)?;
    sets::is_since(table, sdk).then_some(SpecVersion { major: 1, minor })
}

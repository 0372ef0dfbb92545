//! Whether a module may use what it does, by its own version, extensions and capabilities.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::need::Need;
use crate::dialects::dxil;
use crate::dialects::spirv::sets;
use crate::module::Header;
use crate::schema::{Availability, Enumerant, SpecVersion, Table};

/// Shader model 6.n goes with DXIL 1.n.
pub(super) const SHADER_MODEL_OVER_DXIL: u64 = 5;

/// The DXIL ops whose 64-bit overloads came later than they did.
const ATOMICS: [&str; 2] = ["AtomicBinOp", "AtomicCompareExchange"];
const WIDE_ATOMICS: SpecVersion = SpecVersion { major: 6, minor: 6 };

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

/// What one module declares, and those of its needs that not every module may have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Declarations {
    /// The SPIR-V version or shader model.
    pub version: Option<SpecVersion>,
    extensions: BTreeSet<Box<str>>,
    capabilities: Vec<u32>,
    limited: Vec<Need>,
}

/// What would allow a need.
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

/// A module's declarations, as one release reads them at one version.
pub(super) struct Allowance<'a, 't> {
    extensions: &'a BTreeSet<Box<str>>,
    table: &'t Table,
    version: SpecVersion,
    /// The capabilities that are declared or implied, under all their names.
    declared: HashSet<&'t str>,
    /// Those of them that the module is allowed to have.
    enabled: Vec<&'t Enumerant>,
}

impl Declarations {
    /// `tables` show which needs are open to every module.
    pub fn of(header: &Header, needs: &BTreeSet<Need>, tables: [&Table; 2]) -> Self {
        let offset = if header.dialect == "dxil" { SHADER_MODEL_OVER_DXIL } else { 0 };
        let version = header.version.and_then(|number| {
            let major = u8::try_from(number / 100 + offset).ok()?;
            Some(SpecVersion { major, minor: (number % 100) as u8 })
        });
        let mut this = Self {
            version,
            extensions: BTreeSet::new(),
            capabilities: Vec::new(),
            limited: Vec::new(),
        };
        for need in needs {
            match need {
                Need::Extension(name) => _ = this.extensions.insert(name.clone()),
                Need::Enumerant { kind, value } if **kind == *CAPABILITY => {
                    this.capabilities.push(*value);
                }
                _ => {}
            }
            if tables.iter().any(|table| is_limited(need, table)) {
                this.limited.push(need.clone());
            }
        }
        this
    }

    /// Each need that the module's own version and declarations do not allow.
    pub fn lacks<'t>(&self, table: &'t Table) -> Vec<(&Need, Lack<'t>)> {
        let Some(version) = self.version else { return Vec::new() };
        let allowance = self.at(table, version);
        self.limited.iter().filter_map(|need| Some((need, allowance.lack(need)?))).collect()
    }

    /// Whether the module uses only what every module may.
    pub fn is_unlimited(&self) -> bool {
        self.limited.is_empty()
    }

    pub fn at<'t>(&self, table: &'t Table, version: SpecVersion) -> Allowance<'_, 't> {
        let mut allowance = Allowance {
            extensions: &self.extensions,
            table,
            version,
            declared: HashSet::default(),
            enabled: Vec::new(),
        };
        let Some(all) = table.enumeration(CAPABILITY) else { return allowance };
        let direct = self.capabilities.iter().filter_map(|&value| all.enumerant(value));
        let (allowed, others): (Vec<_>, Vec<_>) =
            direct.partition(|it| allowance.version_lack(it.availability()).is_none());
        allowance.enabled = allowance.declare(allowed, all.enumerants());
        allowance.declare(others, all.enumerants());
        allowance
    }
}

impl<'t> Allowance<'_, 't> {
    /// Declares capabilities and those that they imply, and gives the ones that are new.
    fn declare(
        &mut self,
        mut pending: Vec<&'t Enumerant>,
        all: &'t [Enumerant],
    ) -> Vec<&'t Enumerant> {
        let mut new = Vec::new();
        while let Some(capability) = pending.pop() {
            if self.declared.contains(capability.name()) {
                continue;
            }
            self.declared.extend(capability.names());
            new.push(capability);
            for name in &capability.availability().capabilities {
                let by_alias = || all.iter().find(|it| it.aliases().contains(name));
                pending.extend(all.iter().find(|it| it.name() == name).or_else(by_alias));
            }
        }
        new
    }

    /// What a need calls for, if it is not allowed.
    pub fn lack(&self, need: &Need) -> Option<Lack<'t>> {
        let least = |least: SpecVersion| (self.version < least).then_some(Lack::Version(least));
        match need {
            Need::Op(op) if self.table.dialect() == "dxil" => {
                least(op.find(self.table)?.availability().version?)
            }
            Need::Op(op) => self.op_lack(op.find(self.table)?.availability()),
            Need::Extended { .. } => self.capability_lack(availability(need, self.table)?),
            Need::Enumerant { kind, value } => {
                self.enumerant_lack(kind, self.table.enumeration(kind)?.enumerant(*value)?)
            }
            Need::Extension(name) => least(extension_version(name, self.table)?),
            Need::Set(name) if sets::is_non_semantic(name) => {
                let is_supplied =
                    self.version >= NON_SEMANTIC_VERSION || self.has(NON_SEMANTIC_EXTENSION);
                (!is_supplied).then_some(Lack::Extension(NON_SEMANTIC_EXTENSION))
            }
            Need::Callee(..) if is_wide_atomic(need, self.table) => least(WIDE_ATOMICS),
            _ => None,
        }
    }

    fn op_lack(&self, available: &'t Availability) -> Option<Lack<'t>> {
        if self.has(AMD_BALLOT) && available.extensions.iter().any(|it| it == AMD_BALLOT) {
            return None;
        }
        let has_no_source = available.version.is_none() && available.extensions.is_empty();
        let lack = self.version_lack(available).or(has_no_source.then_some(Lack::Reserved));
        match lack {
            Some(Lack::LastVersion(_)) => lack,
            _ if self.comes_with_capability(available) => None,
            Some(Lack::Reserved) => self.capability_lack(available).or(lack),
            _ => lack.or_else(|| self.capability_lack(available)),
        }
    }

    fn enumerant_lack(&self, kind: &str, enumerant: &'t Enumerant) -> Option<Lack<'t>> {
        let available = enumerant.availability();
        // The values of these kinds are in constants, and an extension lists only their capability.
        let is_constant = matches!(kind, "Scope" | "MemorySemantics");
        if is_constant && self.comes_with_capability(available) {
            return None;
        }
        // The capabilities of a capability are those that it implies.
        let needs_no_capability = kind == CAPABILITY
            || MERE_MENTIONS.contains(&(kind, enumerant.name()))
            || (kind == "GroupOperation" && enumerant.value() <= 2 && self.has(AMD_BALLOT));
        let capability_lack = || self.capability_lack(available).filter(|_| !needs_no_capability);
        self.version_lack(available).or_else(capability_lack)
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
        let is_met = any_of.is_empty() || any_of.iter().any(|it| self.declared.contains(&**it));
        (!is_met).then_some(Lack::Capability(any_of))
    }

    /// Whether an enabled capability brings it. One that SPIR-V had earlier does not.
    fn comes_with_capability(&self, available: &Availability) -> bool {
        let is_as_new = |capability: &&&Enumerant| match capability.availability().version {
            None => true,
            Some(own) => available.version.is_some_and(|first| first <= own),
        };
        let mut names = self.enabled.iter().filter(is_as_new).flat_map(|it| it.names());
        names.any(|name| available.capabilities.iter().any(|it| it == name))
    }

    fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }
}

/// Whether some module may not have this need.
fn is_limited(need: &Need, table: &Table) -> bool {
    match need {
        Need::Extension(name) => extension_version(name, table).is_some(),
        Need::Set(name) => sets::is_non_semantic(name),
        Need::Callee(..) => is_wide_atomic(need, table),
        _ => availability(need, table).is_some_and(|it| {
            let is_from_the_start = it.version.is_some_and(|first| first.minor == 0);
            !is_from_the_start || it.last_version.is_some() || !it.capabilities.is_empty()
        }),
    }
}

fn availability<'t>(need: &Need, table: &'t Table) -> Option<&'t Availability> {
    match need {
        Need::Op(op) => Some(op.find(table)?.availability()),
        Need::Enumerant { kind, value } => {
            Some(table.enumeration(kind)?.enumerant(*value)?.availability())
        }
        Need::Extended { set, number, .. } => {
            Some(sets::imported(set, table)?.by_id(*number)?.availability())
        }
        _ => None,
    }
}

fn extension_version(name: &str, table: &Table) -> Option<SpecVersion> {
    let &(_, minor, since) = EXTENSION_VERSIONS.iter().find(|entry| entry.0 == name)?;
    sets::is_since(table, since).then_some(SpecVersion { major: 1, minor })
}

fn is_wide_atomic(need: &Need, table: &Table) -> bool {
    let Need::Callee(op, callee) = need else { return false };
    dxil::usage::split_callee(callee).1 == "i64"
        && op.find(table).is_some_and(|op| ATOMICS.contains(&op.name()))
}

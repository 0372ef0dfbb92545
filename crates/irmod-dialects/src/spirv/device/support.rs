//! What a device has: that which is stated of it, and that which Vulkan then requires.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use irmod_core::schema::SpecVersion;

use super::demand::Demand;
use super::registry::{self, Name};
use super::version::{self, VULKAN};

/// A device with this extension, such as one on top of Metal, has less than all of Vulkan.
const PORTABILITY_SUBSET: Name = "VK_KHR_portability_subset";

/// Every other device has these.
const OPTIONAL_IN_SUBSET: [Name; 3] =
    ["shaderSampleRateInterpolationFunctions", "tessellationIsolines", "tessellationPointMode"];

/// A limit's name, and the index in it if it has one number for each axis.
pub(super) type LimitKey = (Name, usize);

/// What a part of a profile says.
#[derive(Clone, Debug, Default)]
pub(super) struct Stated {
    pub present: BTreeSet<Name>,
    /// What is said to be false. Another part may yet require it.
    pub absent: BTreeSet<Name>,
    /// Those of them that the same part also says to be true.
    pub disputed: BTreeSet<Name>,
    pub limits: BTreeMap<LimitKey, u64>,
}

impl Stated {
    /// A version of Vulkan, and nothing else.
    pub fn version(vulkan: SpecVersion) -> Self {
        Self { present: version::names_up_to(vulkan).collect(), ..Self::default() }
    }

    /// A device has to meet both.
    pub fn add(&mut self, other: &Self) {
        self.present.extend(&other.present);
        self.absent.extend(&other.absent);
        self.disputed.extend(&other.disputed);
        for (&key, &value) in &other.limits {
            let limit = self.limits.entry(key).or_default();
            *limit = value.max(*limit);
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Support {
    pub names: BTreeSet<Name>,
    pub disputed: BTreeSet<Name>,
    pub limits: BTreeMap<LimitKey, u64>,
}

impl Support {
    pub fn new(stated: Stated) -> Self {
        let Stated { present, absent, disputed, limits } = stated;
        let can_be_enabled = |name: &Name| {
            let any_of = registry::requires(name);
            any_of.is_empty() || any_of.iter().any(|it| present.contains(it))
        };
        let mut names: BTreeSet<_> = present.iter().copied().filter(can_be_enabled).collect();
        if !present.contains(PORTABILITY_SUBSET) {
            names.extend(OPTIONAL_IN_SUBSET.into_iter().filter(|name| !absent.contains(name)));
        }
        loop {
            let count = names.len();
            for &(name, cases) in registry::IMPLIED {
                let is_required = cases.iter().any(|all| all.iter().all(|it| names.contains(it)));
                if is_required && !absent.contains(name) {
                    names.insert(name);
                }
            }
            if names.len() == count {
                return Self { names, disputed, limits };
            }
        }
    }

    /// What every device of a version of Vulkan has, or of any version.
    pub fn least(vulkan: Option<SpecVersion>) -> &'static Self {
        static BY_MINOR: [OnceLock<Support>; VULKAN.len()] = [const { OnceLock::new() }; _];
        let minor = vulkan.map_or(0, |it| it.minor).min(VULKAN.len() as u8 - 1);
        let stated = || Stated::version(SpecVersion { major: 1, minor });
        BY_MINOR[usize::from(minor)].get_or_init(|| Self::new(stated()))
    }

    pub fn supplies(&self, demand: &Demand) -> bool {
        demand.suppliers.iter().any(|name| self.names.contains(name))
    }
}

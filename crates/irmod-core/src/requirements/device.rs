//! Devices that have only some of a dialect's optional features.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::Deref;
use std::sync::Arc;

use super::cause::Cause;
use super::erased::Erased;
use super::reader::Reader;
use super::version::VersionLimit;
use crate::error::Result;
use crate::module::Module;

/// What a device, or each of a class of devices, is known to have. A Vulkan profile is one.
pub trait Device: Debug + Send + Sync {
    /// The dialect whose modules it runs.
    fn dialect(&self) -> &'static str;

    /// What reports call it.
    fn name(&self) -> &str;

    /// The newest version that it takes, unless [`causes`](Self::causes) sees to that.
    fn version_limit(&self) -> Option<VersionLimit> {
        None
    }

    /// What the module needs and the device lacks. Where that cannot be told, the cause is of the
    /// kind [`NotAssured`](super::CauseKind::NotAssured).
    fn causes(&self, module: &Module, reader: Reader<'_>) -> Result<Vec<Cause>>;

    /// What else could keep a module from running on it, each as a phrase for a report.
    fn not_judged(&self) -> Vec<String>;
}

/// A [`Device`] of any type. It compares and hashes as that type does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnyDevice(Erased<dyn Device>);

impl AnyDevice {
    /// Wraps a device.
    pub fn new(device: impl Device + Eq + Hash + 'static) -> Self {
        let device = Arc::new(device);
        Self(Erased { value: device.clone(), key: device })
    }
}

impl Deref for AnyDevice {
    type Target = dyn Device;

    fn deref(&self) -> &Self::Target {
        &*self.0.value
    }
}

/// Something that a module needs, and that not every device has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct OptionalFeature {
    /// What sort of thing it is, such as `capability`, `extension` or `limit`.
    pub kind: &'static str,
    /// Its name in a list of what a device has, such as `Float64`.
    pub name: String,
    /// The graphics API's names for what would supply it, such as `shaderFloat64`. Any one will do.
    pub supplied_by: Vec<String>,
    /// For a limit, the number that a device has to reach, if that can be told.
    pub at_least: Option<u64>,
    /// All of that, for people.
    pub message: String,
}

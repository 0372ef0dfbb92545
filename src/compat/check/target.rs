//! What modules have to run on.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::HashSet;
use irmod_core::requirements::{AnyDevice, DeviceText, VersionLimit};

use crate::dialects::{Plugin, Registry};
use crate::error::{Error, Result};

/// What modules have to run on: the newest version of a dialect that a driver takes, such as
/// `vulkan1.1` or `sm6.6`, or a device, as a Vulkan profile or a list describes it.
///
/// Each dialect has its own spellings. `str::parse` knows those of the built-in ones.
///
/// Each distinct device is kept until the program ends, in a few kilobytes, so that a target is `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Version(VersionLimit),
    Device(&'static AnyDevice),
}

impl Target {
    /// The target that `text` names. The first of these that fits is meant:
    ///
    /// - a version, such as `vulkan1.1`;
    /// - a file, as for [`read`](Self::read);
    /// - a file and one of its profiles, as in `roadmap.json#VP_KHR_roadmap_2022`;
    /// - a list, such as `Shader,Float64`.
    pub fn new(registry: &Registry, text: &str) -> Result<Self> {
        let dialects = || registry.plugins().filter_map(Plugin::requirements);
        if let Some(limit) = dialects().find_map(|dialect| dialect.parse_target(text)) {
            return Ok(Self(Kind::Version(limit)));
        }
        if Path::new(text).exists() {
            return Self::read(registry, text, None);
        }
        if let Some((path, profile)) = text.rsplit_once('#') {
            return Self::read(registry, path, Some(profile));
        }
        if let Some(target) = Self::of_device(registry, &DeviceText::new(text))? {
            return Ok(target);
        }
        let mut known: Vec<_> = dialects().filter_map(|it| it.describe_targets()).collect();
        known.push("a list of what a device has");
        Err(Error::invalid(format_args!(
            "{text:?} is neither a file, nor {}",
            known.join(", nor ")
        )))
    }

    /// The device in a Vulkan Profiles file, or in a file that lists what it has. `profile` chooses
    /// one of several profiles.
    pub fn read(
        registry: &Registry,
        path: impl AsRef<Path>,
        profile: Option<&str>,
    ) -> Result<Self> {
        let text = DeviceText::read(path.as_ref())?.with_profile(profile);
        if profile.is_some() && !text.is_json() {
            return Err(text.error(text.text(), "a profile is chosen, but this is no JSON object"));
        }
        Self::of_device(registry, &text)?.ok_or_else(|| match text.words().next() {
            Some(word) => text.unknown_word(word, "a capability, an extension or a feature flag"),
            None => text.error(text.text(), "the file has no profile, and lists nothing"),
        })
    }

    fn of_device(registry: &Registry, text: &DeviceText) -> Result<Option<Self>> {
        for plugin in registry.plugins() {
            let Some(requirements) = plugin.requirements() else { continue };
            if let Some(device) = requirements.read_device(text)? {
                return Ok(Some(Self(Kind::Device(keep(device)))));
            }
        }
        Ok(None)
    }

    /// The dialect that it is for.
    pub fn dialect(self) -> &'static str {
        match self.0 {
            Kind::Version(limit) => limit.dialect,
            Kind::Device(device) => device.dialect(),
        }
    }

    pub(super) fn limit(self) -> Option<VersionLimit> {
        match self.0 {
            Kind::Version(limit) => Some(limit),
            Kind::Device(device) => device.version_limit(),
        }
    }

    pub(super) fn device(self) -> Option<&'static AnyDevice> {
        match self.0 {
            Kind::Version(_) => None,
            Kind::Device(device) => Some(device),
        }
    }
}

/// Reading the same profile again takes no more memory.
fn keep(device: AnyDevice) -> &'static AnyDevice {
    static KEPT: LazyLock<Mutex<HashSet<&'static AnyDevice>>> = LazyLock::new(Mutex::default);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(same) = kept.get(&device) {
        return same;
    }
    let device = Box::leak(Box::new(device));
    kept.insert(device);
    device
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(&Registry::new(), text)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Version(limit) => write!(f, "{} {}", limit.noun, limit.version),
            Kind::Device(device) => f.write_str(device.name()),
        }
    }
}

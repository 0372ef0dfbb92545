//! What a SPIR-V module needs of a Vulkan device.
//!
//! A module makes `Demand`s, each with the names that would supply it, and a device has a set of
//! such names. A name is that of a Vulkan version, an extension, a feature, a property that is true,
//! or a bit of a mask.

mod amounts;
mod blocks;
mod code;
mod demand;
mod layout;
mod limits;
mod list;
mod profile;
mod registry;
mod stores;
mod support;
mod uses;
mod version;

use irmod_core::module::Module;
use irmod_core::requirements::{AnyDevice, DeviceText, OptionalFeature, Reader, VersionLimit};
use irmod_core::{Error, Result};

use super::interface::SpirvReflection;
use crate::interface::{Interface, Reflection};
use amounts::Amounts;
use code::Code;
use demand::Demand;
use list::List;
use profile::Profile;
use support::Support;
pub(super) use version::parse as parse_version;

pub(super) fn read(text: &DeviceText) -> Result<Option<AnyDevice>> {
    if text.is_json() {
        return Ok(Some(AnyDevice::new(Profile::read(text)?)));
    }
    Ok(List::read(text)?.map(AnyDevice::new))
}

/// What the module needs beyond that which the target's version of Vulkan requires of every device.
pub(super) fn optional_features(
    module: &Module,
    reader: Reader<'_>,
    target: Option<VersionLimit>,
) -> Result<Vec<OptionalFeature>> {
    let code = Code::of(module, reader)?;
    let mut demands = Vec::from_iter(Demand::version_of(module).filter(|_| target.is_none()));
    demands.extend(Demand::declared(&code, reader));
    // A module whose interface is beyond irmod's limits is not the worse for that.
    let (interface, amounts) = match measure(&code) {
        Ok((interface, amounts)) => (interface, Ok(amounts)),
        Err(error) => (Interface::default(), Err(error)),
    };
    uses::add(&code, &interface, &mut demands);
    let least = Support::least(target.and_then(|target| target.api_version));
    demands.retain(|demand| !least.supplies(demand));
    let mut features: Vec<_> = demands.iter().map(Demand::to_feature).collect();
    match amounts {
        Ok(amounts) => features.extend(amounts.beyond(least)),
        Err(error) => features.push(unknown_limits(&error)),
    }
    Ok(features)
}

fn measure(code: &Code<'_>) -> Result<(Interface, Amounts)> {
    let interface = SpirvReflection.interface(code.module)?;
    let amounts = Amounts::of(code, &interface)?;
    Ok((interface, amounts))
}

fn unknown_limits(error: &Error) -> OptionalFeature {
    OptionalFeature {
        kind: "limit",
        name: "unknown limits".to_owned(),
        supplied_by: Vec::new(),
        at_least: None,
        message: format!("irmod cannot tell what its resources need: {error}"),
    }
}

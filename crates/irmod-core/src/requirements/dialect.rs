//! What a dialect implements.

use super::compiler::Compiler;
use super::device::{AnyDevice, OptionalFeature};
use super::device_text::DeviceText;
use super::needs::Needs;
use super::reader::{Reader, VersionStyle};
use super::version::VersionLimit;
use crate::error::Result;
use crate::module::Module;
use crate::schema::{Schema, Table};

/// What a dialect's modules need of a release. Every method has a default, and the
/// [module's page](super) has an example.
pub trait Requirements: Send + Sync {
    /// All that a module needs, of any release. `reader` only settles what the module leaves open,
    /// such as an op that has no name.
    fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
        Needs::of(module, reader)
    }

    /// How messages speak of a module's version.
    fn version_style(&self) -> VersionStyle {
        VersionStyle::default()
    }

    /// The target that `text` names, if it is one of this dialect's.
    fn parse_target(&self, _text: &str) -> Option<VersionLimit> {
        None
    }

    /// What those are, for an error, as in "a shader model, such as 6.6".
    fn describe_targets(&self) -> Option<&'static str> {
        None
    }

    /// The device that a profile or a list describes. None if the text is for another dialect.
    fn read_device(&self, _text: &DeviceText) -> Result<Option<AnyDevice>> {
        Ok(None)
    }

    /// What a module needs that some devices of this `target` lack, or some of any if there is none.
    fn optional_features(
        &self,
        _module: &Module,
        _reader: Reader<'_>,
        _target: Option<VersionLimit>,
    ) -> Result<Vec<OptionalFeature>> {
        Ok(Vec::new())
    }

    /// The dialect's compiler, if it may refuse a file whose needs its release meets.
    fn compiler(&self) -> Option<&dyn Compiler> {
        None
    }
}

/// The requirements of a dialect that has none of its own.
#[derive(Clone, Copy, Debug)]
pub struct DefaultRequirements;

impl Requirements for DefaultRequirements {}

/// Why `release` does not accept a module. A dialect with requirements of its own can give this as
/// its [`NativeFormat::refusals`](crate::native::NativeFormat::refusals).
pub fn refusals(
    requirements: &dyn Requirements,
    module: &Module,
    schema: &Schema,
    release: &Table,
) -> Result<Vec<String>> {
    let reader = Reader::new(schema, release, requirements.version_style());
    let needs = requirements.needs(module, reader)?;
    let causes = match requirements.compiler() {
        Some(compiler) => compiler.causes(module, &needs, reader)?,
        None => needs.causes(reader, None),
    };
    Ok(causes.into_iter().map(|cause| cause.message).collect())
}

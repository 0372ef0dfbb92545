//! A Direct3D device, as a list of the feature flags that it has.

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::{Cause, CauseKind, Device, DeviceText, Reader, VersionLimit};

use super::flags::{Flag, Flags};
use super::shader_model::parse_target;
use crate::dxil::dialect::DIALECT;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct FlagList {
    name: String,
    flags: Flags,
    shader_model: Option<VersionLimit>,
}

impl FlagList {
    /// None if no word is a flag or a shader model.
    pub fn read(text: &DeviceText) -> Result<Option<Self>> {
        if !text.words().any(|word| Flags::parse(word).is_some() || parse_target(word).is_some()) {
            return Ok(None);
        }
        let mut list = Self { name: text.name().into(), flags: Flags(0), shader_model: None };
        for word in text.words() {
            if let Some(flags) = Flags::parse(word) {
                list.flags.0 |= flags.0;
                continue;
            }
            let Some(model) = parse_target(word) else {
                return Err(text.unknown_word(word, "a feature flag of DXIL, or a shader model"));
            };
            if list.shader_model.replace(model).is_some() {
                return Err(text.error(word, "the list has a shader model already"));
            }
        }
        Ok(Some(list))
    }

    fn cause(&self, flag: Flag) -> Cause {
        let feature = flag.to_feature();
        let message = format!("the module needs {}, which {} lacks", feature.message, self.name);
        let mut cause = Cause::new(CauseKind::MissingFeature, message);
        cause.op = Some(feature.name);
        cause.id = Some(flag.0);
        cause
    }
}

impl Device for FlagList {
    fn dialect(&self) -> &'static str {
        DIALECT
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn version_limit(&self) -> Option<VersionLimit> {
        self.shader_model
    }

    fn causes(&self, module: &Module, _: Reader<'_>) -> Result<Vec<Cause>> {
        let Some(needed) = Flags::of(module)? else {
            let message = "the module has no SFI0 part, so its feature flags are unknown";
            return Ok(vec![Cause::new(CauseKind::NotAssured, message)]);
        };
        let lacking = Flags(needed.0 & !self.flags.0);
        Ok(lacking.iter().map(|flag| self.cause(flag)).collect())
    }

    fn not_judged(&self) -> Vec<String> {
        let no_model = self.shader_model.is_none().then_some("the shader model: the list has none");
        let no_flag = "what has no flag: the tiers for mesh shaders, ray tracing, work graphs and \
                       resource binding, and wave sizes";
        no_model.into_iter().chain([no_flag]).map(str::to_owned).collect()
    }
}

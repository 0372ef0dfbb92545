//! What a DXIL module needs of a release.

mod callee;
mod flag_list;
mod flags;
mod need;
mod shader_model;
mod usage;

use std::collections::BTreeSet;

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::{AnyDevice, DeviceText, OptionalFeature};
use irmod_core::requirements::{Match, Needs, OpNeed, Reader, Requirements};
use irmod_core::requirements::{VersionLimit, VersionStyle};

use flag_list::FlagList;
use flags::{Flag, Flags};
use need::{Detail, DxilNeed};
use shader_model::{MAJOR_OVER_DXIL, NOUN, ShaderModel};
use usage::Usage;

pub(super) struct DxilRequirements;

impl Requirements for DxilRequirements {
    /// An op with no name is left so. Its callee names its class, which holds it against every
    /// release at once.
    fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
        let mut needs = Needs::of_ops(module, reader, Match::Id)?;
        let details = details(Usage::of(module)?);
        needs.set_declarations(ShaderModel::of(module, needs.ops(), &details, reader)?);
        needs.add_all(details);
        Ok(needs)
    }

    fn version_style(&self) -> VersionStyle {
        let spell = |version| format!("{}.{}", version / 100 + MAJOR_OVER_DXIL, version % 100);
        VersionStyle { noun: NOUN, spell }
    }

    fn parse_target(&self, text: &str) -> Option<VersionLimit> {
        shader_model::parse_target(text)
    }

    fn read_device(&self, text: &DeviceText) -> Result<Option<AnyDevice>> {
        Ok(FlagList::read(text)?.map(AnyDevice::new))
    }

    fn optional_features(
        &self,
        module: &Module,
        _: Reader<'_>,
        _: Option<VersionLimit>,
    ) -> Result<Vec<OptionalFeature>> {
        let flags = Flags::of(module)?.unwrap_or_default();
        Ok(flags.iter().map(Flag::to_feature).collect())
    }

    fn describe_targets(&self) -> Option<&'static str> {
        Some("a shader model, such as 6.6")
    }
}

/// In the order of their causes: by sort of detail, and then by op.
fn details(usage: Usage<'_>) -> Vec<DxilNeed> {
    let need = |op, detail| DxilNeed { op: OpNeed::new(op, Match::Id), detail };
    let mut arguments = BTreeSet::new();
    let mut callees = BTreeSet::new();
    for (op, callee, count) in usage.callees {
        if op.name.is_none() {
            arguments.insert(need(op, Detail::Arguments(callee.clone(), count)));
        }
        callees.insert(need(op, Detail::Callee(callee)));
    }
    let stages: BTreeSet<_> =
        usage.stages.into_iter().map(|(op, stage)| need(op, Detail::Stage(stage))).collect();
    arguments.into_iter().chain(callees).chain(stages).collect()
}

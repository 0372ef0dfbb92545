//! What a DXIL module needs of a release.

mod callee;
mod need;
mod shader_model;
mod usage;

use std::collections::BTreeSet;

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::{Match, Needs, OpNeed, Reader, Requirements};
use irmod_core::requirements::{VersionLimit, VersionStyle};

use super::dialect::DIALECT;
use crate::target::split_target;
use need::{Detail, DxilNeed};
use shader_model::{MAJOR_OVER_DXIL, ShaderModel};
use usage::Usage;

const NOUN: &str = "shader model";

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
        let (prefix, version) = split_target(text)?;
        if version.major != 6 || !matches!(prefix.as_str(), "" | "sm") {
            return None;
        }
        let module_version = version.number() - 100 * MAJOR_OVER_DXIL;
        Some(VersionLimit { dialect: DIALECT, noun: NOUN, version, module_version })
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

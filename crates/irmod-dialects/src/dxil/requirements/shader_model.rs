//! Whether a module's shader model, or a target's, has the ops that it uses.

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::VersionLimit;
use irmod_core::requirements::{Cause, CauseKind, Declarations, Need, OpNeed, Reader};
use irmod_core::schema::{SpecVersion, Table};

use super::need::{Detail, DxilNeed};
use super::usage;
use crate::dxil::dialect::DIALECT;
use crate::target::split_target;

pub(super) const NOUN: &str = "shader model";

/// Shader model 6.n goes with DXIL 1.n.
pub(super) const MAJOR_OVER_DXIL: u64 = 5;

const FIRST_MODEL: SpecVersion = SpecVersion { major: 6, minor: 0 };

/// The ops whose 64-bit overloads came later than they did.
const ATOMICS: [&str; 2] = ["AtomicBinOp", "AtomicCompareExchange"];
const WIDE_ATOMICS: SpecVersion = SpecVersion { major: 6, minor: 6 };

/// A module's shader model, and those of its needs that not every model has.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct ShaderModel {
    model: Option<SpecVersion>,
    limited: Vec<Limited>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Limited {
    Op(OpNeed),
    WideAtomic(DxilNeed),
}

impl Limited {
    fn need(&self) -> &dyn Need {
        match self {
            Self::Op(need) => need,
            Self::WideAtomic(need) => need,
        }
    }

    /// The first model that has it, if `table` tells.
    fn first_model(&self, table: &Table) -> Option<SpecVersion> {
        match self {
            Self::Op(op) => op.find(table)?.availability().version,
            Self::WideAtomic(need) => is_wide_atomic(need, table).then_some(WIDE_ATOMICS),
        }
    }
}

impl ShaderModel {
    pub fn of(
        module: &Module,
        ops: &[OpNeed],
        details: &[DxilNeed],
        reader: Reader<'_>,
    ) -> Result<Self> {
        let mut limited = Vec::new();
        for op in ops {
            if reader.own_and_latest().any(|table| may_be_later(op, table)) {
                limited.push(Limited::Op(op.clone()));
            }
        }
        for need in details {
            if reader.own_and_latest().any(|table| is_wide_atomic(need, table)) {
                limited.push(Limited::WideAtomic(need.clone()));
            }
        }
        // The container is read only if its answer matters.
        let of_container = if limited.is_empty() { None } else { usage::shader_model(module)? };
        let of_header = module.header().version.and_then(model_of_dxil_version);
        Ok(Self { model: of_container.or(of_header), limited })
    }
}

impl Declarations for ShaderModel {
    fn faults(&self, reader: Reader<'_>) -> Vec<Cause> {
        let Some(model) = self.model else { return Vec::new() };
        let fault = |limited: &Limited| {
            let first = limited.first_model(reader.table).filter(|&first| first > model)?;
            let problem = format!("needs shader model {first}, and the module is for {model}");
            Some(limited.need().subject(reader).cause(CauseKind::Version, problem))
        };
        self.limited.iter().filter_map(fault).collect()
    }

    fn beyond_target(&self, target: SpecVersion, reader: Reader<'_>) -> Vec<Cause> {
        let cause = |limited: &Limited| {
            let is_known = limited.need().is_met(reader.table);
            let table = if is_known { reader.table } else { reader.schema.latest() };
            let first = limited.first_model(table).filter(|&first| first > target)?;
            let problem = format!("needs shader model {first}, and the target is {target}");
            Some(limited.need().subject(reader).cause(CauseKind::Target, problem))
        };
        self.limited.iter().filter_map(cause).collect()
    }
}

/// A target such as `6.6` or `sm_6_6`.
pub(super) fn parse_target(text: &str) -> Option<VersionLimit> {
    let (prefix, version) = split_target(text)?;
    if version.major != 6 || !matches!(prefix.as_str(), "" | "sm") {
        return None;
    }
    let module_version = version.number() - 100 * MAJOR_OVER_DXIL;
    Some(VersionLimit { dialect: DIALECT, noun: NOUN, version, module_version, api_version: None })
}

fn model_of_dxil_version(version: u64) -> Option<SpecVersion> {
    SpecVersion::from_number(version.checked_add(100 * MAJOR_OVER_DXIL)?)
}

/// Whether the op may have come after the first model. The first tables do not say.
fn may_be_later(op: &OpNeed, table: &Table) -> bool {
    let Some(op) = op.find(table) else { return false };
    op.availability().version.is_none_or(|first| first > FIRST_MODEL)
}

fn is_wide_atomic(need: &DxilNeed, table: &Table) -> bool {
    let is_wide = matches!(&need.detail, Detail::Callee(callee) if callee.overload() == "i64");
    is_wide && need.op.find(table).is_some_and(|op| ATOMICS.contains(&op.name()))
}

//! What a SPIR-V module needs of a release.

mod allowance;
mod declarations;
mod known;
mod need;
mod shape;
mod usage;

use std::collections::BTreeSet;

use irmod_core::Result;
use irmod_core::limits;
use irmod_core::module::{Module, StoredOp};
use irmod_core::requirements::{AnyDevice, DeviceText, OptionalFeature};
use irmod_core::requirements::{Match, Needs, OpNeed, Reader, Requirements};
use irmod_core::requirements::{UndecodedOp, VersionLimit, VersionStyle};

use super::{device, sets};
use declarations::SpirvDeclarations;
use known::Known;
use need::SpirvNeed;
use usage::Usage;

/// A file does not say which revision of an op it means, so its words are judged instead.
const MATCHING: Match = Match::IdInAnyRevision;

pub(super) struct SpirvRequirements;

impl Requirements for SpirvRequirements {
    fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
        let module = reader.schema.name_ops(module, reader.table)?;
        let mut needs = Needs::of_ops(&module, reader, MATCHING)?;

        let blocks = module.blocks()?;
        let others = Known::with(reader.schema, reader.table, |known| {
            let usage = Usage::of(&module, &blocks, known);
            for &opcode in &usage.nested_ops {
                needs.add_op(OpNeed::new(StoredOp::unnamed(opcode), MATCHING));
            }
            let misfits = usage.misfits.iter().map(|&op| UndecodedOp(OpNeed::new(op, MATCHING)));
            needs.add_all(misfits.collect::<BTreeSet<_>>());
            beyond_ops(usage)
        });
        let others = others.map_err(|error| module.blame(error))?;
        needs.set_declarations(SpirvDeclarations::new(&module, needs.ops(), &others, reader));
        needs.add_all(others);
        Ok(needs)
    }

    fn version_style(&self) -> VersionStyle {
        let spell = |version| format!("{}.{}", version / 100, version % 100);
        VersionStyle { noun: "SPIR-V version", spell }
    }

    fn parse_target(&self, text: &str) -> Option<VersionLimit> {
        device::parse_version(text)
    }

    fn read_device(&self, text: &DeviceText) -> Result<Option<AnyDevice>> {
        device::read(text)
    }

    fn optional_features(
        &self,
        module: &Module,
        reader: Reader<'_>,
        target: Option<VersionLimit>,
    ) -> Result<Vec<OptionalFeature>> {
        device::optional_features(module, reader, target)
    }

    fn describe_targets(&self) -> Option<&'static str> {
        Some("a SPIR-V version, such as 1.3 or vulkan1.1")
    }
}

/// Sorted, each once.
fn beyond_ops(usage: Usage<'_>) -> Result<Vec<SpirvNeed>> {
    let mut needs = Vec::with_capacity(usage.enumerants.len() + usage.extended.len());
    for (kind, value) in usage.enumerants {
        needs.push(SpirvNeed::Enumerant { kind: kind.into(), value });
    }
    for (opcode, tokens) in usage.shapes {
        needs.push(SpirvNeed::Operands { opcode, tokens });
    }
    needs.extend(usage.extensions.into_iter().map(SpirvNeed::Extension));
    for name in usage.sets.values() {
        limits::check_op_name(name)?;
        needs.push(SpirvNeed::Set(name.clone()));
    }
    for (import, number, tokens) in usage.extended {
        let set = &usage.sets[&import];
        if !sets::is_non_semantic(set) {
            needs.push(SpirvNeed::Extended { set: set.clone(), number, tokens });
        }
    }
    needs.sort_unstable();
    needs.dedup();
    Ok(needs)
}

//! The causes against a module that uses more than it declares, or than a target has.

use irmod_core::module::Module;
use irmod_core::requirements::{Cause, CauseKind, Declarations, Need, OpNeed, Reader};
use irmod_core::schema::SpecVersion;

use super::allowance::{self, Allowance, Declared, Lack};
use super::need::SpirvNeed;

/// What one module declares, and those of its needs that not every module may have.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct SpirvDeclarations {
    version: Option<SpecVersion>,
    declared: Declared,
    limited: Vec<Limited>,
    has_instructions: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Limited {
    Op(OpNeed),
    Other(SpirvNeed),
}

impl Limited {
    fn need(&self) -> &dyn Need {
        match self {
            Self::Op(need) => need,
            Self::Other(need) => need,
        }
    }

    fn lack<'t>(&self, allowance: &Allowance<'_, 't>) -> Option<Lack<'t>> {
        match self {
            Self::Op(need) => allowance.lack_of_op(need),
            Self::Other(need) => allowance.lack(need),
        }
    }
}

impl SpirvDeclarations {
    pub fn new(module: &Module, ops: &[OpNeed], others: &[SpirvNeed], reader: Reader<'_>) -> Self {
        let tables: Vec<_> = reader.own_and_latest().collect();
        let mut limited = Vec::new();
        for op in ops {
            if tables.iter().any(|table| allowance::is_op_limited(op, table)) {
                limited.push(Limited::Op(op.clone()));
            }
        }
        for need in others {
            if tables.iter().any(|table| allowance::is_limited(need, table)) {
                limited.push(Limited::Other(need.clone()));
            }
        }
        Self {
            version: module.header().version.and_then(SpecVersion::from_number),
            declared: Declared::among(others),
            limited,
            has_instructions: !module.is_empty(),
        }
    }
}

impl Declarations for SpirvDeclarations {
    fn faults(&self, reader: Reader<'_>) -> Vec<Cause> {
        if !self.has_instructions {
            return vec![Cause::new(CauseKind::Container, "the file ends after its header")];
        }
        let Some(version) = self.version else { return Vec::new() };
        let allowance = Allowance::new(&self.declared, reader.table, version);
        let mut causes = Vec::new();
        for limited in &self.limited {
            let Some(lack) = limited.lack(&allowance) else { continue };
            let (kind, problem) = match lack {
                Lack::Version(_) | Lack::LastVersion(_) => {
                    (CauseKind::Version, format!("needs {lack}, and the module is for {version}"))
                }
                Lack::Extension(_) | Lack::Capability(_) => {
                    (CauseKind::Undeclared, format!("needs {lack}"))
                }
                Lack::Reserved => {
                    (CauseKind::ReservedOp, format!("is reserved in {}", reader.table))
                }
            };
            causes.push(limited.need().subject(reader).cause(kind, problem));
        }
        causes
    }

    fn beyond_target(&self, target: SpecVersion, reader: Reader<'_>) -> Vec<Cause> {
        let own = Allowance::new(&self.declared, reader.table, target);
        let latest = Allowance::new(&self.declared, reader.schema.latest(), target);
        let mut causes = Vec::new();
        for limited in &self.limited {
            // Of what the reader lacks, only a later grammar can tell the version.
            let allowance = if limited.need().is_met(reader.table) { &own } else { &latest };
            if let Some(lack @ (Lack::Version(_) | Lack::Extension(_))) = limited.lack(allowance) {
                let problem = format!("needs {lack}, and the target is {target}");
                causes.push(limited.need().subject(reader).cause(CauseKind::Target, problem));
            }
        }
        causes
    }
}

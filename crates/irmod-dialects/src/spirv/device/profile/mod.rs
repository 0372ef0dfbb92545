//! A Vulkan profile: what each of a class of devices has.

mod block;
mod excess;
mod file;
mod gather;

use std::collections::BTreeSet;

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::{Cause, CauseKind, Device, DeviceText, Reader};

use super::amounts::Amounts;
use super::code::Code;
use super::demand::Demand;
use super::limits::Limit;
use super::support::{LimitKey, Stated, Support};
use super::uses;
use crate::interface::Reflection;
use crate::spirv::dialect::DIALECT;
use crate::spirv::interface::SpirvReflection;
use excess::Allowed;
use file::File;
use gather::Gathered;

const NOT_JUDGED: [&str; 2] = [
    "what the host chooses: specialization constants, the lengths of unsized arrays, and whole pipelines",
    "formats, matrix and tensor shapes, and limits on varyings, offsets and payloads",
];

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Profile {
    name: String,
    /// What every device has.
    common: Support,
    /// From each of these, a device has at least one. Each includes what is common.
    choices: Vec<Vec<Support>>,
    /// The required profiles that were not found.
    missing: BTreeSet<String>,
}

impl Profile {
    pub fn read(text: &DeviceText) -> Result<Self> {
        let file = File::new(text)?;
        let name = file.chosen()?;
        let Gathered { common, choices, missing } = Gathered::of(&file, name)?;
        let with_common = |mut alternative: Stated| {
            alternative.add(&common);
            Support::new(alternative)
        };
        let choices = choices.into_iter().map(|it| it.into_iter().map(with_common).collect());
        let choices = choices.collect();
        Ok(Self { name: name.into(), common: Support::new(common), choices, missing })
    }

    /// A shader has to run whichever alternative a device has.
    fn supplies(&self, demand: &Demand) -> bool {
        let in_each = |choice: &Vec<Support>| choice.iter().all(|it| it.supplies(demand));
        self.common.supplies(demand) || self.choices.iter().any(in_each)
    }

    /// The number that the profile states for every device, whichever alternatives that has.
    fn stated(&self, key: LimitKey) -> Option<u64> {
        let of = |support: &Support| support.limits.get(&key).copied();
        let in_each = |choice: &Vec<Support>| choice.iter().map(of).min().flatten();
        self.choices.iter().map(in_each).fold(of(&self.common), Option::max)
    }

    fn allowed(&self, limit: Limit) -> Allowed {
        Allowed {
            limit,
            stated: self.stated((limit.name, limit.axis.unwrap_or(0))),
            required: limit.required_of(&self.common),
            after_bind: limit.after_bind.and_then(|name| self.stated((name, 0))),
        }
    }

    fn cause(&self, demand: &Demand) -> Cause {
        let mut cause = demand.cause(&self.name);
        if let Some(name) = demand.suppliers.iter().find(|it| self.common.disputed.contains(*it)) {
            cause.kind = CauseKind::NotAssured;
            cause.message += &format!(" or has: it gives {name} in one struct and not in another");
        } else if self.choices.iter().flatten().any(|alternative| alternative.supplies(demand)) {
            cause.message += " in some of its alternatives";
        }
        if demand.suppliers.is_empty() { cause } else { self.doubt_if_incomplete(cause) }
    }

    /// A profile that was not found can only add to what a device has.
    fn doubt_if_incomplete(&self, mut cause: Cause) -> Cause {
        if let Some(name) = self.missing.first() {
            cause.kind = CauseKind::NotAssured;
            cause.message += &format!(", but the required profile {name} was not found");
        }
        cause
    }
}

impl Device for Profile {
    fn dialect(&self) -> &'static str {
        DIALECT
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn causes(&self, module: &Module, reader: Reader<'_>) -> Result<Vec<Cause>> {
        let code = Code::of(module, reader)?;
        let mut demands = Vec::from_iter(Demand::version_of(module));
        demands.extend(Demand::declared(&code, reader));
        let interface = SpirvReflection.interface(module)?;
        uses::add(&code, &interface, &mut demands);
        let unmet = demands.iter().filter(|demand| !self.supplies(demand));
        let mut causes: Vec<_> = unmet.map(|demand| self.cause(demand)).collect();

        for (limit, amount) in Amounts::of(&code, &interface)?.0 {
            let excess = self.allowed(limit).cause(amount, &self.name);
            causes.extend(excess.map(|cause| self.doubt_if_incomplete(cause)));
        }
        Ok(causes)
    }

    fn not_judged(&self) -> Vec<String> {
        let missing = self.missing.iter().map(|name| {
            format!("the required profile {name}: put its file in the same folder as this one's")
        });
        missing.chain(NOT_JUDGED.map(str::to_owned)).collect()
    }
}

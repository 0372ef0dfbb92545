//! Which samplers have to compare depths. A sampler's type does not say, so its uses must.

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::comparison::{Node, follow};
use irmod_core::module::{InstId, View};

use super::declarations::{is_variable, opcode};
use super::numbers::op;

/// A sampler is a few steps from its use.
const MOST_STEPS: usize = 16;

pub(super) struct Samplers {
    some_compare: bool,
    /// By variable. None for one that is used in both ways.
    compares: HashMap<InstId, Option<bool>>,
}

impl Samplers {
    pub fn of(view: &View<()>) -> Result<Self> {
        let is_comparison = |opcode| op::DEPTH_SAMPLES.contains(&opcode);
        let some_compare = view.ops().any(|(op, ..)| op.id.is_some_and(is_comparison));
        let mut all = Self { some_compare, compares: HashMap::default() };
        if !some_compare {
            return Ok(all);
        }
        for inst in view.instructions()? {
            let compares = is_comparison(opcode(inst));
            if (compares || op::PLAIN_SAMPLES.contains(&opcode(inst)))
                && let Some(variable) = sampler_of(inst)
            {
                let known = all.compares.entry(variable).or_insert(Some(compares));
                *known = known.filter(|&known| known == compares);
            }
        }
        Ok(all)
    }

    /// `declared` is what the type of a combined image and sampler says.
    pub fn compares(&self, variable: InstId, declared: Option<bool>) -> Option<bool> {
        match self.compares.get(&variable) {
            Some(&traced) => traced,
            None => declared.or((!self.some_compare).then_some(false)),
        }
    }
}

/// None if it is a function's parameter.
fn sampler_of(sample: Node<'_>) -> Option<InstId> {
    let mut inst = follow(sample, 0)?;
    for _ in 0..MOST_STEPS {
        inst = match opcode(inst) {
            op::SAMPLED_IMAGE => follow(inst, 1)?,
            op::LOAD | op::COPY_OBJECT | op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN => {
                follow(inst, 0)?
            }
            _ => break,
        };
    }
    is_variable(inst).then(|| inst.id())
}

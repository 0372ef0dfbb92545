//! Holding what a module uses against one limit of a profile.

use irmod_core::requirements::{Cause, CauseKind};

use crate::spirv::device::amounts::Amount;
use crate::spirv::device::limits::Limit;

pub(super) struct Allowed {
    pub limit: Limit,
    /// What the profile says.
    pub stated: Option<u64>,
    /// What its version of Vulkan requires.
    pub required: u64,
    /// What the profile says for sets that are updated after binding.
    pub after_bind: Option<u64>,
}

impl Allowed {
    /// None if the amount is sure to be within the limit.
    pub fn cause(&self, amount: Amount, profile: &str) -> Option<Cause> {
        let Limit { name, unit, .. } = self.limit;
        let allowed = self.stated.unwrap_or(self.required);
        if amount.most.is_some_and(|most| most <= allowed) {
            return None;
        }
        let spelled = self.limit.spelled();
        let has = match self.stated {
            Some(stated) => format!("{profile} has {spelled} = {stated}"),
            None => format!("{profile} does not state {spelled}, which may be {allowed}"),
        };
        let is_beyond = amount.least > allowed;
        let mut message = match amount.most {
            _ if is_beyond => format!("the module needs {} {unit}, and {has}", amount.least),
            Some(most) => format!("with padding, the module may need {most} {unit}, and {has}"),
            None => format!("irmod cannot tell how many {unit} the module needs, and {has}"),
        };
        let fits_after_bind = is_beyond && self.after_bind.is_some_and(|it| amount.least <= it);
        if fits_after_bind {
            message += " unless the host's sets are made with UPDATE_AFTER_BIND";
        }
        let is_certain = is_beyond && self.stated.is_some() && !fits_after_bind;
        let kind = if is_certain { CauseKind::Limit } else { CauseKind::NotAssured };
        let mut cause = Cause::new(kind, message);
        cause.op = Some(name.to_owned());
        Some(cause)
    }
}

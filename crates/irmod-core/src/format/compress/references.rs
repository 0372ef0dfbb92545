//! How references are coded.
//!
//! A *scope* is a function, roughly: an instruction with children, near the top of the forest. A
//! near target is a distance. Any other joins the scope's list on first use, and is from then on
//! its place in that list. So two functions that differ only in their types have equal codes. A
//! first use in a scope is a place in the module's list, or failing that a step from a recent
//! target.

use super::streams::{Readers, Stream, Writers};
use crate::error::{Error, Result};
use crate::module::InstId;
use crate::wire::{step, take_step};

const NULL: u32 = 0;
/// The target's place in the module's list follows.
const LISTED: u32 = 1;
/// Three codes, one for each base. A step follows, and the target joins both lists.
const NEW: u32 = 2;
/// Likewise, but the target joins neither.
const ONCE: u32 = 5;
/// From here, even codes are places in the scope's list and odd ones are distances.
const SHORT: u32 = 8;

/// The longest distance that the encoder uses, as a folded step.
const NEAR: u32 = 59;

/// Slots beyond this share the last one's history.
const SLOTS: usize = 4;

/// Where a reference is.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub position: u32,
    pub op: u32,
    /// 0 for the type, and from 1 for the operands.
    pub slot: usize,
}

impl Site {
    fn stream(self) -> Stream {
        if self.slot == 0 { Stream::Types } else { Stream::References }
    }
}

/// What encoder and decoder both know.
pub struct History {
    module_list: Vec<u32>,
    scope_list: Vec<u32>,
    /// The last target that was coded as a step, for each op and slot.
    by_slot: Vec<[u32; SLOTS]>,
    len: u32,
}

impl History {
    pub fn new(op_count: usize, len: usize) -> Self {
        let by_slot = vec![[0; SLOTS]; op_count];
        Self { module_list: Vec::new(), scope_list: Vec::new(), by_slot, len: len as u32 }
    }

    pub fn enter_scope(&mut self) {
        self.scope_list.clear();
    }

    fn last_in_slot(&mut self, site: Site) -> &mut u32 {
        &mut self.by_slot[site.op as usize][site.slot.min(SLOTS - 1)]
    }

    fn bases(&mut self, site: Site) -> [u32; 3] {
        [*self.last_in_slot(site), self.module_list.last().copied().unwrap_or(0), site.position]
    }

    fn record_step(&mut self, site: Site, target: u32, is_new: bool) {
        *self.last_in_slot(site) = target;
        if is_new {
            self.module_list.push(target);
            self.scope_list.push(target);
        }
    }

    #[inline(always)]
    pub fn decode(&mut self, streams: &mut Readers<'_>, site: Site) -> Result<Option<InstId>> {
        let code = streams.get(site.stream()).u32()?;
        let target = match code.checked_sub(SHORT) {
            Some(short) => {
                // Both, and then a choice: which of the two it is cannot be predicted.
                let listed = self.scope_list.get(short as usize / 2).copied().unwrap_or(u32::MAX);
                let near = take_step(site.position, short / 2);
                std::hint::select_unpredictable(short % 2 == 0, listed, near)
            }
            None if code == NULL => return Ok(None),
            None => self.decode_far(code, streams.get(Stream::Targets).u32()?, site),
        };
        if target >= self.len {
            return Err(Error::malformed("a reference leads to no instruction"));
        }
        Ok(Some(InstId::at(target)))
    }

    fn decode_far(&mut self, code: u32, value: u32, site: Site) -> u32 {
        if code == LISTED {
            let target = self.module_list.get(value as usize).copied().unwrap_or(u32::MAX);
            self.scope_list.push(target);
            return target;
        }
        let target = take_step(self.bases(site)[(code - NEW) as usize % 3], value);
        self.record_step(site, target, code < ONCE);
        target
    }
}

/// Chooses among the codes. Any choice decodes; these are the ones that measure best.
pub(super) struct Encoder {
    history: History,
    /// For each instruction, where it is or last was in the module's list and the scope's.
    places: Vec<[u32; 2]>,
    /// For each instruction, how many references to it are still to come.
    uses: Vec<u32>,
    scope: std::ops::Range<u32>,
}

impl Encoder {
    pub fn new(op_count: usize, uses: Vec<u32>) -> Self {
        let history = History::new(op_count, uses.len());
        Self { history, places: vec![[0; 2]; uses.len()], uses, scope: 0..0 }
    }

    pub fn enter_scope(&mut self, scope: std::ops::Range<u32>) {
        self.history.enter_scope();
        self.scope = scope;
    }

    pub fn encode(&mut self, streams: &mut Writers, site: Site, target: Option<InstId>) {
        let Some(target) = target.map(InstId::position) else {
            return streams.put(site.stream(), NULL);
        };
        let history = &mut self.history;
        let [in_module, in_scope] = &mut self.places[target as usize];
        let distance = step(site.position, target);
        let from_scope = self.scope.contains(&site.position);
        let is_local = from_scope && self.scope.contains(&target);
        self.uses[target as usize] -= 1;

        if history.scope_list.get(*in_scope as usize) == Some(&target) {
            return streams.put(site.stream(), SHORT + 2 * *in_scope);
        }
        if is_local && distance <= NEAR {
            return streams.put(site.stream(), SHORT + 2 * distance + 1);
        }
        *in_scope = history.scope_list.len() as u32;
        if history.module_list.get(*in_module as usize) == Some(&target) {
            history.scope_list.push(target);
            streams.put(site.stream(), LISTED);
            return streams.put(Stream::Targets, *in_module);
        }
        *in_module = history.module_list.len() as u32;
        // A name or a decoration comes long before its target's real uses.
        let is_annotation = !from_scope && target > site.position;
        let is_new = self.uses[target as usize] > 0 && !is_annotation;
        let steps = history.bases(site).map(|base| step(base, target));
        let base = match () {
            _ if is_local => 2,
            _ if is_annotation => 0,
            _ => (0..3).min_by_key(|&base| steps[base]).expect("three bases"),
        };
        streams.put(site.stream(), if is_new { NEW } else { ONCE } + base as u32);
        streams.put(Stream::Targets, steps[base]);
        history.record_step(site, target, is_new);
    }
}

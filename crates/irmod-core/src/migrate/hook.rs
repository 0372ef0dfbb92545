//! A step of a migration that is written in Rust.

use std::sync::Arc;

use crate::error::Result;
use crate::module::{Builder, Inst, Op};
use crate::schema::OpDef;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Up,
    Down,
}

pub(super) type HookFn = dyn Fn(Inst<'_, Op<'_>>, &mut Builder<'_>) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(super) struct Hook<'s> {
    /// The index of the earlier of its two releases.
    pub release: usize,
    pub direction: Direction,
    pub op: &'s OpDef,
    pub run: Arc<HookFn>,
}

//! A schema as plain data, and its parser.
//!
//! `build.rs` compiles this folder too, so it imports nothing else from the crate.

mod enums;
mod fields;
mod fit;
mod history;
mod kind;
mod lazy;
mod migration;
mod op;
mod operand;
mod parse;
mod value;
mod weight;

pub use enums::{EnumDef, Enumerant};
pub(crate) use fit::{Fit, overload_position};
pub(crate) use history::{Conventions, History, Release, Slot, SlotKind};
pub(crate) use kind::Kind;
pub(crate) use migration::{Constant, Source};
pub use op::{Availability, Version};
pub(crate) use op::{Op, Spot, Traits};
pub(crate) use operand::is_positional;
pub use operand::{OperandDef, Quantifier};
pub(crate) use parse::{RELEASED, UNRELEASED, check_release_name, numbered, parse};
pub use value::ParseError;
pub(crate) use value::{Mistake, Node};

//! A schema as plain data.

mod derived;
mod enums;
mod fit;
mod history;
mod kind;
pub(crate) mod lazy;
mod migration;
mod op;
mod operand;
pub(crate) mod packed;
mod parse_error;
mod version_range;

pub use derived::{LIST, NO_VERSION, carries_over};
pub use enums::{EnumDef, Enumerant};
pub use fit::{Fit, overload_position};
pub use history::{Change, Conventions, History, Release, Slot, SlotKind, Snapshot};
pub use history::{RELEASED, UNRELEASED};
pub use kind::{AdoptedKinds, Integer, Kind, split_arguments, split_signature};
pub use migration::{Constant, Migration, OperandSource, Renumbering, Rewrite};
pub use op::{Availability, SpecVersion};
pub use op::{Op, Spot, Traits};
pub(crate) use operand::is_positional;
pub use operand::{OperandDef, Quantifier};
pub use parse_error::ParseError;
pub use version_range::{DialectVersion, VersionRange};

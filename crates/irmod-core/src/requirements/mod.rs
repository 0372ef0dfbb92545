//! What a module needs of a release.
//!
//! A module needs its version and its ops, and irmod works those out for any dialect. If your modules
//! need more, describe it as a [`Need`], and find it in your [`Requirements`]. Here a literal may be
//! wider than 32 bits only in a release whose `number` has the flag `wide`:
//!
//! ```
//! use irmod_core::requirements::{Need, Needs, Reader, Requirements, Subject};
//! use irmod_core::{Module, Operand, Result, Table};
//!
//! #[derive(Debug, PartialEq, Eq, Hash)]
//! struct WideNumbers;
//!
//! impl Need for WideNumbers {
//!     fn is_met(&self, table: &Table) -> bool {
//!         table.op("number").is_ok_and(|op| op.flags().iter().any(|flag| flag == "wide"))
//!     }
//!     fn subject(&self, _: Reader<'_>) -> Subject {
//!         Subject::new("a 64-bit number")
//!     }
//! }
//!
//! struct Calc;
//!
//! impl Requirements for Calc {
//!     fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
//!         let mut needs = Needs::of(module, reader)?;
//!         let no_ops = Table::empty("calc");
//!         let view = module.load(&no_ops)?;
//!         let mut operands = view.instructions()?.flat_map(|inst| inst.operands());
//!         if operands.any(|it| matches!(it, Operand::Literal(value) if value >> 32 != 0)) {
//!             needs.add(WideNumbers);
//!         }
//!         Ok(needs)
//!     }
//! }
//!
//! # use irmod_core::{Builder, Schema, requirements::refusals};
//! let schema = Schema::parse(
//!     "dialect = 'calc'
//!      ops.number.flags = ['wide']
//!      release = [{ name = '1', ops.number = {} }]",
//! )?;
//! let mut builder = Builder::new(schema.latest());
//! builder.push(None, schema.latest().op("number")?).operand(1u64 << 40);
//! assert_eq!(
//!     refusals(&Calc, &builder.finish()?, &schema, schema.table("1")?)?,
//!     ["a 64-bit number is not in calc@1; first in unreleased"],
//! );
//! # Ok::<(), irmod_core::Error>(())
//! ```

mod cause;
mod compiler;
mod declarations;
mod device;
mod device_text;
mod dialect;
mod erased;
mod need;
mod needs;
mod op;
mod operands;
mod reader;
mod version;

pub use cause::{Cause, CauseKind, Subject};
pub use compiler::{Compiler, ImportFiles};
pub use declarations::Declarations;
pub use device::{AnyDevice, Device, OptionalFeature};
pub use device_text::{CHOOSE_PROFILE, DeviceText};
pub use dialect::{DefaultRequirements, Requirements, refusals};
pub use need::Need;
pub use needs::{CombinedNeeds, Needs};
pub use op::{Match, OpNeed, UndecodedOp};
pub use reader::{Reader, VersionStyle};
pub use version::VersionLimit;

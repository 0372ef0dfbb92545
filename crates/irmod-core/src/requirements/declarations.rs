//! What a module has to say of itself.

use std::fmt::Debug;

use super::cause::Cause;
use super::reader::Reader;
use crate::schema::SpecVersion;

/// What one module declares, for a dialect in which that limits what it may use.
///
/// For example, a release may have an op, and yet refuse it in a module that is for too old a version.
pub trait Declarations: Debug + Send + Sync {
    /// What the module uses that, by the rules of `reader`, its own declarations do not allow.
    fn faults(&self, reader: Reader<'_>) -> Vec<Cause>;

    /// What the module uses that a target of this version lacks.
    fn beyond_target(&self, target: SpecVersion, reader: Reader<'_>) -> Vec<Cause>;
}

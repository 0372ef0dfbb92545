//! Checking a whole module, with its digest.

use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::module::Module;
use crate::schema::Schema;

/// How a message ends that is about a dialect which no one has given or built in.
pub const NOT_LINKED: &str = "which this program lacks";

/// Finds the schema of a built-in dialect. The `irmod` crate submits one, since [`Module::verify`]
/// has no argument by which to reach the native formats that are linked into the program.
#[cfg(feature = "verifier")]
pub struct BuiltInSchemas(pub fn(&str) -> Option<&'static Schema>);

#[cfg(feature = "verifier")]
inventory::collect!(BuiltInSchemas);

/// The same, from a static library, of which a linker may leave out what was submitted.
static PROVIDED: OnceLock<fn(&str) -> Option<&'static Schema>> = OnceLock::new();

/// Says how to find the built-in dialects. Only the first call counts.
#[inline]
pub fn provide_built_in(find: fn(&str) -> Option<&'static Schema>) {
    PROVIDED.get_or_init(|| find);
}

pub fn built_in(dialect: &str) -> Option<&'static Schema> {
    PROVIDED.get().and_then(|find| find(dialect)).or_else(|| submitted(dialect))
}

#[cfg(feature = "verifier")]
fn submitted(dialect: &str) -> Option<&'static Schema> {
    inventory::iter::<BuiltInSchemas>().find_map(|schemas| (schemas.0)(dialect))
}

#[cfg(not(feature = "verifier"))]
fn submitted(_: &str) -> Option<&'static Schema> {
    None
}

impl Module {
    /// Checks every checksum and the whole structure, which reading does only as far as it goes, and
    /// that the digest is true.
    ///
    /// A module that stands for a native file must give that file, which takes its dialect. A program
    /// that uses the `irmod` crate has the built-in ones. For any other, this fails, and
    /// [`Schema::verify`] is the call.
    pub fn verify(&self) -> Result<()> {
        let dialect = &self.header().dialect;
        self.verify_with(|| {
            built_in(dialect).ok_or_else(|| {
                let cause =
                    "the digest is that of a native file, and checking it takes the dialect";
                self.blame(Error::unsupported(format_args!("{cause} {dialect:?}")))
            })
        })
    }

    /// `schema` is called only for a module that stands for a native file.
    #[doc(hidden)]
    pub fn verify_with<'s>(&self, schema: impl FnOnce() -> Result<&'s Schema>) -> Result<()> {
        // A module that was built or imported passed all this as it was made.
        if !self.is_stored() {
            return Ok(());
        }
        self.check_irm()?;
        if self.native_digest().is_some() {
            schema()?.export(self)?;
        }
        Ok(())
    }
}

impl Schema {
    /// Like [`Module::verify`], with this schema's native format.
    pub fn verify(&self, module: &Module) -> Result<()> {
        module.verify_with(|| Ok(self))
    }
}

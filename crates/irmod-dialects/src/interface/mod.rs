//! What a module asks of the program that uses it, and what it gives that program.
//!
//! There is one model for every dialect. A dialect fills it through [`Reflection`].

mod entry_point;
mod links;
mod place;
mod resource;
mod subobject;
mod text;
mod types;

pub use entry_point::{EntryPoint, Fit, Payload, Setting, SpecializationConstant, Varying};
use irmod_core::{Module, Result};
pub use links::Link;
pub use place::{Place, RegisterClass};
pub use resource::{Dimension, Image, Resource, ResourceKind};
use serde::Serialize;
pub use subobject::{Subobject, SubobjectKind};
pub use types::{Length, MatrixOrder, Member, Scalar, ScalarClass, Struct, StructId, Type};

/// How a dialect's modules show their interface.
pub trait Reflection: Send + Sync {
    /// The interface of a module of this dialect.
    fn interface(&self, module: &Module) -> Result<Interface>;
}

/// All that a host, a pipeline or a linker has to know of a module. It prints as `irmod info` shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interface {
    /// The shaders.
    pub entry_points: Vec<EntryPoint>,
    /// The structures that their types refer to. One may contain a pointer to itself.
    pub structs: Vec<Struct>,
    /// What another module has to supply, sorted by name.
    pub imports: Vec<Link>,
    /// What other modules may link to, sorted by name.
    pub exports: Vec<Link>,
    /// What a DXIL library declares of its ray tracing pipeline, sorted by name.
    pub subobjects: Vec<Subobject>,
}

impl Interface {
    /// Only the imports and exports, which are a module's symbols.
    pub fn of_symbols(module: &Module) -> Result<Self> {
        let [imports, exports] = links::of(module)?;
        Ok(Self { imports, exports, ..Self::default() })
    }

    /// As `irmod info --format json` has it.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it has no map and no float")
    }

    /// Whether there is nothing to show.
    pub fn is_empty(&self) -> bool {
        self.entry_points.is_empty()
            && self.imports.is_empty()
            && self.exports.is_empty()
            && self.subobjects.is_empty()
    }
}

impl std::fmt::Display for Interface {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        text::write(f, &self.entry_points, &self.structs, [&self.imports, &self.exports])?;
        text::write_subobjects(f, &self.subobjects)
    }
}

/// An empty name is no name.
#[cfg(any(feature = "dxil", feature = "slang", feature = "spirv"))]
pub(crate) fn name_from(bytes: &[u8]) -> Option<String> {
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned())
}

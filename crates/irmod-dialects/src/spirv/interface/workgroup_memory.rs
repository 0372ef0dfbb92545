//! The variables that the threads of a workgroup share. No host sees them, but a device limits them.

use irmod_core::Result;
use irmod_core::module::Module;

use super::Usage;
use super::constants::Constants;
use super::declarations::{Declarations, content_of, is_variable, word};
use super::reach::Reach;
use super::types::Types;
use crate::interface::{Struct, Type};

pub(in crate::spirv) const WORKGROUP_CLASS: u32 = 4;

#[derive(Default)]
pub(in crate::spirv) struct WorkgroupMemory {
    /// For each entry point in turn, the types of the variables that it uses.
    pub variables: Vec<Vec<Type>>,
    pub structs: Vec<Struct>,
}

impl WorkgroupMemory {
    pub fn of(module: &Module) -> Result<Self> {
        let view = module.unresolved();
        let declarations = Declarations::of(&view)?;
        let mut reach = Reach::new(&view, &declarations);
        let mut types = Types::new(&declarations, Constants::of(&declarations));
        let mut variables = Vec::new();
        for &entry in &declarations.entry_points {
            let Usage { mut globals, used } = Usage::of(entry, &declarations, &mut reach)?;
            globals.retain(|&it| is_variable(it) && word(it, 0) == Some(WORKGROUP_CLASS));
            let in_use = globals.into_iter().filter(|variable| used.contains(&variable.id()));
            variables.push(in_use.map(|it| types.read(content_of(it))).collect::<Result<_>>()?);
        }
        Ok(Self { variables, structs: types.into_structs()? })
    }
}

//! Where a host or another stage finds something.

use std::fmt;

use serde::Serialize;

/// What a resource, an input or an output is found by. It prints as in "set 0, binding 2".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Place {
    /// A descriptor.
    Binding {
        /// The descriptor set.
        set: u32,
        /// The binding in that set.
        binding: u32,
    },
    /// A register, such as `t3` in `space1`.
    Register {
        /// The register space.
        space: u32,
        /// The register's letter.
        class: RegisterClass,
        /// The first register.
        register: u32,
    },
    /// The push constants.
    PushConstants,
    /// The shader's record in the shader binding table.
    ShaderRecord,
    /// A numbered input, output or plain uniform.
    Location {
        /// The first location.
        location: u32,
        /// The first component there.
        component: u32,
        /// 1 for the second source of blending.
        index: u32,
    },
    /// A semantic, such as `TEXCOORD1`.
    Semantic {
        /// In upper case, since case does not count.
        semantic: String,
        /// The number after it.
        index: u32,
    },
    /// It has no place yet, and goes by its name.
    Unassigned {
        /// That name.
        name: String,
    },
}

/// The letter of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RegisterClass {
    /// Constant buffers.
    B,
    /// Shader resource views.
    T,
    /// Unordered access views.
    U,
    /// Samplers.
    S,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binding { set, binding } => write!(f, "set {set}, binding {binding}"),
            Self::Register { space, class, register } => {
                let letter = match class {
                    RegisterClass::B => 'b',
                    RegisterClass::T => 't',
                    RegisterClass::U => 'u',
                    RegisterClass::S => 's',
                };
                write!(f, "{letter}{register}, space{space}")
            }
            Self::PushConstants => f.write_str("push constants"),
            Self::ShaderRecord => f.write_str("shader record"),
            Self::Location { location, component, index } => {
                write!(f, "location {location}")?;
                if *component != 0 {
                    write!(f, ", component {component}")?;
                }
                if *index != 0 {
                    write!(f, ", index {index}")?;
                }
                Ok(())
            }
            Self::Semantic { semantic, index } => write!(f, "{semantic}{index}"),
            Self::Unassigned { .. } => f.write_str("no fixed place"),
        }
    }
}

//! Types, with their layout in memory where they have one.

use std::fmt;

use serde::{Serialize, Serializer};

/// The type of a member, an input or an output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar {
        /// Its type.
        scalar: Scalar,
    },
    /// Two or more numbers.
    Vector {
        /// The type of each.
        scalar: Scalar,
        /// How many there are.
        components: u32,
    },
    /// A matrix, with rows and columns as the module has them.
    Matrix {
        /// The type of each number.
        scalar: Scalar,
        /// The number of rows.
        rows: u32,
        /// The number of columns.
        columns: u32,
        /// Which of them lie together in memory.
        order: Option<MatrixOrder>,
        /// The bytes from one of those to the next.
        stride: Option<u32>,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// How many there are.
        length: Length,
        /// The bytes from one to the next.
        stride: Option<u32>,
    },
    /// A structure.
    Struct {
        /// Its position in [`Interface::structs`](super::Interface::structs).
        index: StructId,
    },
    /// The address of a buffer.
    Pointer {
        /// What is there.
        target: Box<Type>,
        /// The bytes from one target to the next, if it can be indexed.
        stride: Option<u32>,
    },
    /// Anything else. Two are the same if their descriptions are.
    Other {
        /// What it is.
        description: String,
    },
}

/// A position in [`Interface::structs`](super::Interface::structs).
pub type StructId = usize;

impl Type {
    /// A vector, or a scalar if there is one component.
    pub fn vector(scalar: Scalar, components: u32) -> Self {
        match components {
            1 => Self::Scalar { scalar },
            _ => Self::Vector { scalar, components },
        }
    }

    /// The type and the number of a vector's components. A scalar has one.
    pub fn components(&self) -> Option<(Scalar, u32)> {
        match *self {
            Self::Scalar { scalar } => Some((scalar, 1)),
            Self::Vector { scalar, components } => Some((scalar, components)),
            _ => None,
        }
    }

    /// Such as `float3` or `Light[4]`. `structs` are those of its interface.
    pub fn spell(&self, structs: &[Struct]) -> String {
        match self {
            Self::Scalar { scalar } => scalar.to_string(),
            Self::Vector { scalar, components } => format!("{scalar}{components}"),
            Self::Matrix { scalar, rows, columns, .. } => format!("{scalar}{rows}x{columns}"),
            Self::Array { .. } => {
                let (mut inner, mut lengths) = (self, String::new());
                while let Self::Array { element, length, .. } = inner {
                    lengths += &length.in_brackets();
                    inner = element;
                }
                inner.spell(structs) + &lengths
            }
            Self::Struct { index } => match structs.get(*index).and_then(|it| it.name.as_ref()) {
                Some(name) => name.clone(),
                None => format!("struct{index}"),
            },
            Self::Pointer { target, .. } => target.spell(structs) + "*",
            Self::Other { description } => description.clone(),
        }
    }
}

/// The type of one number. It prints, also in JSON, as `float`, `uint` or `int16_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// What its bits mean.
    pub class: ScalarClass,
    /// How many it has.
    pub bits: u32,
}

/// What the bits of a number mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarClass {
    /// True or false.
    Bool,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// An IEEE floating-point number.
    Float,
    /// A floating-point number in the encoding that has this number in its dialect.
    OtherFloat(u32),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.class, self.bits) {
            (ScalarClass::Bool, _) => f.write_str("bool"),
            (ScalarClass::Int, 32) => f.write_str("int"),
            (ScalarClass::Uint, 32) => f.write_str("uint"),
            (ScalarClass::Float, 16) => f.write_str("half"),
            (ScalarClass::Float, 32) => f.write_str("float"),
            (ScalarClass::Float, 64) => f.write_str("double"),
            (ScalarClass::Int, bits) => write!(f, "int{bits}_t"),
            (ScalarClass::Uint, bits) => write!(f, "uint{bits}_t"),
            (ScalarClass::Float, bits) => write!(f, "float{bits}_t"),
            (ScalarClass::OtherFloat(encoding), bits) => write!(f, "float{bits}e{encoding}_t"),
        }
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Which numbers of a matrix lie together in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MatrixOrder {
    /// Those of a row.
    RowMajor,
    /// Those of a column.
    ColumnMajor,
}

impl fmt::Display for MatrixOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RowMajor => "row-major",
            Self::ColumnMajor => "column-major",
        })
    }
}

/// The length of an array, or of one side of a workgroup. In JSON it is a number, an object or null.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Length {
    /// Always this.
    Fixed(u64),
    /// It follows from specialization constants.
    Specialized {
        /// How it does, with `#3` for the constant whose ID is 3.
        formula: String,
        /// What it is if the host sets none of them, where irmod can work that out.
        default: Option<u64>,
    },
    /// As many as the host supplies.
    Unbounded,
}

impl Length {
    /// What it is unless the host has a say.
    pub fn by_default(&self) -> Option<u64> {
        match *self {
            Self::Fixed(length) => Some(length),
            Self::Specialized { default, .. } => default,
            Self::Unbounded => None,
        }
    }

    pub(super) fn in_brackets(&self) -> String {
        match self {
            Self::Unbounded => "[]".to_owned(),
            _ => format!("[{self}]"),
        }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(length) => write!(f, "{length}"),
            Self::Specialized { formula, default: Some(default) } => {
                write!(f, "{formula} = {default}")
            }
            Self::Specialized { formula, default: None } => f.write_str(formula),
            Self::Unbounded => f.write_str("unbounded"),
        }
    }
}

/// A structure, a block or a cbuffer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Struct {
    /// Its name, unless that was stripped.
    pub name: Option<String>,
    /// In the order of their declarations.
    pub members: Vec<Member>,
}

/// A member of a [`Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Member {
    /// Its name, unless that was stripped.
    pub name: Option<String>,
    /// The bytes from the start of the structure. One that only shaders see has no offsets.
    pub offset: Option<u32>,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
}

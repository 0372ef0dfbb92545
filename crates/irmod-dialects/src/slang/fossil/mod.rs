//! The blob that holds a module's IR, in Slang's "fossil" encoding: objects joined by self-relative
//! pointers, and then a description of their types.

mod compare;
mod counts;
mod layout;
mod read;
mod write;

pub(super) use compare::is_same_ast;
pub(super) use counts::Counts;
pub(super) use read::Ir;
pub(super) use write::IrWriter;

const MAGIC: &[u8; 16] = b"\xabfossil 100\xbb\r\n\x1a\n";
const ROOT_POINTER: usize = 28;

const SERIALIZATION_VERSION: u64 = 1;

// Fields of the root, after the serialization version.
const ROOT_COMPILER: usize = 8;
const ROOT_MODULE: usize = 12;
const ROOT_LEN: usize = 16;

// Fields of the module, after its name.
const MODULE_VERSION: usize = 8;
const MODULE_TABLE: usize = 16;

/// The arrays of the instruction table, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Array {
    Headers,
    ChildCounts,
    Locations,
    References,
    StringLengths,
    StringBytes,
    Literals,
}

const ARRAY_COUNT: usize = 7;

impl Array {
    const ALL: [Self; ARRAY_COUNT] = [
        Self::Headers,
        Self::ChildCounts,
        Self::Locations,
        Self::References,
        Self::StringLengths,
        Self::StringBytes,
        Self::Literals,
    ];

    fn stride(self) -> usize {
        match self {
            Self::StringBytes => 1,
            Self::Locations => 4,
            _ => 8,
        }
    }

    fn alignment(self) -> usize {
        match self {
            Self::Headers | Self::Locations | Self::StringBytes => 4,
            _ => 8,
        }
    }

    /// Where the module's record points to this array.
    fn field(self) -> usize {
        MODULE_TABLE + 4 * self as usize
    }
}

/// The pointer to store at `at`, to reach `target`.
fn pointer(at: usize, target: usize) -> [u8; 4] {
    (target.wrapping_sub(at) as u32).to_le_bytes()
}

//! The records of LLVM 3.7, which is the version that DXIL froze.

/// Block IDs.
pub(super) mod block {
    pub const MODULE: u64 = 8;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const SYMBOLS: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const TYPES: u64 = 17;
}

/// Codes in the module's block.
pub(super) mod module {
    pub const VERSION: u64 = 1;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const OLD_ALIAS: u64 = 9;
    pub const ALIAS: u64 = 14;
}

/// Codes in the block of types.
pub(super) mod ty {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
}

/// Codes in a block of constants.
pub(super) mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const INTEGER: u64 = 4;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const DATA: u64 = 22;
}

/// Codes in a block of metadata.
pub(super) mod metadata {
    pub const STRING: u64 = 1;
    pub const VALUE: u64 = 2;
    pub const NODE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_NODE: u64 = 5;
    pub const KIND: u64 = 6;
    pub const NAMED_NODE: u64 = 10;
}

/// Codes in a function's block.
pub(super) mod function {
    pub const BLOCK_COUNT: u64 = 1;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
}

/// The code that names a value in a block of symbols.
pub(super) const VALUE_NAME: u64 = 1;

/// Whether an instruction other than a call defines a value. None if DXIL has no such instruction.
pub(super) fn defines_value(code: u64) -> Option<bool> {
    match code {
        2..=9 | 16 | 19 | 20 | 23 | 26..=30 | 37 | 38 | 41 | 43 | 46 => Some(true),
        10..=12 | 15 | 24 | 31 | 36 | 42 | 44 | 45 => Some(false),
        _ => None,
    }
}

/// A number whose sign is in its lowest bit.
pub(super) fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

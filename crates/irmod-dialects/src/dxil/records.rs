//! The records of LLVM 3.7, which is the version that DXIL froze.

use super::bitstream::Record;

/// Block IDs.
pub(super) mod block {
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_SETS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const SYMBOLS: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHED_METADATA: u64 = 16;
    pub const TYPES: u64 = 17;
}

/// Codes in the module's block.
pub(super) mod module {
    pub const VERSION: u64 = 1;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const ALIAS: u64 = 9;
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

/// An instruction other than a call.
pub(super) struct Shape {
    name: &'static str,
    pub layout: &'static str,
    pub defines_value: bool,
}

/// What one field of a record stands for.
pub(super) enum Field {
    Literal(u64),
    Type(u64),
    Value(usize),
    Block(usize),
    Metadata(Option<u64>),
    Attributes(Option<u64>),
    Nothing,
}

const BINARY: u64 = 2;
const CAST: u64 = 3;
const BINARY_OPS: [&str; 13] =
    ["add", "sub", "mul", "udiv", "div", "urem", "rem", "shl", "lshr", "ashr", "and", "or", "xor"];
const CASTS: [&str; 13] = [
    "trunc",
    "zext",
    "sext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "fptrunc",
    "fpext",
    "ptrtoint",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];

/// None if DXIL has no such instruction.
pub(super) fn instruction(code: u64) -> Option<Shape> {
    let (name, layout, defines_value) = match code {
        BINARY => ("binary", "Vv-", true),
        CAST => ("cast", "Vt-", true),
        4 | 30 => ("getelementptr", "*V", true),
        5 => ("select", "Vvv", true),
        6 => ("extractelement", "VV", true),
        7 => ("insertelement", "VvV", true),
        8 => ("shufflevector", "VvV", true),
        9 | 28 => ("cmp", "Vv", true),
        10 => ("ret", "V", false),
        11 => ("br", "bbv", false),
        12 => ("switch", "tvb*ab", false),
        15 => ("unreachable", "", false),
        16 => ("phi", "t*sb", true),
        19 => ("alloca", "tta", true),
        20 | 41 => ("load", "Vt", true),
        23 => ("va_arg", "tvt", true),
        24 | 42 => ("store", "Vv", false),
        26 => ("extractvalue", "V", true),
        27 => ("insertvalue", "VV", true),
        29 => ("select", "VvV", true),
        31 => ("indirectbr", "tv*b", false),
        36 => ("fence", "", false),
        37 => ("cmpxchg", "Vvv", true),
        38 => ("atomicrmw", "Vv", true),
        43 => ("getelementptr", "lt*V", true),
        44 | 45 => ("store", "VV", false),
        46 => ("cmpxchg", "VVv", true),
        _ => return None,
    };
    Some(Shape { name, layout, defines_value })
}

pub(super) fn is_terminator(code: u64) -> bool {
    matches!(code, 10..=12 | 15 | 31)
}

/// Includes the field that the layout leaves out.
pub(super) fn instruction_name(record: &Record<'_>, next_value: usize) -> String {
    let name = instruction(record.code).map_or("unknown", |shape| shape.name);
    let names = match record.code {
        BINARY => BINARY_OPS,
        CAST => CASTS,
        _ => return name.to_owned(),
    };
    match fields("Vl", record.fields, next_value).nth(2) {
        Some(Field::Literal(op)) => {
            names.get(op as usize).map_or_else(|| format!("{name}{op}"), |&it| it.into())
        }
        _ => name.to_owned(),
    }
}

/// The name and layout of a type that is made of others.
pub(super) fn compound_type(code: u64) -> Option<(&'static str, &'static str)> {
    Some(match code {
        ty::POINTER => ("ptr", "t"),
        ty::ARRAY => ("array", "lt"),
        ty::VECTOR => ("vector", "lt"),
        ty::STRUCT => ("tuple", "l*t"),
        ty::NAMED_STRUCT | ty::OPAQUE => ("struct", "l*t"),
        ty::FUNCTION => ("fn", "l*t"),
        _ => return None,
    })
}

/// After the type.
pub(super) fn global_layout(code: u64) -> &'static str {
    match code {
        module::VARIABLE => "lo",
        module::FUNCTION => "lllA",
        _ => "a",
    }
}

pub(super) fn constant_name(code: u64) -> String {
    match code {
        constant::NULL => "zero".into(),
        3 => "undef".into(),
        constant::AGGREGATE => "aggregate".into(),
        constant::DATA => "data".into(),
        _ => format!("constant{code}"),
    }
}

/// Empty for a constant that is made of no others.
pub(super) fn constant_layout(record: &Record<'_>) -> &'static str {
    match record.code {
        constant::AGGREGATE | 13 | 16 => "*a",
        10 => "laa",
        11 => "lta",
        12 | 20 if record.fields.len() % 2 == 1 => "t*ta",
        12 | 14 | 20 => "*ta",
        15 => "aata",
        17 => "taa",
        19 => "t*a",
        _ => "",
    }
}

pub(super) fn metadata_layout(code: u64) -> &'static str {
    match code {
        metadata::NODE | metadata::DISTINCT_NODE => "*m",
        _ => "",
    }
}

/// The shortest decimal that gives these bits, for a finite `float` or `double`.
pub(super) fn float_text(ty: u64, bits: u64) -> Option<String> {
    let (narrow, wide) = (u32::try_from(bits).map(f32::from_bits), f64::from_bits(bits));
    match (ty, narrow) {
        (ty::FLOAT, Ok(narrow)) if narrow.is_finite() => Some(format!("{narrow:?}")),
        (ty::DOUBLE, _) if wide.is_finite() => Some(format!("{wide:?}")),
        _ => None,
    }
}

/// Reads fields by a layout, which has a letter for each. What follows `*` repeats, and fields
/// past the layout's end are literals.
///
/// | Letter | Field |
/// |---|---|
/// | `l`, `t`, `b` | a literal, a type, a block |
/// | `a`, `o` | a value by its number; the same plus one, or 0 for none |
/// | `v`, `s` | a value counted back from `next_value`; the same with a sign |
/// | `V` | as `v`, followed by its type if it is defined later |
/// | `m`, `A` | metadata, or attributes, plus one |
/// | `-` | one to leave out |
pub(super) fn fields(
    layout: &str,
    fields: &[u64],
    next_value: usize,
) -> impl Iterator<Item = Field> {
    let (once, repeated) = layout.split_once('*').unwrap_or((layout, "l"));
    let mut letters = once.bytes().chain(repeated.bytes().cycle());
    let mut fields = fields.iter().copied();
    std::iter::from_fn(move || {
        let (mut letter, mut field) = (letters.next()?, fields.next()?);
        if letter == b'-' {
            (letter, field) = (letters.next()?, fields.next()?);
        }
        Some(match letter {
            b't' => Field::Type(field),
            b'b' => Field::Block(field as usize),
            b'a' => Field::Value(field as usize),
            b'o' => field.checked_sub(1).map_or(Field::Nothing, |id| Field::Value(id as usize)),
            b's' => Field::Value(relative(next_value, signed(field) as u64)),
            b'v' | b'V' => {
                let id = relative(next_value, field);
                if letter == b'V' && id >= next_value {
                    fields.next();
                }
                Field::Value(id)
            }
            b'm' => Field::Metadata(field.checked_sub(1)),
            b'A' => Field::Attributes(field.checked_sub(1)),
            _ => Field::Literal(field),
        })
    })
}

/// The value that a field counts back to. One that comes later wraps around in 32 bits.
pub(super) fn relative(next_value: usize, field: u64) -> usize {
    (next_value as u32).wrapping_sub(field as u32) as usize
}

/// A number whose sign is in its lowest bit.
pub(super) fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

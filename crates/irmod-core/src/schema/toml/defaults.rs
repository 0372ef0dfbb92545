//! The values in a migration's `defaults`.

use super::value::{Node, Parsed};
use crate::module::Numbers;
use crate::schema::model::{Constant, EnumDef, Kind, OperandDef};

/// The value of `node` as an operand of this kind stores it.
pub(super) fn constant(node: Node<'_>, operand: &OperandDef, kind: Kind<'_>) -> Parsed<Constant> {
    let kind = kind.stored();
    if let Some(item) = kind.packed_item() {
        let numbers = node.list(|node| literal(node, operand, item))?;
        let mut bytes = Vec::new();
        Numbers::pack(numbers.into_iter(), &mut bytes);
        return Ok(Constant::Bytes(bytes));
    }
    match kind {
        Kind::String | Kind::Bytes => Ok(Constant::Bytes(node.string()?.into())),
        _ => literal(node, operand, kind).map(Constant::Literal),
    }
}

fn literal(node: Node<'_>, operand: &OperandDef, kind: Kind<'_>) -> Parsed<u64> {
    let too_large = || node.mistake(format_args!("this number does not fit `{operand}`"));
    match kind {
        Kind::Bool => Ok(node.bool()?.into()),
        Kind::Char => Ok(node.parsed::<char>()?.into()),
        Kind::Any => node.number(),
        Kind::Integer(integer) => {
            let bits =
                if integer.is_signed { node.signed()?.cast_unsigned() } else { node.number()? };
            if integer.holds(bits) { Ok(bits) } else { Err(too_large()) }
        }
        Kind::Float64 => Ok(node.float()?.to_bits()),
        Kind::Float32 => {
            let wide = node.float()?;
            let narrow = wide as f32;
            let overflows = wide.is_finite() && !narrow.is_finite();
            if overflows { Err(too_large()) } else { Ok(narrow.to_bits().into()) }
        }
        Kind::Enum(values) => named_value(node, values),
        _ => Err(node.mistake(format_args!(
            "`{operand}` can have no default: make it optional, or use a hook"
        ))),
    }
}

fn named_value(node: Node<'_>, values: &EnumDef) -> Parsed<u64> {
    let mut bits = 0;
    for name in if values.is_bits() { node.strings()? } else { vec![node.string()?] } {
        let found = values.enumerants().iter().find(|it| it.name() == name);
        let unknown = || node.mistake(format_args!("`{}` has no value `{name}`", values.kind()));
        bits |= u64::from(found.ok_or_else(unknown)?.value());
    }
    Ok(bits)
}

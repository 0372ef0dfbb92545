//! Constants that give lengths, and those that a host may set.

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::comparison::{Node, follow};
use irmod_core::module::{InstId, Operand};

use super::declarations::{Declarations, opcode, type_of, whole, word};
use super::numbers::{decoration, op};
use crate::interface::{Length, Scalar, ScalarClass, SpecializationConstant};
use crate::spirv::binary::OP_TYPE_INT;

/// A formula is cut short here, since a few instructions can describe a huge one.
const FORMULA_BYTES: usize = 256;

pub(super) struct Constants {
    /// Those that depend on the host.
    specialized: HashMap<InstId, Length>,
}

impl Constants {
    /// A constant comes after its operands, so one pass does.
    pub fn of(declarations: &Declarations<'_>) -> Self {
        let mut all = Self { specialized: HashMap::default() };
        for &inst in &declarations.specialized {
            let value = if opcode(inst) == op::SPEC_CONSTANT_OP {
                Some(all.work_out(inst))
            } else {
                let id = declarations.value(whole(inst), decoration::SPEC_ID);
                id.map(|id| Length::Specialized { formula: format!("#{id}"), default: bits(inst) })
            };
            all.specialized.extend(value.map(|value| (inst.id(), value)));
        }
        all
    }

    pub fn length(&self, constant: Option<Node<'_>>) -> Length {
        let known = constant.and_then(|constant| match self.specialized.get(&constant.id()) {
            Some(length) => Some(length.clone()),
            None => bits(constant).map(Length::Fixed),
        });
        known.unwrap_or_else(|| Length::Specialized { formula: "?".to_owned(), default: None })
    }

    fn work_out(&self, inst: Node<'_>) -> Length {
        const ADD: u32 = 128;
        let operation = word(inst, 0).unwrap_or(0);
        if operation == op::COMPOSITE_EXTRACT
            && let (Some(vector), Some(index)) = (follow(inst, 1), word(inst, 2))
            && matches!(opcode(vector), op::CONSTANT_COMPOSITE | op::SPEC_CONSTANT_COMPOSITE)
        {
            return self.length(follow(vector, index as usize));
        }
        let value = |operand: Operand<'_>| match operand {
            Operand::Literal(number) => Length::Fixed(number),
            _ => self.length(operand.target().and_then(|id| inst.view().get(id).ok())),
        };
        let operands: Vec<_> = inst.operands().skip(1).take(4).map(value).collect();
        // This is how compilers turn an `int` into a `uint`.
        if let (ADD, [same, Length::Fixed(0)]) = (operation, &operands[..]) {
            return same.clone();
        }
        let defaults: Option<Vec<_>> = operands.iter().map(Length::by_default).collect();
        let is_wide = type_of(inst).and_then(scalar).is_some_and(|it| it.bits == 64);
        let mask = if is_wide { u64::MAX } else { u32::MAX.into() };
        let default = defaults.and_then(|it| evaluate(operation, &it)).map(|it| it & mask);
        match default {
            Some(value) if operands.iter().all(|it| matches!(it, Length::Fixed(_))) => {
                Length::Fixed(value)
            }
            _ => Length::Specialized { formula: formula(operation, &operands), default },
        }
    }
}

/// The operator that GLSL has for an op with two operands. Lengths are positive, so signed and
/// unsigned ops are alike.
fn operator(operation: u32) -> Option<&'static str> {
    Some(match operation {
        128 => "+",
        130 => "-",
        132 => "*",
        134 | 135 => "/",
        137..=139 => "%",
        164 | 170 => "==",
        165 | 171 => "!=",
        172 | 173 => ">",
        174 | 175 => ">=",
        176 | 177 => "<",
        178 | 179 => "<=",
        194 | 195 => ">>",
        196 => "<<",
        166 | 197 => "|",
        198 => "^",
        167 | 199 => "&",
        _ => return None,
    })
}

const SELECT: u32 = 169;

fn evaluate(operation: u32, operands: &[u64]) -> Option<u64> {
    if let (SELECT, &[condition, a, b]) = (operation, operands) {
        return Some(if condition != 0 { a } else { b });
    }
    let &[a, b] = operands else { return None };
    Some(match operator(operation)? {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        "|" => a | b,
        "^" => a ^ b,
        _ => a & b,
    })
}

fn formula(operation: u32, operands: &[Length]) -> String {
    let term = |operand: &Length| match operand {
        Length::Specialized { formula, .. } => formula.clone(),
        _ => operand.to_string(),
    };
    let terms: Vec<_> = operands.iter().map(term).collect();
    let mut text = match (operator(operation), &terms[..]) {
        (Some(operator), [a, b]) => format!("({a} {operator} {b})"),
        (_, [condition, a, b]) if operation == SELECT => format!("({condition} ? {a} : {b})"),
        _ => format!("op{operation}({})", terms.join(", ")),
    };
    text.truncate(FORMULA_BYTES);
    text
}

/// The value of a scalar constant, or the default of one that may be set.
fn bits(constant: Node<'_>) -> Option<u64> {
    match opcode(constant) {
        op::CONSTANT_TRUE | op::SPEC_CONSTANT_TRUE => Some(1),
        op::CONSTANT_FALSE | op::SPEC_CONSTANT_FALSE | op::CONSTANT_NULL => Some(0),
        op::CONSTANT | op::SPEC_CONSTANT => {
            let high = u64::from(word(constant, 1).unwrap_or(0));
            Some(high << 32 | u64::from(word(constant, 0)?))
        }
        _ => None,
    }
}

pub(super) fn scalar(ty: Node<'_>) -> Option<Scalar> {
    let class = match (opcode(ty), word(ty, 1)) {
        (op::TYPE_BOOL, _) => return Some(Scalar { class: ScalarClass::Bool, bits: 32 }),
        (OP_TYPE_INT, Some(0)) => ScalarClass::Uint,
        (OP_TYPE_INT, _) => ScalarClass::Int,
        (op::TYPE_FLOAT, None) => ScalarClass::Float,
        (op::TYPE_FLOAT, Some(encoding)) => ScalarClass::OtherFloat(encoding),
        _ => return None,
    };
    Some(Scalar { class, bits: word(ty, 0)? })
}

/// None if the host cannot set it.
pub(super) fn specialization_constant(
    constant: Node<'_>,
    declarations: &Declarations<'_>,
) -> Result<Option<SpecializationConstant>> {
    let id = declarations.value(whole(constant), decoration::SPEC_ID);
    let (Some(id), Some(ty), Some(bits)) = (id, type_of(constant).and_then(scalar), bits(constant))
    else {
        return Ok(None);
    };
    let default = match (ty.class, ty.bits) {
        (ScalarClass::Bool, _) => (bits != 0).to_string(),
        (ScalarClass::Uint, _) => bits.to_string(),
        (ScalarClass::Int, 64) => (bits as i64).to_string(),
        (ScalarClass::Int, _) => (bits as i32).to_string(),
        (ScalarClass::Float, 32) => format!("{:?}", f32::from_bits(bits as u32)),
        (ScalarClass::Float, 64) => format!("{:?}", f64::from_bits(bits)),
        _ => format!("{bits:#x}"),
    };
    let name = declarations.name(whole(constant))?;
    Ok(Some(SpecializationConstant { name, id, ty, default, used: true }))
}

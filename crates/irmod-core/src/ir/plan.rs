//! Matching a module's ops to a program's types by name, once for each op.

use std::sync::{Arc, OnceLock};

use super::describe::{COLUMNS_SUFFIX, Field, Form, Kind, LIST, TUPLE, Type, Variant};
use super::plain::PlainOp;
use super::unknown::Spelling;
use crate::module::{Module, StoredOp};
use crate::threads;

/// A module that is being read, with the plans so far. Lazy fields share it.
pub(super) struct Source {
    pub module: Module,
    /// By op.
    plans: Box<[OnceLock<Plan>]>,
    pub plain_ops: Box<[PlainOp]>,
    pub list_op: Option<usize>,
    /// By op, once an instruction has been unknown.
    spellings: OnceLock<Box<[Arc<Spelling>]>>,
}

struct Plan {
    ty: &'static Type,
    form: Form,
    reading: Reading,
    /// For another type that meets the same op.
    other: OnceLock<Box<Plan>>,
}

/// How the instructions of one op become values of one type.
pub enum Reading {
    Variant {
        index: usize,
        /// By field.
        slots: Box<[Slot]>,
        /// How many the op's signature lists.
        operands: usize,
        /// Whether each field is at its own index, and each signed one was stored as signed.
        is_current: bool,
    },
    /// As one of the type's old shapes, which is then converted.
    Converted { old_shape: usize, reading: Box<Reading> },
    /// They cannot, for this reason.
    Refused(String),
}

/// Where one field is.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub field: u16,
    /// None if the field takes its default.
    pub operand: Option<u16>,
    pub integers: Integers,
}

/// How a field's integers were stored, which its operand alone does not show.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Integers {
    #[default]
    Unsigned,
    Signed,
    /// In lists of plain bytes.
    Bytes,
}

impl Source {
    pub fn new(module: &Module) -> Self {
        let plans = (0..module.ops().len()).map(|_| OnceLock::new()).collect();
        let list_op = module.op_list().find_name(LIST);
        let plain_ops = (0..module.ops().len()).map(|_| PlainOp::new()).collect();
        Self { module: module.clone(), plans, plain_ops, list_op, spellings: OnceLock::new() }
    }

    /// True if the op is met for the first time, and is a current variant of `ty`.
    #[inline]
    pub fn learn_plain(&self, op: usize, ty: &'static Type) -> bool {
        self.plain_ops[op].learn(ty, || self.current_variant(op, ty))
    }

    #[inline(never)]
    fn current_variant(&self, op: usize, ty: &'static Type) -> Option<usize> {
        let stored = self.module.op_list().get(op);
        let index = (ty.find_variant)(variant_name(stored, ty, Form::Row)?)?;
        let fields = ty.variants[index].fields;
        // An op that has not changed is spared its plan.
        if lists_exactly(stored.signature.unwrap_or_default(), fields) {
            return Some(index);
        }
        self.find_or_plan(op, ty, Form::Row).as_current(fields.len()).map(|_| index)
    }

    pub fn spelling(&self, op: usize) -> Arc<Spelling> {
        let spell = |(op, _): (StoredOp<'_>, _)| {
            let [name, signature] = [op.name, op.signature].map(|it| it.unwrap_or_default().into());
            Arc::new(Spelling { name, signature })
        };
        threads::get_or_race(&self.spellings, || self.module.ops().map(spell).collect())[op].clone()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reading(&self, op: usize, ty: &'static Type, form: Form) -> &Reading {
        match self.plans[op].get() {
            Some(plan) if plan.is_for(ty, form) => &plan.reading,
            _ => self.find_or_plan(op, ty, form),
        }
    }

    #[inline(never)]
    fn find_or_plan(&self, op: usize, ty: &'static Type, form: Form) -> &Reading {
        let make = || {
            let reading = Reading::of(self.module.op_list().get(op), ty, form);
            Plan { ty, form, reading, other: OnceLock::new() }
        };
        let mut plan = threads::get_or_race(&self.plans[op], make);
        while !plan.is_for(ty, form) {
            plan = threads::get_or_race(&plan.other, || Box::new(make())).as_ref();
        }
        &plan.reading
    }
}

impl Plan {
    #[inline(always)]
    fn is_for(&self, ty: &Type, form: Form) -> bool {
        self.ty.address() == ty.address() && self.form == form
    }
}

impl Reading {
    /// How `ty` reads the instructions of `op`.
    pub fn of(op: StoredOp<'_>, ty: &Type, form: Form) -> Self {
        let Some(variant) = variant_name(op, ty, form) else {
            return Self::Refused(format!("the module has a `{op}` where a `{}` belongs", ty.name));
        };
        let signature = op.signature.unwrap_or_default();
        Self::of_shapes(ty, variant, signature, form).unwrap_or_else(|cause| {
            Self::Refused(format!("the module's `{op}` does not fit `{}`: {cause}", ty.name))
        })
    }

    /// By the type's own shape, or else the first old one that fits.
    fn of_shapes(ty: &Type, variant: &str, signature: &str, form: Form) -> Result<Self, String> {
        let own = match (ty.find_variant)(variant) {
            Some(index) => Self::of_variant(index, &ty.variants[index], signature, form),
            None => Err("there is no such variant".to_owned()),
        };
        own.or_else(|cause| {
            for (old_shape, old) in ty.old_shapes.iter().enumerate() {
                if let Ok(reading) = Self::of_shapes(old, variant, signature, form) {
                    return Ok(Self::Converted { old_shape, reading: Box::new(reading) });
                }
            }
            Err(cause)
        })
    }

    fn of_variant(
        index: usize,
        variant: &Variant,
        signature: &str,
        form: Form,
    ) -> Result<Self, String> {
        let fields = variant.fields;
        let mut slots: Box<[_]> =
            (0..fields.len() as u16).map(|field| Slot { field, ..Slot::default() }).collect();
        let mut operands = 0;
        for (name, kind) in stored_fields(signature) {
            match find_field(fields, name, operands) {
                Some(field) if slots[field].operand.is_some() => {
                    return Err(format!("the field `{}` is stored twice", fields[field].name));
                }
                Some(field) => {
                    slots[field].operand = Some(operands as u16);
                    slots[field].integers = fit_field(&fields[field], kind, form)?;
                }
                None if variant.skipped.contains(&name) => {}
                None => return Err(format!("it has a field `{name}`, which the type lacks")),
            }
            operands += 1;
        }
        let is_missing =
            |(field, slot): &(&Field, &Slot)| !field.has_default && slot.operand.is_none();
        if let Some((field, _)) = fields.iter().zip(&slots).find(is_missing) {
            return Err(format!("it lacks the field `{}`, which has no default", field.name));
        }
        let is_current = fields.iter().zip(&slots).all(|(field, slot)| {
            slot.operand == Some(slot.field) && keeps_sign(field, slot.integers)
        });
        Ok(Self::Variant { index, slots, operands, is_current })
    }

    /// The variant and its slots, if it is current and an instruction has these many operands.
    #[inline(always)]
    pub(super) fn as_current(&self, operand_count: usize) -> Option<(usize, &[Slot])> {
        match self {
            Self::Variant { index, slots, operands, is_current: true }
                if *operands == operand_count =>
            {
                Some((*index, slots))
            }
            _ => None,
        }
    }
}

/// The variant that `op` names, which is empty for a struct. None unless the op is one of `ty`.
fn variant_name<'o>(op: StoredOp<'o>, ty: &Type, form: Form) -> Option<&'o str> {
    let name = op.name.filter(|_| !op.raw && op.revision == 0)?;
    let name = match form {
        Form::Row => name,
        Form::Columns => name.strip_suffix(COLUMNS_SUFFIX)?,
    };
    let (type_name, variant) = split_op(name)?;
    ty.answers_to(type_name).then_some(variant)
}

/// The name and the kind of each field in a signature.
fn stored_fields(mut signature: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (field, rest) = (!signature.is_empty()).then(|| split_at_byte(signature, b','))?;
        signature = rest;
        Some(split_at_byte(field, b':'))
    })
}

/// Whether a signature has just these fields, in their order and under their present names.
fn lists_exactly(signature: &str, fields: &[Field]) -> bool {
    let mut stored = stored_fields(signature);
    let is_next = |field: &Field| {
        let Some((name, kind)) = stored.next() else { return false };
        name == field.name && fit(field.kind, kind).is_some_and(|it| keeps_sign(field, it))
    };
    fields.iter().all(is_next) && stored.next().is_none()
}

/// False if a large literal could be taken for a negative one.
fn keeps_sign(field: &Field, stored: Integers) -> bool {
    stored == Integers::Signed || !field.kind.is_signed()
}

/// `likely` is where the field is if nothing has moved.
fn find_field(fields: &[Field], name: &str, likely: usize) -> Option<usize> {
    if fields.get(likely).is_some_and(|field| field.name == name) {
        return Some(likely);
    }
    fields.iter().position(|field| field.answers_to(name))
}

/// What is before and after the first `separator`. For a few bytes this is faster than `split_once`.
fn split_at_byte(text: &str, separator: u8) -> (&str, &str) {
    match text.bytes().position(|byte| byte == separator) {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => (text, ""),
    }
}

/// The name of the type without its arguments, and that of the variant. None for a list.
fn split_op(name: &str) -> Option<(&str, &str)> {
    let (ty, variant) = split_at_byte(name, b'.');
    (!ty.ends_with(COLUMNS_SUFFIX)).then(|| (split_at_byte(ty, b'<').0, variant))
}

fn fit_field(field: &Field, stored: &str, form: Form) -> Result<Integers, String> {
    let integers = match form {
        Form::Row => fit(field.kind, stored),
        Form::Columns => fit_list(field.kind, stored),
    };
    integers.ok_or_else(|| {
        let mut own = String::new();
        field.kind.spell(&mut own);
        let stored = if form == Form::Columns { stored.trim_matches(['[', ']']) } else { stored };
        format!("the field `{}` is stored as `{stored}`, and is now `{own}`", field.name)
    })
}

/// None unless a value of the `stored` kind can be read as one of `kind`. Any integer can be read
/// as any other, since each value is checked. A record's own fields are matched when it is met.
fn fit(kind: &Kind, stored: &str) -> Option<Integers> {
    let between = |before, after| stored.strip_prefix(before)?.strip_suffix(after);
    match kind {
        Kind::Byte | Kind::Integer(_) => match stored {
            "u8" | "u16" | "u32" | "u64" | "u128" => Some(Integers::Unsigned),
            "i8" | "i16" | "i32" | "i64" | "i128" => Some(Integers::Signed),
            _ => None,
        },
        Kind::Plain(name) => (*name == stored).then(Integers::default),
        Kind::List(element, _) => fit_list(element, stored),
        Kind::Option(inner) => fit(inner, between("option<", ">")?),
        Kind::Record(ty) => fits_record(ty(), stored).then(Integers::default),
        Kind::Newtype(ty) => {
            let (name, inner) = split_at_byte(stored.strip_suffix(')')?, b'(');
            fit(ty().inner_kind(), inner).filter(|_| ty().answers_to(name))
        }
    }
}

/// The arguments of a tuple or a generic struct are matched here too, unless it has a conversion of
/// its own. A change in them can then be converted by the type that has it as a field.
fn fits_record(ty: &Type, stored: &str) -> bool {
    let (name, arguments) = split_at_byte(stored, b'<');
    let is_struct = matches!(ty.variants, [only] if only.name.is_empty());
    if arguments.is_empty() || !is_struct || !ty.old_shapes.is_empty() {
        return ty.answers_to(name);
    }
    let arguments = split_arguments(arguments.strip_suffix('>').unwrap_or(arguments));
    if arguments.clone().count() != ty.arguments.len() {
        // A struct may have gained or lost a parameter.
        return ty.answers_to(name) && name != TUPLE;
    }
    ty.answers_to(name) && arguments.zip(ty.arguments).all(|(it, own)| fit(own, it).is_some())
}

/// The kinds in a text such as `u8;tuple<u8;char>`.
fn split_arguments(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut depth = 0;
    text.split(move |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ';' && depth == 0
    })
}

fn fit_list(element: &Kind, stored: &str) -> Option<Integers> {
    match stored {
        "bytes" => fit(element, "u8").map(|_| Integers::Bytes),
        _ => fit(element, stored.strip_prefix('[')?.strip_suffix(']')?),
    }
}

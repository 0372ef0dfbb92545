//! Named operands: an enum to match on, and an accessor for each name.

use std::collections::{BTreeMap, BTreeSet};

use irmod_core::schema::Quantifier;

use super::code::Code;
use super::names;
use super::plan::{Field, Op, Plan};

/// An accessor with one of these names would be hidden, or would hide another.
const METHODS_OF_INST: &str = "id op stored_op op_index ty operands operand location native_id \
    children descendants view decode clone into try_into to_owned";

pub(super) fn write(code: &mut Code, plan: &Plan<'_>) {
    code.item("An instruction's op with its operands, read in place.");
    code.line("#[derive(Clone, Debug)]");
    code.line("#[allow(missing_docs)]");
    code.block("pub enum Node<'a>", |code| {
        for op in &plan.ops {
            code.doc(&op.doc());
            code.line(format_args!("{},", variant(op, |field| field.ty())));
        }
        code.doc("An op that this release lacks, as the module names it.");
        let runtime = code.runtime;
        code.line(format_args!("Unrecognized({runtime}::module::StoredOp<'a>),"));
    });

    let accessors = accessors(plan);
    code.item("Named operands for the instructions of a view.");
    code.block("pub trait Decode<'a>: Sized", |code| {
        code.item("The op with its operands. Fails if they are not what the schema lists.");
        code.line("fn decode(self) -> Result<Node<'a>>;");
        accessors.iter().for_each(|accessor| accessor.write(code));
    });

    code.text.push('\n');
    code.block("impl<'a> Decode<'a> for Inst<'a, Op>", |code| {
        // Inlined, it merges with the caller's `match`. In a debug build that would only give a
        // recursive interpreter a huge stack frame.
        code.line("#[cfg_attr(not(debug_assertions), inline(always))]");
        code.block("fn decode(self) -> Result<Node<'a>>", |code| decode(code, plan));
    });
}

fn decode(code: &mut Code, plan: &Plan<'_>) {
    let read = |field: &Field<'_>| match field.def.quantifier() {
        Quantifier::One => "fields.one()?".to_owned(),
        Quantifier::Optional => "fields.optional()?".to_owned(),
        Quantifier::Variadic => "fields.many()?".to_owned(),
    };
    code.line("let mut fields = Fields::of(self);");
    code.block("match self.op()", |code| {
        for op in &plan.ops {
            let node = variant(op, read);
            let check = "fields.end().map(|()| node)";
            code.line(format_args!("Op::{} => {{ let node = Node::{node}; {check} }}", op.variant));
        }
        code.line("Op::Unrecognized => Ok(Node::Unrecognized(self.stored_op())),");
    });
}

/// `Name { field: VALUE }`, or `Name` alone.
fn variant(op: &Op<'_>, value: impl Fn(&Field<'_>) -> String) -> String {
    let fields: Vec<_> = op.fields.iter().map(|it| format!("{}: {}", it.name, value(it))).collect();
    match fields.is_empty() {
        true => op.variant.clone(),
        false => format!("{} {{ {} }}", op.variant, fields.join(", ")),
    }
}

/// Reads the operands of one name and type, whichever op has them.
struct Accessor<'p> {
    name: String,
    field: &'p Field<'p>,
    ops: Vec<&'p Op<'p>>,
}

fn accessors<'p>(plan: &'p Plan<'p>) -> Vec<Accessor<'p>> {
    // By the operand's name, and then by its type and whether it repeats.
    let mut groups = BTreeMap::<_, BTreeMap<_, Accessor<'_>>>::new();
    for op in &plan.ops {
        for field in &op.fields {
            let new = || Accessor { name: field.name.clone(), field, ops: Vec::new() };
            let by_type = groups.entry(&field.name).or_default();
            let repeats = field.def.quantifier() == Quantifier::Variadic;
            let accessor = by_type.entry((&field.item, repeats)).or_insert_with(new);
            accessor.ops.push(op);
        }
    }
    let mut taken: BTreeSet<_> = METHODS_OF_INST.split(' ').map(str::to_owned).collect();
    let mut accessors = Vec::new();
    for by_type in groups.into_values() {
        let is_ambiguous = by_type.len() > 1;
        for ((_, repeats), mut accessor) in by_type {
            if is_ambiguous {
                let (name, kind) = (&accessor.name, accessor.field.def.kind());
                let lists = usize::from(repeats) + usize::from(accessor.field.listed.is_some());
                let longer = format!("{name} {kind}{}", " list".repeat(lists));
                accessor.name = names::snake(&longer).unwrap_or(accessor.name);
            }
            while !taken.insert(accessor.name.clone()) {
                accessor.name.push('_');
            }
            accessors.push(accessor);
        }
    }
    accessors
}

impl Accessor<'_> {
    fn write(&self, code: &mut Code) {
        let Self { name, field, ops } = self;
        let operand = &field.name;
        let repeats = field.def.quantifier() == Quantifier::Variadic;
        let ty = if repeats { field.ty() } else { field.item.clone() };
        code.item(&format!("The operand `{operand}`, if the instruction has it and decodes."));
        code.line("#[inline]");
        code.block(format_args!("fn {name}(self) -> Option<{ty}>"), |code| {
            code.block("match self.decode().ok()?", |code| {
                for op in ops {
                    let pattern = format!("Node::{} {{ {operand}, .. }}", op.variant);
                    code.line(format_args!("{pattern} => {operand}.into(),"));
                }
                code.line("_ => None,");
            });
        });
    }
}

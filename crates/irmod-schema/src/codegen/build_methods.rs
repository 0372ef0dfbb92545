//! A method for each op that adds an instruction to a builder.

use irmod_core::schema::Quantifier;

use super::code::Code;
use super::plan::{Field, Op, Plan};

pub(super) fn write(code: &mut Code, plan: &Plan<'_>) {
    const AT: &str = "fn at(&mut self, parent: impl Into<Option<InstId>>) -> Cursor<'_, 't>";
    code.item("Typed methods for a builder.");
    code.block("pub trait Build<'t>", |code| {
        code.item("Adds instructions as the last children of `parent`, or as the last roots.");
        code.line(format_args!("{AT};"));
    });

    code.text.push('\n');
    code.block("impl<'t> Build<'t> for Builder<'t>", |code| {
        code.line("#[inline]");
        code.block(AT, |code| code.line("Cursor { builder: self, parent: parent.into() }"));
    });

    code.item("A place in a builder. Each method adds an instruction there, and returns its ID.");
    code.line("#[derive(Debug)]");
    code.block("pub struct Cursor<'b, 't>", |code| {
        code.line("builder: &'b mut Builder<'t>,");
        code.line("parent: Option<InstId>,");
    });

    code.text.push('\n');
    code.block("impl Cursor<'_, '_>", |code| plan.ops.iter().for_each(|op| method(code, op)));
}

fn method(code: &mut Code, op: &Op<'_>) {
    let parameter = |field: &Field<'_>| format!(", {}: {}", field.name, parameter_type(field));
    let parameters: String = op.fields.iter().map(parameter).collect();
    let lifetime = if parameters.contains("'a") { "<'a>" } else { "" };
    let operands = |quantifier, spell: fn(&str) -> String| {
        let fields = op.fields.iter().filter(|field| field.def.quantifier() == quantifier);
        fields.map(|field| spell(&field.name)).collect::<Vec<_>>().join(", ")
    };
    let required = operands(Quantifier::One, |name| format!("{name}.into_operand()"));
    let optional =
        operands(Quantifier::Optional, |name| format!("{name}.map(Field::into_operand)"));
    let rest =
        operands(Quantifier::Variadic, |it| format!("{it}.into_iter().map(Field::into_operand)"));

    let mut call = format!(".push(self.parent, DIALECT.def(Op::{}))", op.variant);
    if !required.is_empty() {
        call += &format!(".operands([{required}])");
    }
    if !optional.is_empty() {
        let rest = if rest.is_empty() { "[]" } else { &rest };
        call += &format!(".operands({}::typed::trailing([{optional}], {rest}))", code.runtime);
    } else if !rest.is_empty() {
        call += &format!(".operands({rest})");
    }
    code.item(&op.doc());
    code.line("#[inline]");
    code.block(
        format_args!("pub fn {}{lifetime}(&mut self{parameters}) -> InstId", op.method),
        |code| {
            op.fields.iter().for_each(|field| pack_lists(code, field));
            code.line(format_args!("self.builder{call}.id()"));
        },
    );
}

fn parameter_type(field: &Field<'_>) -> String {
    match (field.def.quantifier(), &field.listed) {
        (Quantifier::One | Quantifier::Optional, None) => field.ty(),
        (Quantifier::Variadic, None) => format!("impl IntoIterator<Item = {}>", field.item),
        (Quantifier::One, Some(number)) => {
            format!("impl IntoIterator<Item = impl ::core::borrow::Borrow<{number}>>")
        }
        // These are slices, so that `None` and `[]` need no type.
        (Quantifier::Optional, Some(number)) => format!("Option<&[{number}]>"),
        (Quantifier::Variadic, Some(number)) => format!("impl IntoIterator<Item = &'a [{number}]>"),
    }
}

/// Shadows a parameter that has lists by one that has them packed, and so has fields.
fn pack_lists(code: &mut Code, field: &Field<'_>) {
    let Some(number) = &field.listed else { return };
    let name = &field.name;
    let buffer = format!("{}::typed::ListBuf::<{number}>", code.runtime);
    let (packed, borrowed) = match field.def.quantifier() {
        Quantifier::One => (format!("{buffer}::new({name})"), format!("{name}.as_list()")),
        Quantifier::Optional => (
            format!("{name}.map({buffer}::new)"),
            format!("{name}.as_ref().map({buffer}::as_list)"),
        ),
        Quantifier::Variadic => (
            format!("{name}.into_iter().map({buffer}::new).collect::<::std::vec::Vec<_>>()"),
            format!("{name}.iter().map({buffer}::as_list)"),
        ),
    };
    code.line(format_args!("let {name} = {packed};"));
    code.line(format_args!("let {name} = {borrowed};"));
}

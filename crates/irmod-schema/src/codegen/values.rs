//! A type for each kind of operand that has named values.

use super::code::Code;
use super::plan::ValueSet;

pub(super) fn write(code: &mut Code, values: &ValueSet<'_>) {
    let ValueSet { def, name, .. } = values;
    let named = || def.enumerants().iter().zip(&values.names);
    code.item(&format!("An operand of the kind `{}`.", def.kind()));
    if def.is_bits() {
        code.line("#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]");
        code.line(format_args!("pub struct {name}(u32);\n"));
        code.block(format_args!("impl {name}"), |code| {
            for (enumerant, constant) in named() {
                code.doc(&format!("`{}`", enumerant.name()));
                code.line(format_args!(
                    "pub const {constant}: Self = Self({});",
                    enumerant.value()
                ));
            }
            code.item("Whether it has every bit of `other`.");
            code.block("pub const fn contains(self, other: Self) -> bool", |code| {
                code.line("self.0 & other.0 == other.0");
            });
        });
        code.text.push('\n');
        code.block(format_args!("impl ::core::ops::BitOr for {name}"), |code| {
            code.line("type Output = Self;");
            code.block("fn bitor(self, other: Self) -> Self", |it| {
                it.line("Self(self.0 | other.0)")
            });
        });
    } else {
        code.line("#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]");
        code.line("#[repr(u32)]");
        code.block(format_args!("pub enum {name}"), |code| {
            for (enumerant, variant) in named() {
                code.doc(&format!("`{}`", enumerant.name()));
                code.line(format_args!("{variant} = {},", enumerant.value()));
            }
        });
    }

    code.text.push('\n');
    code.block(format_args!("impl<'a> Field<'a> for {name}"), |code| {
        code.line("#[inline]");
        code.block("fn from_operand(operand: Operand<'a>) -> Option<Self>", |code| {
            code.block("match operand.literal()?", |code| {
                if def.is_bits() {
                    let all = named().fold(0, |all, (enumerant, _)| all | enumerant.value());
                    code.line(format_args!(
                        "bits if bits & !{all} == 0 => Some(Self(bits as u32)),"
                    ));
                } else {
                    for (enumerant, variant) in named() {
                        code.line(format_args!("{} => Some(Self::{variant}),", enumerant.value()));
                    }
                }
                code.line("_ => None,");
            });
        });
        code.line("#[inline]");
        code.block("fn into_operand(self) -> Operand<'a>", |code| {
            let bits = if def.is_bits() { "self.0" } else { "self" };
            code.line(format_args!("Operand::Literal({bits} as u64)"));
        });
    });
}

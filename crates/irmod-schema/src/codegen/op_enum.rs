//! The enum of ops, with its classes and flags.

use irmod_core::Schema;
use irmod_core::typed::fingerprint;

use super::code::Code;
use super::plan::{Op, Plan};

const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]";

pub(super) fn write(code: &mut Code, plan: &Plan<'_>, schema: &Schema, schema_file: &str) {
    code.item("Builds and loads modules of this dialect.");
    code.line("pub static DIALECT: Dialect<Op> = Dialect::new();");

    code.item("An op. Files hold its name, and never its discriminant.");
    code.line(DERIVE);
    code.block("pub enum Op", |code| {
        for op in &plan.ops {
            code.doc(&op.doc());
            code.line(format_args!("{},", op.variant));
        }
        code.doc("An op that this release lacks. `Inst::stored_op` says which.");
        code.line("Unrecognized,");
    });

    code.text.push('\n');
    code.block("impl OpEnum for Op", |code| {
        code.line(format_args!("const SCHEMA: &'static str = include_str!({schema_file:?});"));
        let fingerprint = fingerprint(schema.latest());
        code.line(format_args!(
            "const GENERATED_FROM: Option<&'static str> = Some({fingerprint:?});"
        ));
        code.line("const UNRECOGNIZED: Option<Self> = Some(Self::Unrecognized);");
        code.enclose("const NAMES: &'static [(Self, &'static str)] = &[", "];", |code| {
            for op in &plan.ops {
                code.line(format_args!("(Self::{}, {:?}),", op.variant, op.def.name()));
            }
        });
        code.enclose("const PRECOMPILED: Option<&'static [u8]> = Some(", ");", |code| {
            code.bytes(&schema.precompile());
        });
        let may_migrate = !schema.history().migrations.is_empty();
        code.line(format_args!("const MAY_MIGRATE: bool = {may_migrate};"));
        code.line("#[inline]");
        code.block("fn position(self) -> usize", |code| code.line("self as usize"));
    });

    code.item("The flags that the schema gives an op.");
    code.line(DERIVE);
    code.block("pub struct Flags", |code| {
        for (flag, field) in &plan.flags {
            code.doc(&format!("`{flag}`"));
            code.line(format_args!("pub {field}: bool,"));
        }
    });

    code.text.push('\n');
    code.block("impl Op", |code| methods(code, plan));
}

fn methods(code: &mut Code, plan: &Plan<'_>) {
    code.item("Its name in the schema, unless it is unrecognized.");
    code.block("pub fn name(self) -> Option<&'static str>", |code| {
        code.line("<Self as OpEnum>::NAMES.get(self as usize).map(|entry| entry.1)");
    });

    code.item("Its flags. An unrecognized op has none.");
    code.line("#[inline]");
    code.block("pub const fn flags(self) -> Flags", |code| {
        code.block("Flags", |code| {
            for (flag, field) in &plan.flags {
                let has_flag = |op: &Op<'_>| op.def.flags().iter().any(|own| own == flag);
                code.line(format_args!("{field}: {},", is_among(plan, has_flag)));
            }
        });
    });

    for (class, test) in &plan.classes {
        code.item(&format!("Whether it is in the class `{class}`."));
        code.line("#[inline]");
        code.block(format_args!("pub const fn {test}(self) -> bool"), |code| {
            code.line(is_among(plan, |op| op.def.is_in_class(class)));
        });
    }
}

fn is_among(plan: &Plan<'_>, test: impl Fn(&Op<'_>) -> bool) -> String {
    let ops = plan.ops.iter().filter(|op| test(op));
    let patterns: Vec<_> = ops.map(|op| format!("Self::{}", op.variant)).collect();
    format!("matches!(self, {})", patterns.join(" | "))
}

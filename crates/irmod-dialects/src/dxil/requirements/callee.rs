//! The function through which an op is called.

use std::fmt;

use irmod_core::schema::OpDef;

const SCALARS: [&str; 8] = ["f16", "f32", "f64", "i1", "i8", "i16", "i32", "i64"];

/// What follows `dx.op.` in the function's name: a class and an overload, such as `unary.f32`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Callee(pub String);

impl Callee {
    /// The part after the class, which is empty if the op has no overloads.
    pub fn overload(&self) -> &str {
        self.0.split_once('.').map_or("", |(_, overload)| overload)
    }

    pub fn has_class_of(&self, op: &OpDef) -> bool {
        let class = self.0.split_once('.').map_or(&*self.0, |(class, _)| class);
        op.class().is_none_or(|own| own.eq_ignore_ascii_case(class))
    }

    pub fn is_overload_of(&self, op: &OpDef) -> bool {
        let allowed = op.overloads();
        // Only a structure's name has dots, and it is last if it is there at all.
        let parts = self.overload().splitn(allowed.len().max(1), '.');
        let given: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let is_allowed =
            |(given, types): (&&str, &Vec<String>)| types.iter().any(|ty| is_a(given, ty));
        given.len() == allowed.len() && given.iter().zip(allowed).all(is_allowed)
    }
}

/// The function's whole name.
impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dx.op.{}", self.0)
    }
}

/// Whether a type, as a callee's name spells it, is one that a table spells `ty`. For example, `v4f32`
/// is a `vec<f32>`.
fn is_a(given: &str, ty: &str) -> bool {
    if let Some(element) = vector_element(given) {
        return ty.strip_prefix("vec<").and_then(|it| it.strip_suffix('>')) == Some(element);
    }
    if SCALARS.contains(&given) { given == ty } else { ty == "udt" || ty == "obj" }
}

fn vector_element(given: &str) -> Option<&str> {
    let element = given.strip_prefix('v')?.trim_start_matches(|c: char| c.is_ascii_digit());
    SCALARS.contains(&element).then_some(element)
}

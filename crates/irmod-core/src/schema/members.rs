//! The ops that a name in `parents`, or an operand's kind, stands for.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::{Kind, OpDef, OperandDef, Table};

#[doc(hidden)]
pub struct Members<'a> {
    table: &'a Table,
    by_class: OnceCell<HashMap<&'a str, Vec<&'a OpDef>>>,
}

impl<'a> Members<'a> {
    pub fn of(table: &'a Table) -> Self {
        Self { table, by_class: OnceCell::new() }
    }

    /// The op with this name, and those in the class with this name.
    pub fn get(&self, name: &str) -> impl Iterator<Item = &'a OpDef> {
        let by_class = self.by_class.get_or_init(|| {
            let mut by_class = HashMap::<_, Vec<_>>::default();
            for op in self.table.ops() {
                op.classes().for_each(|class| by_class.entry(class).or_default().push(op));
            }
            by_class
        });
        self.table.op(name).into_iter().chain(by_class.get(name).into_iter().flatten().copied())
    }

    /// Why no reader could tell what an operand holds, if its kind means nothing in the table.
    pub fn unknown_kind(&self, operand: &OperandDef) -> Option<String> {
        let name = operand.kind();
        (!self.is_known(name, self.table.kind(name))).then(|| {
            format!(
                "the operand `{operand}` is of an unknown kind; expected one of: ref, int, uint, \
                 float, bool, string, bytes, any, label, u8 to u64, i8 to i64, f32, f64, a list \
                 such as [u32], or the name of an enum, op or class"
            )
        })
    }

    fn is_known(&self, name: &str, kind: Kind<'_>) -> bool {
        match kind {
            Kind::List(inner) | Kind::Option(inner) | Kind::Newtype { inner, .. } => {
                self.is_known(inner, Kind::parse(inner))
            }
            Kind::Other => self.get(name).next().is_some(),
            _ => true,
        }
    }

    /// Whether any of `names` stands for `op`.
    pub fn include(&self, names: &HashSet<&str>, op: &OpDef) -> bool {
        let other_names = op.aliases().iter().chain(op.former_names()).map(String::as_str);
        let mut own_names = [op.name(), op.stable_name()].into_iter().chain(other_names);
        let is_own =
            |name| self.table.op(name).is_ok_and(|it| it.stable_name() == op.stable_name());
        op.classes().any(|class| names.contains(class))
            || own_names.any(|name| names.contains(name) && is_own(name))
    }
}

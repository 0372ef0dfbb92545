//! What today's types make of each op of a release, wherever a module can hold it.
//!
//! The run time's own [`Reading`] decides. What it leaves to each value, such as whether a number
//! fits, must here hold for all values.

use foldhash::{HashMap, HashSet};
use irmod_core::Table;
use irmod_core::ir::derived::{COLUMNS_SUFFIX, Form, Kind, Reading, Slot, Type};
use irmod_core::module::StoredOp;
use irmod_core::schema::model::Integer;
use irmod_core::schema::{Kind as StoredKind, OpDef};

use super::flags;
use super::listing::{Spelling, is_struct};

pub(super) struct Trial<'a> {
    pub release: &'a Table,
    /// By op, a fate for each type that meets it. One that no field leads to any more has none.
    fates: Vec<Vec<Fate>>,
    /// By the part of their names before any variant.
    ops_by_type: HashMap<&'a str, Vec<&'a OpDef>>,
    pending: Vec<(&'a OpDef, &'static Type)>,
}

pub(super) enum Fate {
    /// It becomes this op. For each field, the operand that it takes, or none for its default.
    Read { heir: Spelling, sources: Vec<Option<usize>> },
    /// It goes through a `from`.
    Converted,
    /// Some of its instructions are not read, for this reason.
    Broken(String),
}

impl<'a> Trial<'a> {
    pub fn of(release: &'a Table, root: &'static Type) -> Self {
        let mut ops_by_type = HashMap::<_, Vec<_>>::default();
        for op in release.ops() {
            let ty = op.name().split_once('.').map_or(op.name(), |(ty, _)| ty);
            ops_by_type.entry(ty).or_default().push(op);
        }
        let is_root = |op: &&OpDef| op.flags().iter().any(|flag| flag == flags::ROOT);
        let pending = release.ops().iter().filter(is_root).map(|op| (op, root)).collect();
        let fates = release.ops().iter().map(|_| Vec::new()).collect();
        let mut trial = Self { release, fates, ops_by_type, pending };

        let mut seen = HashSet::default();
        while let Some((op, ty)) = trial.pending.pop() {
            if seen.insert((op.index(), std::ptr::from_ref(ty))) {
                let fate = trial.judge(op, ty).unwrap_or_else(Fate::Broken);
                trial.fates[op.index()].push(fate);
            }
        }
        trial
    }

    pub fn ops(&self) -> impl Iterator<Item = (&'a OpDef, &[Fate])> {
        self.release.ops().iter().zip(self.fates.iter().map(Vec::as_slice))
    }

    fn judge(&mut self, op: &'a OpDef, ty: &'static Type) -> Result<Fate, String> {
        let form = if op.name().ends_with(COLUMNS_SUFFIX) { Form::Columns } else { Form::Row };
        let reading = Reading::of(StoredOp::of(op), ty, form);
        let (shape, index, slots) = final_shape(ty, &reading)?;
        let variant = &shape.variants[index];
        let sources: Vec<_> = slots.iter().map(|slot| slot.operand.map(usize::from)).collect();
        let does_not_fit =
            |cause| format!("the module's `{}` does not fit `{}`: {cause}", op.name(), ty.name);

        let takes_a_column = is_struct(ty) && sources.iter().any(Option::is_some);
        if form == Form::Columns && !takes_a_column {
            return Err(does_not_fit(
                "only a struct with one of its fields reads this list".into(),
            ));
        }
        for (field, source) in variant.fields.iter().zip(&sources) {
            let Some(operand) = source.map(|index| &op.operands()[index]) else { continue };
            let stored = match form {
                Form::Row => operand.kind(),
                Form::Columns => element_of(operand.kind()).unwrap_or_default(),
            };
            let may_be_columns = !op.flags().contains(&flags::labelled(operand.name()));
            if !self.follow(stored, field.kind, may_be_columns) {
                let (name, mut own) = (field.name, String::new());
                field.kind.spell(&mut own);
                let cause = format!(
                    "the field `{name}` is stored as `{stored}`, which is too wide for `{own}`"
                );
                return Err(does_not_fit(cause));
            }
        }
        let stored_name = |field: usize| Some(op.operands()[sources[field]?].name());
        if let Some(cause) = flags::unmet(self.release, op, &flags::of(shape, variant, stored_name))
        {
            return Err(does_not_fit(cause));
        }
        Ok(match reading {
            Reading::Converted { .. } => Fate::Converted,
            _ => Fate::Read { heir: Spelling::of(ty, index, form), sources },
        })
    }

    /// Puts the ops that a field holds on trial too. False if it narrows an integer.
    fn follow(&mut self, stored: &str, kind: &Kind, may_be_columns: bool) -> bool {
        match (StoredKind::parse(stored), kind) {
            (_, Kind::Plain(_)) => true,
            (StoredKind::Integer(old), Kind::Byte) => holds_all("u8", old),
            (StoredKind::Integer(old), Kind::Integer(name)) => holds_all(name, old),
            (StoredKind::Option(stored), Kind::Option(inner)) => self.follow(stored, inner, true),
            (StoredKind::Newtype { inner, .. }, Kind::Newtype(ty)) => {
                self.follow(inner, ty().inner_kind(), true)
            }
            (_, Kind::Record(ty)) => {
                self.expect(stored, ty());
                true
            }
            (_, Kind::List(element, _)) => element_of(stored).is_some_and(|stored| {
                if let Kind::Record(ty) = element
                    && may_be_columns
                {
                    self.expect(&format!("{stored}{COLUMNS_SUFFIX}"), ty());
                }
                self.follow(stored, element, true)
            }),
            _ => false,
        }
    }

    fn expect(&mut self, stored_type: &str, ty: &'static Type) {
        let ops = self.ops_by_type.get(stored_type).into_iter().flatten();
        self.pending.extend(ops.map(|&op| (op, ty)));
    }
}

/// The type that takes the operands, which may be an old shape, with its variant and their places.
fn final_shape<'r>(
    ty: &'static Type,
    reading: &'r Reading,
) -> Result<(&'static Type, usize, &'r [Slot]), String> {
    match reading {
        Reading::Variant { index, slots, .. } => Ok((ty, *index, slots)),
        Reading::Converted { old_shape, reading } => {
            final_shape(ty.old_shapes[*old_shape], reading)
        }
        Reading::Refused(cause) => Err(cause.clone()),
    }
}

fn element_of(list: &str) -> Option<&str> {
    match StoredKind::parse(list) {
        StoredKind::Bytes => Some("u8"),
        StoredKind::List(element) => Some(element),
        _ => None,
    }
}

/// This goes by value and not by stored bits, since the derive knows how a number was stored.
fn holds_all(name: &str, old: Integer) -> bool {
    let StoredKind::Integer(new) = StoredKind::parse(name) else { return false };
    match (old.is_signed, new.is_signed) {
        (true, false) => false,
        (false, true) => old.bits < new.bits,
        _ => old.bits <= new.bits,
    }
}

//! The ops that a root type can write.

use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};
use irmod_core::ir::derived::{Form, Kind, LIST, Type};
use irmod_core::schema::OpDef;
use irmod_core::schema::model::split_signature;
use irmod_core::{Error, Result};

use super::flags;

/// The ops, from the root outward.
#[derive(Default)]
pub(super) struct Listing {
    pub ops: Vec<ListedOp>,
    by_name: HashMap<String, usize>,
}

pub(super) struct ListedOp {
    pub spelling: Spelling,
    pub flags: BTreeSet<String>,
}

/// An op as a module has it.
#[derive(PartialEq)]
pub(super) struct Spelling {
    pub name: String,
    pub signature: String,
}

impl Spelling {
    pub fn of(ty: &Type, variant: usize, form: Form) -> Self {
        let (mut name, mut signature) = (String::new(), String::new());
        ty.spell_op(variant, form, &mut name);
        ty.variants[variant].spell_signature(form, &mut signature);
        Self { name, signature }
    }

    pub fn of_released(op: &OpDef) -> Self {
        Self { name: op.name().to_owned(), signature: op.op.signature() }
    }

    /// As a schema lists them.
    pub fn operands(&self) -> Vec<String> {
        if self.name == LIST {
            return vec!["items: any*".to_owned()];
        }
        split_signature(&self.signature).map(|(name, kind)| format!("{name}: {kind}")).collect()
    }
}

impl Listing {
    pub fn of(root: &'static Type) -> Result<Self> {
        let mut listing = Self::default();
        let mut types_by_name = HashMap::default();
        let mut seen = HashSet::default();
        let mut pending = VecDeque::from([(root, Form::Row)]);
        while let Some((ty, form)) = pending.pop_front() {
            if !seen.insert((std::ptr::from_ref(ty), form == Form::Row)) {
                continue;
            }
            let name = spelled(ty);
            check_namesakes(&name, types_by_name.entry(name.clone()).or_insert(ty), ty)?;
            let is_root = name == spelled(root);
            for (index, variant) in ty.variants.iter().enumerate() {
                let op = listing.add(Spelling::of(ty, index, form));
                if form == Form::Columns {
                    continue;
                }
                op.flags.extend(is_root.then(|| flags::ROOT.to_owned()));
                op.flags.extend(flags::of(ty, variant, |field| Some(variant.fields[field].name)));
                for (position, field) in variant.fields.iter().enumerate() {
                    // Labels need an instruction for each element.
                    let may_be_columns = ty.labelled_field != Some(position);
                    records_in(field.kind, may_be_columns, &mut pending);
                }
            }
        }
        listing.add(Spelling { name: LIST.to_owned(), signature: String::new() });
        Ok(listing)
    }

    pub fn get(&self, name: &str) -> Option<&ListedOp> {
        self.by_name.get(name).map(|&index| &self.ops[index])
    }

    pub fn has(&self, spelling: &Spelling) -> bool {
        self.get(&spelling.name).is_some_and(|op| op.spelling == *spelling)
    }

    /// One op may stand for several types, as for a tuple with an array and one with a `Vec`.
    fn add(&mut self, spelling: Spelling) -> &mut ListedOp {
        let index = *self.by_name.entry(spelling.name.clone()).or_insert(self.ops.len());
        if index == self.ops.len() {
            self.ops.push(ListedOp { spelling, flags: BTreeSet::new() });
        }
        &mut self.ops[index]
    }
}

fn spelled(ty: &Type) -> String {
    let mut name = String::new();
    ty.spell(&mut name);
    name
}

/// One type may have several descriptions, so they are compared by what they say.
fn check_namesakes(name: &str, first: &Type, second: &Type) -> Result<()> {
    let path = |ty: &Type| format!("{}::{}", ty.module_path, ty.name);
    let ops = |ty: &Type| {
        Vec::from_iter((0..ty.variants.len()).map(|index| Spelling::of(ty, index, Form::Row)))
    };
    let (first_path, second_path) = (path(first), path(second));
    if name == LIST {
        let cause = format_args!("the op `{LIST}` is irmod's own: rename `{first_path}`");
        return Err(Error::invalid(cause));
    }
    if first_path == second_path && ops(first) == ops(second) {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "a module would call both `{first_path}` and `{second_path}` `{name}`, and a schema cannot \
         tell them apart. Rename one, and give it `#[irmod(was = \"{}\")]`",
        first.name
    )))
}

fn records_in(kind: &Kind, may_be_columns: bool, found: &mut VecDeque<(&'static Type, Form)>) {
    match kind {
        Kind::Record(ty) => found.push_back((ty(), Form::Row)),
        Kind::Option(inner) => records_in(inner, true, found),
        Kind::List(element, _) => {
            records_in(element, true, found);
            if let Kind::Record(ty) = element
                && may_be_columns
                && is_flat(ty())
            {
                found.push_back((ty(), Form::Columns));
            }
        }
        Kind::Byte | Kind::Integer(_) | Kind::Plain(_) | Kind::Newtype(_) => {}
    }
}

/// Whether it is a struct or a tuple.
pub(super) fn is_struct(ty: &Type) -> bool {
    matches!(ty.variants, [only] if only.name.is_empty())
}

/// Whether a list of it may be stored as a list for each field.
fn is_flat(ty: &Type) -> bool {
    let Some(only) = ty.variants.first().filter(|_| is_struct(ty)) else { return false };
    let has_only_numbers = only.fields.iter().all(|field| is_number(field.kind));
    has_only_numbers && !only.fields.is_empty() && !only.needs_location
}

fn is_number(kind: &Kind) -> bool {
    match kind {
        Kind::Byte => true,
        Kind::Integer(name) => !name.ends_with("128"),
        Kind::Plain(name) => ["f32", "f64", "bool", "char"].contains(name),
        Kind::Newtype(ty) => is_number(ty().inner_kind()),
        Kind::List(..) | Kind::Option(_) | Kind::Record(_) => false,
    }
}

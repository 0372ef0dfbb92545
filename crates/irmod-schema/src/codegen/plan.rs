//! The Rust names and types of all that a table holds. Every mistake is found here, so that the
//! generated code always compiles.

use std::collections::{BTreeMap, BTreeSet};

use irmod_core::schema::model::Integer;
use irmod_core::schema::{EnumDef, Kind, Location, Members, OpDef, OperandDef, Quantifier, Table};
use irmod_core::{Error, Result};

use super::names::{self, Scope};

/// The type names that generated code uses itself.
const TYPES: &str = "Op Flags Node Decode Build Cursor Dialect Field Fields Many OpEnum Builder \
    Inst InstId Operand Result Option Some None Ok Err Into IntoIterator Clone Copy Sized Default";

pub(super) struct Plan<'t> {
    /// By stable name, so that the order of the schema changes nothing.
    pub ops: Vec<Op<'t>>,
    /// Each with the name of its test.
    pub classes: Vec<(&'t str, String)>,
    /// Each with the name of its field.
    pub flags: Vec<(&'t str, String)>,
    pub value_sets: Vec<ValueSet<'t>>,
}

pub(super) struct Op<'t> {
    pub def: &'t OpDef,
    pub variant: String,
    pub method: String,
    pub fields: Vec<Field<'t>>,
}

pub(super) struct Field<'t> {
    pub def: &'t OperandDef,
    pub name: String,
    /// The type of one value. It may borrow for `'a`.
    pub item: String,
    /// If one value is a list, the type of its numbers.
    pub listed: Option<String>,
}

pub(super) struct ValueSet<'t> {
    pub def: &'t EnumDef,
    pub name: String,
    /// By enumerant.
    pub names: Vec<String>,
}

pub(super) fn mistake(location: Option<Location>, message: &str) -> Error {
    location.map_or_else(|| Error::malformed(message), |location| location.error(message))
}

impl<'t> Plan<'t> {
    /// `runtime` is the path of the crate that the code calls.
    pub fn of(table: &'t Table, runtime: &str) -> Result<Self> {
        let mut types = Scope::new(names::camel, TYPES);
        let value_sets = table.enumerations().map(|def| ValueSet::of(table, def, &mut types));
        let value_sets: Vec<_> = value_sets.collect::<Result<_>>()?;
        let kinds = Kinds { table, members: Members::of(table), value_sets: &value_sets, runtime };

        let mut variants = Scope::new(names::camel, "Unrecognized");
        let mut methods = Scope::new(names::snake, "");
        let (mut classes, mut flags) = (BTreeMap::new(), BTreeMap::new());
        let mut ops = Vec::new();
        for def in table.ops() {
            let blame = |message: String| mistake(table.location(def), &message);
            let advise =
                |message| blame(format!("{message}: name this op with `struct = \"NAME\"`"));
            let name = def.struct_name().unwrap_or(def.name());
            let variant = variants.add(name).map_err(advise)?;
            let method = methods.add(name).map_err(advise)?;
            ops.push(Op { def, variant, method, fields: kinds.fields(def).map_err(blame)? });
            classes.extend(def.classes().map(|class| (class, def)));
            flags.extend(def.flags().iter().map(|flag| (flag.as_str(), def)));
        }
        ops.sort_by_key(|op| op.def.stable_name());
        let name_all = |found: BTreeMap<&'t str, &OpDef>, prefix: &str| {
            let mut scope = Scope::new(names::snake, "");
            let name = |(name, user)| match scope.add(&format!("{prefix}{name}")) {
                Ok(identifier) => Ok((name, identifier)),
                Err(message) => Err(mistake(table.location(user), &message)),
            };
            found.into_iter().map(name).collect::<Result<Vec<_>>>()
        };
        Ok(Self {
            ops,
            classes: name_all(classes, "is ")?,
            flags: name_all(flags, "")?,
            value_sets,
        })
    }
}

impl Op<'_> {
    pub fn doc(&self) -> String {
        let operands: Vec<_> = self.def.operands().iter().map(ToString::to_string).collect();
        let signature = || format!("`{}({})`", self.def.name(), operands.join(", "));
        self.def.doc().map_or_else(signature, str::to_owned)
    }
}

impl Field<'_> {
    /// The type that reading it gives.
    pub fn ty(&self) -> String {
        match self.def.quantifier() {
            Quantifier::One => self.item.clone(),
            Quantifier::Optional => format!("Option<{}>", self.item),
            Quantifier::Variadic => format!("Many<'a, {}>", self.item),
        }
    }
}

impl<'t> ValueSet<'t> {
    fn of(table: &Table, def: &'t EnumDef, types: &mut Scope) -> Result<Self> {
        let mut scope = Scope::new(if def.is_bits() { names::shouty } else { names::camel }, "");
        let (mut names, mut values) = (Vec::new(), BTreeSet::new());
        for enumerant in def.enumerants() {
            let blame = |message: String| mistake(table.locate(enumerant.at), &message);
            if !enumerant.parameters().is_empty() {
                return Err(blame("generated code cannot read an enumerant's parameters".into()));
            }
            if !values.insert(enumerant.value()) {
                return Err(blame(format!("two enumerants are {}", enumerant.value())));
            }
            names.push(scope.add(enumerant.name()).map_err(blame)?);
        }
        let location = table.locate(def.enumerants()[0].at);
        let name = types.add(def.kind()).map_err(|message| mistake(location, &message))?;
        Ok(Self { def, name, names })
    }
}

struct Kinds<'a, 't> {
    table: &'t Table,
    members: Members<'t>,
    value_sets: &'a [ValueSet<'t>],
    runtime: &'a str,
}

impl<'t> Kinds<'_, 't> {
    fn fields(&self, op: &'t OpDef) -> Result<Vec<Field<'t>>, String> {
        let unknown_kind = || op.operands().iter().find_map(|it| self.members.unknown_kind(it));
        if let Some(problem) = op.operand_disorder().or_else(unknown_kind) {
            return Err(problem);
        }
        let mut scope = Scope::new(names::snake, "");
        let field = |(index, def): (usize, &'t OperandDef)| {
            let numbered = format!("operand {index}");
            let name = scope.add(if def.name().is_empty() { &numbered } else { def.name() })?;
            let kind = self.table.kind(def.kind());
            let item = self.rust_type(kind).ok_or_else(|| {
                format!(
                    "generated code has no type for `{def}`: its integers have up to 64 bits, its \
                     lists are of numbers, and a final `?` or `*` makes an operand optional or repeated"
                )
            })?;
            Ok(Field { def, name, item, listed: listed_type(kind) })
        };
        op.operands().iter().enumerate().map(field).collect()
    }

    fn rust_type(&self, kind: Kind<'_>) -> Option<String> {
        let name = match kind {
            Kind::Ref | Kind::Label | Kind::Other => "InstId",
            Kind::String => "&'a str",
            Kind::Bytes => "&'a [u8]",
            Kind::Any => "Operand<'a>",
            Kind::Enum(def) => {
                let values = self.value_sets.iter().find(|it| it.def.kind() == def.kind());
                &values.expect("every enumeration has a type").name
            }
            Kind::List(_) => {
                return Some(format!("{}::typed::List<'a, {}>", self.runtime, listed_type(kind)?));
            }
            _ => return number_type(kind),
        };
        Some(name.to_owned())
    }
}

fn number_type(kind: Kind<'_>) -> Option<String> {
    match kind {
        Kind::Integer(Integer { bits: bits @ ..=64, is_signed }) => {
            Some(format!("{}{bits}", if is_signed { 'i' } else { 'u' }))
        }
        Kind::Float32 => Some("f32".into()),
        Kind::Float64 => Some("f64".into()),
        Kind::Bool => Some("bool".into()),
        Kind::Char => Some("char".into()),
        _ => None,
    }
}

/// The type of each number, if the kind is a list of them.
fn listed_type(kind: Kind<'_>) -> Option<String> {
    number_type(kind.packed_item()?)
}

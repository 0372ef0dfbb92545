//! Holding a module's instructions against what the schema says of their ops.

use std::fmt::Write;

use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::module::{Inst, Module, Numbers, Op, Operand, Operands};
use crate::schema::model::{Integer, is_positional};
use crate::schema::{Kind, Members, OpDef, OperandDef, Quantifier, Table};

/// How many problems an error spells out.
const LISTED: usize = 20;

/// Checks the number and kinds of every instruction's operands, and its parent.
///
/// The error lists the instructions at fault. What `table` does not know is not judged: an
/// unrecognized op passes, and so does whatever it contains or is an operand of.
///
/// ```
/// use irmod_core::{Schema, text, validate};
///
/// let schema = Schema::parse("dialect = 'calc'\nops.number = { operands = ['value: int'] }")?;
/// let module = text::parse(".dialect calc\nnumber \"seven\"", &schema)?;
/// let error = validate(&module, schema.latest()).unwrap_err();
/// assert!(error.message().ends_with("instruction 0 (`number`) has a string as `value: int`"));
/// # Ok::<(), irmod_core::Error>(())
/// ```
pub fn validate(module: &Module, table: &Table) -> Result<()> {
    let (view, members) = (module.resolve_ops(table)?, Members::of(table));
    module.check_instructions()?;
    let rules = |(_, op, _): (_, Op<'_>, _)| {
        let op = table.by_stable_name(op.known()?.stable_name())?;
        (!op.is_structural()).then(|| Rules::of(table, op, &members))
    };
    let rules: Vec<_> = view.ops().map(rules).collect();

    let (mut message, mut count) = (format!("the module is not valid in {table}:"), 0);
    let mut ancestors: Vec<Inst<'_, Op<'_>>> = Vec::new();
    for inst in view.instructions()? {
        while ancestors.pop_if(|ancestor| ancestor.end() <= inst.id().position()).is_some() {}
        if let Some(rules) = &rules[inst.op_index()] {
            let problems = [rules.operand_problem(inst)?, rules.parent_problem(ancestors.last())];
            for problem in problems.into_iter().flatten() {
                count += 1;
                if count <= LISTED {
                    let (id, name) = (inst.id().index(), rules.op.name());
                    let _ = write!(message, "\n  instruction {id} (`{name}`) {problem}");
                }
            }
        }
        ancestors.push(inst);
    }
    if count > LISTED {
        let _ = write!(message, "\n  and {} more", count - LISTED);
    }
    if count == 0 { Ok(()) } else { Err(module.blame(Error::malformed(message))) }
}

/// Names of ops and classes. An empty set allows any op.
type OpSet<'t> = HashSet<&'t str>;

struct Rules<'t> {
    op: &'t OpDef,
    members: &'t Members<'t>,
    signature: Option<Signature<'t>>,
    /// By listed operand: what it may refer to, if its kind is an op or a class.
    targets: Vec<OpSet<'t>>,
    parents: OpSet<'t>,
}

impl<'t> Rules<'t> {
    fn of(table: &'t Table, op: &'t OpDef, members: &'t Members<'t>) -> Self {
        let signature = Signature::of(table, op);
        let known = |name: &&str| members.get(name).next().is_some();
        let targets = |&(operand, kind): &(&'t OperandDef, Kind<'_>)| match kind {
            Kind::Other => [operand.kind()].into_iter().filter(known).collect(),
            _ => OpSet::default(),
        };
        let targets = signature.iter().flat_map(|it| &it.kinds).map(targets).collect();
        let parents = op.parents().iter().map(String::as_str).collect();
        Self { op, members, signature, targets, parents }
    }

    fn operand_problem(&self, inst: Inst<'_, Op<'_>>) -> Result<Option<String>> {
        let Some(signature) = &self.signature else { return Ok(None) };
        if let Some(problem) = signature.problem(inst) {
            return Ok(Some(problem));
        }
        for (index, operand) in signature.positions(inst.operands()) {
            let (listed, allowed) = (signature.kinds[index].0, &self.targets[index]);
            let found = match operand {
                _ if allowed.is_empty() => continue,
                Operand::Ref(target) => match inst.view().get(target)?.op().known() {
                    Some(op) if !self.members.include(allowed, op) => format!("`{}`", op.name()),
                    _ => continue,
                },
                other => other.describe(),
            };
            return Ok(Some(format!("has {found} as `{listed}`")));
        }
        Ok(None)
    }

    fn parent_problem(&self, parent: Option<&Inst<'_, Op<'_>>>) -> Option<String> {
        let place = match parent.map(|parent| parent.op().known()) {
            _ if self.op.parents().is_empty() => return None,
            None => "has no parent".to_owned(),
            Some(Some(op)) if !self.members.include(&self.parents, op) => {
                format!("is in `{}`", op.name())
            }
            Some(_) => return None,
        };
        Some(format!("{place}, but belongs in `{}`", self.op.parents().join("` or `")))
    }
}

/// What an op's operands must be, as far as one instruction shows.
pub(crate) struct Signature<'t> {
    least: usize,
    most: Option<usize>,
    /// Empty if an operand's position does not tell which of those listed it is.
    kinds: Vec<(&'t OperandDef, Kind<'t>)>,
}

impl<'t> Signature<'t> {
    /// There is none if the dialect's lists of operands are only a guide.
    pub fn of(table: &'t Table, op: &'t OpDef) -> Option<Self> {
        if !table.conventions.exact_operands || op.is_structural() {
            return None;
        }
        let listed = op.operands();
        let count = |quantifier| {
            table.stored_operands(op).filter(|operand| operand.quantifier() == quantifier).count()
        };
        let mut kinds: Vec<_> = listed.iter().map(|it| (it, table.kind(it.kind()))).collect();
        // One listed operand can stand for several: a wide number, or an enumerant and
        // its parameters.
        let expands = table.native_format().is_some_and(|format| format.has_compound_operands())
            || kinds.iter().any(|it| matches!(it.1, Kind::Enum(values) if values.has_parameters()));
        let is_bounded = !expands && count(Quantifier::Variadic) == 0;
        if expands || !is_positional(listed) {
            kinds.clear();
        }
        Some(Self {
            least: count(Quantifier::One),
            most: is_bounded.then_some(listed.len()),
            kinds,
        })
    }

    pub fn problem(&self, inst: Inst<'_, Op<'_>>) -> Option<String> {
        let operands = inst.operands();
        let found = operands.len();
        if found < self.least || self.most.is_some_and(|most| found > most) {
            let takes = match self.most {
                Some(most) if most == self.least => most.to_string(),
                Some(most) => format!("{} to {most}", self.least),
                None => format!("{} or more", self.least),
            };
            let plural = if found == 1 { "" } else { "s" };
            return Some(format!("has {found} operand{plural}, but takes {takes}"));
        }
        self.positions(operands).find_map(|(index, operand)| {
            let (listed, kind) = self.kinds[index];
            let is_allowed = fits(kind, operand) || is_derived_label(inst, kind, operand);
            (!is_allowed).then(|| format!("has {} as `{listed}`", describe(kind, operand)))
        })
    }

    /// Each operand with its index in the list, apart from optional ones that are null.
    fn positions<'a>(&self, operands: Operands<'a>) -> impl Iterator<Item = (usize, Operand<'a>)> {
        let last = self.kinds.len().checked_sub(1);
        operands.enumerate().filter_map(move |(position, operand)| {
            let index = position.min(last?);
            let is_optional = self.kinds[index].0.quantifier() == Quantifier::Optional;
            (!is_optional || operand != Operand::Null).then_some((index, operand))
        })
    }
}

fn fits(kind: Kind<'_>, operand: Operand<'_>) -> bool {
    if operand == Operand::Null && kind.allows_null() {
        return true;
    }
    let kind = kind.stored();
    if let Some(item) = kind.packed_item() {
        let numbers = operand.bytes().and_then(Numbers::read);
        return numbers.is_some_and(|numbers| numbers.iter().all(|number| item.holds(number)));
    }
    match (kind, operand) {
        (Kind::Any | Kind::Other, _)
        | (Kind::Ref | Kind::Label | Kind::Generic { .. }, Operand::Ref(_))
        | (Kind::List(_), Operand::Ref(_) | Operand::Literal(0))
        | (Kind::Bytes | Kind::Serde, Operand::Bytes(_)) => true,
        (Kind::Integer(Integer { bits: 128, .. }), Operand::Bytes(bytes)) => {
            bytes.len() == Integer::WIDE_BYTES
        }
        (Kind::String, Operand::Bytes(bytes)) => str::from_utf8(bytes).is_ok(),
        (Kind::Enum(values), Operand::Literal(value)) => u32::try_from(value).is_ok_and(|value| {
            let all = || values.enumerants().iter().fold(0, |all, it| all | it.value());
            if values.is_bits() { value & !all() == 0 } else { values.enumerant(value).is_some() }
        }),
        (_, Operand::Literal(value)) => kind.holds(value),
        _ => false,
    }
}

/// A derived type may have an index as a label.
fn is_derived_label(inst: Inst<'_, Op<'_>>, kind: Kind<'_>, operand: Operand<'_>) -> bool {
    matches!((kind.stored(), operand), (Kind::Label, Operand::Literal(_)))
        && inst.stored_op().signature.is_some()
}

/// What a message calls an operand that is not of this kind.
fn describe(kind: Kind<'_>, operand: Operand<'_>) -> String {
    match (kind.stored().packed_item(), operand) {
        (Some(item), Operand::Bytes(bytes)) => {
            let misfit =
                Numbers::read(bytes).and_then(|all| all.iter().find(|&it| !item.holds(it)));
            match misfit {
                Some(number) => format!("a list with {}", describe(item, number.into())),
                None => "bytes that are not a list".to_owned(),
            }
        }
        (_, Operand::Literal(value)) if matches!(kind.stored(), Kind::Integer(_)) => {
            format!("the number {}", value.cast_signed())
        }
        _ => operand.describe(),
    }
}

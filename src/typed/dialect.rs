//! An enum of ops, bound to its schema.

use std::fmt;
use std::sync::OnceLock;

use crate::compat::table::{Decisions, check};
use crate::compat::{Migrator, validate};
use crate::error::{Error, Result};
use crate::module::{Builder, Module, Op, View};
use crate::schema::write::digest_of_lines;
use crate::schema::{Enumerant, OpDef, Schema, Table};

const LATEST: &str = "latest";

/// An enum whose variants are the ops of a schema. Their order and discriminants are never stored.
///
/// ```
/// use irmod::{Dialect, OpEnum};
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// enum Opcode {
///     Push,
///     Add,
/// }
///
/// impl OpEnum for Opcode {
///     const SCHEMA: &str = "dialect = 'calc'\n[ops]\npush = { operands = ['n: int'] }\nadd = {}";
///     const NAMES: &[(Self, &str)] = &[(Self::Push, "push"), (Self::Add, "add")];
/// }
///
/// static CALC: Dialect<Opcode> = Dialect::new();
///
/// let mut builder = CALC.builder();
/// builder.push(None, CALC.def(Opcode::Push)).operand(7);
/// let view = CALC.load(&builder.finish()?)?;
/// assert_eq!(view.instructions()?.next().map(|inst| inst.op()), Some(Opcode::Push));
/// # Ok::<(), irmod::Error>(())
/// ```
pub trait OpEnum: Copy + PartialEq + 'static {
    /// The schema's TOML, usually from `include_str!`.
    const SCHEMA: &'static str;
    /// A variant for each op of the schema's latest table.
    const NAMES: &'static [(Self, &'static str)];
    /// The variant for an op that the schema lacks. With none, a module that has such an op is
    /// refused.
    const UNRECOGNIZED: Option<Self> = None;
    /// For generated code: a digest of all that it took from the schema.
    #[doc(hidden)]
    const GENERATED_FROM: Option<&'static str> = None;

    /// Its index in [`NAMES`](Self::NAMES). A large enum can give that faster than by this search.
    #[inline]
    fn position(self) -> usize {
        Self::NAMES.iter().position(|entry| entry.0 == self).unwrap_or(Self::NAMES.len())
    }
}

type Hooks = fn(Migrator<'static>) -> Result<Migrator<'static>>;

/// Builds and loads modules as the latest release of an [`OpEnum`]'s schema. Keep it in a `static`.
///
/// # Panics
///
/// Every method panics if the schema does not parse, or the enum or a hook does not match it.
/// [`assert_compatible`](Self::assert_compatible) finds that in a test.
pub struct Dialect<E> {
    hooks: Hooks,
    schema: OnceLock<Schema>,
    bound: OnceLock<Bound<E>>,
}

struct Bound<E> {
    table: &'static Table,
    migrator: Migrator<'static>,
    /// By index in the table.
    variants: Vec<E>,
    /// By position in `E::NAMES`.
    defs: Vec<&'static OpDef>,
}

impl<E: OpEnum> Dialect<E> {
    /// A dialect whose migrations are all in its schema.
    #[expect(clippy::new_without_default, reason = "only a `static` is of any use")]
    pub const fn new() -> Self {
        Self::with_hooks(Ok)
    }

    /// A dialect with migration hooks, which `hooks` adds by [`Migrator::up`] and
    /// [`Migrator::down`].
    pub const fn with_hooks(hooks: fn(Migrator<'static>) -> Result<Migrator<'static>>) -> Self {
        Self { hooks, schema: OnceLock::new(), bound: OnceLock::new() }
    }

    /// The schema, with its whole history.
    pub fn schema(&'static self) -> &'static Schema {
        self.schema.get_or_init(|| {
            Schema::parse(E::SCHEMA).unwrap_or_else(|error| panic!("{self:?}: {error}"))
        })
    }

    /// The table that the enum stands for.
    #[inline]
    pub fn table(&'static self) -> &'static Table {
        self.bound().table
    }

    /// The definition of an op, for [`Builder::push`].
    ///
    /// # Panics
    ///
    /// If the variant is not among [`OpEnum::NAMES`].
    #[inline]
    pub fn def(&'static self, op: E) -> &'static OpDef {
        self.bound().defs.get(op.position()).expect("this variant is no op of the schema")
    }

    /// An empty module.
    pub fn builder(&'static self) -> Builder<'static> {
        Builder::new(self.table())
    }

    /// Loads a module from any release, as [`Migrator::load`] does. After that,
    /// [`Inst::op`](crate::Inst::op) is one look-up in an array.
    ///
    /// An instruction with an optional operand or a named value that the schema lacks is
    /// unrecognized too. To find those, a module from a release that may have such is read whole.
    pub fn load(&'static self, module: &Module) -> Result<View<E>> {
        match E::UNRECOGNIZED {
            Some(_) => {
                let view = self.bound().migrator.load(module, LATEST)?;
                self.typed(
                    view.judge_operands(module, self.schema(), self.table())?,
                    E::UNRECOGNIZED,
                )
            }
            None => self.load_whole(module),
        }
    }

    /// Like [`load`](Self::load), but refuses a module with any unrecognized instruction, as an
    /// interpreter should. The error names each, and the release that has it.
    pub fn load_whole(&'static self, module: &Module) -> Result<View<E>> {
        let migrator = &self.bound().migrator;
        let view = migrator.load(module, LATEST)?;
        let is_whole = view.unrecognized().next().is_none();
        self.whole(module, if is_whole { view } else { migrator.load_strict(module, LATEST)? })
    }

    /// Like [`load_whole`](Self::load_whole), but also refuses a module version above the range.
    pub fn load_strict(&'static self, module: &Module) -> Result<View<E>> {
        self.whole(module, self.bound().migrator.load_strict(module, LATEST)?)
    }

    /// The module as `release` would have written it. See [`Migrator::migrate`].
    pub fn migrate(&'static self, module: &Module, release: &str) -> Result<Module> {
        self.bound().migrator.migrate(module, release)
    }

    /// Checks operands and parents against the schema. See [`validate`].
    pub fn validate(&'static self, module: &Module) -> Result<()> {
        validate(module, self.table())
    }

    /// For a test: panics if the schema breaks modules of its last release, if someone has edited a
    /// release, or if a hook that it declares is missing.
    #[track_caller]
    pub fn assert_compatible(&'static self) {
        let report = check(self.schema(), &Decisions::default());
        assert!(report.passes(), "the schema breaks its released history:\n{report}");
        if let Some((release, op)) = self.bound().migrator.missing_hook() {
            panic!("the schema declares a hook for `{op}` of release {release}, but there is none");
        }
    }

    fn whole(&'static self, module: &Module, view: View<Op<'static>>) -> Result<View<E>> {
        let problems = view.operand_problems(module, self.schema(), self.table())?;
        if !problems.is_empty() {
            return Err(module.refusal(self.table(), problems));
        }
        self.typed(view, None)
    }

    fn typed(&'static self, view: View<Op<'_>>, fallback: Option<E>) -> Result<View<E>> {
        let variants = &self.bound().variants;
        let variant =
            |op: Op<'_>| op.known().and_then(|op| variants.get(op.index()).copied()).or(fallback);
        // Every table knows the structural ops, and no enum does.
        if let Some((op, ..)) = view.ops().find(|&(_, op, _)| variant(op).is_none()) {
            return Err(view.module().refusal(self.table(), [format!("`{op}` is missing")]));
        }
        Ok(view.map_ops(|op| variant(op).expect("every op has a variant")))
    }

    #[inline]
    fn bound(&'static self) -> &'static Bound<E> {
        self.bound.get_or_init(|| self.bind().unwrap_or_else(|error| panic!("{self:?}: {error}")))
    }

    fn bind(&'static self) -> Result<Bound<E>> {
        let table = self.schema().latest();
        if E::GENERATED_FROM.is_some_and(|stated| stated != fingerprint(table)) {
            return Err(Error::invalid("the schema has changed since this code was generated"));
        }
        let (mut variants, mut defs) = (vec![None; table.ops().len()], Vec::new());
        for &(variant, name) in E::NAMES {
            let op = table.op(name)?;
            let is_taken =
                variants.get_mut(op.index()).is_none_or(|it| it.replace(variant).is_some());
            if is_taken || variant.position() != defs.len() {
                return Err(Error::invalid(format_args!(
                    "`{name}` or its variant is listed twice"
                )));
            }
            defs.push(op);
        }
        let variant = |(variant, op): (Option<E>, &OpDef)| {
            variant.ok_or_else(|| Error::invalid(format_args!("`{}` has no variant", op.name())))
        };
        let variants = variants.into_iter().zip(table.ops()).map(variant).collect::<Result<_>>()?;
        Ok(Bound { table, migrator: (self.hooks)(Migrator::new(self.schema()))?, variants, defs })
    }
}

/// A digest of all that generated code takes from a table. Users commit it, so it may never change.
pub(crate) fn fingerprint(table: &Table) -> String {
    let op = |op: &OpDef| {
        let operands: Vec<_> = op.operands().iter().map(ToString::to_string).collect();
        let (class, flags) = (op.class().unwrap_or_default(), op.flags().join(" "));
        format!("{}({}) {class} {flags}", op.name(), operands.join(", "))
    };
    let mut lines: Vec<_> = table.ops().iter().map(op).collect();
    for values in table.enumerations() {
        let (kind, is_bits) = (values.kind(), values.is_bits());
        let line = |it: &Enumerant| format!("{kind}.{} = {} {is_bits}", it.name(), it.value());
        lines.extend(values.enumerants().iter().map(line));
    }
    digest_of_lines(lines)
}

impl<E> fmt::Debug for Dialect<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dialect<{}>", std::any::type_name::<E>())
    }
}

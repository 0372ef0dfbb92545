//! An enum of ops, bound to its schema.

use std::fmt;
use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::module::{Builder, Module, Op, View, digest_of_lines};
use crate::schema::{Enumerant, OpDef, Schema, Table};
use crate::{Loader, Migrator, Strictness, validate};

const LATEST: &str = "latest";
const STALE: &str = "the schema has changed since this code was generated";

/// An enum whose variants are the ops of a schema. Their order and discriminants are never stored.
///
/// ```
/// use irmod_core::{Dialect, OpEnum};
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
/// # Ok::<(), irmod_core::Error>(())
/// ```
pub trait OpEnum: Copy + PartialEq + 'static {
    /// The schema's TOML, usually from `include_str!`. Unless the enum is generated, it is parsed on
    /// first use, which takes the feature `toml`.
    const SCHEMA: &'static str;
    /// A variant for each op of the schema's latest table.
    const NAMES: &'static [(Self, &'static str)];
    /// The variant for an op that the schema lacks. With none, a module that has such an op is
    /// refused.
    const UNRECOGNIZED: Option<Self> = None;
    /// For generated code: a digest of all that it took from the schema.
    #[doc(hidden)]
    const GENERATED_FROM: Option<&'static str> = None;
    /// For generated code: the schema as static data, so that it need not be parsed.
    #[doc(hidden)]
    const PRECOMPILED: Option<&'static [u8]> = None;
    /// For generated code: false if that schema declares no migration.
    #[doc(hidden)]
    const MAY_MIGRATE: bool = true;

    /// Its index in [`NAMES`](Self::NAMES). A large enum can give that faster than by this search.
    #[inline]
    fn position(self) -> usize {
        Self::NAMES.iter().position(|entry| entry.0 == self).unwrap_or(Self::NAMES.len())
    }
}

type MakeLoader<E> = fn(&'static Dialect<E>) -> Result<Loader<'static>>;
type Hooks = fn(Migrator<'static>) -> Result<Migrator<'static>>;

/// Builds and loads modules as the latest release of an [`OpEnum`]'s schema. Keep it in a `static`.
///
/// # Panics
///
/// Every method panics if the schema does not parse, or the enum or a hook does not match it. The
/// release check finds that in a test.
pub struct Dialect<E: 'static> {
    hooks: Hooks,
    /// Chosen when the program is compiled, so that migration is linked only if it can happen.
    make_loader: MakeLoader<E>,
    migrator: OnceLock<Migrator<'static>>,
    schema: OnceLock<(Schema, Origin)>,
    bound: OnceLock<Bound<E>>,
}

#[derive(PartialEq)]
enum Origin {
    /// With the generated code, which it therefore matches.
    Precompiled,
    Parsed,
}

struct Bound<E> {
    table: &'static Table,
    loader: Loader<'static>,
    /// By index in the table.
    variants: Vec<E>,
    /// By position in `E::NAMES`.
    defs: Vec<&'static OpDef>,
}

impl<E: OpEnum> Dialect<E> {
    /// A dialect whose migrations are all in its schema.
    #[expect(clippy::new_without_default, reason = "only a `static` is of any use")]
    pub const fn new() -> Self {
        // A schema that is parsed may have gained a migration since the code was generated.
        if E::MAY_MIGRATE || cfg!(feature = "toml") {
            return Self::with_hooks(Ok);
        }
        Self::with(Ok, |dialect| {
            Ok(Loader::without_steps(dialect.schema(), dialect.schema().latest()))
        })
    }

    /// A dialect with migration hooks, which `hooks` adds by [`Migrator::up`] and
    /// [`Migrator::down`].
    pub const fn with_hooks(hooks: fn(Migrator<'static>) -> Result<Migrator<'static>>) -> Self {
        Self::with(hooks, |dialect| Loader::with_hooks(dialect.migrator().clone(), LATEST))
    }

    const fn with(hooks: Hooks, make_loader: MakeLoader<E>) -> Self {
        const {
            let is_readable = cfg!(feature = "toml") || E::PRECOMPILED.is_some();
            assert!(is_readable, "an enum that is not generated needs irmod-core's feature `toml`");
        }
        Self {
            hooks,
            make_loader,
            migrator: OnceLock::new(),
            schema: OnceLock::new(),
            bound: OnceLock::new(),
        }
    }

    /// The schema, with its whole history.
    pub fn schema(&'static self) -> &'static Schema {
        &self.schema_and_origin().0
    }

    fn schema_and_origin(&'static self) -> &'static (Schema, Origin) {
        self.schema.get_or_init(|| {
            match E::PRECOMPILED.and_then(|packed| Schema::precompiled(E::SCHEMA, packed)) {
                Some(schema) => (schema, Origin::Precompiled),
                None => match parse(E::SCHEMA) {
                    Ok(schema) => (schema, Origin::Parsed),
                    Err(error) => panic!("{self:?}: {error}"),
                },
            }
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

    /// Loads a module from any release, as a [`Loader`] does. After that,
    /// [`Inst::op`](crate::Inst::op) is one look-up in an array.
    ///
    /// If the enum has no variant for [unrecognized](OpEnum::UNRECOGNIZED) instructions, a module
    /// that has any is refused.
    pub fn load(&'static self, module: &Module) -> Result<View<E>> {
        let has_fallback = E::UNRECOGNIZED.is_some();
        self.load_as(module, if has_fallback { Strictness::Tolerant } else { Strictness::Whole })
    }

    /// Loads with [`Strictness::Whole`], as an interpreter should.
    pub fn load_whole(&'static self, module: &Module) -> Result<View<E>> {
        self.load_as(module, Strictness::Whole)
    }

    /// Loads with [`Strictness::Strict`].
    pub fn load_strict(&'static self, module: &Module) -> Result<View<E>> {
        self.load_as(module, Strictness::Strict)
    }

    /// The schema's migrations, with this dialect's hooks.
    pub fn migrator(&'static self) -> &'static Migrator<'static> {
        self.migrator.get_or_init(|| {
            let migrator = (self.hooks)(Migrator::new(self.schema()));
            migrator.unwrap_or_else(|error| panic!("{self:?}: {error}"))
        })
    }

    /// The module as `release` would have written it. See [`Migrator::migrate`].
    pub fn migrate(&'static self, module: &Module, release: &str) -> Result<Module> {
        self.migrator().migrate(module, release)
    }

    /// Checks operands and parents against the schema. See [`validate`].
    pub fn validate(&'static self, module: &Module) -> Result<()> {
        validate(module, self.table())
    }

    fn load_as(&'static self, module: &Module, strictness: Strictness) -> Result<View<E>> {
        let view = self.bound().loader.load_as(module, strictness)?;
        let fallback = E::UNRECOGNIZED.filter(|_| strictness < Strictness::Whole);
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
        let (schema, origin) = self.schema_and_origin();
        let table = schema.latest();
        if cfg!(feature = "toml")
            && *origin == Origin::Parsed
            && E::GENERATED_FROM.is_some_and(|it| it != fingerprint(table))
        {
            return Err(Error::invalid(STALE));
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
        Ok(Bound { table, loader: (self.make_loader)(self)?, variants, defs })
    }
}

#[cfg(feature = "toml")]
fn parse(text: &str) -> Result<Schema> {
    Schema::parse(text)
}

#[cfg(not(feature = "toml"))]
fn parse(_: &str) -> Result<Schema> {
    Err(Error::invalid(format_args!("{STALE}, or irmod has: generate it again")))
}

/// A digest of all that generated code takes from a table. Users commit it, so it may never change.
pub fn fingerprint(table: &Table) -> String {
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

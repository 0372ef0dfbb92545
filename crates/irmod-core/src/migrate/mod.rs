//! Rewriting a module for another release.

mod apply;
mod children;
mod hook;
mod labels;
mod native;
#[doc(hidden)]
pub mod obstacles;
mod rewrite;
mod route;

use std::fmt;
use std::sync::Arc;

use apply::Steps;
use hook::{Direction, Hook, HookFn};
use route::{Reach, Route};

use crate::error::{Error, Result};
use crate::module::{Builder, Inst, Jumps, Module, Op, VersionFit, View};
use crate::schema::{OpDef, Schema, Table};

/// Takes modules from one release of a dialect to another, by the steps that its schema declares
/// and by hooks. `docs/migration.md` describes both.
///
/// ```
/// use irmod_core::{Migrator, Operand, Schema, text};
///
/// let schema = Schema::parse(
///     r#"
///     dialect = "calc"
///     ops.print = { operands = ["value: int", "newline: bool"] }
///     migrate_from.1.print = { defaults = { newline = true } }
///
///     [[release]]
///     name = "1"
///     ops.print = { operands = ["value: int"] }
///     "#,
/// )?;
/// let old = text::parse(".dialect calc\n.release 1\nprint 7", &schema)?;
///
/// let migrator = Migrator::new(&schema);
/// let view = migrator.load(&old, "latest")?;
/// let operands: Vec<_> = view.instructions()?.flat_map(|inst| inst.operands()).collect();
/// assert_eq!(operands, [Operand::Literal(7), Operand::Literal(1)]);
/// assert_eq!(migrator.migrate(view.module(), "1")?.digest()?, old.digest()?);
/// # Ok::<(), irmod_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Migrator<'s> {
    schema: &'s Schema,
    hooks: Vec<Hook<'s>>,
    jumps: Option<Jumps>,
}

/// What a module's header and op list tell of its migration to a release.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plan {
    /// The release has all its ops, and supports its version.
    Unneeded,
    /// There are steps for all that the release lacks.
    Possible,
    /// There are, but some fit only certain operands, so only [`Migrator::migrate`] can tell.
    DependsOnOperands,
    /// There are not, for these reasons.
    Blocked(Vec<String>),
}

impl<'s> Migrator<'s> {
    /// A migrator with the schema's declared steps, and no hooks.
    pub fn new(schema: &'s Schema) -> Self {
        Self { schema, hooks: Vec::new(), jumps: labels::jumps_of(schema) }
    }

    /// Says which operands are jumps, for hooks that turn one instruction into several. Each is the
    /// name of an op and that of its operand, in any release. It stays a jump through the steps
    /// that the schema declares. See [`Builder::declare_jumps`].
    pub fn declare_jumps(self, operands: &[(&str, &str)]) -> Result<Self> {
        let releases = 0..self.schema.history().releases.len();
        let tables: Vec<_> = releases.map(|index| self.schema.table_at(index)).collect();
        let mut jumps = Jumps::in_tables(&tables, operands)?;
        jumps.spread_over(&rewrite::carried_operands(self.schema));
        Ok(Self { jumps: Some(jumps), ..self })
    }

    /// Adds a hook that takes an op of `release` up to the release after it.
    ///
    /// It is called for each instruction with that op. The builder holds the whole module, under
    /// the same IDs, and its [`table`](Builder::table) is the later release's. Whatever the hook
    /// makes goes on through the later steps. [`Builder::replace`] turns the instruction into
    /// several.
    pub fn up(
        self,
        release: &str,
        op: &str,
        hook: impl Fn(Inst<'_, Op<'_>>, &mut Builder<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        self.hook(Direction::Up, release, op, Arc::new(hook))
    }

    /// Adds a hook that takes an op of the release after `release` down to `release`. It leaves
    /// alone an instruction that it cannot express there, which then stops the migration.
    pub fn down(
        self,
        release: &str,
        op: &str,
        hook: impl Fn(Inst<'_, Op<'_>>, &mut Builder<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        self.hook(Direction::Down, release, op, Arc::new(hook))
    }

    fn hook(
        mut self,
        direction: Direction,
        name: &str,
        op: &str,
        run: Arc<HookFn>,
    ) -> Result<Self> {
        let release = self.schema.index_of(name)?;
        let last = || Error::invalid(format_args!("nothing follows release `{name}`"));
        let next = self.schema.history().successor(release).ok_or_else(last)?;
        let [old, new] = [release, next].map(|index| self.schema.table_at(index));
        let (from, to) = if direction == Direction::Up { (old, new) } else { (new, old) };
        let op = from.op(op)?;
        if to.by_stable_name(op.stable_name()).is_some_and(|it| it.revision() == op.revision()) {
            return Err(Error::invalid(format_args!(
                "a hook for `{}` would never run: {to} reads it as it is. If its operands have a \
                 new meaning, raise its `revision`",
                op.name()
            )));
        }
        self.hooks.push(Hook { release, direction, op, run });
        Ok(self)
    }

    /// The schema whose steps it takes.
    pub fn schema(&self) -> &'s Schema {
        self.schema
    }

    /// The module after every upward step to `table`. An op that no step takes there stays as it is.
    /// There is none if no step leads up from the module's version.
    pub(crate) fn lift(&self, module: &Module, table: &Table) -> Result<Option<Module>> {
        let route = self.route_to(table);
        if module.version_under(table).is_some_and(|version| !route.lifts(version)) {
            return Ok(None);
        }
        let mut lifted = route.travel(module, Steps::Upward, self.jumps.as_ref());
        // Derived types read only their own version, and their modules name no release to go by.
        if table.conventions.derived && module.version_fit(table) == VersionFit::Below {
            lifted = lifted.and_then(|lifted| route.arrive(&lifted));
        }
        lifted.map(Some).map_err(|error| module.blame(error))
    }

    /// Why each op that is still unrecognized after [`lift`](Self::lift) is so.
    pub(crate) fn explain_unrecognized(&self, view: &View<Op<'_>>, table: &Table) -> Vec<String> {
        match view.unrecognized().next() {
            None => Vec::new(),
            Some(_) => obstacles::of_ops(self.schema, &self.route_to(table), view, Steps::Upward),
        }
    }

    /// The module as `release` would have written it, by steps in either direction.
    ///
    /// Unless nothing is lost and that release has every op, this fails with
    /// [`ErrorKind::Incompatible`](crate::ErrorKind::Incompatible), and names each op and the
    /// release that it needs. A module of a dialect with native files is never rewritten: it comes
    /// back as it is if `release` loads it.
    pub fn migrate(&self, module: &Module, release: &str) -> Result<Module> {
        let route = self.route(release)?;
        module.resolve_ops(route.target)?;
        if self.schema.native_format().is_some() || module.native_digest().is_some() {
            return native::unchanged(self.schema, module, route.target);
        }
        self.rewrite(module, &route)
    }

    /// The instructions and symbols of a module such as Slang's, as `release` numbers them. The
    /// attachments that tie it to its compiler are left out, so it has no native file any more.
    pub fn migrate_ir(&self, module: &Module, release: &str) -> Result<Module> {
        let route = self.route(release)?;
        let bare = native::without_container(self.schema, module, route.target)?;
        self.rewrite(&bare, &route).map_err(|error| module.blame(error))
    }

    /// Whether [`migrate`](Self::migrate) has the steps that it needs. Reads no instruction.
    pub fn plan(&self, module: &Module, release: &str) -> Result<Plan> {
        let route = self.route(release)?;
        let view = module.resolve_ops(route.target)?;
        let worst = view.unrecognized().map(|(op, _)| route.reach_of(op)).max();
        let mut problems = Vec::from_iter(obstacles::of_version(self.schema, &route, module));
        problems.extend(obstacles::foreseen(self.schema, &route, &view));
        Ok(match (worst, module.version_fit(route.target)) {
            _ if !problems.is_empty() => Plan::Blocked(problems),
            (None, VersionFit::Within) => Plan::Unneeded,
            (None | Some(Reach::Always), VersionFit::Within | VersionFit::Below) => Plan::Possible,
            _ => Plan::DependsOnOperands,
        })
    }

    /// Whether the schema declares a way up to a release for an op of an earlier one.
    #[doc(hidden)]
    pub fn carries(&self, release: &str) -> impl Fn(&OpDef) -> bool {
        let route = self.route(release).ok();
        move |op| route.as_ref().is_some_and(|route| route.leads_up_from(op))
    }

    /// The release and the stable name of an op for which the schema declares a hook in vain.
    #[doc(hidden)]
    pub fn missing_hook(&self) -> Option<(&str, &str)> {
        let history = self.schema.history();
        history.migrations.iter().find_map(|migration| {
            let has_hook = |name: &str| {
                let place = (migration.release, Direction::Up, name);
                self.hooks.iter().any(|it| (it.release, it.direction, it.op.stable_name()) == place)
            };
            let mut rules = migration.rules.iter();
            let (name, _) = rules.find(|(name, rewrite)| rewrite.is_none() && !has_hook(name))?;
            Some((history.releases[migration.release].name.as_str(), name.as_str()))
        })
    }

    fn route(&self, release: &str) -> Result<Route<'_>> {
        Ok(Route::new(self.schema, self.schema.index_of(release)?, &self.hooks))
    }

    /// `table` is one of the schema's.
    fn route_to(&self, table: &Table) -> Route<'_> {
        let releases = 0..self.schema.history().releases.len();
        let mut named =
            releases.filter(|&it| self.schema.history().releases[it].name == table.release());
        let index = named.find(|&it| std::ptr::eq(self.schema.table_at(it), table));
        Route::new(self.schema, index.expect("the table is of this schema"), &self.hooks)
    }

    fn rewrite(&self, module: &Module, route: &Route<'_>) -> Result<Module> {
        let blame = |error| module.blame(error);
        let moved = route.travel(module, Steps::All, self.jumps.as_ref()).map_err(blame)?;
        let view = moved.resolve_ops(route.target)?;
        let mut problems = Vec::from_iter(obstacles::of_version(self.schema, route, module));
        problems.extend(obstacles::of_ops(self.schema, route, &view, Steps::All));
        problems.extend(obstacles::of_operands(self.schema, route.target, &view)?);
        match problems.is_empty() {
            true => route.arrive(&moved).map_err(blame),
            false => {
                let refusal = obstacles::refusal(module, route.target, problems);
                Err(refusal.with_missing_ops(view.missing_ops(Some(self.schema))))
            }
        }
    }
}

impl fmt::Debug for Migrator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Migrator({}, {} hooks)", self.schema.dialect(), self.hooks.len())
    }
}

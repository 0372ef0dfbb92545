//! The one way in which a module is loaded.

use std::fmt;
use std::sync::Arc;

use crate::error::Result;
use crate::migrate::Migrator;
use crate::module::{Module, Op, VersionFit, View, why_unrecognized};
use crate::schema::{Schema, Table};

/// Loads modules as one release reads them. Threads can share it.
///
/// A load names the ops that a native file gave only as IDs, takes the [migration](Migrator) steps
/// that lead up to the release, and resolves the ops. A module that needs neither of the first two is
/// read in place. Every other `load` in irmod is a short way to call this one.
///
/// ```
/// use irmod_core::{Loader, Schema, Strictness, text};
///
/// let schema = Schema::parse(
///     "dialect = 'calc'
///      ops = { add = {}, pow = {} }
///      release = [{ name = '1', ops = { add = {} } }]",
/// )?;
/// let module = text::parse(".dialect calc\nadd\npow", &schema)?;
///
/// let old = Loader::new(&schema, "calc@1")?;
/// assert_eq!(old.load(&module)?.unrecognized().count(), 1);
///
/// let refusal = old.strictness(Strictness::Whole).load(&module).unwrap_err();
/// assert_eq!(refusal.missing_ops()[0].name.as_deref(), Some("pow"));
/// # Ok::<(), irmod_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Loader<'s> {
    table: &'s Table,
    /// A table that stands alone has none.
    schema: Option<&'s Schema>,
    steps: Option<Arc<dyn Steps + 's>>,
    strictness: Strictness,
}

/// What a load needs of a [`Migrator`]. It is a trait so that a program whose schema has no steps
/// does not link the code that takes them.
trait Steps: Send + Sync {
    fn lift(&self, module: &Module, table: &Table) -> Result<Option<Module>>;
    fn explain(&self, view: &View<Op<'_>>, table: &Table) -> Vec<String>;
}

impl Steps for Migrator<'_> {
    fn lift(&self, module: &Module, table: &Table) -> Result<Option<Module>> {
        Migrator::lift(self, module, table)
    }

    fn explain(&self, view: &View<Op<'_>>, table: &Table) -> Vec<String> {
        self.explain_unrecognized(view, table)
    }
}

/// What a [`Loader`] refuses, with [`ErrorKind::Incompatible`](crate::ErrorKind::Incompatible). Each
/// level also refuses what the one before does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Strictness {
    /// Nothing, for tools that only look.
    AnyVersion,
    /// A module version below the release's range, unless a migration leads up from it. An
    /// instruction that the release lacks reads as [`Op::Unrecognized`].
    #[default]
    Tolerant,
    /// A module with any such instruction, as an interpreter should.
    Whole,
    /// A module version above the range.
    Strict,
}

impl<'s> Loader<'s> {
    /// A loader for a release of a schema, as [`Schema::table`] finds it.
    pub fn new(schema: &'s Schema, release: &str) -> Result<Self> {
        Self::with_hooks(Migrator::new(schema), release)
    }

    /// A loader that also runs a migrator's hooks.
    pub fn with_hooks(migrator: Migrator<'s>, release: &str) -> Result<Self> {
        let loader = Self::without_steps(migrator.schema(), migrator.schema().table(release)?);
        Ok(Self { steps: Some(Arc::new(migrator)), ..loader })
    }

    /// For a schema that declares no migration. `table` is one of its own.
    pub(crate) fn without_steps(schema: &'s Schema, table: &'s Table) -> Self {
        Self { schema: Some(schema), ..Self::of_table(table) }
    }

    /// A loader for a table that stands alone. With no history, it can neither name nor migrate.
    pub fn of_table(table: &'s Table) -> Self {
        Self { table, schema: None, steps: None, strictness: Strictness::default() }
    }

    /// Sets what is refused.
    #[must_use]
    pub fn strictness(self, strictness: Strictness) -> Self {
        Self { strictness, ..self }
    }

    /// The release's table.
    pub fn table(&self) -> &'s Table {
        self.table
    }

    /// Loads a module, with one look-up for each distinct op.
    ///
    /// An instruction with an optional operand or a named value that the release lacks is
    /// unrecognized too. To find those, a module from a release that may have such is read whole.
    pub fn load(&self, module: &Module) -> Result<View<Op<'s>>> {
        self.load_as(module, self.strictness)
    }

    pub(crate) fn load_as(&self, module: &Module, strictness: Strictness) -> Result<View<Op<'s>>> {
        let (view, fit) = self.resolve(module)?;
        let mut problems = Vec::new();
        let mut missing_ops = Vec::new();
        if strictness >= Strictness::Whole {
            problems = self.problems(module, &view)?;
            missing_ops = view.missing_ops(self.schema);
        }
        let is_version_at_fault = match fit {
            VersionFit::Below => strictness >= Strictness::Tolerant,
            VersionFit::Within => false,
            VersionFit::Above => strictness == Strictness::Strict || !missing_ops.is_empty(),
        };
        if is_version_at_fault && let Some(problem) = module.version_problem(self.table) {
            problems.insert(0, problem);
        }
        if !problems.is_empty() {
            return Err(module.refusal(self.table, problems).with_missing_ops(missing_ops));
        }
        match self.schema {
            Some(schema) if strictness < Strictness::Whole => {
                view.judge_operands(module, schema, self.table)
            }
            _ => Ok(view),
        }
    }

    /// The view after naming and migration, and how its version then fits.
    fn resolve(&self, module: &Module) -> Result<(View<Op<'s>>, VersionFit)> {
        let fit = module.version_fit(self.table);
        let view = module.resolve_ops(self.table)?;
        let is_current = || fit != VersionFit::Below && view.recognizes_all();
        let Some(schema) = self.schema.filter(|_| !is_current()) else { return Ok((view, fit)) };
        let named = schema.name_ops(module, self.table)?;
        let lifted = self.steps.as_ref().map(|steps| steps.lift(&named, self.table)).transpose()?;
        let Some(lifted) = lifted.flatten() else {
            return Ok((named.resolve_ops(self.table)?, fit));
        };
        let fit = if fit == VersionFit::Below { VersionFit::Within } else { fit };
        Ok((lifted.resolve_ops(self.table)?, fit))
    }

    /// What keeps each unrecognized instruction from being read.
    fn problems(&self, module: &Module, view: &View<Op<'s>>) -> Result<Vec<String>> {
        let Some(schema) = self.schema else {
            return Ok(view.unrecognized().map(|(op, _)| format!("`{op}` is missing")).collect());
        };
        let mut problems = match &self.steps {
            Some(steps) => steps.explain(view, self.table),
            None => {
                view.unrecognized().map(|it| why_unrecognized(it.0, schema, self.table)).collect()
            }
        };
        problems.append(&mut view.operand_problems(module, schema, self.table)?);
        Ok(problems)
    }
}

impl fmt::Debug for Loader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loader({}, {:?})", self.table, self.strictness)
    }
}

impl Module {
    /// Short for a [`Loader`] of [a table that stands alone](Loader::of_table).
    pub fn load<'t>(&self, table: &'t Table) -> Result<View<Op<'t>>> {
        Loader::of_table(table).load(self)
    }
}

impl<'s> Migrator<'s> {
    /// Short for a [`Loader`] [with these hooks](Loader::with_hooks).
    pub fn load(&self, module: &Module, release: &str) -> Result<View<Op<'s>>> {
        Loader::with_hooks(self.clone(), release)?.load(module)
    }
}

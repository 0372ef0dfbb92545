//! Whether a release accepts a module, and why not.
//!
//! ```
//! use irmod::Registry;
//! use irmod::compat::check::{Answer, Checker};
//!
//! let registry = Registry::new();
//! let module = registry.open("compat-fixtures/dxil/instance.dxil")?;
//! let verdict = Checker::new(&registry, "dxil@1.7.2308")?.check(&module)?;
//! assert_eq!(verdict.answer, Answer::Rejected);
//! assert_eq!(verdict.oldest_release.as_deref(), Some("1.8.2403"));
//! # Ok::<(), irmod::Error>(())
//! ```

mod cause;
mod checkers;
mod declared;
mod imports;
mod need;
pub(super) mod needs;
mod slang;
mod survey;
mod target;

use std::collections::BTreeSet;

use serde::Serialize;

pub(super) use cause::Wording;
pub use cause::{Cause, CauseKind};
pub use checkers::Checkers;
pub use imports::Imports;
use needs::Needs;
pub use survey::{Group, Survey};
pub use target::Target;

use super::{Migrator, Plan};
use crate::dialects::{self, Registry};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;
use crate::schema::{Schema, Table};

/// Holds modules against one release. Threads can share it.
#[derive(Clone, Copy, Debug)]
pub struct Checker<'r> {
    registry: &'r Registry,
    schema: &'r Schema,
    table: &'r Table,
    target: Option<Target>,
}

/// Whether a release takes a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Answer {
    /// It does.
    Accepted,
    /// It does after the migration that its schema declares.
    NeedsMigration,
    /// It may, but there are no grounds to say so.
    NotAssured,
    /// It does not.
    Rejected,
}

/// What one release makes of one module.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// For Slang, this is about that release's `slangc`.
    pub answer: Answer,
    /// Why the answer is not [`Answer::Accepted`].
    pub causes: Vec<Cause>,
    /// The oldest release that accepts the module, whatever the target.
    pub oldest_release: Option<String>,
    /// For Slang, the separate answer about the IR alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ir: Option<Resolution>,
    #[serde(skip)]
    needs: Needs,
}

/// Whether a Slang module's IR resolves under a release's op table, as irmod would load it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resolution {
    /// Whether it does.
    pub resolves: bool,
    /// Why it does not.
    pub causes: Vec<Cause>,
    /// The oldest release under which it does.
    pub oldest_release: Option<String>,
}

impl<'r> Checker<'r> {
    /// A checker for a release such as `spirv@1.3.268.0`.
    pub fn new(registry: &'r Registry, release: &str) -> Result<Self> {
        let table = registry.table(release)?;
        Ok(Self { registry, schema: registry.schema(table.dialect())?, table, target: None })
    }

    /// Also rejects what needs a later SPIR-V version or shader model than `target`.
    pub fn with_target(self, target: Target) -> Result<Self> {
        if target.dialect() != self.table.dialect() {
            return Err(Error::invalid(format_args!("{target} is no target for {}", self.table)));
        }
        Ok(Self { target: Some(target), ..self })
    }

    /// The release's op table.
    pub fn table(&self) -> &'r Table {
        self.table
    }

    /// The target, if there is one.
    pub fn target(&self) -> Option<Target> {
        self.target
    }

    /// Judges a module of the release's dialect.
    ///
    /// For Slang and for dialects of your own, this reads only the header and the op list, unless
    /// releases differ in the operands that an op takes.
    pub fn check(&self, module: &Module) -> Result<Verdict> {
        let Self { registry, schema, table, target } = *self;
        let (needs, wording) = (Needs::of(registry, module, table)?, Wording { schema, table });
        let unmet = needs.all.iter().filter(|need| !need.is_met(table));
        let mut causes: Vec<_> = unmet.map(|need| wording.cause(need)).collect();
        let mut oldest_release = needs.oldest_accepting(schema).map(|it| it.release().to_owned());
        causes.extend(target.into_iter().flat_map(|target| target.causes(&needs, wording)));
        causes.extend(own_causes(&needs, wording, &causes));
        let mut distinct = BTreeSet::new();
        causes.retain(|cause| distinct.insert(cause.clone()));

        if table.dialect() == "spirv" && module.is_empty() {
            causes.push(Cause::new(CauseKind::Container, "the file ends after its header"));
            oldest_release = None;
        }

        let mut ir = None;
        if table.dialect() == "slang" {
            ir = Some(Resolution { resolves: causes.is_empty(), causes, oldest_release });
            causes = slang::causes(module, &needs, wording)?;
            oldest_release = self.loading_slangc(module, &needs)?.map(str::to_owned);
        }
        let answer = match &causes[..] {
            [] => Answer::Accepted,
            [Cause { kind: CauseKind::NotAssured, .. }] => Answer::NotAssured,
            _ if self.can_migrate(module)? => Answer::NeedsMigration,
            _ => Answer::Rejected,
        };
        Ok(Verdict { answer, causes, oldest_release, ir, needs })
    }

    /// The verdict on a file that could not be opened, if the error amounts to one.
    fn check_failure(&self, error: &Error) -> Option<Verdict> {
        if self.table.dialect() != "slang" || !dialects::slang::loader::is_before_stable_ids(error)
        {
            return None;
        }
        let causes = vec![Cause::new(CauseKind::Container, error.message())];
        let ir = Some(Resolution { resolves: false, causes: causes.clone(), oldest_release: None });
        let needs = Needs::default();
        Some(Verdict { answer: Answer::Rejected, causes, oldest_release: None, ir, needs })
    }

    fn can_migrate(&self, module: &Module) -> Result<bool> {
        if self.schema.native_format().is_some() {
            return Ok(false);
        }
        let (migrator, release) = (Migrator::new(self.schema), self.table.release());
        match migrator.plan(module, release)? {
            Plan::Possible => Ok(true),
            Plan::DependsOnOperands => match migrator.migrate(module, release) {
                Err(error) if error.kind() == ErrorKind::Incompatible => Ok(false),
                result => result.map(|_| true),
            },
            _ => Ok(false),
        }
    }

    /// The one release whose `slangc` is known to load a module, which is its writer's.
    fn loading_slangc(&self, module: &Module, needs: &Needs) -> Result<Option<&'r str>> {
        let schema = self.schema;
        let writer = module.header().producer.as_deref().and_then(|it| schema.table(it).ok());
        let Some(table) = writer else { return Ok(None) };
        let causes = slang::causes(module, needs, Wording { schema, table })?;
        Ok(causes.is_empty().then(|| table.release()))
    }
}

/// What the module's own version and declarations do not allow, unless a target has that cause.
fn own_causes(needs: &Needs, wording: Wording<'_>, known: &[Cause]) -> Vec<Cause> {
    let Some(declarations) = needs.declarations.first() else { return Vec::new() };
    let Some(version) = declarations.version else { return Vec::new() };
    let of_target = known.iter().filter(|it| it.kind == CauseKind::Target);
    let of_target: BTreeSet<_> = of_target.map(|it| (&it.op, it.id)).collect();
    let lacks = declarations.lacks(wording.table).into_iter();
    let causes = lacks.map(|(need, lack)| wording.own_cause(need, lack, version));
    causes.filter(|it| !of_target.contains(&(&it.op, it.id))).collect()
}

/// Why a release does not accept a module.
pub(crate) fn refusals(module: &Module, schema: &Schema, release: &Table) -> Result<Vec<String>> {
    let mut registry = Registry::new();
    registry.add(schema.clone());
    let verdict = Checker::new(&registry, &release.to_string())?.check(module)?;
    Ok(verdict.causes.into_iter().map(|cause| cause.message).collect())
}

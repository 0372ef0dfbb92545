//! Holding a module against one release.

use std::fmt;
use std::path::Path;

use irmod_core::requirements::{Cause, CauseKind, Compiler, DefaultRequirements};
use irmod_core::requirements::{Needs, Reader, Requirements};

use super::program;
use super::target::Target;
use super::verdict::{Answer, Resolution, Verdict};
use crate::compat::{Migrator, Plan};
use crate::dialects::{Plugin, Registry};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;
use crate::schema::Table;

/// Holds modules against one release. Threads can share it.
#[derive(Clone, Copy)]
pub struct Checker<'r> {
    pub(super) registry: &'r Registry,
    pub(super) reader: Reader<'r>,
    requirements: &'static dyn Requirements,
    target: Option<Target>,
}

impl<'r> Checker<'r> {
    /// A checker for a release such as `spirv@1.3.268.0`.
    ///
    /// `release` may also be the path of a `slangc`, which is run to ask for its release.
    pub fn new(registry: &'r Registry, release: &str) -> Result<Self> {
        let table = match program::is_path(release) {
            true => program::table_of(registry, Path::new(release))?,
            false => registry.table(release)?,
        };
        let schema = registry.schema(table.dialect())?;
        let requirements = requirements_of(registry, table.dialect());
        let reader = Reader::new(schema, table, requirements.version_style());
        Ok(Self { registry, reader, requirements, target: None })
    }

    /// Also rejects what needs a later version than `target`, or more than its device has.
    pub fn with_target(self, target: Target) -> Result<Self> {
        if target.dialect() != self.table().dialect() {
            return Err(Error::invalid(format_args!("{target} is no target for {}", self.table())));
        }
        Ok(Self { target: Some(target), ..self })
    }

    /// The release's op table.
    pub fn table(&self) -> &'r Table {
        self.reader.table
    }

    /// The target, if there is one.
    pub fn target(&self) -> Option<Target> {
        self.target
    }

    pub(super) fn compiler(&self) -> Option<&'static dyn Compiler> {
        self.requirements.compiler()
    }

    /// Judges a module of the release's dialect.
    ///
    /// Unless the dialect's requirements need more, this reads only the header and the op list, and
    /// the instructions too if releases differ in the operands that an op takes.
    pub fn check(&self, module: &Module) -> Result<Verdict> {
        let needs = self.requirements.needs(module, self.reader)?;
        let limit = self.target.and_then(Target::limit);
        let mut causes = needs.causes(self.reader, limit);
        let mut optional_features = Vec::new();
        match self.target.and_then(Target::device) {
            Some(device) => causes.extend(device.causes(module, self.reader)?),
            None => {
                optional_features =
                    self.requirements.optional_features(module, self.reader, limit)?
            }
        }
        let oldest_release = needs.oldest_accepting(self.reader).map(release_name);
        let Some(compiler) = self.compiler() else {
            let answer = self.answer(module, &causes)?;
            return Ok(Verdict {
                answer,
                causes,
                oldest_release,
                optional_features,
                ir: None,
                needs,
            });
        };

        let resolves = causes.is_empty();
        let ir = Resolution { resolves, causes, oldest_release, compiler: compiler.name() };
        let causes = compiler.causes(module, &needs, self.reader)?;
        let oldest_release = self.accepting_writer(compiler, module, &needs)?.map(release_name);
        let answer = self.answer(module, &causes)?;
        Ok(Verdict { answer, causes, oldest_release, optional_features, ir: Some(ir), needs })
    }

    /// The verdict on a file that could not be opened, if the error amounts to one.
    pub(super) fn check_failure(&self, error: &Error) -> Option<Verdict> {
        let compiler = self.compiler()?;
        let causes = vec![compiler.cause_of_error(error)?];
        let ir = Resolution {
            resolves: false,
            causes: causes.clone(),
            oldest_release: None,
            compiler: compiler.name(),
        };
        Some(Verdict {
            answer: Answer::Rejected,
            causes,
            oldest_release: None,
            optional_features: Vec::new(),
            ir: Some(ir),
            needs: Needs::default(),
        })
    }

    fn answer(&self, module: &Module, causes: &[Cause]) -> Result<Answer> {
        Ok(match causes {
            [] => Answer::Accepted,
            _ if causes.iter().all(|cause| cause.kind == CauseKind::NotAssured) => {
                Answer::NotAssured
            }
            _ if self.can_migrate(module)? => Answer::NeedsMigration,
            _ => Answer::Rejected,
        })
    }

    fn can_migrate(&self, module: &Module) -> Result<bool> {
        if self.reader.schema.native_format().is_some() {
            return Ok(false);
        }
        let migrator = Migrator::new(self.reader.schema);
        let release = self.table().release();
        match migrator.plan(module, release)? {
            Plan::Possible => Ok(true),
            Plan::DependsOnOperands => match migrator.migrate(module, release) {
                Ok(_) => Ok(true),
                Err(error) if error.kind() == ErrorKind::Incompatible => Ok(false),
                Err(error) => Err(error),
            },
            _ => Ok(false),
        }
    }

    /// The release that wrote a module, if it is known and its compiler loads the module.
    fn accepting_writer(
        &self,
        compiler: &dyn Compiler,
        module: &Module,
        needs: &Needs,
    ) -> Result<Option<&'r Table>> {
        let Some(producer) = module.header().producer.as_deref() else { return Ok(None) };
        let Ok(writer) = self.reader.schema.table(producer) else { return Ok(None) };
        let causes = compiler.causes(module, needs, self.reader.with_table(writer))?;
        Ok(causes.is_empty().then_some(writer))
    }
}

impl fmt::Debug for Checker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker")
            .field("table", self.table())
            .field("target", &self.target)
            .finish()
    }
}

/// A dialect's own requirements, or else the default ones.
pub(in crate::compat) fn requirements_of(
    registry: &Registry,
    dialect: &str,
) -> &'static dyn Requirements {
    registry.plugin(dialect).ok().and_then(Plugin::requirements).unwrap_or(&DefaultRequirements)
}

fn release_name(table: &Table) -> String {
    table.release().to_owned()
}

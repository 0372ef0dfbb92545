//! One release for each of several dialects.

use std::path::Path;

use super::checker::Checker;
use super::imports::Imports;
use super::target::Target;
use super::verdict::{Answer, Verdict};
use crate::dialects::{Plugin, Registry};
use crate::error::{Error, Result};
use crate::module::Module;

/// Holds each module against the release that is given for its dialect. Threads can share it.
#[derive(Clone, Debug)]
pub struct Checkers<'r> {
    pub(super) registry: &'r Registry,
    checkers: Vec<Checker<'r>>,
}

impl<'r> Checkers<'r> {
    /// At most one release and one target for each dialect, and at least one of either. With no
    /// release, each target's dialect has its latest.
    pub fn new(
        registry: &'r Registry,
        releases: &[impl AsRef<str>],
        targets: &[Target],
    ) -> Result<Self> {
        if releases.is_empty() && targets.is_empty() {
            return Err(Error::invalid("no release is given"));
        }
        let mut this = Self { registry, checkers: Vec::new() };
        for release in releases {
            let checker = Checker::new(registry, release.as_ref())?;
            let dialect = checker.table().dialect();
            if this.position(dialect).is_some() {
                return Err(Error::invalid(format_args!("two releases are given for {dialect}")));
            }
            this.checkers.push(checker);
        }
        for &target in targets {
            let dialect = target.dialect();
            if releases.is_empty() && this.position(dialect).is_none() {
                this.checkers.push(Checker::new(registry, &format!("{dialect}@latest"))?);
            }
            // With none of its dialect, any checker says what is wrong.
            let index = this.position(dialect).unwrap_or(0);
            let checker = this.checkers[index];
            this.checkers[index] = checker.with_target(target)?;
            if checker.target().is_some() {
                return Err(Error::invalid(format_args!("two targets are given for {dialect}")));
            }
        }
        Ok(this)
    }

    /// The latest release of each dialect that has targets, for learning what its modules need.
    pub fn latest(registry: &'r Registry) -> Result<Self> {
        let has_targets = |plugin: &&Plugin| {
            plugin.requirements().is_some_and(|dialect| dialect.describe_targets().is_some())
        };
        let plugins = registry.plugins().filter(has_targets);
        let releases: Vec<_> = plugins.map(|it| format!("{}@latest", it.dialect())).collect();
        Self::new(registry, &releases, &[])
    }

    /// A checker for each release, in the order that they were given.
    pub fn all(&self) -> &[Checker<'r>] {
        &self.checkers
    }

    /// Judges what came of opening a file, and gives the checker's place in [`all`](Self::all).
    ///
    /// An error may amount to a verdict, as when a file is sound but older than every op table.
    pub fn check(&self, opened: Result<Module>) -> Result<(usize, Verdict)> {
        let module = match opened {
            Ok(module) => module,
            Err(error) => return self.check_failure(error),
        };
        let dialect = &module.header().dialect;
        let Some(index) = self.position(dialect) else {
            let dialect = dialect.escape_debug();
            return Err(Error::invalid(format_args!(
                "the module's dialect is {dialect}; check it against {dialect}@RELEASE"
            )));
        };
        Ok((index, self.checkers[index].check(&module)?))
    }

    /// Like [`check`](Self::check), but accepts a module only if those that it imports are found
    /// too: among `imports`, or beside its `file` if it has one.
    pub fn check_file(
        &self,
        file: Option<&Path>,
        opened: Result<Module>,
        imports: &Imports,
    ) -> Result<(usize, Verdict)> {
        let Ok(module) = opened else { return self.check(opened) };
        let (index, mut verdict) = self.check(Ok(module.clone()))?;
        let doubts = imports.doubts(self.checkers[index], file, &module)?;
        if !doubts.is_empty() {
            verdict.answer = verdict.answer.max(Answer::NotAssured);
            verdict.causes.extend(doubts);
        }
        Ok((index, verdict))
    }

    fn check_failure(&self, error: Error) -> Result<(usize, Verdict)> {
        for (index, checker) in self.checkers.iter().enumerate() {
            if let Some(verdict) = checker.check_failure(&error) {
                return Ok((index, verdict));
            }
        }
        Err(error)
    }

    fn position(&self, dialect: &str) -> Option<usize> {
        self.checkers.iter().position(|checker| checker.table().dialect() == dialect)
    }
}

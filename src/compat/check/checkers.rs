//! One release for each of several dialects.

use std::path::Path;

use super::{Checker, Imports, Target, Verdict};
use crate::dialects::Registry;
use crate::error::{Error, Result};
use crate::module::Module;

/// Holds each module against the release that is given for its dialect. Threads can share it.
#[derive(Clone, Debug)]
pub struct Checkers<'r>(Vec<Checker<'r>>);

impl<'r> Checkers<'r> {
    /// At most one release and one target for each dialect, and at least one release.
    pub fn new(
        registry: &'r Registry,
        releases: &[impl AsRef<str>],
        targets: &[Target],
    ) -> Result<Self> {
        let twice =
            |what, dialect| Error::invalid(format_args!("two {what} are given for {dialect}"));
        let mut this = Self(Vec::new());
        for release in releases {
            let checker = Checker::new(registry, release.as_ref())?;
            if this.position(checker.table().dialect()).is_some() {
                return Err(twice("releases", checker.table().dialect()));
            }
            this.0.push(checker);
        }
        if this.0.is_empty() {
            return Err(Error::invalid("no release is given"));
        }
        for &target in targets {
            // With none of its dialect, any checker says what is wrong.
            let index = this.position(target.dialect()).unwrap_or(0);
            let checker = this.0[index].with_target(target)?;
            if std::mem::replace(&mut this.0[index], checker).target().is_some() {
                return Err(twice("targets", target.dialect()));
            }
        }
        Ok(this)
    }

    /// A checker for each release, in the order that they were given.
    pub fn all(&self) -> &[Checker<'r>] {
        &self.0
    }

    /// Judges what came of opening a file, and gives the checker's place in [`all`](Self::all).
    ///
    /// An error may amount to a verdict: a Slang module from before stable IDs is sound, but no
    /// release with an op table loads it.
    pub fn check(&self, opened: Result<Module>) -> Result<(usize, Verdict)> {
        let module = match opened {
            Ok(module) => module,
            Err(error) => {
                let mut verdicts = self.0.iter().map(|it| it.check_failure(&error)).enumerate();
                return verdicts.find_map(|(index, verdict)| Some((index, verdict?))).ok_or(error);
            }
        };
        let dialect = module.header().dialect.escape_debug();
        let index = self.position(&module.header().dialect).ok_or_else(|| {
            Error::invalid(format_args!(
                "the module's dialect is {dialect}; check it against {dialect}@RELEASE"
            ))
        })?;
        Ok((index, self.0[index].check(&module)?))
    }

    /// Like [`check`](Self::check), but accepts a Slang module only if those that it imports are
    /// found too: among `imports`, or beside its `file` if it has one.
    pub fn check_file(
        &self,
        file: Option<&Path>,
        opened: Result<Module>,
        imports: &Imports,
    ) -> Result<(usize, Verdict)> {
        let slang = opened.as_ref().ok().filter(|it| it.header().dialect == "slang").cloned();
        let (index, mut verdict) = self.check(opened)?;
        if let Some(module) = slang {
            imports.judge(self.0[index], file, &module, &mut verdict)?;
        }
        Ok((index, verdict))
    }

    fn position(&self, dialect: &str) -> Option<usize> {
        self.0.iter().position(|checker| checker.table().dialect() == dialect)
    }
}

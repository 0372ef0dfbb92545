//! Finding the newest version that a release can read.

use super::handle::Store;
use super::version::{Select, Version};
use crate::compat::check::{Answer, Checker};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;

impl Store {
    /// The newest version of `name` that a release, such as `slang@2025.19.1`, accepts. If there is
    /// none, the error is [`ErrorKind::Incompatible`], and says why the latest will not do.
    pub fn get_readable(&self, name: &str, release: &str) -> Result<(Version, Module)> {
        let checker = Checker::new(&self.options.registry, release)?;
        self.reading_through(name, || self.newest_accepted(name, &checker))
    }

    fn newest_accepted(&self, name: &str, checker: &Checker<'_>) -> Result<(Version, Module)> {
        let dialect = checker.table().dialect();
        let mut versions = self.log(name)?;
        versions.retain(|version| version.dialect == dialect);

        let mut newest_refusal = None;
        for version in versions.into_iter().rev() {
            let module = self.get_here(name, Select::Number(version.number))?;
            let verdict = checker.check(&module)?;
            if verdict.answer == Answer::Accepted {
                version.check_no_newer_is_missing()?;
                return Ok((version, module));
            }
            newest_refusal.get_or_insert_with(|| {
                let causes = verdict.causes.iter().map(|cause| format!("\n  {}", cause.message));
                format!("for version {}:{}", version.number, causes.collect::<String>())
            });
        }
        let why = newest_refusal.unwrap_or_else(|| format!("none is {dialect}"));
        let message = format_args!("{} accepts no version of {name:?}; {why}", checker.table());
        Err(Error::new(ErrorKind::Incompatible, message))
    }
}

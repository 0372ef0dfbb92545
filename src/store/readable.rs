//! Finding the newest version that a release can read.

use super::handle::Store;
use super::listing::FOLDER_DIALECT;
use super::sharing::map_all;
use super::stored_folder::{Item, StoredFolder};
use super::version::{Select, Version};
use crate::compat::check::{Answer, Checker};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;

/// What a release makes of a version.
enum Fit {
    Accepted,
    /// With the causes, each on a new line.
    Refused(String),
    OtherDialect,
}

impl Store {
    /// The newest version of `name` that a release, such as `slang@2025.19.1`, accepts. If there is
    /// none, the error is [`ErrorKind::Incompatible`], and says why the latest will not do.
    pub fn get_readable(&self, name: &str, release: &str) -> Result<(Version, Module)> {
        let (version, item) = self.get_readable_item(name, release)?;
        Ok((version, item.into_module()?))
    }

    /// Like [`get_readable`](Self::get_readable), for versions that may be folders. A release accepts
    /// a folder that has modules of its dialect, if it accepts each of those.
    pub fn get_readable_item(&self, name: &str, release: &str) -> Result<(Version, Item<'_>)> {
        let checker = Checker::new(&self.options.registry, release)?;
        self.reading_through(name, || self.newest_accepted(name, &checker))
    }

    fn newest_accepted(&self, name: &str, checker: &Checker<'_>) -> Result<(Version, Item<'_>)> {
        let dialect = checker.table().dialect();
        let mut versions = self.log(name)?;
        versions.retain(|version| version.dialect == dialect || version.dialect == FOLDER_DIALECT);

        let mut newest_refusal = None;
        for version in versions.into_iter().rev() {
            let item = self.item_here(name, Select::Number(version.number))?;
            let fit = match &item {
                Item::Module(module) | Item::File(module) => fit_of_module(module, checker)?,
                Item::Folder(folder) => self.fit_of_folder(folder, checker)?,
            };
            match fit {
                Fit::Accepted => {
                    version.check_no_newer_is_missing()?;
                    return Ok((version, item));
                }
                Fit::Refused(causes) => {
                    newest_refusal
                        .get_or_insert(format!("for version {}:{causes}", version.number));
                }
                Fit::OtherDialect => {}
            }
        }
        let why = newest_refusal.unwrap_or_else(|| format!("none is {dialect}"));
        let message = format_args!("{} accepts no version of {name:?}; {why}", checker.table());
        Err(Error::new(ErrorKind::Incompatible, message))
    }

    fn fit_of_folder(&self, folder: &StoredFolder<'_>, checker: &Checker<'_>) -> Result<Fit> {
        let registry = &self.options.registry;
        let files = folder.files()?;
        let names = registry.search_set(&files)?.modules;
        let fits = map_all(&names, |name| {
            let (module, _) = files.file(name).expect("it was just found").identify(registry)?;
            fit_of_module(&module, checker)
        })?;
        let mut folder_fit = Fit::OtherDialect;
        for (name, fit) in names.iter().zip(fits) {
            match fit {
                Fit::Accepted => folder_fit = Fit::Accepted,
                Fit::Refused(causes) => return Ok(Fit::Refused(format!(" {name:?}:{causes}"))),
                Fit::OtherDialect => {}
            }
        }
        Ok(folder_fit)
    }
}

fn fit_of_module(module: &Module, checker: &Checker<'_>) -> Result<Fit> {
    if module.header().dialect != checker.table().dialect() {
        return Ok(Fit::OtherDialect);
    }
    let verdict = checker.check(module)?;
    if verdict.answer == Answer::Accepted {
        return Ok(Fit::Accepted);
    }
    Ok(Fit::Refused(verdict.causes.iter().map(|cause| format!("\n  {}", cause.message)).collect()))
}

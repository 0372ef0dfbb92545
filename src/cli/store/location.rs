//! Which store a command uses.

use std::io::{self, Write};
use std::path::PathBuf;

use super::advice::advised_text;
use crate::cli::context::Context;
use crate::cli::progress;
use crate::error::{Error, ErrorKind, Result, plain};
use crate::store::{Options, Remote, Store};

impl Context {
    pub(in crate::cli) fn store_path(&self) -> Result<PathBuf> {
        match self.store.path.as_ref().filter(|path| !path.is_empty()) {
            Some(path) => Ok(path.into()),
            None => Store::default_path(),
        }
    }

    /// The settings that the arguments and the environment ask for.
    pub(in crate::cli) fn store_options(&self) -> Result<Options> {
        let options = Options::new().registry(self.registry.clone()).on_warning(warn);
        let options = options.cache_bytes_from_environment()?;
        Ok(match self.remote_url() {
            Some(url) => options.remote(self.remote_at(url)?),
            None => options,
        })
    }

    pub(super) fn remote_at(&self, url: &str) -> Result<Remote> {
        let remote = Remote::new(url)?;
        Ok(if self.store.remote_read_only { remote.read_only() } else { remote })
    }

    pub(super) fn remote_url(&self) -> Option<&str> {
        self.store.remote.as_deref().filter(|url| !url.is_empty())
    }

    /// The store, which is made if it is not there.
    pub(super) fn store(&self) -> Result<&Store> {
        self.open_store(|options| options)
    }

    pub(super) fn existing_store(&self) -> Result<&Store> {
        self.open_store(|options| options.create(false))
    }

    fn open_store(&self, adjust: impl FnOnce(Options) -> Options) -> Result<&Store> {
        if let Some(store) = self.store.opened.get() {
            return Ok(store);
        }
        let options = adjust(self.store_options()?).on_progress(progress::on_demand());
        let store = options.open(self.store_path()?)?;
        Ok(self.store.opened.get_or_init(|| store))
    }

    /// For commands to which a store that has not been made yet is an empty one.
    pub(super) fn store_if_any(&self) -> Result<Option<&Store>> {
        match self.existing_store() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let _ = writeln!(io::stderr(), "note: {}", plain(&error.to_string()));
                Ok(None)
            }
            store => store.map(Some),
        }
    }

    /// The store, for a get, which a remote may answer.
    pub(in crate::cli) fn store_for_get(&self) -> Result<&Store> {
        if self.remote_url().is_some() { self.store() } else { self.existing_store() }
    }
}

fn warn(warning: &Error) {
    let _ = writeln!(io::stderr(), "warning: {}", advised_text(warning));
}

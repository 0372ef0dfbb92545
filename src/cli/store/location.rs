//! Which store a command uses, and the modules that it names there.

use std::path::PathBuf;
use std::sync::OnceLock;

use etcetera::BaseStrategy;

use crate::cli::Context;
use crate::error::{Error, Result};
use crate::module::Module;
use crate::store::{Options, Select, Store};

#[derive(clap::Args)]
pub(in crate::cli) struct Location {
    /// The store: a folder or a bundle [default: irmod/store in your data directory]
    #[arg(long = "store", id = "store", global = true, env = "IRMOD_STORE", value_name = "PATH")]
    path: Option<std::ffi::OsString>,
    #[arg(skip)]
    opened: OnceLock<Store>,
}

impl Context {
    pub(in crate::cli) fn store_path(&self) -> Result<PathBuf> {
        if let Some(path) = self.store.path.as_ref().filter(|path| !path.is_empty()) {
            return Ok(path.into());
        }
        let folders = etcetera::base_strategy::choose_native_strategy()
            .map_err(|_| Error::invalid("there is no home directory, so give --store PATH"))?;
        Ok(folders.data_dir().join("irmod").join("store"))
    }

    /// The settings that the arguments and the environment ask for.
    pub(in crate::cli) fn store_options(&self) -> Result<Options> {
        Ok(Options::new().registry(self.registry.clone()))
    }

    /// The store, which is made if `create` allows and it is not there.
    pub(in crate::cli) fn store(&self, create: bool) -> Result<&Store> {
        if let Some(store) = self.store.opened.get() {
            return Ok(store);
        }
        let store = self.store_options()?.create(create).open(self.store_path()?)?;
        Ok(self.store.opened.get_or_init(|| store))
    }

    /// The module that `NAME[@VERSION]` names.
    pub(in crate::cli) fn stored(&self, reference: &str) -> Result<Module> {
        let (name, select) = split(reference);
        self.store(false)?.get(name, select)
    }
}

pub(super) fn split(reference: &str) -> (&str, Select<'_>) {
    match reference.rsplit_once('@') {
        Some((name, version)) => (name, Select::parse(version)),
        None => (reference, Select::Latest),
    }
}

//! Which store a command uses, and the modules that it names there.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use etcetera::BaseStrategy;
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::{Context, plain};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;
use crate::store::{Options, Remote, Select, Store};

const CACHE_SIZE: &str = "IRMOD_CACHE_SIZE";

#[derive(clap::Args)]
pub(in crate::cli) struct Location {
    /// The store: a folder or a bundle [default: irmod/store in your data directory]
    #[arg(long = "store", id = "store", global = true, env = "IRMOD_STORE", value_name = "PATH")]
    path: Option<OsString>,
    /// Where to look for what the store lacks: s3://BUCKET/PREFIX or file:///FOLDER
    #[arg(long, global = true, env = "IRMOD_REMOTE", hide_env_values = true, value_name = "URL")]
    remote: Option<String>,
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
        let mut options = Options::new().registry(self.registry.clone());
        if let Some(size) = std::env::var_os(CACHE_SIZE).filter(|size| !size.is_empty()) {
            let bytes = parse_size(&size.to_string_lossy());
            options = options.cache_bytes(bytes.map_err(|error| error.context(CACHE_SIZE))?);
        }
        Ok(match self.remote_url() {
            Some(url) => options.remote(Remote::new(url)?),
            None => options,
        })
    }

    pub(super) fn remote_url(&self) -> Option<&str> {
        self.store.remote.as_deref().filter(|url| !url.is_empty())
    }

    /// The store, which is made if `create` allows and it is not there.
    pub(in crate::cli) fn store(&self, create: bool) -> Result<&Store> {
        if let Some(store) = self.store.opened.get() {
            return Ok(store);
        }
        let options = self.store_options()?.create(create).on_progress(progress_bar());
        let store = options.open(self.store_path()?)?;
        Ok(self.store.opened.get_or_init(|| store))
    }

    /// For commands to which a store that has not been made yet is an empty one.
    pub(super) fn store_if_any(&self) -> Result<Option<&Store>> {
        match self.store(false) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let _ = writeln!(io::stderr(), "note: {}", plain(&error.to_string()));
                Ok(None)
            }
            store => store.map(Some),
        }
    }

    /// The store, for a get, which a remote may answer.
    pub(super) fn store_for_get(&self) -> Result<&Store> {
        self.store(self.remote_url().is_some())
    }

    /// The module that `NAME[@VERSION]` names.
    pub(in crate::cli) fn stored(&self, reference: &str) -> Result<Module> {
        let store = self.store_for_get()?;
        resolve(store, reference, None, |name, select| store.get(name, select.unwrap_or_default()))
    }
}

/// Calls `act` with the name and the version in `NAME[@VERSION]`. The last `@` is part of the name
/// if `version` is given, or if what precedes it is no name in the store.
pub(super) fn resolve<T>(
    store: &Store,
    reference: &str,
    version: Option<&str>,
    mut act: impl FnMut(&str, Option<Select<'_>>) -> Result<T>,
) -> Result<T> {
    let Some((name, suffix)) = reference.rsplit_once('@').filter(|_| version.is_none()) else {
        return act(reference, version.map(Select::parse));
    };
    let is_missing = |error: &Error| error.kind() == ErrorKind::NotFound;
    match act(name, Some(Select::parse(suffix))) {
        Err(error)
            if is_missing(&error) && store.log(name).is_err_and(|error| is_missing(&error)) =>
        {
            act(reference, None)
                .map_err(|literal| if is_missing(&literal) { error } else { literal })
        }
        result => result,
    }
}

pub(super) fn parse_size(text: &str) -> Result<u64> {
    let size = text.trim().parse::<bytesize::ByteSize>();
    size.map(|size| size.0)
        .map_err(|_| Error::invalid(format_args!("{text:?} is not a size, such as 500MB or 2GiB")))
}

/// Draws on standard error, if that is a terminal, while a stage of a job is under way.
fn progress_bar() -> impl Fn(u64, u64) + Send + Sync {
    let slot = Mutex::new(None);
    move |done, total| {
        let Ok(mut slot) = slot.lock() else { return };
        if done == total {
            return slot.take().iter().for_each(ProgressBar::finish_and_clear);
        }
        let style =
            || ProgressStyle::with_template("{wide_bar} {percent}%").expect("a valid template");
        let bar = slot.get_or_insert_with(|| ProgressBar::new(total).with_style(style()));
        bar.set_length(total);
        bar.set_position(done);
    }
}

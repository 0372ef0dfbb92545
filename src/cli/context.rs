//! What every command works with.

use std::ffi::OsString;
use std::sync::{Mutex, OnceLock};

use crate::dialects::Registry;
use crate::store::{Bundle, Store};

pub(super) struct Context {
    pub registry: Registry,
    pub store: Location,
    /// Those that have been opened, any of which may be the base of a patch.
    pub bundles: Mutex<Vec<Bundle>>,
}

// Which store a command uses. (Clap would print a doc comment here as help.)
#[derive(clap::Args)]
pub(super) struct Location {
    /// The store: a folder or a bundle [default: $IRMOD_STORE, or irmod/store in your data directory]
    #[arg(long = "store", id = "store", global = true, value_name = "PATH")]
    pub path: Option<OsString>,
    /// Where to look for what the store lacks: s3://BUCKET/PREFIX or file:///FOLDER
    #[arg(long, global = true, env = "IRMOD_REMOTE", hide_env_values = true, value_name = "URL")]
    pub remote: Option<String>,
    /// Write nothing to the remote [env: IRMOD_REMOTE_READ_ONLY]
    #[arg(long, global = true)]
    pub remote_read_only: bool,
    #[arg(skip)]
    pub opened: OnceLock<Store>,
}

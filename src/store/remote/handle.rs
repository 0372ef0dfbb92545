//! A remote, as its user holds it.

use std::fmt;
use std::sync::Arc;

use super::settings::Settings;
use super::transport::{Patience, Transport};
use crate::error::Result;

/// A place that several machines reach: a prefix in an S3 bucket, or a shared folder.
///
/// Nothing is contacted until it is needed. Clones share their connections, and a forked process
/// makes its own.
#[derive(Clone)]
pub struct Remote {
    /// For push and pull.
    pub(super) names: Arc<Transport>,
    pub(super) cache: Arc<Transport>,
}

impl Remote {
    /// The remote at `s3://BUCKET/PREFIX` or `file:///FOLDER`, with the credentials, endpoint and
    /// region that the usual `AWS_` variables give. It is [read-only](Self::read_only) if
    /// `IRMOD_REMOTE_READ_ONLY=1`.
    pub fn new(url: &str) -> Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        Self::with_variables(url, std::env::vars_os().filter_map(text))
    }

    /// Like [`new`](Self::new), with these variables in place of the environment's.
    pub fn with_variables(
        url: &str,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self> {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Settings::new(url, variables).map(Self::with_settings)
    }

    /// The same remote, to which nothing is written: new cache entries stay in the store, and a
    /// push is an error.
    #[must_use]
    pub fn read_only(self) -> Self {
        let mut settings = self.names.settings().clone();
        settings.is_read_only = true;
        Self::with_settings(settings)
    }

    fn with_settings(settings: Settings) -> Self {
        Self {
            names: Transport::new(settings.clone(), Patience::Long).into(),
            cache: Transport::new(settings, Patience::Short).into(),
        }
    }
}

/// Only the URL, which holds no credentials.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Remote").field(&self.names.url()).finish()
    }
}

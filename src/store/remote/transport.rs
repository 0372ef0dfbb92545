//! Blocking requests to a remote, none of which waits long for one that is silent.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::StreamExt;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Handle;

use super::backoff::Backoff;
use super::client::Client;
use super::explain::explain;
use super::failure::{Failure, is_denied_by_policy, is_missing, is_taken};
use super::rest::Rest;
use super::settings::{Place, Settings};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::module::Digest;
use crate::store::sharing::locked;

/// How long a remote may stay silent.
const SILENCE: Duration = Duration::from_secs(5);
/// How many times a put may outlast its silence, while the remote still answers other requests.
/// Some services queue the puts that race for one name.
const QUEUED_SILENCES: u32 = 12;
/// How long to wait for the answer to such another request.
const SIGN_OF_LIFE: Duration = Duration::from_secs(2);
/// An upload shows no progress, so it is given time as if the line were this slow.
const SLOWEST_BYTES_PER_SECOND: u64 = 4 << 10;
/// The same for a cache entry, which a build is waiting for and can do without.
const SLOWEST_CACHE_BYTES_PER_SECOND: u64 = 1 << 20;

/// How long to wait for a remote that answers, but is busy or slow.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    Long,
    /// For the cache.
    Short,
}

pub(super) struct Transport {
    settings: Settings,
    patience: Patience,
    backoff: Backoff,
    client: Mutex<Option<Arc<Client>>>,
    /// From all requests, after a failure.
    pub rest: Rest,
    /// From writing, after a refusal.
    pub rest_from_writing: Rest,
}

/// A file in a listing.
pub(super) struct Listed {
    pub path: String,
    pub etag: Etag,
}

/// A file that has been read.
pub(super) struct Found {
    pub bytes: Bytes,
    pub etag: Etag,
}

/// What changes whenever a file does. Empty if the service gives none.
pub(super) type Etag = String;

/// Some services quote an ETag in a header, but not in a listing.
fn etag(given: Option<String>) -> Etag {
    given.unwrap_or_default().trim_matches('"').to_owned()
}

/// Gives `step` up once the remote has been silent for `limit`, not counting the time of backing off.
async fn within<T>(
    limit: Duration,
    backoff: &Backoff,
    step: impl Future<Output = T>,
) -> Result<T, Failure> {
    // With no runtime there are no timers, and the step blocks until it is done.
    if Handle::try_current().is_err() {
        return Ok(step.await);
    }
    let mut step = std::pin::pin!(step);
    let mut since = Instant::now();
    loop {
        if let Ok(result) = tokio::time::timeout_at((since + limit).into(), &mut step).await {
            return Ok(result);
        }
        since = backoff.end().filter(|&end| end > since).ok_or(Failure::Silent)?;
    }
}

impl Transport {
    pub fn new(settings: Settings, patience: Patience) -> Self {
        let writer = format!(
            "{} {} {}",
            settings.url,
            settings.endpoint().unwrap_or_default(),
            settings.user()
        );
        Self {
            rest: Rest::new("remote-silent", settings.url.clone()),
            rest_from_writing: Rest::new(
                "remote-refuses",
                Digest::of(writer.as_bytes()).to_string(),
            ),
            settings,
            patience,
            backoff: Backoff::default(),
            client: Mutex::default(),
        }
    }

    /// Tells this remote from others, even from one with the same URL on another service.
    pub fn identity(&self) -> Digest {
        let endpoint = self.settings.endpoint().filter(|_| self.folder().is_none());
        Digest::of(format!("{} {}", self.url(), endpoint.unwrap_or_default()).as_bytes())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.settings.is_read_only {
            let kind = ErrorKind::Io(io::ErrorKind::PermissionDenied);
            return Err(Error::new(kind, "the remote is set to be read-only").in_file(self.url()));
        }
        Ok(())
    }

    pub fn url(&self) -> &str {
        &self.settings.url
    }

    /// What errors call a file on the remote.
    pub fn locate(&self, path: &str) -> String {
        format!("{}/{path}", self.url())
    }

    /// The folder, if that is what the remote is.
    pub fn folder(&self) -> Option<&std::path::Path> {
        if let Place::Folder(folder) = &self.settings.place { Some(folder) } else { None }
    }

    /// None if there is no such file.
    pub fn get(&self, path: &str, limit: u64) -> Result<Option<Found>> {
        self.get_unless(path, limit, is_missing)
    }

    /// Like `get`, for a policy without `s3:ListBucket`. S3 then denies access to a missing file.
    pub fn get_if_allowed(&self, path: &str, limit: u64) -> Result<Option<Found>> {
        self.get_unless(path, limit, |error| is_missing(error) || is_denied_by_policy(error))
    }

    fn get_unless(
        &self,
        path: &str,
        limit: u64,
        means_none: fn(&object_store::Error) -> bool,
    ) -> Result<Option<Found>> {
        let location = path.into();
        let got = self.request(async move |objects, backoff| {
            let response = match within(SILENCE, &backoff, objects.get(&location)).await? {
                Err(error) if means_none(&error) => return Ok(None),
                response => response?,
            };
            let etag = etag(response.meta.e_tag.clone());
            let mut chunks = response.into_stream();
            let mut bytes = Vec::new();
            while let Some(chunk) = within(SILENCE, &backoff, chunks.next()).await? {
                bytes.extend_from_slice(&chunk?);
                if bytes.len() as u64 > limit {
                    return Err(Failure::LargerThan(limit));
                }
            }
            Ok(Some(Found { bytes: bytes.into(), etag }))
        });
        got.in_file(self.url())
    }

    /// Writes a file, unless it exists: then this gives none. Of several at once, one wins.
    pub fn create(&self, path: &str, bytes: Bytes) -> Result<Option<Etag>> {
        self.put(path, bytes, PutMode::Create)
    }

    pub fn replace(&self, path: &str, bytes: Bytes) -> Result<Etag> {
        self.put(path, bytes, PutMode::Overwrite).map(Option::unwrap_or_default)
    }

    fn put(&self, path: &str, bytes: Bytes, mode: PutMode) -> Result<Option<Etag>> {
        self.check_writable()?;
        let (rate, mut silences_left) = match self.patience {
            Patience::Long => (SLOWEST_BYTES_PER_SECOND, QUEUED_SILENCES),
            Patience::Short => (SLOWEST_CACHE_BYTES_PER_SECOND, 0),
        };
        let mut limit = SILENCE + Duration::from_secs(bytes.len() as u64 / rate);
        let location = path.into();
        let put = self.request(async move |objects, backoff| {
            let mut put = std::pin::pin!(objects.put_opts(&location, bytes.into(), mode.into()));
            loop {
                match within(limit, &backoff, &mut put).await {
                    Ok(Err(error)) if is_taken(&error) => return Ok(None),
                    Ok(result) => return Ok(Some(etag(result?.e_tag))),
                    Err(silent) if silences_left == 0 => return Err(silent),
                    Err(_) => {}
                }
                // Any answer shows that the remote is there.
                let _ = within(SIGN_OF_LIFE, &backoff, objects.head(&location)).await?;
                silences_left -= 1;
                limit = SILENCE;
            }
        });
        put.in_file(self.url())
    }

    /// The files at any depth in a folder, in no order.
    pub fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let prefix = folder.into();
        let listed = self.request(async move |objects, backoff| {
            let mut stream = objects.list(Some(&prefix));
            let mut files = Vec::new();
            while let Some(file) =
                within(4 * SILENCE, &backoff, stream.next()).await?.transpose()?
            {
                files.push(Listed { path: file.location.into(), etag: etag(file.e_tag) });
            }
            Ok(files)
        });
        let advise = |error: Error| match error.kind() {
            ErrorKind::Io(io::ErrorKind::PermissionDenied) if self.folder().is_none() => {
                error.context("push and pull need s3:ListBucket")
            }
            _ => error,
        };
        listed.map_err(advise).in_file(self.url())
    }

    fn request<T: Send, F: Future<Output = Result<T, Failure>> + Send>(
        &self,
        request: impl FnOnce(Arc<dyn ObjectStore>, Backoff) -> F,
    ) -> Result<T> {
        let client = self.client()?;
        let result = client.run(request(client.objects.clone(), self.backoff.clone()))?;
        result.map_err(|failure| explain(failure, &self.settings))
    }

    fn client(&self) -> Result<Arc<Client>> {
        let mut slot = locked(&self.client);
        if let Some(client) = slot.as_ref().filter(|client| client.is_still_fit()) {
            return Ok(client.clone());
        }
        let backoff = (self.patience == Patience::Long).then_some(&self.backoff);
        let client = self.settings.client(backoff);
        let client = client.map_err(|error| error.context("cannot use the remote"))?;
        Ok(slot.insert(Arc::new(client)).clone())
    }
}

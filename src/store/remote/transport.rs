//! Blocking requests to a remote, each of which ends promptly.

use std::io;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::rest::Rest;
use super::settings::{Place, Settings};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::store::folder::locked;

/// How long a remote may stay silent.
const SILENCE: Duration = Duration::from_secs(5);
/// An upload shows no progress, so it is given time as if the line were this slow.
const SLOWEST_BYTES_PER_SECOND: u64 = 4 << 10;
/// The same for a cache entry, which a build is waiting for and can do without.
const SLOWEST_CACHE_BYTES_PER_SECOND: u64 = 1 << 20;

pub(super) struct Transport {
    settings: Settings,
    client: Mutex<Option<Arc<Client>>>,
    pub rest: Rest,
}

/// Requests run on a thread of their own, so that callers may be on any, async or not.
struct Client {
    objects: Arc<dyn ObjectStore>,
    runtime: Handle,
    _stop_on_drop: oneshot::Sender<()>,
}

/// A file in a listing.
pub(super) struct Listed {
    pub path: String,
    pub etag: Option<String>,
}

enum Failure {
    Silent,
    LargerThan(u64),
    Refused(object_store::Error),
}

impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        Self::Refused(error)
    }
}

async fn within<T>(limit: Duration, step: impl Future<Output = T>) -> Result<T, Failure> {
    tokio::time::timeout(limit, step).await.map_err(|_| Failure::Silent)
}

impl Transport {
    pub fn new(settings: Settings) -> Self {
        Self { settings, client: Mutex::default(), rest: Rest::default() }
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
    pub fn get(&self, path: &str, limit: u64) -> Result<Option<Bytes>> {
        let location = path.into();
        let got = self.request(async move |objects| {
            let response = match within(SILENCE, objects.get(&location)).await? {
                Err(error @ object_store::Error::NotFound { .. }) if !is_no_bucket(&error) => {
                    return Ok(None);
                }
                response => response?,
            };
            let (mut chunks, mut bytes) = (response.into_stream(), Vec::new());
            while let Some(chunk) = within(SILENCE, chunks.next()).await? {
                bytes.extend_from_slice(&chunk?);
                if bytes.len() as u64 > limit {
                    return Err(Failure::LargerThan(limit));
                }
            }
            Ok(Some(bytes.into()))
        });
        got.in_file(self.url())
    }

    /// Writes a file, unless it exists: then this gives false. Of several at once, one wins.
    pub fn create(&self, path: &str, bytes: Bytes) -> Result<bool> {
        self.put(path, bytes, PutMode::Create, SLOWEST_BYTES_PER_SECOND)
    }

    pub fn replace(&self, path: &str, bytes: Bytes) -> Result<()> {
        self.put(path, bytes, PutMode::Overwrite, SLOWEST_CACHE_BYTES_PER_SECOND).map(drop)
    }

    fn put(&self, path: &str, bytes: Bytes, mode: PutMode, rate: u64) -> Result<bool> {
        let limit = SILENCE + Duration::from_secs(bytes.len() as u64 / rate);
        let location = path.into();
        let put = self.request(async move |objects| {
            match within(limit, objects.put_opts(&location, bytes.into(), mode.into())).await? {
                Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
                result => Ok(result.map(|_| true)?),
            }
        });
        put.in_file(self.url())
    }

    /// The files at any depth in a folder, sorted.
    pub fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let prefix = folder.into();
        let listed = self.request(async move |objects| {
            let (mut stream, mut files) = (objects.list(Some(&prefix)), Vec::new());
            while let Some(file) = within(4 * SILENCE, stream.next()).await?.transpose()? {
                files.push(Listed { path: file.location.into(), etag: file.e_tag });
            }
            files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            Ok(files)
        });
        listed.in_file(self.url())
    }

    fn request<T: Send + 'static, F: Future<Output = Result<T, Failure>> + Send + 'static>(
        &self,
        request: impl FnOnce(Arc<dyn ObjectStore>) -> F,
    ) -> Result<T> {
        let client = self.client()?;
        let (sender, receiver) = mpsc::channel();
        let request = request(client.objects.clone());
        client.runtime.spawn(async move { drop(sender.send(request.await)) });
        let result = receiver.recv().map_err(|_| io::Error::other("the request was cut short"))?;
        result.map_err(|failure| self.explain(failure))
    }

    fn client(&self) -> Result<Arc<Client>> {
        let mut slot = locked(&self.client);
        if let Some(client) = &*slot {
            return Ok(client.clone());
        }
        let objects =
            self.settings.client().map_err(|error| error.context("cannot use the remote"))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let client = Client { objects, runtime: runtime.handle().clone(), _stop_on_drop: stop };
        std::thread::Builder::new()
            .name("irmod-remote".into())
            .spawn(move || runtime.block_on(stopped))?;
        Ok(slot.insert(Arc::new(client)).clone())
    }

    fn explain(&self, failure: Failure) -> Error {
        let error = match failure {
            Failure::Silent => {
                return io::Error::new(io::ErrorKind::TimedOut, "the remote does not answer")
                    .into();
            }
            Failure::LargerThan(limit) => {
                let message =
                    format_args!("a file on the remote is past the limit of {limit} bytes");
                return Error::new(ErrorKind::Limit, message);
            }
            Failure::Refused(error) => error,
        };
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        // A server's own words may quote the request, signature and all, so only its code is kept.
        let code = cause
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once('<'))
            .map(|(code, _)| code);
        let code = code.or_else(|| cause.split_once("status code: ")?.1.split(':').next());
        let cause = code.unwrap_or_else(|| cause.split(['<', '\n']).next().unwrap_or_default());
        let cause: String = self
            .settings
            .without_secrets(cause.to_owned())
            .chars()
            .filter(|c| !c.is_control())
            .take(200)
            .collect();
        let (kind, problem) = match error {
            object_store::Error::PermissionDenied { .. }
            | object_store::Error::Unauthenticated { .. } => {
                (io::ErrorKind::PermissionDenied, "the remote refuses access")
            }
            _ if cause.contains("timed out") || cause.contains("deadline") => {
                (io::ErrorKind::TimedOut, "cannot reach the remote")
            }
            _ if code.is_some() => (io::ErrorKind::Other, "the remote refuses the request"),
            _ => (io::ErrorKind::Other, "cannot reach the remote"),
        };
        Error::new(ErrorKind::Io(kind), format_args!("{problem}: {cause}"))
    }
}

fn is_no_bucket(error: &object_store::Error) -> bool {
    error.to_string().contains("NoSuchBucket")
}

//! Sending a request again for as long as a busy service asks.
//!
//! The client's own retries cannot tell a busy service from one that is gone, and ignore
//! `Retry-After`. They stay short, and this waits beneath them.

use std::hash::BuildHasher;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

use crate::store::sharing::locked;

const FIRST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// How long one request is tried, if the service does not say when to come back.
const PATIENCE: Duration = Duration::from_secs(90);
/// The same if it does. A request's signature must last this long.
const ADVISED_PATIENCE: Duration = Duration::from_secs(300);

/// Makes clients that wait, and knows until when any of them does.
#[derive(Clone, Debug, Default)]
pub(super) struct Backoff(Arc<Mutex<Option<Instant>>>);

impl Backoff {
    /// When the last wait ends. Until then, the remote's silence is of our own making.
    pub fn end(&self) -> Option<Instant> {
        *locked(&self.0)
    }

    async fn wait(&self, wait: Duration) {
        {
            let mut end = locked(&self.0);
            *end = end.max(Some(Instant::now() + wait));
        }
        tokio::time::sleep(wait).await;
    }
}

impl HttpConnector for Backoff {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let inner = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(Waiting { inner, backoff: self.clone() }))
    }
}

#[derive(Debug)]
struct Waiting {
    inner: HttpClient,
    backoff: Backoff,
}

impl Waiting {
    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let start = Instant::now();
        let mut step = FIRST_WAIT;
        loop {
            let response = self.inner.execute(request.clone()).await?;
            // 409 is how S3 answers conditional puts that race. It has then written nothing.
            if ![408, 409, 429, 500, 502, 503, 504].contains(&response.status().as_u16()) {
                return Ok(response);
            }
            let (wait, patience) = match advice(&response) {
                Some(advice) => (advice.saturating_add(jittered(step)), ADVISED_PATIENCE),
                None => (jittered(step), PATIENCE),
            };
            if start.elapsed().saturating_add(wait) > patience {
                return Ok(response);
            }
            drop(response);
            self.backoff.wait(wait).await;
            step = (2 * step).min(LONGEST_WAIT);
        }
    }
}

impl HttpService for Waiting {
    // This is what `async_trait` makes of `async fn call`.
    fn call<'this, 'call>(
        &'this self,
        request: HttpRequest,
    ) -> Pin<Box<dyn Future<Output = Result<HttpResponse, HttpError>> + Send + 'call>>
    where
        'this: 'call,
        Self: 'call,
    {
        Box::pin(self.send(request))
    }
}

/// The seconds in a `Retry-After` header.
fn advice(response: &HttpResponse) -> Option<Duration> {
    let seconds = response.headers().get("retry-after")?.to_str().ok()?.trim().parse().ok()?;
    Some(Duration::from_secs(seconds))
}

/// Between half of `step` and all of it, so that machines do not come back together.
fn jittered(step: Duration) -> Duration {
    let random = std::hash::RandomState::new().hash_one(SystemTime::now()) % 500;
    step * (500 + random as u32) / 1000
}

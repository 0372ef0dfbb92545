//! A stand-in for S3 on loopback, which a test can make misbehave.

use std::io::{BufRead, BufReader};

use super::*;

pub(in crate::store) struct Request {
    pub method: String,
    /// The path below the bucket. Empty for a listing.
    pub key: String,
    query: String,
    /// Each header's line, in lower case.
    pub headers: Vec<String>,
    body: Vec<u8>,
}

pub(in crate::store) struct Reply {
    status: u16,
    /// Whole lines.
    headers: String,
    body: Vec<u8>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: String::new(), body: body.into() }
    }

    pub fn error(status: u16, code: &str) -> Self {
        Self { status, ..Self::ok(format!("<Error><Code>{code}</Code></Error>")) }
    }

    pub fn with(mut self, header: &str) -> Self {
        self.headers += &format!("{header}\r\n");
        self
    }
}

/// Answers one request, if one comes.
pub(super) fn answer(mut stream: impl Read + Write, reply: impl FnOnce(Request) -> Reply) {
    let Some(request) = read_request(&mut stream) else { return };
    let Reply { status, headers, body } = reply(request);
    let len = body.len();
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {len}\r\n\
         Last-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n{headers}\r\n"
    );
    let _ = stream.write_all(&[head.as_bytes(), &body].concat());
}

fn read_request(stream: impl Read) -> Option<Request> {
    let mut stream = BufReader::new(stream);
    let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let first = lines.next()?;
    let headers: Vec<_> = lines.map(|line| line.to_lowercase()).collect();
    let len = headers.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; len.unwrap_or(0)];
    stream.read_exact(&mut body).ok()?;
    let (method, target) = first.rsplit_once(' ')?.0.split_once(' ')?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let key = path.splitn(3, '/').nth(2).unwrap_or_default().to_owned();
    Some(Request { method: method.into(), key, query: query.replace("%2F", "/"), headers, body })
}

pub(super) type Objects = BTreeMap<String, Vec<u8>>;

pub(in crate::store) struct Service {
    pub endpoint: String,
    /// The method and the key of each request so far.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl Service {
    /// `meddle` sees each request first. It may change it, or answer in the service's place.
    pub fn start(
        mut meddle: impl FnMut(&mut Request, &Objects) -> Option<Reply> + Send + 'static,
    ) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, mut objects) = (requests.clone(), Objects::new());
        let endpoint = server(move |stream| {
            answer(stream, |mut request| {
                log.lock().unwrap().push(format!("{} {}", request.method, request.key));
                meddle(&mut request, &objects).unwrap_or_else(|| serve(request, &mut objects))
            })
        });
        Self { endpoint, requests }
    }

    pub fn remote(&self) -> Remote {
        bucket("s3://bucket", &self.endpoint)
    }
}

fn serve(request: Request, objects: &mut Objects) -> Reply {
    let etag = |body: &[u8]| format!("\"{}\"", blake3::hash(body));
    let is_conditional = request.headers.iter().any(|line| line == "if-none-match: *");
    match (request.method.as_str(), objects.get(&request.key)) {
        ("PUT", Some(_)) if is_conditional => Reply::error(412, "PreconditionFailed"),
        ("PUT", _) => {
            let reply = Reply::ok("").with(&format!("ETag: {}", etag(&request.body)));
            objects.insert(request.key, request.body);
            reply
        }
        (_, Some(body)) => Reply::ok(body.clone()).with(&format!("ETag: {}", etag(body))),
        _ if request.key.is_empty() => {
            let prefix = request.query.split('&').find_map(|pair| pair.strip_prefix("prefix="));
            let mut rows = String::new();
            for (key, body) in objects.iter().filter(|(key, _)| key.starts_with(prefix.unwrap())) {
                let (size, etag) = (body.len(), etag(body));
                rows += &format!(
                    "<Contents><Key>{key}</Key><Size>{size}</Size><ETag>{etag}</ETag>\
                     <LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
                );
            }
            Reply::ok(format!("<ListBucketResult>{rows}</ListBucketResult>"))
        }
        _ => Reply::error(404, "NoSuchKey"),
    }
}

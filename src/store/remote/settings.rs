//! From a URL and variables to a client, without leaking what the variables hold.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, Certificate, ClientOptions, RetryConfig};
use url::Url;

use super::backoff::Backoff;
use super::client::Client;
use super::resolver::ThreadlessResolver;
use crate::error::{Error, Result};
use crate::threads;

/// Set to `1`, this lets credentials come from the metadata service of an instance or a container.
const INSTANCE_CREDENTIALS: &str = "IRMOD_INSTANCE_CREDENTIALS";
/// Set to anything but one of [`OFF`], this keeps irmod from writing to any remote.
const READ_ONLY: &str = "IRMOD_REMOTE_READ_ONLY";
const OFF: [&str; 6] = ["0", "false", "f", "no", "n", "off"];
/// The first that is set counts.
const ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
const KEYS: [&str; 2] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
const CA_BUNDLE: &str = "AWS_CA_BUNDLE";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct Settings {
    pub url: String,
    pub place: Place,
    pub is_read_only: bool,
    variables: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(super) enum Place {
    Folder(PathBuf),
    Bucket { name: String, prefix: Path },
}

impl Settings {
    pub fn new(text: &str, variables: impl Iterator<Item = (String, String)>) -> Result<Self> {
        // The text is not repeated in an error, since a mistyped URL may hold a password.
        let unknown = || Error::invalid("a remote is s3://BUCKET/PREFIX or file:///FOLDER");
        let url = Url::parse(text).map_err(|_| unknown())?;
        if has_credentials(&url) {
            return Err(Error::invalid(
                "a remote's URL takes no credentials, `?` or `#`: use AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        let place = match (url.scheme(), url.host_str()) {
            ("file", _) => Place::Folder(url.to_file_path().map_err(|()| unknown())?),
            ("s3", Some(bucket)) if url.port().is_none() => {
                let prefix = Path::from_url_path(url.path()).map_err(|_| unknown())?;
                Place::Bucket { name: bucket.to_owned(), prefix }
            }
            _ => return Err(unknown()),
        };
        // A secret that was pasted or read from a file often ends in a line break.
        let variables = variables.map(|(name, value)| (name, value.trim().to_owned()));
        let is_ours = |name: &str| {
            name.starts_with("AWS_") || [INSTANCE_CREDENTIALS, READ_ONLY].contains(&name)
        };
        let variables: BTreeMap<_, _> =
            variables.filter(|(name, value)| is_ours(name) && !value.is_empty()).collect();
        let is_on = |value: &String| !OFF.contains(&&*value.to_ascii_lowercase());
        let is_read_only = variables.get(READ_ONLY).is_some_and(is_on);
        let url = url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { url, place, is_read_only, variables })
    }

    /// Who asks, as far as that is no secret.
    pub fn user(&self) -> &str {
        let mut names = ["AWS_ACCESS_KEY_ID", "AWS_ROLE_ARN"].into_iter();
        names.find_map(|name| self.variables.get(name)).map_or("", String::as_str)
    }

    pub fn endpoint(&self) -> Option<&str> {
        ENDPOINTS.iter().find_map(|name| self.variables.get(*name)).map(String::as_str)
    }

    /// With no `backoff`, the client soon gives up on a busy service.
    pub fn client(&self, backoff: Option<&Backoff>) -> Result<Client> {
        match &self.place {
            Place::Folder(folder) => {
                std::fs::read_dir(folder)?;
                let files = LocalFileSystem::new_with_prefix(folder)
                    .map_err(|error| Error::invalid(&error).caused_by(error))?;
                Ok(Client::of_folder(Arc::new(files.with_fsync(true))))
            }
            Place::Bucket { name, prefix } => {
                // Fails only if the program has chosen its own provider, which will do as well.
                #[allow(
                    deprecated,
                    reason = "the alternative takes minutes to compile, and needs more tools"
                )]
                let _ = rustls::crypto::ring::default_provider().install_default();
                let mut builder = self.builder()?.with_bucket_name(name);
                if let Some(backoff) = backoff {
                    builder = builder.with_http_connector(backoff.clone());
                }
                let bucket = builder
                    .build()
                    .map_err(|error| Error::invalid(self.without_secrets(error.to_string())))?;
                Client::of_bucket(Arc::new(PrefixStore::new(bucket, prefix.clone())))
            }
        }
    }

    fn builder(&self) -> Result<AmazonS3Builder> {
        self.check_credentials()?;
        let backoff = BackoffConfig {
            init_backoff: Duration::from_millis(10),
            max_backoff: Duration::from_secs(1),
            base: 3.0,
        };
        let retry = RetryConfig { backoff, max_retries: 3, retry_timeout: Duration::from_secs(2) };
        let mut builder =
            AmazonS3Builder::new().with_retry(retry).with_client_options(self.client_options()?);
        for (name, value) in &self.variables {
            if let Ok(key) = name.to_ascii_lowercase().parse() {
                builder = builder.with_config(key, value);
            }
        }
        let Some(endpoint) = self.endpoint() else { return Ok(builder) };
        match Url::parse(endpoint) {
            Ok(url) if ["http", "https"].contains(&url.scheme()) && !has_credentials(&url) => {
                Ok(builder.with_endpoint(endpoint))
            }
            _ => Err(Error::invalid(
                "AWS_ENDPOINT_URL must be an http:// or https:// URL with no credentials",
            )),
        }
    }

    fn client_options(&self) -> Result<ClientOptions> {
        let is_plain = self.endpoint().is_some_and(|endpoint| endpoint.starts_with("http://"));
        let mut options = ClientOptions::new()
            .with_connect_timeout(CONNECT_TIMEOUT)
            .with_timeout_disabled()
            .with_allow_http(is_plain);
        if threads::limit() == 1 {
            options = options.with_dns_resolver(Arc::new(ThreadlessResolver));
        }
        // Reading certificates takes longer than a request nearby. But without keys, credentials
        // come from a second service, such as STS, which does need them.
        if is_plain && KEYS.iter().all(|name| self.variables.contains_key(*name)) {
            return Ok(options.with_no_system_certificates(true));
        }
        let Some(bundle) = self.variables.get(CA_BUNDLE) else { return Ok(options) };
        let certificates = read_certificates(bundle)
            .map_err(|error| error.context(format_args!("{CA_BUNDLE} is {bundle:?}")))?;
        Ok(certificates.into_iter().fold(options, ClientOptions::with_root_certificate))
    }

    /// With no credentials, the client would go and ask the instance's metadata service.
    fn check_credentials(&self) -> Result<()> {
        let value = |name| self.variables.get(name).map(String::as_str);
        let has = |names: [_; 2]| names.into_iter().all(|name| value(name).is_some());
        let is_on = |name| matches!(value(name), Some("1" | "true"));
        // The client panics on what cannot go in a header.
        for name in ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"] {
            if value(name).is_some_and(|value| !value.bytes().all(|byte| byte.is_ascii_graphic())) {
                return Err(Error::invalid(format_args!(
                    "{name} holds a space or an odd character"
                )));
            }
        }
        if has(KEYS)
            || has(["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"])
            || is_on("AWS_SKIP_SIGNATURE")
            || is_on(INSTANCE_CREDENTIALS)
        {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "there are no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
             or {INSTANCE_CREDENTIALS}=1 to ask this machine's metadata service"
        )))
    }

    /// A message with every credential taken out, in case a server has repeated one.
    pub fn without_secrets(&self, message: String) -> String {
        let is_secret =
            |name: &str| ["KEY", "TOKEN", "PROXY"].iter().any(|word| name.contains(word));
        let mut secrets: Vec<_> =
            self.variables.iter().filter(|(name, _)| is_secret(name)).collect();
        // One may be a part of another.
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        secrets.into_iter().fold(message, |message, (_, value)| message.replace(value, "***"))
    }
}

fn read_certificates(path: &str) -> Result<Vec<Certificate>> {
    let certificates = Certificate::from_pem_bundle(&std::fs::read(path)?).unwrap_or_default();
    if certificates.is_empty() {
        return Err(Error::invalid("this is not a file of certificates in PEM form"));
    }
    Ok(certificates)
}

fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().or(url.query()).or(url.fragment()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn credentials(variables: &[(&str, &str)]) -> Result<()> {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        Settings::new("s3://bucket", variables)?.check_credentials()
    }

    #[test]
    fn the_metadata_service_needs_consent() {
        assert!(credentials(&[]).is_err());
        assert!(credentials(&[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")]).is_err());
        assert!(credentials(&[("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/role")]).is_err());
        assert!(credentials(&[(INSTANCE_CREDENTIALS, "0")]).is_err());
        assert!(credentials(&[(INSTANCE_CREDENTIALS, "1")]).is_ok());
        assert!(
            credentials(&[("AWS_ACCESS_KEY_ID", "a\r\n"), ("AWS_SECRET_ACCESS_KEY", "b")]).is_ok()
        );
    }
}

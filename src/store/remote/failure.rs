//! What it means when a request fails, and how to say so without leaking a credential.

use std::io;

use object_store::RetryError;

use super::settings::Settings;
use crate::error::{Error, ErrorKind};

pub(super) enum Failure {
    Silent,
    LargerThan(u64),
    Refused(object_store::Error),
}

impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        Self::Refused(error)
    }
}

impl Failure {
    pub fn explain(self, settings: &Settings) -> Error {
        let error = match self {
            Self::Silent => {
                return io::Error::new(io::ErrorKind::TimedOut, "the remote does not answer")
                    .into();
            }
            Self::LargerThan(limit) => {
                let message =
                    format_args!("a file on the remote is past the limit of {limit} bytes");
                return Error::new(ErrorKind::Limit, message);
            }
            Self::Refused(error) => error,
        };
        let cause = causes(&error).last().map(ToString::to_string).unwrap_or_default();
        // A server's own words may quote the request, signature and all, so only its code is kept.
        let code = cause
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once('<'))
            .map(|(code, _)| code);
        let code = code.or_else(|| cause.split_once("status code: ")?.1.split(':').next());
        let cause = code.unwrap_or_else(|| cause.split(['<', '\n']).next().unwrap_or_default());
        let cause: String = settings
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

pub(super) fn is_missing(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::NotFound { .. })
        && !error.to_string().contains("NoSuchBucket")
}

/// As opposed to wrong or expired credentials, which have the same status.
pub(super) fn is_denied_by_policy(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::PermissionDenied { .. })
        && error.to_string().contains("<Code>AccessDenied</Code>")
}

/// Whether a conditional put found its file there. The client says the same of a 409, after which
/// there may be none.
pub(super) fn is_taken(error: &object_store::Error) -> bool {
    let status = causes(error).find_map(|cause| cause.downcast_ref::<RetryError>()?.status());
    matches!(error, object_store::Error::AlreadyExists { .. })
        && status.is_none_or(|status| status != 409)
}

fn causes(error: &object_store::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source())
}

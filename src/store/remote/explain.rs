//! Saying why a request failed, without leaking a credential.

use std::io;

use object_store::RetryError;

use super::failure::{Failure, causes, is_denied_by_folder};
use super::settings::{Place, Settings};
use crate::error::{Error, ErrorKind};

/// How many characters of a cause are shown.
const LONGEST_CAUSE: usize = 200;

pub(super) fn explain(failure: Failure, settings: &Settings) -> Error {
    match failure {
        Failure::Silent => {
            io::Error::new(io::ErrorKind::TimedOut, "the remote does not answer").into()
        }
        Failure::LargerThan(limit) => {
            let message = format_args!("a file on the remote is past the limit of {limit} bytes");
            Error::new(ErrorKind::Limit, message)
        }
        Failure::Refused(error) => explain_refusal(error, settings),
    }
}

fn explain_refusal(error: object_store::Error, settings: &Settings) -> Error {
    use object_store::Error::{PermissionDenied, Unauthenticated};

    let deepest = causes(&error).last().map(ToString::to_string).unwrap_or_default();
    // A server's own words may quote the request, signature and all, so only its code is kept.
    let code = code_in(&deepest);
    let cause = code.unwrap_or_else(|| deepest.split(['<', '\n']).next().unwrap_or_default());
    let cause = settings.without_secrets(cause.to_owned());
    let cause: String = cause.chars().filter(|c| !c.is_control()).take(LONGEST_CAUSE).collect();

    let (kind, problem) = match error {
        PermissionDenied { .. } | Unauthenticated { .. } => {
            (io::ErrorKind::PermissionDenied, "the remote refuses access")
        }
        _ if matches!(settings.place, Place::Folder(_)) && is_denied_by_folder(&error) => {
            (io::ErrorKind::PermissionDenied, "the remote refuses access")
        }
        _ if cause.contains("timed out") || cause.contains("deadline") => {
            (io::ErrorKind::TimedOut, "cannot reach the remote")
        }
        _ if code.is_some() => (io::ErrorKind::Other, "the remote refuses the request"),
        _ => (io::ErrorKind::Other, "cannot reach the remote"),
    };
    let explained = Error::new(ErrorKind::Io(kind), format_args!("{problem}: {cause}"));

    // Programs log an error's sources, so those must hold no credential either.
    let status = causes(&error).find_map(|cause| cause.downcast_ref::<RetryError>()?.status());
    match status {
        Some(status) => {
            explained.caused_by(io::Error::new(kind, format!("HTTP {status}: {cause}")))
        }
        None if may_hold_a_secret(&error, settings) => {
            explained.caused_by(io::Error::new(kind, cause))
        }
        None => explained.caused_by(error),
    }
}

/// S3's code for an error, such as `NoSuchBucket`, or else the HTTP status.
fn code_in(text: &str) -> Option<&str> {
    let between = |start, end| Some(text.split_once(start)?.1.split_once(end)?.0);
    between("<Code>", '<').or_else(|| text.split_once("status code: ")?.1.split(':').next())
}

/// A query may, since that is how a web identity token is sent.
fn may_hold_a_secret(error: &object_store::Error, settings: &Settings) -> bool {
    let text = format!("{error} {error:?}");
    text.contains("Token=") || settings.without_secrets(text.clone()) != text
}

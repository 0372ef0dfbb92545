//! What it means when a request fails.

use std::io;

use object_store::RetryError;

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

pub(super) fn forbids_access(kind: io::ErrorKind) -> bool {
    matches!(kind, io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}

/// Whether a folder's permissions or its mount are the cause.
pub(super) fn is_denied_by_folder(error: &object_store::Error) -> bool {
    let mut own = causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    own.any(|cause| forbids_access(cause.kind()))
}

/// The error, its source, and so on.
pub(super) fn causes(
    error: &object_store::Error,
) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source())
}

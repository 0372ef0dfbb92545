//! How a failure reaches C: a status, and a message that its thread keeps.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::io;

use irmod_core::{Error, ErrorKind};

/// What came of a call. After any but `IRMOD_OK`, `irmod_last_error` has the message.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "full"), expect(dead_code))]
pub enum irmod_status {
    /// It worked.
    IRMOD_OK = 0,
    /// There is no such name, version, op, symbol or cache entry.
    IRMOD_ERROR_NOT_FOUND = 1,
    /// There is no file or folder at a path.
    IRMOD_ERROR_NO_SUCH_FILE = 2,
    /// The operating system refused for another reason.
    IRMOD_ERROR_IO = 3,
    /// The input is damaged, or is not what it should be.
    IRMOD_ERROR_MALFORMED = 4,
    /// The input may be sound, but this version or this build of irmod cannot handle it.
    IRMOD_ERROR_UNSUPPORTED = 5,
    /// The module is sound, but does not fit the release.
    IRMOD_ERROR_INCOMPATIBLE = 6,
    /// The input is past one of irmod's limits.
    IRMOD_ERROR_LIMIT = 7,
    /// The call makes no sense, as with a null pointer or a name that is not UTF-8.
    IRMOD_ERROR_INVALID = 8,
    /// The caller's buffer is too small.
    IRMOD_ERROR_BUFFER_TOO_SMALL = 9,
    /// The caller's own function reported a failure.
    IRMOD_ERROR_CALLBACK = 10,
    /// A bug in irmod. Free the handles that the call was given.
    IRMOD_ERROR_INTERNAL = 11,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    status: irmod_status,
    message: String,
}

thread_local! {
    static LAST_MESSAGE: RefCell<CString> = RefCell::default();
}

/// The message of the last call that failed on this thread, in UTF-8, or "" if none has. It stays
/// valid until another call fails on this thread, or the thread ends.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_last_error() -> *const c_char {
    let message = LAST_MESSAGE.try_with(|message| message.borrow().as_ptr());
    message.unwrap_or(c"irmod keeps no message while a thread is ending".as_ptr())
}

impl Failure {
    #[cold]
    pub fn new(status: irmod_status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(irmod_status::IRMOD_ERROR_INVALID, message)
    }

    /// Keeps the message for `irmod_last_error`.
    #[cold]
    pub fn report(self) -> irmod_status {
        // This fails only while the thread ends, as in the destructor of a C++ global.
        let _ = LAST_MESSAGE.try_with(|last| last.replace(c_string(&self.message)));
        self.status
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        use irmod_status::*;
        let status = match error.kind() {
            ErrorKind::NotFound => IRMOD_ERROR_NOT_FOUND,
            ErrorKind::Io(io::ErrorKind::NotFound) => IRMOD_ERROR_NO_SUCH_FILE,
            ErrorKind::Io(_) => IRMOD_ERROR_IO,
            ErrorKind::Malformed => IRMOD_ERROR_MALFORMED,
            ErrorKind::Unsupported => IRMOD_ERROR_UNSUPPORTED,
            ErrorKind::Incompatible => IRMOD_ERROR_INCOMPATIBLE,
            ErrorKind::Limit => IRMOD_ERROR_LIMIT,
            _ => IRMOD_ERROR_INVALID,
        };
        Self::new(status, with_advice_for_c(error.to_string()))
    }
}

#[cfg(feature = "full")]
fn with_advice_for_c(message: String) -> String {
    match message.strip_suffix(irmod::dialects::ADD_DIALECT) {
        Some(start) => format!("{start}irmod_module_parse reads the text of another"),
        None => message,
    }
}

#[cfg(not(feature = "full"))]
fn with_advice_for_c(message: String) -> String {
    match message.ends_with(irmod_core::verify::NOT_LINKED) {
        true => message + "; build irmod-c with the feature of that name",
        false => message,
    }
}

/// A zero byte would cut the text short, so it is spelled `\0`.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no zero byte is left")
}

//! The library's one error type.

use std::borrow::Cow;
use std::fmt;
use std::io;
use std::path::Path;

/// The result of a call into irmod.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in which file, and where in it.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    place: Option<Place>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
    missing_ops: Vec<MissingOp>,
}

/// An op that a module uses and its reader lacks. See [`Error::missing_ops`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingOp {
    /// The stable name, unless the module has only a native ID for the op.
    pub name: Option<String>,
    /// The op's number in the writer's native format.
    pub id: Option<u32>,
    /// The revision of its operands.
    pub revision: u32,
    /// How many instructions have it.
    pub instructions: u32,
    /// The first release that has it at this revision, if the reader's schema knows one.
    pub first_release: Option<String>,
}

/// The kind of an [`Error`], for callers that treat some differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    Io(io::ErrorKind),
    /// The input is damaged, or is not what it should be.
    Malformed,
    /// The input may be sound, but this version of irmod cannot handle it.
    Unsupported,
    /// The module is sound, but does not fit the release that was asked for.
    Incompatible,
    /// The input is past one of the [`limits`](crate::limits).
    Limit,
    /// Nothing has that name.
    NotFound,
    /// The request makes no sense, or would lose data.
    Invalid,
}

/// A position in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A byte offset in a binary file.
    Offset(u64),
    /// A position in text.
    Text {
        /// The line, from 1.
        line: u32,
        /// The character in that line, from 1.
        column: u32,
    },
}

impl Error {
    /// An error with no file or place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            file: None,
            place: None,
            source: None,
            missing_ops: Vec::new(),
        }))
    }

    /// An error of the kind [`Malformed`](ErrorKind::Malformed).
    #[cold]
    pub fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    /// An error of the kind [`Invalid`](ErrorKind::Invalid).
    #[cold]
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An error of the kind [`Unsupported`](ErrorKind::Unsupported).
    #[cold]
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// Names the file, unless the error already names one.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| file.as_ref().display().to_string());
        self
    }

    /// Gives the place, unless the error already has one.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    /// Gives the place as an offset in a binary file, unless the error already has one.
    #[must_use]
    pub fn at_offset(self, offset: usize) -> Self {
        self.at(Place::Offset(offset as u64))
    }

    /// Says what was being done, before the cause.
    #[must_use]
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{doing}: {}", self.0.message);
        self
    }

    /// Keeps the error that led to this one, for [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Box::new(source));
        self
    }

    #[must_use]
    pub(crate) fn with_missing_ops(mut self, ops: Vec<MissingOp>) -> Self {
        self.0.missing_ops = ops;
        self
    }

    /// The ops for lack of which a load or a migration was refused.
    pub fn missing_ops(&self) -> &[MissingOp] {
        &self.0.missing_ops
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the file and place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault, if known.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The place at fault, if known.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file().map(plain), self.place()) {
            (Some(file), Some(Place::Text { line, column })) => {
                write!(f, "{file}:{line}:{column}: ")?;
            }
            (None, Some(Place::Text { line, column })) => {
                write!(f, "line {line}, column {column}: ")?;
            }
            (Some(file), Some(Place::Offset(offset))) => write!(f, "{file}: at offset {offset}: ")?,
            (None, Some(Place::Offset(offset))) => write!(f, "at offset {offset}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, None) => {}
        }
        f.write_str(self.message())
    }
}

/// The same as `Display`, so that `?` in `main` and `unwrap` print a readable message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), &error).caused_by(error)
    }
}

/// Text from a user or a file, with the characters that would steer a terminal escaped.
#[doc(hidden)]
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(escape).collect::<String>().into()
}

/// Adds the file's name to a failure.
#[doc(hidden)]
pub trait InFile<T> {
    fn in_file(self, file: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, file: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| error.into().in_file(file))
    }
}

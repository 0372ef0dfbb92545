//! The kinds of file that hold a module, and their names.

use std::path::Path;

use crate::format::Encoding;
use crate::module::Module;

/// A kind of file that holds a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// The dialect's own format.
    Native,
    /// The text form, named `.irt`.
    Text,
    /// An `.irm`.
    Irm(Encoding),
}

impl Form {
    pub(crate) const IRM_EXTENSION: &str = "irm";

    /// What reports call it: `native`, `text`, or for an `.irm`, `plain` or `compressed`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Text => "text",
            Self::Irm(Encoding::Plain) => "plain",
            Self::Irm(_) => "compressed",
        }
    }

    /// The form that `path` asks for by its extension: text for `.irt`, and for `.irm` that
    /// `encoding`. Any other name gets the native file, if `module` stands for one.
    pub fn for_output(path: impl AsRef<Path>, module: &Module, encoding: Encoding) -> Self {
        match Self::by_extension(path.as_ref()) {
            _ if module.is_opaque() => Self::Native,
            Some(Self::Text) => Self::Text,
            None if module.native_digest().is_some() => Self::Native,
            _ => Self::Irm(encoding),
        }
    }

    /// The form of the file that a stored module stands for.
    pub(crate) fn of_stored(module: &Module) -> Self {
        if module.native_digest().is_some() { Self::Native } else { Self::Irm(Encoding::Plain) }
    }

    /// None unless the extension is one of irmod's own.
    pub(crate) fn by_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "irt" => Some(Self::Text),
            Self::IRM_EXTENSION => Some(Self::Irm(Encoding::Plain)),
            _ => None,
        }
    }
}

impl serde::Serialize for Form {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

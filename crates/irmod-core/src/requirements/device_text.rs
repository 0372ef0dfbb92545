//! The text that describes a device, before a dialect has read it.

use std::fmt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::schema::Source;
use crate::{files, limits};

/// What to do about a file with several profiles.
#[doc(hidden)]
pub const CHOOSE_PROFILE: &str = "choose one, as in FILE#NAME";

/// A profile or a list of what a device has, from a file or a command line.
pub struct DeviceText {
    source: Source,
    profile: Option<String>,
}

impl DeviceText {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path, limits::PROFILE_BYTES)?;
        if let Err(fault) = std::str::from_utf8(&bytes) {
            let error = Error::malformed("a profile or a list must be UTF-8 text, and this is not");
            return Err(error.at_offset(fault.valid_up_to()).in_file(path));
        }
        let mut source = Source::from_bytes(path.display().to_string(), bytes)?;
        source.path = Some(path.into());
        Ok(Self { source, profile: None })
    }

    /// Text that is in no file.
    pub fn new(text: &str) -> Self {
        Self { source: Source::new("", text.to_owned()), profile: None }
    }

    /// Chooses one of the text's profiles.
    #[must_use]
    pub fn with_profile(self, name: Option<&str>) -> Self {
        Self { profile: name.map(str::to_owned), ..self }
    }

    /// The profile that was chosen.
    pub fn profile(&self) -> Option<&str> {
        self.profile.as_deref()
    }

    /// The file, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.source.path.as_deref()
    }

    /// The file's path, or else "the list".
    pub fn name(&self) -> &str {
        if self.path().is_some() { &self.source.name } else { "the list" }
    }

    /// The text, without its byte order mark.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// Whether the text is a JSON object, and so no list.
    pub fn is_json(&self) -> bool {
        self.text().trim_start().starts_with('{')
    }

    /// The names in a list. Blanks or commas divide them, and `#` starts a comment.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let list = if self.is_json() { "" } else { self.text() };
        let lines = list.lines().map(|line| line.split_once('#').map_or(line, |(start, _)| start));
        let words = lines.flat_map(|line| line.split(|c: char| c == ',' || c.is_whitespace()));
        words.filter(|word| !word.is_empty())
    }

    /// An error at `part`, which is a slice of the [text](Self::text).
    pub fn error(&self, part: &str, message: impl fmt::Display) -> Error {
        self.locate(part, Error::malformed(message))
    }

    /// Gives an error the place of `part`, which is a slice of the [text](Self::text).
    pub fn locate(&self, part: &str, error: Error) -> Error {
        let offset = part.as_ptr().addr().saturating_sub(self.text().as_ptr().addr());
        self.source.locate(offset, error)
    }

    /// The error for a word of a list that is not `expected`, such as "a feature flag".
    pub fn unknown_word(&self, word: &str, expected: &str) -> Error {
        let start = &word[..word.floor_char_boundary(80)];
        self.error(word, format_args!("{start:?} is not {expected}"))
    }

    #[doc(hidden)]
    pub fn source(&self) -> &Source {
        &self.source
    }
}

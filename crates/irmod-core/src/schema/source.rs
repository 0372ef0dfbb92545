//! The files that a table was read from, and places in them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::model::Spot;
use crate::error::{Error, InFile, Place, Result};
use crate::{files, limits};

/// The text of a schema or of an upstream table.
#[doc(hidden)]
pub struct Source {
    /// What messages call the file.
    pub name: String,
    /// The file on disk, if it is one.
    pub path: Option<PathBuf>,
    /// Where the path starts in the name, after any git revision.
    pub path_start: usize,
    pub built_in: bool,
    text: Cow<'static, str>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            path: None,
            path_start: 0,
            built_in: false,
            text: text.into(),
            line_starts: OnceLock::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path, limits::TABLE_BYTES)?;
        Ok(Self { path: Some(path.into()), ..Self::from_bytes(path.display().to_string(), bytes)? })
    }

    pub fn from_bytes(name: String, bytes: Vec<u8>) -> Result<Self> {
        limits::check("bytes", bytes.len() as u64, limits::TABLE_BYTES).in_file(&name)?;
        match String::from_utf8(files::with_line_feeds(bytes.into()).into_owned()) {
            Ok(text) => Ok(Self::new(name, text)),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let valid = Self::new(name, String::from_utf8_lossy(valid).into_owned());
                Err(valid.error(valid.text().len(), "a table must be UTF-8 text, and this is not"))
            }
        }
    }

    /// The text, without its byte order mark.
    pub fn text(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }

    /// `edited`, which stands for [`Self::text`], with this file's byte order mark and line ends.
    pub fn in_same_style(&self, edited: &str) -> String {
        let mark = &self.text[..self.text.len() - self.text().len()];
        if self.text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) {
            mark.to_owned() + &edited.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            mark.to_owned() + edited
        }
    }

    /// The number of the line that holds `offset`, and where that line starts.
    fn line_at(&self, offset: usize) -> (u32, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let after_breaks = self.text().match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, starts[line - 1])
    }

    pub fn error(&self, offset: usize, message: impl fmt::Display) -> Error {
        self.locate(offset, Error::malformed(message))
    }

    pub fn locate(&self, offset: usize, error: Error) -> Error {
        let offset = self.text().floor_char_boundary(offset);
        let (line, start) = self.line_at(offset);
        let column = self.text()[start..offset].chars().count() as u32 + 1;
        let error = error.at(Place::Text { line, column });
        if self.name.is_empty() { error } else { error.in_file(&self.name) }
    }
}

/// A place in a schema or an upstream table.
#[derive(Clone)]
pub struct Location {
    source: Arc<Source>,
    range: Range<usize>,
}

impl Location {
    #[doc(hidden)]
    pub fn new(source: &Arc<Source>, spot: Spot) -> Self {
        Self { source: source.clone(), range: spot.range() }
    }

    /// The file, as the user named it.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    #[doc(hidden)]
    pub fn path(&self) -> &str {
        self.source.name[self.source.path_start..].trim_start_matches("./")
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.source.line_at(self.range.start).0
    }

    /// Whether the file is one of irmod's own schemas, which the user cannot open.
    pub fn is_built_in(&self) -> bool {
        self.source.built_in
    }

    /// The text of the line, cut if it is very long, and the bytes of it that are meant.
    pub fn excerpt(&self) -> (&str, Range<usize>) {
        const CONTEXT: usize = 400;
        let text = self.source.text();
        let at = text.floor_char_boundary(self.range.start);
        let start = self.source.line_at(at).1;
        let start = text.floor_char_boundary(start.max(at.saturating_sub(CONTEXT)));
        let rest = &text[at..text.floor_char_boundary(at + CONTEXT)];
        let end = at + rest.find(['\r', '\n']).unwrap_or(rest.len());
        let marked_end = text.floor_char_boundary(self.range.end.clamp(at, end));
        (&text[start..end], at - start..marked_end - start)
    }

    /// The whole text of the file, without any byte order mark.
    pub fn file_text(&self) -> &str {
        self.source.text()
    }

    /// The bytes of [`Self::file_text`] that are meant.
    pub fn bytes(&self) -> Range<usize> {
        self.range.clone()
    }

    #[doc(hidden)]
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// An error that says that the file is malformed at this place.
    pub fn error(&self, message: impl fmt::Display) -> Error {
        self.source.error(self.range.start, message)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file() {
            "" => write!(f, "line {}", self.line()),
            file => write!(f, "{file}:{}", self.line()),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

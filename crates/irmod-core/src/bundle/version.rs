//! Versions, and the ways to pick one.

use std::fmt::{self, Write};
use std::time::{Duration, SystemTime};

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::module::Digest;

/// A digest may be cut to this many digits.
const SHORTEST_DIGEST: usize = 8;

/// The [dialect](Version::dialect) of a version that is a folder.
pub const FOLDER_DIALECT: &str = "irmod.folder";

/// One version of a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version {
    /// The name that it was put under.
    pub name: String,
    /// Counts from 1 for each name. It is local to one store, and never reused.
    pub number: u64,
    /// The module's digest.
    pub digest: Digest,
    /// When it was first put, on whichever machine, to the second.
    pub time: SystemTime,
    /// The module's dialect.
    pub dialect: String,
    /// The program that wrote the module, or else its release, if the module says.
    pub producer: Option<String>,
    /// Its tags, sorted.
    pub tags: Vec<String>,
    /// Whether a pull that failed, or is under way, has yet to bring a version that may be newer.
    pub newer_is_missing: bool,
}

impl Version {
    /// With no producer and no tags. The time is in seconds since 1970.
    #[doc(hidden)]
    pub fn new(name: String, number: u64, digest: Digest, seconds: u64, dialect: String) -> Self {
        let time = time_at(seconds);
        let (producer, tags) = (None, Vec::new());
        Self { name, number, digest, time, dialect, producer, tags, newer_is_missing: false }
    }

    /// For when this version is about to be given as the newest.
    #[doc(hidden)]
    pub fn check_no_newer_is_missing(&self) -> Result<()> {
        if self.newer_is_missing { Err(partial(&self.name)) } else { Ok(()) }
    }

    /// Whether `tag` is one of its tags.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

/// Which version of a name is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Select<'a> {
    /// The one that follows all the others, or of diverged sides the one that was put last. It has
    /// the highest number, unless a pull has brought an older version since.
    #[default]
    Latest,
    /// The one with this number.
    Number(u64),
    /// The newest with this digest.
    Digest(Digest),
    /// The one with this tag. Failing that, the newest whose digest starts with these eight or
    /// more digits.
    Tag(&'a str),
}

impl<'a> Select<'a> {
    /// Reads a version as people type it: `latest`, a number, a digest or a tag.
    pub fn parse(text: &'a str) -> Self {
        let is_number = text.len() < SHORTEST_DIGEST && text.bytes().all(|c| c.is_ascii_digit());
        match text.parse() {
            Ok(number) if is_number => Self::Number(number),
            _ if text == "latest" => Self::Latest,
            _ => text.parse().map_or(Self::Tag(text), Self::Digest),
        }
    }

    /// The version that this means among all those of `name`, which come oldest first.
    #[doc(hidden)]
    pub fn among<'v>(self, name: &str, versions: &'v [Version]) -> Result<&'v Version> {
        let latest = versions.last().ok_or_else(|| no_such_name(name))?;
        let mut newest_first = versions.iter().rev();
        let found = match self {
            Self::Latest => {
                latest.check_no_newer_is_missing()?;
                Some(latest)
            }
            Self::Number(number) => newest_first.find(|version| version.number == number),
            Self::Digest(digest) => newest_first.find(|version| version.digest == digest),
            Self::Tag(tag) => match newest_first.find(|version| version.has_tag(tag)) {
                None if tag.len() >= SHORTEST_DIGEST => by_digits(tag, versions)?,
                tagged => tagged,
            },
        };
        found.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format_args!("{name:?} has no version {self}"))
        })
    }
}

/// The newest version whose digest starts with `digits`, or else the one with that number.
fn by_digits<'v>(digits: &str, versions: &'v [Version]) -> Result<Option<&'v Version>> {
    let start = digits.to_ascii_lowercase();
    let mut matching =
        versions.iter().rev().filter(|version| version.digest.to_string().starts_with(&start));
    let Some(newest) = matching.next() else {
        return Ok(versions.iter().find(|version| digits.parse() == Ok(version.number)));
    };
    if matching.any(|other| other.digest != newest.digest) {
        return Err(Error::invalid(format_args!("several digests start with {digits}")));
    }
    Ok(Some(newest))
}

impl fmt::Display for Select<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => f.write_str("latest"),
            Self::Number(number) => number.fmt(f),
            Self::Digest(digest) => digest.fmt(f),
            Self::Tag(tag) => write!(f, "{tag:?}"),
        }
    }
}

pub fn no_such_name(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("the store has no module named {name:?}"))
}

/// The error for a name of which a pull has yet to bring a version.
pub fn partial(name: &str) -> Error {
    let message = format_args!(
        "only a part of {name:?} is here, and a newer version may be missing; pull it, put a \
         version, or ask for one by its number"
    );
    Error::new(ErrorKind::NotFound, message)
}

pub fn check_name(name: &str) -> Result<()> {
    limits::check("bytes in a name", name.len() as u64, limits::NAME_BYTES)?;
    if name.is_empty() { Err(Error::invalid("a name cannot be empty")) } else { Ok(()) }
}

/// What errors call a stored module.
pub fn reference(name: &str, number: u64) -> String {
    let mut text = String::with_capacity(name.len() + 16);
    text.push_str("store:");
    // Every get comes here, so the usual name is not escaped character by character.
    if name.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        text.push_str(name);
    } else {
        text.extend(name.escape_debug());
    }
    write!(text, "@{number}").expect("a string takes any text");
    text
}

fn time_at(seconds: u64) -> SystemTime {
    /// The last second of the year 9999, which every platform can hold and print.
    const LATEST: u64 = 253_402_300_799;
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(LATEST))
}

/// The logs of the names that start with `prefix`. `logs_from` gives the logs of some of the names
/// from a given one on, and none once there are no more.
pub fn list_by_pages<'a>(
    prefix: &'a str,
    logs_from: impl Fn(&str) -> Result<Vec<Vec<Version>>> + 'a,
) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
    let mut next_name = Some(prefix.to_owned());
    let pages = std::iter::from_fn(move || match logs_from(&next_name.take()?) {
        Ok(logs) => {
            // No name comes between another and that with a zero byte added.
            next_name = logs.last().map(|log| format!("{}\0", log[0].name));
            Some(logs.into_iter().map(Ok).collect())
        }
        Err(error) => Some(vec![Err(error)]),
    });
    pages.flatten().take_while(move |log| match log {
        Ok(log) => log[0].name.starts_with(prefix),
        Err(_) => true,
    })
}

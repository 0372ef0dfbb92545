//! Versions, and the ways to pick one.

use std::fmt;
use std::time::{Duration, SystemTime};

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::module::Digest;

/// A digest may be cut to this many digits.
const SHORTEST_DIGEST: usize = 8;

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
    /// For when this version is about to be given as the newest.
    pub(super) fn check_no_newer_is_missing(&self) -> Result<()> {
        if self.newer_is_missing { Err(partial(&self.name)) } else { Ok(()) }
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
    pub(super) fn among<'v>(self, name: &str, versions: &'v [Version]) -> Result<&'v Version> {
        let newest = |wanted: &dyn Fn(&Version) -> bool| versions.iter().rfind(|v| wanted(v));
        let found = match self {
            Self::Latest => {
                versions.last().map(Version::check_no_newer_is_missing).transpose()?;
                versions.last()
            }
            Self::Number(number) => newest(&|version| version.number == number),
            Self::Digest(digest) => newest(&|version| version.digest == digest),
            Self::Tag(tag) => match newest(&|version| version.tags.iter().any(|own| own == tag)) {
                None if tag.len() >= SHORTEST_DIGEST => by_digits(tag, versions)?,
                tagged => tagged,
            },
        };
        found.ok_or_else(|| match versions {
            [] => no_such_name(name),
            _ => Error::new(ErrorKind::NotFound, format_args!("{name:?} has no version {self}")),
        })
    }
}

fn by_digits<'v>(digits: &str, versions: &'v [Version]) -> Result<Option<&'v Version>> {
    let start = digits.to_ascii_lowercase();
    let mut found = versions.iter().rev().filter(|v| v.digest.to_string().starts_with(&start));
    let Some(newest) = found.next() else {
        return Ok(versions.iter().find(|version| digits.parse() == Ok(version.number)));
    };
    match found.all(|other| other.digest == newest.digest) {
        true => Ok(Some(newest)),
        false => Err(Error::invalid(format_args!("several digests start with {digits}"))),
    }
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

pub(super) fn no_such_name(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("the store has no module named {name:?}"))
}

pub(super) fn partial(name: &str) -> Error {
    let message = format_args!(
        "only a part of {name:?} is here, and a newer version may be missing; pull it, put a \
         version, or ask for one by its number"
    );
    Error::new(ErrorKind::NotFound, message)
}

pub(super) fn check_name(name: &str) -> Result<()> {
    limits::check("bytes in a name", name.len() as u64, limits::NAME_BYTES)?;
    if name.is_empty() { Err(Error::invalid("a name cannot be empty")) } else { Ok(()) }
}

/// A tag must not read as anything else after an `@`.
pub(super) fn check_tag(tag: &str) -> Result<()> {
    limits::check("bytes in a tag", tag.len() as u64, limits::NAME_BYTES)?;
    if tag.is_empty() || tag.contains('@') || Select::parse(tag) != Select::Tag(tag) {
        let rule = "it may not be empty, `latest`, a version number or a digest, or hold an `@`";
        return Err(Error::invalid(format_args!("{tag:?} cannot be a tag: {rule}")));
    }
    Ok(())
}

/// What errors call a stored module.
pub(super) fn reference(name: &str, number: u64) -> String {
    let mut text = String::with_capacity(name.len() + 16);
    text.push_str("store:");
    // Every get comes here, so the usual name takes the short way.
    match name.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte)) {
        true => text.push_str(name),
        false => text.extend(name.escape_debug()),
    }
    text.push('@');
    text.push_str(itoa::Buffer::new().format(number));
    text
}

/// What identifies a version on every machine: the hash of its name, its digest and the version
/// that it followed. So two machines that put the same things agree, and others can tell.
pub(super) type Lineage = [u8; 16];

/// What a name's first version follows.
pub(super) const NO_PARENT: Lineage = [0; 16];

pub(super) fn lineage(name: &str, parent: Lineage, digest: Digest) -> Lineage {
    short_hash(&[&parent, digest.as_bytes(), name.as_bytes()])
}

/// The start of the hash of `parts`, of which only the last may vary in length.
#[inline]
pub(super) fn short_hash<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part);
    }
    *hasher.finalize().as_bytes().first_chunk().expect("N is at most 32")
}

/// The time since 1970.
pub(super) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(super) fn time_at(seconds: u64) -> SystemTime {
    /// The last second of the year 9999, which every platform can hold and print.
    const LATEST: u64 = 253_402_300_799;
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(LATEST))
}

/// Small enough for the index to add two.
pub(super) fn micros(duration: Duration) -> u64 {
    duration.as_micros().min(1 << 60) as u64
}

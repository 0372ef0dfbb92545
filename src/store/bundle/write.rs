//! Writing a store's names, with their versions, as a bundle.

use std::io::Write;
use std::time::SystemTime;

use foldhash::HashMap;
use irmod_core::bundle::layout::Fingerprint;
use irmod_core::bundle::page::Place;
use irmod_core::wire::{put_bytes, put_number};

use super::coding::{self, Placed, Wanted};
use super::encode::{Head, PartWriter};
use super::modules::place;
use super::pages::{self, PAGE_ROWS, Page, Row};
use crate::error::Result;
use crate::limits;
use crate::module::{Digest, Module};
use crate::store::options::Options;
use crate::store::sharing::map_all;
use crate::store::version::Version;

/// A member's name has at least this many digits of its digest.
const FEWEST_DIGITS: usize = 8;

/// A module that only the listing of a folder version leads to.
pub(in crate::store) struct Member {
    pub digest: Digest,
    pub dialect: String,
}

/// Which module the writer wants.
pub(in crate::store) enum Sought<'a> {
    Version(&'a Version),
    Member(Digest),
}

/// Writes a bundle of the versions in `logs` and the members of their folders, which `get` gives.
pub(in crate::store) fn write(
    out: &mut dyn Write,
    logs: &[Vec<Version>],
    members: &[Member],
    get: impl Fn(Sought<'_>) -> Result<Module>,
    options: &Options,
) -> Result<()> {
    let versions: Vec<_> = logs.iter().flatten().collect();
    let of_versions = versions.iter().map(|it| Wanted { digest: it.digest, dialect: &it.dialect });
    let of_members = members.iter().map(|it| Wanted { digest: it.digest, dialect: &it.dialect });
    let wanted: Vec<_> = of_versions.chain(of_members).collect();
    let get = |index: usize| match versions.get(index) {
        Some(version) => get(Sought::Version(version)),
        None => get(Sought::Member(wanted[index].digest)),
    };
    let mut parts = PartWriter::start(out)?;
    let placed = coding::write(&wanted, get, &mut |kind, it| parts.add_coded(kind, it), options)?;

    let mut fingerprint = Fingerprint::default();
    let mut rows = Vec::new();
    for latest in logs.iter().filter_map(|log| log.last()) {
        fingerprint.add(&latest.name, latest.digest);
        let place = place(placed[&latest.digest], latest.digest);
        rows.push(Row::new(&latest.name, place, &latest.dialect));
    }
    let histories = map_all(&Vec::from_iter(logs.chunks(PAGE_ROWS)), |it| history(it, &placed))?;
    let mut pages = Vec::new();
    for (rows, history) in rows.chunks(PAGE_ROWS).zip(histories) {
        pages.push(Page { rows, history: Some(parts.add(&history)?) });
    }
    let names = pages::write(&mut parts, &pages, rows.len())?;
    let (members, member_digits) = write_members(&mut parts, members, &placed)?;
    parts.finish(&Head { members, member_digits, ..Head::new(fingerprint.finish(), names) })?;
    Ok(())
}

/// Gives their index, and how many digits their names have. The listings hold the whole digests.
fn write_members(
    parts: &mut PartWriter<'_>,
    members: &[Member],
    placed: &HashMap<Digest, Placed>,
) -> Result<(Vec<u8>, usize)> {
    let mut named: Vec<_> = members.iter().map(|it| (it.digest.to_string(), it)).collect();
    named.sort_unstable_by_key(|(_, member)| member.digest);
    let telling = named.windows(2).map(|pair| pages::common_start(&pair[0].0, &pair[1].0) + 1);
    let digits = telling.fold(FEWEST_DIGITS, usize::max);
    let mut rows = Vec::new();
    for (name, member) in &named {
        let place = Place::Coded(placed[&member.digest].address, None);
        rows.push(Row::new(&name[..digits], place, &member.dialect));
    }
    Ok((pages::write(parts, &pages::cut(&rows, PAGE_ROWS), rows.len())?, digits))
}

fn history(logs: &[Vec<Version>], placed: &HashMap<Digest, Placed>) -> Result<Vec<u8>> {
    let (mut facts, mut digests) = (Vec::new(), Vec::new());
    for log in logs {
        put_number(&mut facts, log.len() as u64);
        for (index, version) in log.iter().enumerate() {
            let time = version.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            put_number(&mut facts, version.number);
            put_number(&mut facts, time.as_secs());
            put_texts(&mut facts, version.producer.as_slice());
            put_texts(&mut facts, &version.tags);
            if index + 1 == log.len() {
                break;
            }
            let Placed { address, needs_digest } = placed[&version.digest];
            put_bytes(&mut facts, version.dialect.as_bytes());
            put_number(&mut facts, address.part as u64);
            put_number(&mut facts, address.slot as u64);
            put_number(&mut facts, needs_digest.into());
            if needs_digest {
                digests.extend_from_slice(version.digest.as_bytes());
            }
        }
    }
    let mut start = Vec::new();
    put_bytes(&mut start, &facts);
    let bytes = (start.len() + digests.len()) as u64;
    limits::check("bytes in a page's history", bytes, limits::BUNDLE_PART_BYTES)?;
    pages::pack_smallest(&[start, digests])
}

fn put_texts(out: &mut Vec<u8>, texts: &[String]) {
    put_number(out, texts.len() as u64);
    for text in texts {
        put_bytes(out, text.as_bytes());
    }
}

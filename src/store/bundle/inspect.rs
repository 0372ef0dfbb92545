//! Going through a whole bundle, to count what it holds or to find damage.

use std::collections::BTreeSet;

use irmod_core::Bundle;
use irmod_core::bundle::coding::mislinked;
use irmod_core::bundle::layout::Fingerprint;
use irmod_core::bundle::logs::Held;
use irmod_core::bundle::page::Place;

use super::files::member;
use crate::error::{Error, ErrorKind, Result};
use crate::module::{Digest, Module};
use crate::store::listing::{self, Listing, Reach};
use crate::store::options::Options;
use crate::store::reports::{Damage, Stats, Verified};
use crate::store::sharing::map_all;

/// After this many names in a row that cannot be read, the rest are not tried.
const MOST_UNREADABLE: u64 = 1 << 16;

pub(in crate::store) fn stats(bundle: &Bundle) -> Result<Stats> {
    let mut stats = Stats { bytes: bundle.file_bytes(), names: bundle.len(), ..Stats::default() };
    let mut addresses = BTreeSet::from_iter(bundle.member_addresses()?);
    for ordinal in 0..bundle.len() {
        for held in bundle.versions_of(bundle.entry_at(ordinal)?)? {
            stats.versions += 1;
            match held.place() {
                Some(Place::Coded(address, _)) => drop(addresses.insert(address)),
                _ => stats.modules += 1,
            }
        }
    }
    stats.modules += addresses.len() as u64;
    Ok(stats)
}

pub(in crate::store) fn verify(bundle: &Bundle, options: &Options) -> Result<Verified> {
    let mut report = Verified::default();
    let versions = readable_versions(bundle, &mut report)?;
    // In the order of the file, so that each part is decompressed once.
    let mut order: Vec<_> = versions.iter().enumerate().collect();
    order.sort_by_key(|(_, held)| held.place());
    let is_same = |a: &Held<'_>, b: &Held<'_>| a.place().is_some() && a.place() == b.place();
    let modules: Vec<_> = order.chunk_by(|a, b| is_same(a.1, b.1)).collect();

    let progress = options.progress(modules.len() as u64);
    let results = map_all(&modules, |same| {
        progress.add(1);
        unless_unreadable(same[0].1.module().and_then(|module| check(&module, options)))
    })?;
    let mut digests = vec![None; versions.len()];
    let mut reach = Reach::default();
    for (same, mut result) in modules.into_iter().zip(results) {
        if let Ok(Sound { digest, is_folder: true }) = result {
            match unless_unreadable(check_members(bundle, digest, &mut reach, options))? {
                Ok(members) => report.modules += members,
                Err(cause) => result = Err(cause),
            }
        }
        match result {
            Ok(Sound { digest, .. }) => {
                report.modules += 1;
                same.iter().for_each(|&(index, _)| digests[index] = Some(digest));
            }
            Err(cause) => {
                let versions = same.iter().map(|(_, it)| (it.name().to_owned(), it.number()));
                report.damage.push(Damage { cause, versions: versions.collect(), entries: 0 });
            }
        }
    }
    if report.damage.is_empty() {
        let whole = bundle.check_parts().and_then(|()| check_names(bundle, &versions, &digests));
        report.damage.extend(unless_unreadable(whole)?.err().map(Damage::from));
    }
    Ok(report)
}

/// In the order of their names. A damaged page is reported once, and does not stop the rest.
fn readable_versions<'b>(bundle: &'b Bundle, report: &mut Verified) -> Result<Vec<Held<'b>>> {
    let mut versions = Vec::new();
    let mut unreadable = 0;
    for ordinal in 0..bundle.len() {
        match unless_unreadable(bundle.entry_at(ordinal).and_then(|it| bundle.versions_of(it)))? {
            Ok(held) => {
                versions.extend(held);
                unreadable = 0;
            }
            Err(_) if unreadable == MOST_UNREADABLE => break,
            Err(cause) => {
                unreadable += 1;
                if report.damage.last().is_none_or(|last| last.cause.place() != cause.place()) {
                    report.damage.push(cause.into());
                }
            }
        }
    }
    Ok(versions)
}

#[derive(Clone, Copy)]
struct Sound {
    digest: Digest,
    is_folder: bool,
}

fn check(module: &Module, options: &Options) -> Result<Sound> {
    options.registry.verify(module)?;
    Ok(Sound { digest: module.digest()?, is_folder: listing::is_listing(module) })
}

/// Checks what a folder holds that no earlier one did, and says how many modules that is.
fn check_members(
    bundle: &Bundle,
    root: Digest,
    reach: &mut Reach,
    options: &Options,
) -> Result<u64> {
    let open = |&digest: &Digest| Listing::of(&member(bundle, digest)?).map(Some);
    let mut members = reach.add(root, |digests| map_all(digests, open))?;
    members.retain(|&digest| digest != root);
    map_all(&members, |&digest| options.registry.verify(&member(bundle, digest)?))?;
    Ok(members.len() as u64)
}

/// Checks that each name is found, and that the files are those that the head states.
fn check_names(bundle: &Bundle, versions: &[Held<'_>], digests: &[Option<Digest>]) -> Result<()> {
    let mut fingerprint = Fingerprint::default();
    for (index, (held, digest)) in versions.iter().zip(digests).enumerate() {
        let next_name = versions.get(index + 1).map(Held::name);
        if next_name == Some(held.name()) {
            continue;
        }
        if next_name.is_some_and(|next| next < held.name()) || !bundle.contains(held.name())? {
            return Err(mislinked().in_file(bundle.origin()));
        }
        fingerprint.add(held.name(), digest.expect("every module is sound"));
    }
    if fingerprint.finish() != bundle.fingerprint()? {
        let cause = "the files do not match the bundle's fingerprint";
        return Err(Error::malformed(cause).in_file(bundle.origin()));
    }
    Ok(())
}

/// Tells a failure to read, which ends a check, from damage, which the check reports.
fn unless_unreadable<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => Err(error),
        result => Ok(result),
    }
}

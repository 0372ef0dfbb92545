//! Going through a whole bundle, to count what it holds or to find damage.

use std::collections::{BTreeMap, BTreeSet};

use irmod_core::Bundle;

use crate::error::{ErrorKind, Result};
use crate::store::options::Options;
use crate::store::reports::{Damage, Stats, Verified};
use crate::store::sharing::map_all;
use crate::store::version::Version;

pub(in crate::store) fn stats(bundle: &Bundle) -> Result<Stats> {
    let mut stats = Stats { bytes: bundle.file_bytes(), ..Stats::default() };
    let mut addresses = BTreeSet::new();
    for page in bundle.pages() {
        for log in page?.iter() {
            stats.names += 1;
            stats.versions += log.versions.len() as u64;
            addresses.extend(log.addresses.iter().copied());
        }
    }
    stats.modules = addresses.len() as u64;
    Ok(stats)
}

pub(in crate::store) fn verify(bundle: &Bundle, options: &Options) -> Result<Verified> {
    let mut report = Verified::default();
    // In the order of the file, so that each group is decompressed once.
    let mut modules: BTreeMap<_, Vec<Version>> = BTreeMap::new();
    for page in bundle.pages() {
        match unless_unreadable(page)? {
            Err(cause) => report.damage.push(cause.into()),
            Ok(logs) => {
                for log in logs.iter() {
                    for (version, &address) in log.versions.iter().zip(&log.addresses) {
                        modules.entry((address, version.digest)).or_default().push(version.clone());
                    }
                }
            }
        }
    }

    let modules = Vec::from_iter(modules);
    let progress = options.progress(modules.len() as u64);
    let results = map_all(&modules, |((address, _), versions)| {
        progress.add(1);
        let module = bundle.module(&versions[0], *address);
        unless_unreadable(module.and_then(|module| options.registry.verify(&module)))
    })?;
    for ((_, versions), result) in modules.into_iter().zip(results) {
        let Err(cause) = result else {
            report.modules += 1;
            continue;
        };
        let versions = versions.into_iter().map(|version| (version.name, version.number)).collect();
        report.damage.push(Damage { cause, versions, entries: 0 });
    }
    Ok(report)
}

/// Tells a failure to read, which ends a check, from damage, which the check reports.
fn unless_unreadable<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => Err(error),
        result => Ok(result),
    }
}

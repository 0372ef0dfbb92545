//! Finds frozen releases that someone has edited or deleted.

use std::collections::BTreeMap;

use irmod_core::schema::toml::write::frozen_digest;
use irmod_core::schema::{Release, Schema};

use crate::report::Finding;
use crate::rules::RELEASE_EDITED;

/// Holds each release against the one of its name in `before`, or else against its frozen digest.
pub(super) fn edited_releases(schema: &Schema, before: Option<&Schema>) -> Vec<Finding> {
    let earlier_releases = before.into_iter().flat_map(Schema::releases);
    let mut unmatched: BTreeMap<_, _> = earlier_releases.map(|it| (it.name(), it)).collect();
    let mut found = Vec::new();
    for release in schema.releases() {
        let expected = match unmatched.remove(release.name()) {
            Some(earlier) => Some(frozen_digest(earlier.schema, earlier.index)),
            None => schema.history().releases[release.index].frozen.clone(),
        };
        if expected.is_some_and(|digest| digest != frozen_digest(schema, release.index)) {
            let edited = finding(release, "has changed since it was frozen");
            found.push(edited.help("restore it, and make the change in `[ops]`"));
        }
        if let Some(loss) = lost_migration(release) {
            found.push(finding(release, &loss).help("restore it under `migrate_from`"));
        }
    }
    found.extend(unmatched.into_values().map(|release| finding(release, "is gone")));
    found
}

/// Says so if a migration that led to the release when it was frozen has been deleted.
fn lost_migration(release: Release<'_>) -> Option<String> {
    let history = release.schema.history();
    let promised = history.releases[release.index].migrated.as_ref()?;
    let Some(kept) = history.migrated_to(release.index) else {
        return Some("has lost the migration that led to it".into());
    };
    let op = promised.iter().find(|op| kept.binary_search(&op.as_str()).is_err())?;
    Some(format!("has lost the migration of `{op}` that led to it"))
}

fn finding(release: Release<'_>, what: &str) -> Finding {
    let Release { schema, index } = release;
    Finding::new(&RELEASE_EDITED, format!("release {} {what}", release.name()))
        .about(release.name(), None)
        .at(schema.latest().locate(schema.history().releases[index].at))
}

//! `irmod store gc`, `compact`, `verify` and `stats`.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::time::Duration;

use serde_json::{Value, json};

use super::advice::advised_text;
use super::render::{self, Report, count, size};
use crate::cli::context::Context;
use crate::cli::status::Status;
use crate::error::Result;
use crate::store::{
    Collect, Collected, Compacted, Damage, Reason, Remnant, Stats, Store, Verified, parse_size,
};

const HOW_TO_UNSPARE: &str = "once the tags are right, delete spared.json in the store";

/// Evict cache entries, and give back the space of all that was removed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store gc --max-size 500MB --max-age 30d
  irmod store gc --keep 5 --dry-run

Named versions go only with --keep.")]
pub(super) struct GcArgs {
    /// Keep at most this much of the cache, most recently used first [default: IRMOD_CACHE_SIZE, or 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// Evict the cache entries that have not been used for this long
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    max_age: Option<Duration>,
    /// Remove all but the newest N versions of each name. The newest of each diverged side stays
    /// too, up to 8 of those that a remote has, and so does any with a tag
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
    /// Only show what would go
    #[arg(long)]
    dry_run: bool,
}

/// Compress cold modules and merge the packs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod store compact --older-than 7d")]
pub(super) struct CompactArgs {
    /// Leave plain, and so quickest to read, what was put or hit within this time
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
}

/// Check every byte of the store
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod store verify --repair

The exit status is 1 if damage is left.")]
pub(super) struct VerifyArgs {
    /// Remove what is damaged, and keep all else
    #[arg(long)]
    repair: bool,
}

/// Show what the store holds, and what its cache has saved
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod store stats --format json")]
pub(super) struct StatsArgs {}

pub(super) fn gc(args: GcArgs, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let mut rule = Collect::default().dry_run(args.dry_run);
    if let Some(bytes) = args.max_size {
        rule = rule.max_bytes(bytes);
    }
    if let Some(age) = args.max_age {
        rule = rule.max_age(age);
    }
    if let Some(count) = args.keep {
        rule = rule.keep_versions(count.get());
    }
    let collected = match context.store_if_any()? {
        Some(store) => store.collect(rule)?,
        None => Collected::default(),
    };

    let json = json!({
        "dry_run": args.dry_run,
        "entries": collected.entries.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "versions": collected.versions.iter().map(render::version_json).collect::<Vec<_>>(),
        "spared": collected.spared.iter().map(render::version_json).collect::<Vec<_>>(),
        "bytes": collected.bytes,
    });
    let verb = if args.dry_run { "would remove" } else { "removed" };
    let mut lines = Vec::new();
    for version in &collected.versions {
        lines.push(format!("{verb} {}", render::reference(version)));
    }
    if !collected.spared.is_empty() {
        let versions = count(collected.spared.len() as u64, "version");
        lines.push(format!("spared {versions} that may have lost a tag; {HOW_TO_UNSPARE}"));
    }
    let entries = count(collected.entries.len() as u64, "cache entry");
    let versions = count(collected.versions.len() as u64, "version");
    lines.push(format!("{verb} {entries} and {versions}, freeing {}", size(collected.bytes)));
    report.print(&json, lines)?;
    Ok(Status::Success)
}

pub(super) fn compact(
    args: CompactArgs,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    let Compacted { compressed, bytes_before, bytes_after } =
        context.existing_store()?.compact(args.older_than.unwrap_or_default())?;
    let json = json!({ "compressed": compressed, "bytes_before": bytes_before, "bytes_after": bytes_after });
    let line = format!(
        "compressed {}; the store went from {} to {}",
        count(compressed, "module"),
        size(bytes_before),
        size(bytes_after)
    );
    report.print(&json, [line])?;
    Ok(Status::Success)
}

pub(super) fn verify(
    args: VerifyArgs,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    let store = context.existing_store()?;
    let found = if args.repair { store.repair()? } else { store.verify()? };
    let json = json!({
        "sound": found.modules,
        "damage": found.damage.iter().map(damage_json).collect::<Vec<_>>(),
        "recovered": found.recovered,
        "remnants": found.remnants.iter().map(remnant_json).collect::<Vec<_>>(),
        "lost_tags": found.lost_tags.iter().map(|(name, tag)| json!({ "name": name, "tag": tag })).collect::<Vec<_>>(),
        "spared": found.spared.iter().map(|(name, last)| json!({ "name": name, "up_to": last })).collect::<Vec<_>>(),
        "unlisted": found.unlisted,
        "old_index": found.old_index.as_ref().map(|folder| folder.to_string_lossy()),
        "repaired": args.repair,
    });

    let verb = if args.repair { "removed" } else { "spoils" };
    let mut lines = Vec::new();
    for damage in &found.damage {
        lines.push(format!("damaged: {}", advised_text(&damage.cause)));
        let entries = (damage.entries > 0).then(|| count(damage.entries, "cache entry"));
        lines.extend(
            spoiled_versions(damage)
                .into_iter()
                .chain(entries)
                .map(|lost| format!("  {verb} {lost}")),
        );
    }
    lines.extend(aftermath(&found));
    let sound = count(found.modules, "sound module");
    let faults = count(found.damage.len() as u64, "fault");
    lines.push(match (found.damage.is_empty(), args.repair) {
        (true, _) => format!("{sound}, and no damage"),
        (false, true) => format!("{sound}; repaired {faults}"),
        (false, false) => format!("{sound}, and {faults}"),
    });
    report.print(&json, lines)?;
    Ok(if found.damage.is_empty() || args.repair { Status::Success } else { Status::Negative })
}

fn damage_json(damage: &Damage) -> Value {
    json!({
        "cause": advised_text(&damage.cause),
        "versions": spoiled_versions(damage),
        "entries": damage.entries,
    })
}

fn remnant_json(Remnant { of: (name, number), version, files }: &Remnant) -> Value {
    json!({ "of": format!("{name}@{number}"), "version": render::reference(version), "files": files })
}

fn spoiled_versions(damage: &Damage) -> Vec<String> {
    damage.versions.iter().map(|(name, number)| format!("{name}@{number}")).collect()
}

/// What a repair has to say beyond the versions that it removed.
fn aftermath(found: &Verified) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(found.lost_tags.iter().map(|(name, tag)| format!("lost the tag {name}@{tag}")));
    for (name, last) in &found.spared {
        lines.push(format!("{name} may have lost a tag, so gc spares its versions up to {last}"));
    }
    if !found.spared.is_empty() {
        lines.push(HOW_TO_UNSPARE.to_owned());
    }
    lines.extend(found.unlisted.clone());
    for name in &found.recovered {
        lines.push(format!("a module whose name was lost is now {name}"));
    }
    for Remnant { of: (name, number), version, files } in &found.remnants {
        let (files, version) = (count(*files, "file"), render::reference(version));
        lines.push(format!("what is left of {name}@{number} is now {version}, with {files}"));
    }
    if let Some(folder) = &found.old_index {
        lines.push(format!("the index as it was is in {}", folder.display()));
    }
    lines
}

pub(super) fn stats(context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let stats = context.store_if_any()?.map(Store::stats).transpose()?.unwrap_or_default();
    let Stats { names, versions, modules, entries, packs, bytes, cache_bytes, .. } = stats;
    let Stats { hits, misses, uncached, reasons, saved, .. } = stats;
    let json = json!({
        "names": names,
        "versions": versions,
        "modules": modules,
        "entries": entries,
        "packs": packs,
        "bytes": bytes,
        "cache_bytes": cache_bytes,
        "hits": hits,
        "misses": misses,
        "misses_by_reason": reasons_json(reasons.misses()),
        "uncached": uncached,
        "uncached_by_reason": reasons_json(reasons.uncached()),
        "seconds_saved": saved.as_secs_f64(),
    });
    let rows = [
        ("store", context.store_path()?.display().to_string()),
        ("size", size(bytes).to_string()),
        ("names", names.to_string()),
        ("versions", versions.to_string()),
        ("modules", modules.to_string()),
        ("cache entries", format!("{entries} in {}", size(cache_bytes))),
        ("hits", hits.to_string()),
    ];
    let row = |label: &str, value: &dyn Display| format!("{label:13}  {value}");
    let mut lines: Vec<_> = rows.iter().map(|(label, value)| row(label, value)).collect();
    lines.push(row("misses", &misses));
    lines.extend(reasons.misses().map(reason_line));
    lines.push(row("not cached", &uncached));
    lines.extend(reasons.uncached().map(reason_line));
    lines.push(row("time saved", &format_args!("{:.1} s", saved.as_secs_f64())));
    report.print(&json, lines)?;
    Ok(Status::Success)
}

fn reasons_json(counts: impl Iterator<Item = (Reason, u64)>) -> Value {
    counts.map(|(reason, count)| (reason.name(), count)).collect()
}

fn reason_line((reason, count): (Reason, u64)) -> String {
    format!("  {:20}  {count}", reason.name().replace('_', " "))
}

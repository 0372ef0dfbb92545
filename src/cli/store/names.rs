//! `irmod store list`, `log`, `tag` and `rm`.

use serde_json::json;

use super::render::{self, Report};
use crate::cli::context::Context;
use crate::cli::status::Status;
use crate::error::Result;
use crate::store::{FOLDER_DIALECT, Select, Store, Version};

/// List the names, each with its latest version
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod store list shaders/")]
pub(super) struct ListArgs {
    /// Only the names that start with this
    #[arg(default_value = "", hide_default_value = true)]
    prefix: String,
}

/// List the versions of a name, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod store log lighting")]
pub(super) struct LogArgs {
    name: String,
}

/// Tag a version, or move a tag to it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store tag lighting@2 stable
  irmod store tag lighting stable --delete")]
pub(super) struct TagArgs {
    #[arg(value_name = "NAME[@VERSION]")]
    name: String,
    tag: String,
    /// The version; NAME is then taken literally
    #[arg(long)]
    version: Option<String>,
    /// Remove the tag; NAME is then taken literally
    #[arg(short, long, conflicts_with = "version")]
    delete: bool,
}

/// Remove a version, or a name with all its versions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store rm lighting@1
  irmod store rm lighting

The space comes back with `irmod store gc`.")]
pub(super) struct RmArgs {
    #[arg(value_name = "NAME[@VERSION]")]
    name: String,
    /// The version; NAME is then taken literally
    #[arg(long)]
    version: Option<String>,
    /// Every version; NAME is then taken literally
    #[arg(long, conflicts_with = "version")]
    all: bool,
}

pub(super) fn list(args: ListArgs, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    for log in context.store_if_any()?.into_iter().flat_map(|store| store.list(&args.prefix)) {
        let log = log?;
        let latest = log.last().expect("a name has a version");
        let mut json = render::version_json(latest);
        json["versions"] = log.len().into();
        report.print(&json, [line(latest, render::reference(latest))])?;
    }
    Ok(Status::Success)
}

pub(super) fn log(args: LogArgs, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let log = context.existing_store()?.log(&args.name)?;
    let width = log.iter().map(|version| version.number.to_string().len()).max().unwrap_or(0);
    for version in log.iter().rev() {
        let producer = version.producer.as_deref().unwrap_or_default();
        report.print(
            &render::version_json(version),
            [format!("{:width$}  {}", version.number, line(version, producer.into()))],
        )?;
    }
    Ok(Status::Success)
}

/// What varies most in width comes last, so that lines align without being held back.
fn line(version: &Version, label: String) -> String {
    let Version { digest, dialect, tags, .. } = version;
    let dialect = if dialect == FOLDER_DIALECT { "folder" } else { dialect };
    let tags = if tags.is_empty() { String::new() } else { format!("  [{}]", tags.join(", ")) };
    let partial = if version.newer_is_missing { "  (a newer one has not arrived)" } else { "" };
    format!("{digest:.12}  {}  {dialect:5}  {label}{tags}{partial}", render::time(version))
}

pub(super) fn tag(args: TagArgs, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let store = context.existing_store()?;
    if args.delete {
        store.untag(&args.name, &args.tag)?;
        report.print(&json!({ "name": args.name, "tag": args.tag }), [])?;
        return Ok(Status::Success);
    }
    let version = resolve(store, &args.name, args.version.as_deref(), |name, select| {
        store.tag(name, select.unwrap_or_default(), &args.tag)
    })?;
    report.print(
        &render::version_json(&version),
        [format!("{} is {}", render::reference(&version), args.tag)],
    )?;
    Ok(Status::Success)
}

pub(super) fn rm(args: RmArgs, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let store = context.existing_store()?;
    let remove = |name: &str, select: Option<Select<'_>>| match select {
        Some(select) => Ok(vec![store.remove(name, select)?]),
        None => store.remove_all(name),
    };
    let removed = if args.all {
        store.remove_all(&args.name)
    } else {
        resolve(store, &args.name, args.version.as_deref(), remove)
    };
    for version in removed? {
        report.print(
            &render::version_json(&version),
            [format!("removed {}", render::reference(&version))],
        )?;
    }
    Ok(Status::Success)
}

/// With `--version`, the name is taken literally.
fn resolve<T>(
    store: &Store,
    name: &str,
    version: Option<&str>,
    mut act: impl FnMut(&str, Option<Select<'_>>) -> Result<T>,
) -> Result<T> {
    match version {
        Some(version) => act(name, Some(Select::parse(version))),
        None => store.with_reference(name, act),
    }
}

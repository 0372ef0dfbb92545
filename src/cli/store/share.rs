//! `irmod store export`, `push` and `pull`.

use std::path::PathBuf;

use serde_json::json;

use super::advice::advised;
use super::render::{Report, count, size};
use crate::cli::bundles::BaseArg;
use crate::cli::context::Context;
use crate::cli::output;
use crate::cli::status::{Status, print_error};
use crate::error::{Error, Result};
use crate::store::{Export, Pulled, Remote, Select, Transfer};

/// Write a folder version, or the named versions, as a bundle: one small, read-only file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store export game@42 -o game.irb
  irmod store export --latest -o shaders.irb
  irmod store get --store shaders.irb lighting -o lighting.spv")]
pub(super) struct ExportArgs {
    /// Only the names that start with this, or only this version
    #[arg(value_name = "PREFIX|NAME@VERSION", default_value = "", hide_default_value = true)]
    prefix: String,
    /// Only the latest version of each name
    #[arg(long)]
    latest: bool,
    /// The file to write
    #[arg(short, long, value_name = "BUNDLE", value_parser = output::file())]
    output: PathBuf,
}

/// Send the versions and tags that a remote lacks
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod store push s3://builds/shaders

Credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. AWS_ENDPOINT_URL names a service
other than Amazon's.")]
pub(super) struct PushArgs {
    #[command(flatten)]
    what: What,
}

/// Fetch the versions and tags that the store lacks, from a remote or a bundle
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store pull file:///mnt/shared/shaders --name lighting
  irmod store pull shaders.irb")]
pub(super) struct PullArgs {
    #[command(flatten)]
    what: What,
    #[command(flatten)]
    base: BaseArg,
}

#[derive(clap::Args)]
struct What {
    /// s3://BUCKET/PREFIX or file:///FOLDER, or for a pull a bundle [default: --remote]
    url: Option<String>,
    /// Only this name; may be repeated
    #[arg(long = "name", value_name = "NAME")]
    names: Vec<String>,
}

impl What {
    fn remote(&self, context: &Context) -> Result<Remote> {
        let url = self.url.as_deref().or(context.remote_url());
        context.remote_at(
            url.ok_or_else(|| Error::invalid("give the remote's URL, or set IRMOD_REMOTE"))?,
        )
    }

    /// A path, or the URL of a file.
    fn bundle(&self) -> Option<PathBuf> {
        let text = self.url.as_deref()?;
        let in_url =
            || url::Url::parse(text).ok().filter(|it| it.scheme() == "file")?.to_file_path().ok();
        let is_meant = |path: &PathBuf| {
            path.is_file() || text.to_ascii_lowercase().ends_with(".irb") && !text.contains("://")
        };
        [Some(text.into()), in_url()].into_iter().flatten().find(is_meant)
    }

    fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }
}

pub(super) fn export(
    args: ExportArgs,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    let store = context.existing_store()?;
    let which = Export::default().prefix(&args.prefix).latest_only(args.latest).allow_empty(false);
    // A name may hold an `@` too.
    let is_prefix = || store.list(&args.prefix).next().is_some();
    let versions = match args.prefix.rsplit_once('@') {
        Some((name, version)) if !is_prefix() => {
            store.export_version(&args.output, name, Select::parse(version)).map(|()| 1)?
        }
        _ => store.export(&args.output, which)? as u64,
    };
    let bytes = args.output.metadata()?.len();
    let line = format!("exported {} in {}", count(versions, "version"), size(bytes));
    if !output::is_standard_output(&args.output) {
        report.print(&json!({ "versions": versions, "bytes": bytes }), [line])?;
    }
    Ok(Status::Success)
}

pub(super) fn push(
    PushArgs { what }: PushArgs,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    let remote = what.remote(context)?;
    let transfer = context.existing_store()?.push(&remote, &what.names())?;
    print(
        transfer,
        "pushed",
        |name| format!("{name} has diverged: the remote keeps both sides; pull to see them"),
        report,
    )
}

pub(super) fn pull(
    PullArgs { what, base }: PullArgs,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    let bundle = match what.bundle() {
        Some(path) => context.open_chain(base.paths.iter().chain([&path]))?,
        None if base.paths.is_empty() => None,
        None => return Err(Error::invalid("--base is for a patch, and this is a remote")),
    };
    let transfer = match bundle {
        Some(bundle) => {
            let pulled = context.store()?.pull_bundle(&bundle, &what.names())?;
            let Pulled { versions, tags, diverged } = pulled;
            let bytes = bundle.file_bytes();
            Transfer { versions, tags, modules: versions, bytes, diverged, ..Transfer::default() }
        }
        None => {
            let remote = what.remote(context)?;
            context.store()?.pull(&remote, &what.names())?
        }
    };
    let store = context.store()?;
    let explain = |name: &str| {
        let last = store.log(name).ok().and_then(|mut log| log.pop());
        let latest = match last.filter(|last| !last.newer_is_missing) {
            Some(latest) => format!("here is version {}", latest.number),
            None => "has not arrived".to_owned(),
        };
        format!("{name} has diverged: both sides are kept, and the latest {latest}")
    };
    print(transfer, "pulled", explain, report)
}

fn print(
    transfer: Transfer,
    verb: &str,
    explain: impl Fn(&str) -> String,
    report: &mut Report<'_>,
) -> Result<Status> {
    let Transfer { versions, tags, modules, bytes, mended, diverged, failures } = transfer;
    let failures: Vec<_> = failures.into_iter().map(advised).collect();
    let json = json!({
        "versions": versions,
        "tags": tags,
        "modules": modules,
        "bytes": bytes,
        "mended": mended,
        "diverged": diverged,
        "failures": failures.iter().map(Error::to_string).collect::<Vec<_>>(),
    });
    let mut lines: Vec<_> = diverged.iter().map(|name| explain(name)).collect();
    if mended > 0 {
        lines.push(format!("mended {}", count(mended, "damaged file")));
    }
    lines.push(format!(
        "{verb} {} and {}; {} travelled, {}",
        count(versions, "version"),
        count(tags, "tag"),
        count(modules, "module"),
        size(bytes)
    ));
    report.print(&json, lines)?;
    report.out.flush()?;
    for failure in &failures {
        print_error(failure);
    }
    Ok(if failures.is_empty() { Status::Success } else { Status::Failed })
}

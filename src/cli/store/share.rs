//! `irmod store export`, `push` and `pull`.

use std::path::PathBuf;

use serde_json::json;

use super::advice::advised;
use super::render::{Report, count, size};
use crate::cli::context::Context;
use crate::cli::output;
use crate::cli::status::{Status, print_error};
use crate::error::{Error, Result};
use crate::store::{Export, Remote, Transfer};

/// Write the named versions as a bundle: one small file that opens as a read-only store
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod store export --latest -o shaders.irb
  irmod store get --store shaders.irb lighting -o lighting.spv")]
pub(super) struct ExportArgs {
    /// Only the names that start with this
    #[arg(default_value = "", hide_default_value = true)]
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

/// Fetch the versions and tags that the store lacks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod store pull file:///mnt/shared/shaders --name lighting")]
pub(super) struct PullArgs {
    #[command(flatten)]
    what: What,
}

#[derive(clap::Args)]
struct What {
    /// s3://BUCKET/PREFIX or file:///FOLDER [default: --remote]
    url: Option<String>,
    /// Only this name; may be repeated
    #[arg(long = "name", value_name = "NAME")]
    names: Vec<String>,
}

impl What {
    fn remote(&self, context: &Context) -> Result<Remote> {
        let url = self.url.as_deref().or(context.remote_url());
        Remote::new(
            url.ok_or_else(|| Error::invalid("give the remote's URL, or set IRMOD_REMOTE"))?,
        )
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
    let which = Export::default().prefix(&args.prefix).latest_only(args.latest).allow_empty(false);
    let versions = context.existing_store()?.export(&args.output, which)? as u64;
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
    PullArgs { what }: PullArgs,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    let remote = what.remote(context)?;
    let store = context.store()?;
    let explain = |name: &str| {
        let last = store.log(name).ok().and_then(|mut log| log.pop());
        let latest = match last.filter(|last| !last.newer_is_missing) {
            Some(latest) => format!("here is version {}", latest.number),
            None => "has not arrived".to_owned(),
        };
        format!("{name} has diverged: both sides are kept, and the latest {latest}")
    };
    print(store.pull(&remote, &what.names())?, "pulled", explain, report)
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

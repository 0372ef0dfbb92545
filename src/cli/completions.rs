//! `irmod completions`.

use std::io::Write;

use clap_complete::Shell;

use super::status::Status;
use crate::error::Result;

/// Print a script that completes irmod's commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod completions bash > ~/.local/share/bash-completion/completions/irmod")]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

pub(super) fn run(args: Args, mut irmod: clap::Command, out: &mut dyn Write) -> Result<Status> {
    // Into memory first, because the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut irmod, "irmod", &mut script);
    out.write_all(&script)?;
    Ok(Status::Success)
}

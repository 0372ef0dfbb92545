//! Starting the command, and waiting for it.

#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod system;

use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::run::Run;
use crate::error::{Error, Result};
use crate::store::keeping_connections;

pub(super) struct Ended {
    pub output: Output,
    /// The last signal that was passed on to the command.
    pub interruption: Option<i32>,
}

/// Runs the command on the streams that it was given.
pub(super) fn pass_through(run: &Run) -> Result<Ended> {
    let mut command = run.surroundings.command(run.program.as_ref());
    run.surroundings.connect_messages(&mut command)?;
    finish(run, command)
}

/// Runs the file at `program` and collects its messages.
pub(super) fn capture(run: &Run, program: &Path) -> Result<Ended> {
    let mut command = run.surroundings.command(program);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, &run.program);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    finish(run, command)
}

fn finish(run: &Run, mut command: Command) -> Result<Ended> {
    command.args(&run.args);
    run.surroundings.connect_input(&mut command)?;
    #[cfg(target_os = "linux")]
    system::kill_with_this_thread(&mut command);
    let mut start =
        || keeping_connections(|| command.spawn()).map_err(|error| cannot_start(run, error));
    #[cfg(unix)]
    if run.relays_signals {
        let mut relay = relay::Relay::start()?;
        let output = relay.wait_for(start()?)?;
        return Ok(Ended { output, interruption: relay.last_signal() });
    }
    Ok(Ended { output: start()?.wait_with_output()?, interruption: None })
}

/// Holds signals back until `work` is done, so that it leaves no scratch file.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn uninterrupted(run: &Run, work: impl FnOnce() -> Result<()>) -> Result<()> {
    #[cfg(unix)]
    let _relay = run.relays_signals.then(relay::Relay::start).transpose()?;
    work()
}

fn cannot_start(run: &Run, error: io::Error) -> Error {
    let folder = run.surroundings.folder();
    if error.kind() == io::ErrorKind::NotFound && !folder.exists() {
        return Error::from(error).context("cannot start a command in this folder").in_file(folder);
    }
    Error::from(error).context("cannot start it").in_file(&run.program)
}

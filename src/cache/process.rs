//! Starting the command, and passing on what it says.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};

use super::Run;
use crate::error::{Error, Result};

/// Runs the command on this process's own streams.
pub(super) fn pass_through(run: &Run) -> Result<ExitStatus> {
    Command::new(&run.program).args(&run.args).status().map_err(|error| cannot_start(run, error))
}

/// Runs the file at `program` and collects its messages. None if it reads its standard input,
/// which no key covers: it was given a blank line to find that out, so its result is worthless.
pub(super) fn capture(run: &Run, program: &Path) -> Result<Option<Output>> {
    let (mut bait, mut feed) = io::pipe()?;
    feed.write_all(b"\n")?;
    drop(feed);
    let mut command = Command::new(program);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, &run.program);
    command.args(&run.args).stdin(Stdio::from(bait.try_clone()?));
    let output = command.output().map_err(|error| cannot_start(run, error))?;
    Ok((bait.read(&mut [0])? == 1).then_some(output))
}

fn cannot_start(run: &Run, error: io::Error) -> Error {
    Error::from(error).context("cannot start it").in_file(&run.program)
}

/// Prints a command's messages, byte for byte.
pub(super) fn replay(stdout: &[u8], stderr: &[u8]) -> Result<()> {
    let print =
        |stream: &mut dyn Write, bytes| match stream.write_all(bytes).and_then(|()| stream.flush())
        {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        };
    print(&mut io::stderr(), stderr)?;
    Ok(print(&mut io::stdout(), stdout)?)
}

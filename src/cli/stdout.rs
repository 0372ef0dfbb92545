//! Standard output, which may be a pipe whose reader has gone.

use std::io::{self, Write};

/// Standard output that drops what it is given once its pipe has closed, so that
/// `irmod diff a b | head` stays quiet and keeps its exit status.
pub(super) struct Stdout(anstream::Stdout);

impl Stdout {
    pub(super) fn new() -> Self {
        Self(anstream::stdout())
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        ignore_closed_pipe(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        ignore_closed_pipe(self.0.flush())
    }
}

pub(super) fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

//! What a command's standard input holds, found out without taking anything from it.

use std::fs::File;
use std::io::IsTerminal;

use super::disk::Stamp;
use crate::error::{Error, Result};
use crate::module::Digest;
use crate::store::Key;

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(super) enum StandardInput {
    /// Nothing can come: `/dev/null`, or a pipe that is used up.
    Empty,
    File {
        digest: Digest,
        stamp: Stamp,
        position: u64,
    },
    /// What will come is unknown, so only the result of a command that leaves it alone is cached.
    Stream {
        kind: StreamKind,
        is_ready: bool,
        waiting_bytes: u64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(super) enum StreamKind {
    Terminal,
    Pipe,
    Socket,
}

impl StandardInput {
    pub fn of(input: Option<&File>) -> Result<Self> {
        input.map_or(Ok(Self::Empty), Self::look_at)
    }

    #[cfg(unix)]
    fn look_at(input: &File) -> Result<Self> {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};

        let metadata = input.metadata()?;
        let is_null =
            || std::fs::metadata("/dev/null").is_ok_and(|it| it.rdev() == metadata.rdev());
        let found = match metadata.file_type() {
            kind if kind.is_char_device() && is_null() => Ok(Self::Empty),
            kind if kind.is_file() => Self::of_file(input, &metadata),
            kind if kind.is_fifo() => Self::of_stream(input, StreamKind::Pipe),
            kind if kind.is_socket() => Self::of_stream(input, StreamKind::Socket),
            _ if input.is_terminal() => Self::of_stream(input, StreamKind::Terminal),
            _ => return Err(cannot_watch()),
        };
        found.map_err(|error| error.context("cannot look at the standard input"))
    }

    #[cfg(windows)]
    fn look_at(input: &File) -> Result<Self> {
        let is_null = winapi_util::file::typ(input)?.is_char() && !input.is_terminal();
        if is_null { Ok(Self::Empty) } else { Err(cannot_watch()) }
    }

    #[cfg(not(any(unix, windows)))]
    fn look_at(_: &File) -> Result<Self> {
        Err(cannot_watch())
    }

    /// All of the file counts, since a command can open `/dev/stdin` again and start from the top.
    #[cfg(unix)]
    fn of_file(mut file: &File, metadata: &std::fs::Metadata) -> Result<Self> {
        use std::io::Seek;
        use std::os::unix::fs::FileExt;

        use crate::limits;

        let mut hasher = blake3::Hasher::new();
        let mut buffer = [0; 1 << 14];
        limits::check("bytes", metadata.len(), limits::MODULE_BYTES)?;
        while let count @ 1.. = file.read_at(&mut buffer, hasher.count())? {
            hasher.update(&buffer[..count]);
        }
        let digest = Digest::from(*hasher.finalize().as_bytes());
        Ok(Self::File {
            digest,
            stamp: Stamp::of(file, metadata),
            position: file.stream_position()?,
        })
    }

    #[cfg(unix)]
    fn of_stream(stream: &File, kind: StreamKind) -> Result<Self> {
        use std::io;

        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        let mut polled = [PollFd::new(stream, PollFlags::IN)];
        poll(&mut polled, Some(&Timespec::default())).map_err(io::Error::from)?;
        let is_ready = polled[0].revents().intersects(PollFlags::IN | PollFlags::HUP);
        let waiting_bytes = rustix::io::ioctl_fionread(stream).map_err(io::Error::from)?;
        // On a terminal, more can follow a Ctrl-D.
        let has_ended = is_ready && waiting_bytes == 0 && kind != StreamKind::Terminal;
        Ok(if has_ended { Self::Empty } else { Self::Stream { kind, is_ready, waiting_bytes } })
    }

    /// The kind counts too, since many a script reads its input only if that is no terminal.
    pub fn key(self) -> Key {
        match self {
            Self::Empty => Key::new("empty"),
            Self::File { digest, position, .. } => {
                Key::new("file").with(digest.as_bytes()).with(position.to_le_bytes())
            }
            Self::Stream { kind, is_ready, .. } => {
                Key::new("stream").with([kind as u8, is_ready.into()])
            }
        }
    }
}

pub(super) fn cannot_watch() -> Error {
    let null = if cfg!(windows) { "NUL" } else { "/dev/null" };
    Error::unsupported(format_args!(
        "irmod cannot tell whether the command reads its standard input, so give it {null}"
    ))
}

//! Reading many files through one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use irmod_core::{Error, ErrorKind, Result, limits};

use super::repository::{Repository, cannot_run};

#[derive(Debug)]
pub(super) struct Blobs {
    git: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn start(repository: &Repository) -> Result<Self> {
        let mut command = repository.command(&["cat-file", "--batch", "--follow-symlinks"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = command.spawn().map_err(cannot_run)?;
        let requests = git.stdin.take().expect("it is piped");
        let answers = BufReader::new(git.stdout.take().expect("it is piped"));
        Ok(Self { git, requests, answers })
    }

    /// The file that a hash or `COMMIT:PATH` names, or `None` if that is a link to no file in git.
    pub fn read(&mut self, object: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        if object.contains(['\n', '\r']) {
            return Err(Error::invalid("git cannot be asked for a path with a line break in it"));
        }
        self.requests.write_all(format!("{object}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let mut words = header.trim_end().rsplit(' ');
        let Some(size) = words.next().and_then(|size| size.parse::<u64>().ok()) else {
            return Err(lacks_content());
        };
        let is_file = words.next() == Some("blob");

        let mut content = (&mut self.answers).take(size);
        let mut bytes = Vec::new();
        if is_file && size <= limit {
            content.read_to_end(&mut bytes)?;
        }
        // What is left would be taken for the next answer.
        io::copy(&mut content, &mut io::sink())?;
        self.answers.read_exact(&mut [0]).map_err(|_| lacks_content())?;
        limits::check("bytes", size, limit)?;
        Ok(is_file.then_some(bytes))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // It only reads, so it has nothing to finish.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

fn lacks_content() -> Error {
    let cause = "git lists this file, but cannot give it: the clone is partial or damaged";
    Error::new(ErrorKind::Io(io::ErrorKind::UnexpectedEof), cause)
}

//! Each kind of standard input, for a command that reads it and for one that does not.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};

use rustix::pty::{self, OpenptFlags};

use super::project::{HIT, Project, Ran};
use super::signals::wait_until;

/// What the command reads, and the end that feeds it.
type Stream = (OwnedFd, File);

fn pipe() -> Stream {
    let (reader, writer) = std::io::pipe().unwrap();
    (reader.into(), OwnedFd::from(writer).into())
}

fn socket() -> Stream {
    let (reader, writer) = UnixStream::pair().unwrap();
    (reader.into(), OwnedFd::from(writer).into())
}

fn terminal() -> Stream {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let keyboard = pty::openpt(flags).unwrap();
    pty::unlockpt(&keyboard).unwrap();
    (pty::ioctl_tiocgptpeer(&keyboard, flags).unwrap(), keyboard.into())
}

fn start(project: &Project, input: impl Into<Stdio>, script: &str) -> Child {
    let mut command = project.run_command(&["--output", "out"], &["sh", "-c", script]);
    command.stdin(input).stderr(Stdio::piped()).spawn().unwrap()
}

fn verdict(child: Child) -> String {
    Ran::from(child.wait_with_output().unwrap()).verdict
}

#[test]
fn a_command_that_leaves_it_alone_is_cached() {
    let project = Project::new(&[]);
    for open in [pipe, socket, terminal] {
        let (input, _feed) = open();
        // Other jobs of a build write to the same terminal.
        let script = "[ -t 0 ] && echo busy >&0; echo > out";
        let run = || verdict(start(&project, input.try_clone().unwrap(), script));
        assert!(run().starts_with("miss"));
        assert_eq!(run(), HIT);
    }
}

#[test]
fn the_used_up_pipe_of_make_is_the_null_of_ninja() {
    let project = Project::new(&[]);
    let (input, feed) = pipe();
    drop(feed);
    // A test on another thread may have forked with the pipe open.
    assert_eq!(File::from(input.try_clone().unwrap()).read(&mut [0]).unwrap(), 0);
    assert!(verdict(start(&project, Stdio::null(), "cat > out")).starts_with("miss"));
    assert_eq!(verdict(start(&project, input, "cat > out")), HIT);
}

#[test]
fn the_rest_of_a_list_is_left_for_the_loop_that_reads_it() {
    let project = Project::new(&[]);
    let (input, mut feed) = pipe();
    feed.write_all(b"next\n").unwrap();
    let run = || verdict(start(&project, input.try_clone().unwrap(), "echo > out"));
    assert!(run().starts_with("miss"));
    assert_eq!(run(), HIT);
    drop(feed);
    assert_eq!(std::io::read_to_string(File::from(input)).unwrap(), "next\n");
}

#[test]
fn a_command_that_reads_it_runs_once_and_is_never_a_hit() {
    let project = Project::new(&[]);
    let script = "echo >> starts; read -r line; echo \"$line\" > out";
    let mut starts = 1;
    verdict(start(&project, Stdio::null(), script));
    let answers = [("one\n", "one\n"), ("two\n", "two\n")];
    let late = [pipe, socket, terminal].map(|open| answers.map(|answer| (open(), answer)));
    let only_ctrl_d = (terminal(), ("\u{4}", "\n"));
    for ((input, mut feed), (typed, expected)) in
        [only_ctrl_d].into_iter().chain(late.into_iter().flatten())
    {
        let child = start(&project, input, script);
        starts += 1;
        wait_until(|| project.read("starts").len() == starts);
        feed.write_all(typed.as_bytes()).unwrap();
        let verdict = verdict(child);
        assert!(verdict.starts_with("not cached") && verdict.ends_with("its standard input"));
        assert_eq!((&*project.read("out"), project.read("starts").len()), (expected, starts));
    }
}

#[test]
fn a_file_counts_by_content() {
    let project = Project::new(&[]);
    for script in ["cat > out", "cat /dev/stdin > out"] {
        for text in ["one", "two"] {
            project.write("list", text);
            let list = File::open(project.root.join("list")).unwrap();
            assert_ne!(verdict(start(&project, list, script)), HIT);
            assert_eq!(project.read("out"), text);
        }
    }
}

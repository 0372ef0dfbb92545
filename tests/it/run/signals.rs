//! Signals to irmod while its command runs.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::project::{Project, Ran, slangc};

const CACHED: &[&str] = &["--output", "out"];
const UNCACHED: &[&str] = &[];

#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "it did not happen");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Starts a script that waits for the file `go` once it has done `setup`, and gives its process id.
fn start(project: &Project, launcher: &[&str], options: &[&str], setup: &str) -> (Child, String) {
    let script = format!(
        "{setup}; echo $$ > new; mv new pid
        while [ -e pid ] && [ ! -e go ]; do sleep 0.01; done; echo late > out"
    );
    let irmod = [env!("CARGO_BIN_EXE_irmod"), "run", "--explain"];
    let words = [launcher, &irmod, options, &["--", "sh", "-c", &script]].concat();
    let child = project.command(&words).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| project.root.join("pid").exists());
    (child, project.read("pid").trim().to_owned())
}

fn send(signal: Signal, child: &Child) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn is_running(pid: &str) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"));
    status.is_ok_and(|status| !status.contains("zombie"))
}

#[test]
fn the_command_ends_with_irmod() {
    for options in [CACHED, UNCACHED] {
        for signal in [Signal::TERM, Signal::USR1, Signal::KILL] {
            let project = Project::new(&[("out", "old")]);
            let (mut irmod, command) = start(&project, &[], options, "true");
            send(signal, &irmod);
            assert_eq!(irmod.wait().unwrap().signal(), Some(signal.as_raw()));
            assert!(signal == Signal::KILL || !is_running(&command));
            wait_until(|| !is_running(&command));
            assert_eq!(project.read("out"), "old");
        }
    }
}

#[test]
fn a_command_may_handle_a_signal_and_is_then_not_cached() {
    for (signal, name) in [(Signal::INT, "INT"), (Signal::HUP, "HUP"), (Signal::TERM, "TERM")] {
        let project = Project::new(&[]);
        // The job in the background holds the pipes of the messages.
        let setup = format!(
            "trap 'echo half > out; echo {name} >&2; exit 0' {name}
            (while [ -d \"$PWD\" ]; do sleep 0.05; done &)"
        );
        let (irmod, _) = start(&project, &["env", "--default-signal"], CACHED, &setup);
        send(signal, &irmod);
        let Ran { verdict, output } = irmod.wait_with_output().unwrap().into();
        assert_eq!(verdict, "not cached: the command was interrupted");
        assert_eq!((output.status.code(), output.stderr), (Some(0), format!("{name}\n").into()));
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let project = Project::new(&[]);
    let launcher = ["env", "--ignore-signal=HUP"];
    let (irmod, _) = start(&project, &launcher, CACHED, "kill -HUP $$");
    send(Signal::HUP, &irmod);
    project.write("go", "");
    assert!(Ran::from(irmod.wait_with_output().unwrap()).verdict.starts_with("miss"));
}

#[test]
#[ignore = "needs slangc"]
fn an_interrupted_compile_leaves_the_old_output_and_nothing_else() {
    let steps = "if (x > 1.0) { x = sin(x) * v[1]; } else { v[2] = x; }\n".repeat(5000);
    let source = format!(
        "RWStructuredBuffer<float> v; [numthreads(1, 1, 1)] void main() {{ float x = v[0]; {steps} }}"
    );
    let project = Project::new(&[("a.slang", &source), ("a.hlsl", "old")]);
    let (compiler, before) = (slangc("NEW"), project.tree());
    for signal in [Signal::TERM, Signal::KILL] {
        let words = [&compiler, "a.slang", "-entry", "main", "-stage", "compute", "-o", "a.hlsl"];
        let mut irmod = project.run_command(&[], &words).stderr(Stdio::null()).spawn().unwrap();
        let processes = || std::fs::read_dir("/proc").unwrap().flatten();
        wait_until(|| {
            let is_compiler = |status: String| {
                status.contains("slangc") && status.contains(&format!("PPid:\t{}\n", irmod.id()))
            };
            processes()
                .any(|it| std::fs::read_to_string(it.path().join("status")).is_ok_and(is_compiler))
        });
        send(signal, &irmod);
        assert_eq!(irmod.wait().unwrap().signal(), Some(signal.as_raw()));
        assert!(project.tree() == before);
    }
}

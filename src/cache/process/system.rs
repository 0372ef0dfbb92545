//! The two calls about processes that have no safe form.

#![allow(unsafe_code)]

/// Whether this process ignores `signal`, as under `nohup`. Its children then do too.
pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`. With no new action, the call only fills in the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Has the kernel kill the command when the thread that starts it ends, even by `SIGKILL`.
#[cfg(target_os = "linux")]
pub(super) fn kill_with_this_thread(command: &mut std::process::Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let tie = move || {
        // A sandbox that forbids this should not stop the build.
        let _ = set_parent_process_death_signal(Some(Signal::KILL));
        let is_orphan = getppid().is_some_and(|now| now != parent);
        if is_orphan { Err(rustix::io::Errno::SRCH.into()) } else { Ok(()) }
    };
    // SAFETY: `tie` makes two system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(tie) };
}

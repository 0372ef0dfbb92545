//! `irmod run`. The tests of real compilers need what `.ci/setup-compilers` installs.

#![cfg(unix)]

mod builds;
mod declared;
mod edits;
mod glsl;
mod library;
#[cfg(target_os = "linux")]
mod meanwhile;
mod old_outputs;
mod project;
#[cfg(target_os = "linux")]
mod signals;
mod slang;
#[cfg(target_os = "linux")]
mod standard_input;
#[cfg(target_os = "linux")]
mod traced;

//! `irmod run`. The tests of real compilers need what `.ci/setup-compilers` installs.

#![cfg(unix)]

mod builds;
mod declared;
mod edits;
mod glsl;
mod project;
mod slang;

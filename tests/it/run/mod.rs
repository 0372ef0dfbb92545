//! `irmod run`. The tests of real compilers need what `.ci/setup-compilers` installs.

#[cfg(unix)]
mod builds;
#[cfg(unix)]
mod declared;
mod definitions;
#[cfg(target_os = "linux")]
mod dxc;
mod edits;
#[cfg(unix)]
mod elsewhere;
mod glsl;
#[cfg(unix)]
mod library;
#[cfg(target_os = "linux")]
mod meanwhile;
mod old_outputs;
mod project;
#[cfg(unix)]
mod read_only_remote;
#[cfg(unix)]
mod reasons;
#[cfg(unix)]
mod shortcuts;
#[cfg(target_os = "linux")]
mod signals;
mod slang;
#[cfg(target_os = "linux")]
mod slang_downstream;
#[cfg(target_os = "linux")]
mod spirv_opt;
mod stale_imports;
#[cfg(target_os = "linux")]
mod standard_input;
#[cfg(target_os = "linux")]
mod traced;
#[cfg(windows)]
mod windows;

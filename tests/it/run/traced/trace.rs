//! The paths that a command and its children use, from `strace`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::awkward::Awkward;

/// Each path is given by where it led, so that spellings do not matter. Folders are left out.
#[derive(Default)]
pub struct Trace {
    pub looked_at: BTreeSet<PathBuf>,
    pub read: BTreeSet<PathBuf>,
}

impl Trace {
    pub fn of_command(case: &Awkward) -> (Self, Output) {
        Self::of(case, &case.words())
    }

    pub fn of_irmod(case: &Awkward) -> (Self, Output) {
        let start = vec![env!("CARGO_BIN_EXE_irmod"), "run", "--explain"];
        Self::of(case, &[start, case.options(), vec!["--"], case.words()].concat())
    }

    fn of(case: &Awkward, words: &[&str]) -> (Self, Output) {
        let project = &case.project;
        let log = project.outside("strace.log");
        let strace = ["strace", "-fxx", "-e", "trace=%file", "-o", log.to_str().unwrap()];
        let output = project.direct(&[&strace, words].concat());
        let mut trace = Self::default();
        for call in fs::read_to_string(log).unwrap().lines() {
            let Some(path) = first_string(call) else { continue };
            let place = resolve(&project.root.join(path));
            if place.is_dir() || place.starts_with("/proc") {
                continue;
            }
            if call.contains("O_RDONLY") && place.exists() {
                trace.read.insert(place.clone());
            }
            trace.looked_at.insert(place);
        }
        assert!(!trace.read.is_empty(), "strace saw nothing: {output:?}");
        (trace, output)
    }
}

/// `-xx` writes every byte as `\x` and two digits.
fn first_string(call: &str) -> Option<OsString> {
    let digits = call.split('"').nth(1)?.split("\\x").skip(1);
    Some(OsString::from_vec(digits.map(|pair| u8::from_str_radix(pair, 16).unwrap()).collect()))
}

/// The file that `path` leads to, or else the first name on the way that is missing.
fn resolve(path: &Path) -> PathBuf {
    let mut place = PathBuf::new();
    for component in path.components() {
        place.push(component);
        match (place.canonicalize(), fs::read_link(&place)) {
            (Ok(real), _) => place = real,
            (Err(_), Ok(target)) => return resolve(&place.with_file_name(target)),
            (Err(_), Err(_)) => break,
        }
    }
    place
}

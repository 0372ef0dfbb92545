//! `--exclude`, and the notes on what a command passed over.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::error::Result;
use crate::fileset::{Exclude, PassedOver};

// The option of every command that walks a folder. (Clap would print a doc comment here as help.)
#[derive(clap::Args)]
pub(super) struct ExcludeArg {
    /// Pass over a folder's files that match, as in .gitignore; may be repeated
    #[arg(long = "exclude", value_name = "GLOB")]
    globs: Vec<String>,
}

impl ExcludeArg {
    pub fn parse(&self) -> Result<Exclude> {
        Exclude::globs(&self.globs)
    }

    pub fn is_given(&self) -> bool {
        !self.globs.is_empty()
    }
}

pub(super) fn note_passed_over(passed_over: PassedOver) {
    note(passed_over.excluded, "(excluded)");
    note(passed_over.special, "(a pipe, a device, or a link that leads to no file)");
    note(passed_over.not_modules, "(no module)");
}

pub(super) fn note_lookalikes(files: &[(PathBuf, &str)]) {
    let mut counts = BTreeMap::<_, u64>::new();
    for (_, what) in files {
        *counts.entry(what).or_default() += 1;
    }
    for (what, count) in counts {
        note(count, &format!("of {what}"));
    }
}

fn note(count: u64, why: &str) {
    if count > 0 {
        let files = if count == 1 { "file" } else { "files" };
        let _ = writeln!(io::stderr(), "note: passed over {count} {files} {why}");
    }
}

//! Input past a limit is refused, and input below the limits costs in proportion to its size. Each
//! case runs the real command with little memory and little processor time.

mod modules;
mod natives;
mod tables;

use std::fs::File;
use std::process::Command;

use crate::support::repository;

const MEMORY_KIB: u32 = 512 << 10;
/// Processor time, so that a busy machine fails nothing.
const SECONDS: u32 = 10;

struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder with a file called `input`.
    fn with(input: impl AsRef<[u8]>) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        std::fs::write(scratch.0.path().join("input"), input).unwrap();
        scratch
    }

    /// Makes `input` this long, with zeros that take no room on disk.
    fn stretched(self, len: u64) -> Self {
        let file = File::options().write(true).open(self.0.path().join("input")).unwrap();
        file.set_len(len).unwrap();
        self
    }

    /// Checks the exit status of `irmod ARGUMENTS`, and gives what it printed.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> String {
        let script = format!("ulimit -v {MEMORY_KIB} && ulimit -t {SECONDS} && exec \"$@\"");
        let output = Command::new("sh")
            .args(["-c", &script, "sh", env!("CARGO_BIN_EXE_irmod")])
            .args(arguments.split(' '))
            // Otherwise each core reserves address space, which counts against the cap.
            .envs([("MALLOC_ARENA_MAX", "1"), ("IRMOD_THREADS", "2"), ("IRMOD_STORE", "store")])
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let printed =
            String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        assert_eq!(output.status.code(), Some(status), "{}: {printed:.500}", output.status);
        printed
    }

    /// Checks that the command names the file, and says that `what` is past `limit`.
    #[track_caller]
    fn refuses(&self, arguments: &str, what: &str, limit: u64) {
        let printed = self.run(arguments, 2);
        let cause = format!(" {what} is past the limit of {limit}\n");
        assert!(printed.contains("input") && printed.contains(&cause), "{printed:.500}");
    }
}

/// One piece of text for each number below `count`.
fn each(count: u64, piece: impl Fn(u64) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn the_manual_lists_every_limit_with_its_value() {
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    let (source, page) = (read("crates/irmod-core/src/limits.rs"), read("docs/limits.md"));
    let constants = source.lines().filter_map(|line| {
        let (name, value) = line.strip_prefix("pub const ")?.split_once(": u64 = ")?;
        let value = value.trim_end_matches(';');
        let (base, shift) = value.split_once(" << ").unwrap_or((value, "0"));
        Some((name, base.parse::<u64>().unwrap() << shift.parse::<u32>().unwrap()))
    });
    let rows = page.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
        let value = rest.split_once(" |")?.0.replace(',', "");
        let (number, unit) = value.split_once(' ').unwrap_or((&value, ""));
        let unit = ["", "KiB", "MiB", "GiB"].iter().position(|it| *it == unit).unwrap();
        Some((name, number.parse::<u64>().unwrap() << (10 * unit)))
    });
    let [mut constants, mut rows]: [Vec<_>; 2] = [constants.collect(), rows.collect()];
    assert_eq!(constants.len(), source.matches("pub const ").count());
    constants.sort();
    rows.sort();
    assert_eq!(rows, constants, "each constant in src/limits.rs needs a row in docs/limits.md");
}

#[test]
fn a_command_with_too_many_places_to_search_runs_uncached() {
    let side = irmod::limits::SEARCHED_PATHS.isqrt() + 1;
    let scratch = Scratch::with(each(side, |n| format!("#include \"h{n}\"\n")));
    (0..side).for_each(|n| std::fs::create_dir(scratch.0.path().join(format!("i{n}"))).unwrap());
    let folders = each(side, |n| format!(" -Ii{n}"));
    let printed =
        scratch.run(&format!("run --explain --input input --output out -- sh -c >out{folders}"), 0);
    assert!(printed.contains("not cached") && printed.contains("past the limit"), "{printed}");
}

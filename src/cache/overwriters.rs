//! Commands whose own words show that they never add to an output.
//!
//! A run that finds no old output cannot show that. A command that is not recognised here only misses
//! once more, so this errs towards no.

use std::ffi::OsStr;
use std::path::Path;

use super::folder::WorkingFolder;
use super::run::Run;
use super::words::{is_shell_separator, shell_words};

const OVERWRITERS: &str = "cp sort cpp cc c++ gcc g++ clang clang++ dxc fxc glslc glslangValidator
    slangc spirv-as spirv-cross spirv-dis spirv-link spirv-opt";
const SHELLS: [&str; 3] = ["sh", "bash", "dash"];

/// A longer script does too much to judge by its words.
const SCRIPT_BYTES: u64 = 64 << 10;

pub(super) fn is_known_to_overwrite(run: &Run, folder: &WorkingFolder, output: &Path) -> bool {
    if is_overwriter(&run.program) {
        return true;
    }
    match (script_of(run, folder), output.to_str()) {
        (Some(script), Some(output)) => only_overwrites(&script, output),
        _ => false,
    }
}

fn name_of(program: &OsStr) -> &str {
    Path::new(program).file_stem().and_then(OsStr::to_str).unwrap_or_default()
}

fn is_overwriter(program: &OsStr) -> bool {
    OVERWRITERS.split_ascii_whitespace().any(|name| name == name_of(program))
}

/// The shell or Python script that the command runs, with its arguments filled in.
fn script_of(run: &Run, folder: &WorkingFolder) -> Option<String> {
    let read = |path: &OsStr| {
        let path = Path::new(path);
        folder.metadata(path).filter(|it| it.is_file() && it.len() <= SCRIPT_BYTES)?;
        String::from_utf8(folder.read(path).ok()?.0).ok()
    };
    let name = name_of(&run.program);
    let is_shell = SHELLS.contains(&name);
    let is_interpreter = is_shell || name.starts_with("python");
    let (mut script, arguments) = match &run.args[..] {
        [option, line, rest @ ..] if is_interpreter && option == "-c" => {
            // After a shell's line comes its `$0`.
            let arguments = if is_shell { rest.get(1..).unwrap_or_default() } else { rest };
            (line.to_str()?.to_owned(), arguments)
        }
        [file, rest @ ..] if is_interpreter => (read(file)?, rest),
        // A bare name is looked for elsewhere than in this folder.
        _ if Path::new(&run.program).components().count() < 2 => return None,
        rest => (read(&run.program).filter(|text| text.starts_with("#!"))?, rest),
    };
    let arguments: Vec<_> = arguments.iter().map(|it| it.to_str()).collect::<Option<_>>()?;
    for (argument, number) in arguments.iter().zip(1..10) {
        script = script.replace(&format!("${number}"), argument);
        script = script.replace(&format!("sys.argv[{number}]"), argument);
    }
    Some(script.replace("$@", &arguments.join(" ")))
}

/// Whether a script names `output`, and does so only to write it afresh.
fn only_overwrites(script: &str, output: &str) -> bool {
    let ends_word = |next: Option<char>| next.is_none_or(|it| is_shell_separator(it) || it == ',');
    let mut mentions = script
        .match_indices(output)
        .map(|(at, _)| (&script[..at], &script[at + output.len()..]))
        .filter(|(before, after)| {
            ends_word(before.chars().last()) && ends_word(after.chars().next())
        })
        .peekable();
    mentions.peek().is_some() && mentions.all(|(before, after)| is_fresh_write(before, after))
}

/// Judges one mention of a file by the text on either side of it.
fn is_fresh_write(before: &str, after: &str) -> bool {
    const QUOTES_AND_SPACES: [char; 3] = ['"', '\'', ' '];
    let before = before.trim_end_matches(QUOTES_AND_SPACES);
    if let Some(rest) = before.strip_suffix('>') {
        // Neither `>>` nor `<>` truncates.
        return !rest.ends_with(['>', '<']);
    }
    if before.ends_with("open(") {
        let mode = after.trim_start_matches(QUOTES_AND_SPACES).strip_prefix(',');
        return mode
            .is_some_and(|mode| mode.trim_start_matches(QUOTES_AND_SPACES).starts_with('w'));
    }
    let statement = before.rsplit(['\n', ';', '|', '&']).next().unwrap_or_default();
    let program = shell_words(statement).find(|word| *word != "exec");
    program.is_some_and(|program| is_overwriter(program.as_ref()))
}

#[test]
fn a_script_must_name_the_output_only_to_write_it_afresh() {
    for script in [
        "echo hi >> log; cat in > out",
        "cat in >\"out\"",
        "cp in out",
        "exec glslc a.comp -o out",
        "open('out', 'wb').write(b'1')",
    ] {
        assert!(only_overwrites(script, "out"), "{script}");
    }
    for script in [
        "cat in >> out",
        "cat in 1<> out",
        "cat in > output",
        "ar q out in",
        "dd if=in of=out conv=notrunc",
        "sort in | tee -a out",
        "cp in copy >> out",
        "cat in >> out; sort out -o out",
        "open('out', 'a').write('w')",
    ] {
        assert!(!only_overwrites(script, "out"), "{script}");
    }
}

//! A known compiler's arguments, and as much of them as can shape a result.

use std::path::{Path, is_separator};

use super::definitions;
use super::entry::key;
use super::job::{HiddenPaths, Job};
use super::search::Inputs;
use crate::store::Key;

/// glslang cannot read a longer string, and passes the path of an include to itself as one.
const LONGEST_MOVABLE_PATH: usize = 512;

/// One word of a command line.
#[derive(Debug)]
pub(super) struct Argument {
    pub text: String,
    /// Where the value starts, after an option such as `-I`.
    pub value_start: usize,
    pub meaning: Meaning,
}

/// What the value of an argument is to the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Anything that counts as it is typed.
    Setting,
    /// A file whose name may count, as it does when it gives a stage or a module's name.
    File,
    /// A place to search.
    Folder,
    /// An output of whose name only the extension can reach a result, apart from a depfile.
    Output,
    /// What a depfile is to call its target.
    DepfileTarget,
    /// `NAME[=VALUE]`.
    Definition,
    /// The `-D` before a definition that is a word of its own.
    DefinitionOption,
}

impl Argument {
    pub fn setting(text: &str) -> Self {
        Self { text: text.to_owned(), value_start: 0, meaning: Meaning::Setting }
    }

    pub fn value(&self) -> &str {
        &self.text[self.value_start..]
    }

    /// The file or folder that this names.
    pub fn path(&self) -> Option<&Path> {
        let is_path = matches!(self.meaning, Meaning::File | Meaning::Folder | Meaning::Output);
        is_path.then(|| self.value().as_ref())
    }

    pub fn is_definition(&self) -> bool {
        matches!(self.meaning, Meaning::Definition | Meaning::DefinitionOption)
    }

    /// The part of the value that can shape a result. `hidden` tells which paths can.
    fn what_counts(&self, job: &Job, hidden: HiddenPaths) -> String {
        let value = self.value();
        let name_start = value.rfind(is_separator).map_or(0, |separator| separator + 1);
        let folder = match self.meaning {
            Meaning::DepfileTarget => return String::new(),
            Meaning::Output => {
                let which = job.outputs.iter().position(|output| output == Path::new(value));
                let extension = value[name_start..].rsplit_once('.').unwrap_or_default().1;
                return format!("{which:?}.{extension}");
            }
            Meaning::File if hidden == HiddenPaths::None => &value[..name_start],
            Meaning::Folder if hidden == HiddenPaths::None => value,
            _ => return value.to_owned(),
        };
        match movable_start(folder, job) {
            "" => value.to_owned(),
            // No argument holds a zero, so this differs from every path as it is typed.
            start => format!("\0{}", &value[start.len()..]),
        }
    }
}

/// The same for two command lines only if they make the same of the same inputs.
pub(super) fn key_of(job: &Job, inputs: &Inputs, hidden: HiddenPaths) -> Key {
    let definitions = definitions::that_count(job, inputs);
    let mut key = key("arguments");
    for argument in &job.arguments {
        if argument.is_definition() && definitions.is_some() {
            continue;
        }
        let option = &argument.text[..argument.value_start];
        key = key.with([argument.meaning as u8]).with(option);
        key = key.with(argument.what_counts(job, hidden));
    }
    definitions.into_iter().flatten().fold(key.with("definitions"), Key::with)
}

/// The start of an absolute folder for which any other could stand, because a compiler prints both
/// as they are. What follows, such as `/../include` or a last slash, is compared as it is typed.
fn movable_start<'a>(folder: &'a str, job: &Job) -> &'a str {
    if !Path::new(folder).is_absolute() || folder.len() > LONGEST_MOVABLE_PATH {
        return "";
    }
    let prints_any_letter = !cfg!(windows) && job.compiler.is_some_and(|it| it.prints_any_letter);
    let is_plain = |c: char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || " _-.+@~,=#$%&!'()[]{}^".contains(c),
        false => prints_any_letter,
    };
    let mut parts = folder.split(is_separator);
    // That is nothing, or a drive.
    let root = parts.next().unwrap_or_default();
    let names =
        parts.take_while(|name| !["", ".", ".."].contains(name) && name.chars().all(is_plain));
    match names.map(|name| name.len() + 1).sum() {
        0 => "",
        length => &folder[..root.len() + length],
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_the_plain_start_of_an_absolute_folder_moves() {
        for (folder, start) in [
            ("/home/my work/src", "/home/my work/src"),
            ("/work/src/", "/work/src"),
            ("/work/src/../include", "/work/src"),
            ("/work//src", "/work"),
            ("/work/\"quoted\"/src", "/work"),
            ("/", ""),
            ("work/src", ""),
        ] {
            assert_eq!(movable_start(folder, &Job::default()), start);
        }
    }
}

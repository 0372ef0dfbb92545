//! Tells a file's language, and starts its reader.

use bumpalo::Bump;
use irmod_core::Result;

use super::c::CReader;
use super::declared::Declared;
use super::files::Files;
use super::reader::Reader;
use super::tablegen::TableGenReader;
use super::{python, rust};
use crate::upstream::tokens::Language;
use crate::upstream::{Define, UpstreamFile};

pub(super) fn reader<'a>(
    file: &'a UpstreamFile<'a>,
    defines: &[Define],
    arena: &'a Bump,
) -> Result<Box<dyn Reader<'a> + 'a>> {
    let language = Language::of_path(file.path()).unwrap_or_else(|| by_content(file.text()));
    let files = Files::new(file, language, arena);
    Ok(match language {
        Language::TableGen => Box::new(TableGenReader::new(files, defines)?),
        Language::Rust => {
            let mut declared = Declared::new(files, defines);
            rust::read(&mut declared, defines)
                .map_err(|problem| declared.files().error(problem))?;
            Box::new(declared)
        }
        Language::Python => {
            let mut declared = Declared::new(files, defines);
            python::read(&mut declared, file.text());
            Box::new(declared)
        }
        Language::C | Language::Lua => Box::new(CReader::new(files, defines)?),
    })
}

/// For a copy that has lost its name. The first line that only one language would have decides.
fn by_content(text: &str) -> Language {
    let language_of = |line: &str| {
        let starts = |starts: &[&str]| starts.iter().any(|it| line.trim_start().starts_with(it));
        let is_assigned_here = line
            .split_once(" = ")
            .is_some_and(|(name, _)| name.chars().all(|it| it.is_alphanumeric() || it == '_'));
        if starts(&["#[", "#![", "pub enum ", "pub(crate) ", "pub const ", "pub fn "]) {
            Some(Language::Rust)
        } else if starts(&["def ", "class "])
            && line.contains(['<', ';'])
            && line.contains(" : ")
            && !line.contains("public")
            || starts(&["include \""])
        {
            Some(Language::TableGen)
        } else if starts(&["enum ", "typedef ", "#include"]) {
            Some(Language::C)
        } else {
            (is_assigned_here && !line.trim_end().ends_with([',', ';'])).then_some(Language::Python)
        }
    };
    text.lines().find_map(language_of).unwrap_or(Language::C)
}

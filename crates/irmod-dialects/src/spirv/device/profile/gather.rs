//! Gathering all that a profile requires, from its own file and those beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use irmod_core::requirements::DeviceText;
use irmod_core::{Result, limits};
use serde_json::value::RawValue;

use super::block;
use super::file::{Definition, File};
use crate::spirv::device::support::Stated;

/// What one profile requires, with the profiles that it requires.
#[derive(Default)]
pub(super) struct Gathered {
    /// What every device has.
    pub common: Stated,
    /// A device also has at least one from each of these.
    pub choices: Vec<Vec<Stated>>,
    /// The required profiles that were not found.
    pub missing: BTreeSet<String>,
}

#[derive(Default)]
struct Gatherer {
    gathered: Gathered,
    /// Each block that has been read, by the address of its text.
    blocks: BTreeMap<usize, Stated>,
    seen: BTreeSet<String>,
    parts: u64,
}

impl Gathered {
    /// The profile `name`, which `file` has.
    pub fn of(file: &File<'_>, name: &str) -> Result<Self> {
        limits::check_op_name(name)
            .map_err(|it| file.text.locate(file.profiles[name].get(), it))?;
        let mut gatherer = Gatherer::default();
        let mut elsewhere = gatherer.add_profile(file, name)?;
        if elsewhere.is_empty() {
            return Ok(gatherer.gathered);
        }

        let texts = texts_beside(file.text);
        let files: Vec<_> = texts.iter().map(File::new).collect();
        while let Some(name) = elsewhere.pop() {
            let own = Some(file).filter(|file| file.profiles.contains_key(&name));
            match own.map_or_else(|| file_with(&name, &texts, &files), |file| Ok(Some(file)))? {
                Some(file) => elsewhere.extend(gatherer.add_profile(file, &name)?),
                None => {
                    gatherer.gathered.missing.insert(name);
                }
            }
        }
        Ok(gatherer.gathered)
    }
}

impl Gatherer {
    /// Gives the names of the required profiles that the file does not have.
    fn add_profile(&mut self, file: &File<'_>, name: &str) -> Result<Vec<String>> {
        let mut elsewhere = Vec::new();
        let mut pending = vec![name.to_owned()];
        while let Some(name) = pending.pop() {
            let Some(definition) = file.profiles.get(&name) else {
                elsewhere.push(name);
                continue;
            };
            if !self.seen.insert(name) {
                continue;
            }
            let definition: Definition<'_> = file.parse(definition)?;
            self.gathered.common.add(&Stated::version(file.api_version(&definition)?));
            for entry in definition.capabilities {
                self.add_entry(file, entry)?;
            }
            for required in definition.profiles {
                pending.push(self.read_name(file, required)?);
            }
        }
        Ok(elsewhere)
    }

    fn add_entry<'a>(&mut self, file: &File<'a>, entry: &'a RawValue) -> Result<()> {
        let names = if entry.get().starts_with('[') { file.parse(entry)? } else { vec![entry] };
        let blocks = names.into_iter().map(|name| self.block(file, name));
        let alternatives = blocks.collect::<Result<Vec<_>>>()?;
        match &alternatives[..] {
            [] => return Err(file.text.error(entry.get(), "a list of alternatives is empty")),
            [only] => self.gathered.common.add(only),
            _ => self.gathered.choices.push(alternatives),
        }
        Ok(())
    }

    fn block<'a>(&mut self, file: &File<'a>, reference: &'a RawValue) -> Result<Stated> {
        let name = self.read_name(file, reference)?;
        let Some(json) = file.blocks.get(&name) else {
            let cause = format_args!("the file's `capabilities` has no {name:?}");
            return Err(file.text.error(reference.get(), cause));
        };
        let address = json.get().as_ptr().addr();
        if let Some(stated) = self.blocks.get(&address) {
            return Ok(stated.clone());
        }
        let stated = block::read(file.text, json)?;
        self.blocks.insert(address, stated.clone());
        Ok(stated)
    }

    fn read_name<'a>(&mut self, file: &File<'a>, value: &'a RawValue) -> Result<String> {
        let name: String = file.parse(value)?;
        self.parts += 1;
        limits::check("parts of a profile", self.parts, limits::PROFILE_PARTS)
            .and_then(|()| limits::check_op_name(&name))
            .map_err(|error| file.text.locate(value.get(), error))?;
        Ok(name)
    }
}

/// The other files in the same folder that may have profiles. Any may be something else entirely.
fn texts_beside(text: &DeviceText) -> Vec<DeviceText> {
    let Some(own) = text.path() else { return Vec::new() };
    let folder = own.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths: BTreeSet<_> = entries.map(|entry| own.with_file_name(entry.file_name())).collect();
    let is_json = |path: &Path| path.extension().is_some_and(|ending| ending == "json");
    let others = paths.iter().filter(|path| *path != own && is_json(path) && path.is_file());
    let texts = others.filter_map(|path| DeviceText::read(path).ok());
    texts.filter(|text| text.text().contains("\"profiles\"")).collect()
}

/// The file that is named after a profile, or else the only one that has it.
fn file_with<'f, 'a>(
    name: &str,
    texts: &'a [DeviceText],
    files: &'f [Result<File<'a>>],
) -> Result<Option<&'f File<'a>>> {
    let is_namesake =
        |text: &DeviceText| text.path().and_then(Path::file_stem) == Some(name.as_ref());
    if let Some(text) = texts.iter().find(|text| is_namesake(text)) {
        // It is no stranger, so its faults count.
        File::new(text)?;
    }
    let having: Vec<_> =
        files.iter().flatten().filter(|it| it.profiles.contains_key(name)).collect();
    if let Some(file) = having.iter().find(|file| is_namesake(file.text)) {
        return Ok(Some(file));
    }
    match having[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        [first, second, ..] => {
            let cause = format_args!("the required profile {name} is in {} too", first.text.name());
            Err(second.text.error(second.profiles[name].get(), cause))
        }
    }
}

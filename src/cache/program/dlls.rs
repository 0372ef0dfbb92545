//! The DLLs that a Windows program imports, directly or through others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use object::Object;

use super::libraries::Libraries;
use super::locate::Locator;
use crate::error::{Error, InFile, Result};

/// Adds each DLL that the loader may choose, and the places where one may yet appear. Those that
/// come with Windows are left out.
pub(super) fn add_imported(
    program: &Path,
    locator: Locator<'_>,
    libraries: &mut Libraries,
) -> Result<()> {
    let here = locator.folder;
    let system = system_folder().and_then(|folder| here.canonical(&folder).ok());
    if program.parent() == system.as_deref() {
        return Ok(());
    }
    let mut seen = BTreeSet::new();
    let mut pending = vec![program.to_owned()];
    while let Some(importer) = pending.pop() {
        for name in imports(&here.read(&importer)?.0).in_file(&importer)? {
            if !seen.insert(name.clone()) {
                continue;
            }
            for path in places_to_try(&name, program, locator) {
                if here.is_file(&path) {
                    libraries.files.push(path.clone());
                    pending.push(path);
                    break;
                }
                libraries.watched.push((path.clone(), here.stamp(&path)));
            }
        }
    }
    Ok(())
}

/// In the loader's order.
fn places_to_try(name: &str, program: &Path, locator: Locator<'_>) -> Vec<PathBuf> {
    let mut places = vec![program.with_file_name(name)];
    if !comes_with_windows(name) {
        let folders = [".".into()].into_iter().chain(locator.surroundings.folders_in("PATH"));
        places.extend(folders.map(|folder: PathBuf| folder.join(name)));
    }
    places
}

fn comes_with_windows(name: &str) -> bool {
    let is_api_set = name.starts_with("api-ms-") || name.starts_with("ext-ms-");
    is_api_set || system_folder().is_some_and(|folder| folder.join(name).is_file())
}

fn system_folder() -> Option<PathBuf> {
    std::env::var_os("SystemRoot").map(|root| Path::new(&root).join("System32"))
}

/// In lower case. A script has none.
fn imports(file: &[u8]) -> Result<Vec<String>> {
    if !file.starts_with(b"MZ") {
        return Ok(Vec::new());
    }
    let list = || -> object::Result<_> {
        let mut names = Vec::new();
        for library in object::File::parse(file)?.import_libraries()? {
            names.push(String::from_utf8_lossy(library?.name()).to_lowercase());
        }
        Ok(names)
    };
    list().map_err(|cause| Error::unsupported(format_args!("cannot list its DLLs: {cause}")))
}

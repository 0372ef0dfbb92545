//! What `slangc` looks for when it loads a compiled module.

use std::collections::BTreeSet;

use bytes::Bytes;
use irmod_core::module::Module;
use irmod_core::{Error, Result};
use memchr::memmem;

use super::container::{AST, AST_TAG};
use super::riff::{Riff, Tag};

const SOURCE_TAG: Tag = *b"str ";
const DEBUG_PATHS_TAG: Tag = *b"Sdst";
const FOSSIL_MAGIC: &[u8] = b"\xabfossil 100";
/// The tag of an AST node that stands for another module. A pointer to the name follows.
const OTHER_MODULE: [u8; 4] = (-2i32).to_le_bytes();
/// The name of the core module, as a fossil string.
const CORE: &[u8] = b"\x04\0\0\0core\0";

const MAX_NAME_LEN: usize = 4096;

/// What `slangc` looks for when it loads a module.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Dependencies {
    /// The names that it imports. The list of sources leaves out those that were compiled already.
    pub modules: BTreeSet<String>,
    /// The paths of the files that it was compiled from.
    pub sources: BTreeSet<String>,
}

impl Dependencies {
    /// Reads them from a `.slang-module` file.
    pub fn of(file: &Bytes) -> Result<Self> {
        let mut found = Self::default();
        let mut has_ast = false;
        let unknown = || Error::unsupported("irmod cannot tell what this module imports");
        for (tag, data) in Riff::parse(file)?.root.data_chunks() {
            match tag {
                SOURCE_TAG => {
                    found.sources.insert(str::from_utf8(data).map_err(|_| unknown())?.into());
                }
                DEBUG_PATHS_TAG => found.sources.extend(debug_paths(data).ok_or_else(unknown)?),
                AST_TAG => {
                    found.modules.extend(imported_names(data).ok_or_else(unknown)?);
                    has_ast = true;
                }
                _ => {}
            }
        }
        found.modules.remove("core");
        if has_ast { Ok(found) } else { Err(unknown()) }
    }
}

/// The modules that `slangc` has to find before it loads this one, or none if irmod cannot tell.
pub(super) fn imports_of(module: &Module) -> Result<Option<BTreeSet<String>>> {
    // The core module imports nothing, and its AST is large.
    let is_core = module.header().name.as_deref() == Some("core");
    let Some(ast) = module.attachment(AST).filter(|_| !is_core) else {
        return Ok(Some(BTreeSet::new()));
    };
    let is_part_of_slang =
        |name: &str| ["core", "glsl"].contains(&name) || name.starts_with("slang/");
    let names = imported_names(ast.bytes()?);
    Ok(names.map(|names| names.into_iter().filter(|name| !is_part_of_slang(name)).collect()))
}

/// The classes of the AST change with every release, so this takes whatever looks like such a node.
fn imported_names(ast: &[u8]) -> Option<Vec<String>> {
    let number = |at: usize| Some(i32::from_le_bytes(*ast.get(at..)?.first_chunk()?));
    let name_at = |pointer: usize| {
        let start = pointer.checked_add_signed(number(pointer)? as isize)?;
        // A string has its length before it, and a zero byte after it.
        let len = usize::try_from(number(start.checked_sub(4)?)?).ok()?;
        if !(1..=MAX_NAME_LEN).contains(&len) {
            return None;
        }
        let name = ast.get(start..=start + len)?.strip_suffix(b"\0")?;
        if name.contains(&0) {
            return None;
        }
        Some(String::from_utf8_lossy(name).into_owned())
    };
    let nodes = memmem::find_iter(ast, &OTHER_MODULE).filter(|at| at % 4 == 0);
    let names: Vec<_> = nodes.filter_map(|at| name_at(at + 4)).collect();
    // Nearly every module imports the core, which shows that the node still looks as it did.
    let misses_core = memmem::find(ast, CORE).is_some() && !names.iter().any(|name| name == "core");
    (ast.starts_with(FOSSIL_MAGIC) && !misses_core).then_some(names)
}

/// After a count of bytes, each path follows its length, which is written as a UTF-8 character.
fn debug_paths(chunk: &[u8]) -> Option<Vec<String>> {
    let mut rest = str::from_utf8(chunk.get(4..)?).ok()?;
    let mut paths = Vec::new();
    while let Some(len) = rest.chars().next() {
        let (path, after) = rest[len.len_utf8()..].split_at_checked(len as usize)?;
        if !path.is_empty() {
            paths.push(path.to_owned());
        }
        rest = after;
    }
    Some(paths)
}

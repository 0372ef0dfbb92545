//! Sorting modules into families as they come.

use std::collections::BTreeMap;

use bytes::Bytes;
use irmod_core::bundle::coding::group;
use irmod_core::verify;

use super::words;
use crate::error::Result;
use crate::module::{Digest, Module};

/// The families that are still open hold about this much between them.
const OPEN_BYTES: usize = 32 << 20;
const FAMILY_MODULES: usize = group::MOST_MODULES;
/// A larger native file goes the way of other modules, which needs less memory.
const LARGEST_NATIVE_BYTES: usize = 32 << 20;
/// A larger file of no known kind gains little from others, and is stored alone.
const LARGEST_OPAQUE_BYTES: usize = 256 << 10;

/// The dialects that are coded as native files. Every irmod can import those, and each is as small
/// that way as it is as instructions. Shared packs number them in this order.
pub(in crate::store) const CODED_AS_FILES: [&str; 2] = ["dxil", "spirv"];

/// A module that is coded as its native file.
pub(super) struct File {
    pub digest: Digest,
    pub bytes: Bytes,
    /// What a reader would import from `bytes`.
    pub module: Module,
}

pub(super) enum Family {
    Files(Vec<File>),
    Modules(Vec<Module>),
}

impl Family {
    pub fn len(&self) -> usize {
        match self {
            Self::Files(files) => files.len(),
            Self::Modules(modules) => modules.len(),
        }
    }
}

/// What the members of a family have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    dialect: String,
    /// Different compilers' SPIR-V has little in common, and smaller vocabularies open sooner.
    generator: Option<u32>,
}

/// Members that wait for their families to close, each with the sum of their sizes.
#[derive(Default)]
struct Open {
    files: Vec<File>,
    modules: Vec<Module>,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Sorter {
    open: BTreeMap<Kind, Open>,
    open_bytes: usize,
    /// For the caller to take, in this order.
    pub closed: Vec<Family>,
}

impl Sorter {
    pub fn add(&mut self, module: Module) -> Result<()> {
        module.check_parts()?;
        let file = native_file(&module)?;
        let generator = file.as_ref().and_then(|file| words::generator(&file.bytes));
        let kind = Kind { dialect: module.header().dialect.clone(), generator };
        let bytes = file.as_ref().map_or_else(|| rough_bytes(&module), |file| file.bytes.len());

        let open = self.open.entry(kind.clone()).or_default();
        match file {
            Some(file) => open.files.push(file),
            None => open.modules.push(module),
        }
        open.bytes += bytes;
        self.open_bytes += bytes;
        if open.files.len() + open.modules.len() == FAMILY_MODULES {
            self.close(&kind);
        }
        while self.open_bytes >= OPEN_BYTES {
            let largest = self.open.iter().max_by_key(|(_, open)| open.bytes);
            self.close(&largest.expect("the bytes are in some family").0.clone());
        }
        Ok(())
    }

    /// The families that have not been taken yet.
    pub fn finish(mut self) -> Vec<Family> {
        while let Some(kind) = self.open.keys().next().cloned() {
            self.close(&kind);
        }
        self.closed
    }

    fn close(&mut self, kind: &Kind) {
        let Open { files, modules, bytes } = self.open.remove(kind).unwrap_or_default();
        self.open_bytes -= bytes;
        let families = [Family::Files(files), Family::Modules(modules)];
        self.closed.extend(families.into_iter().filter(|family| family.len() > 0));
    }
}

pub(super) fn rough_bytes(module: &Module) -> usize {
    module.plain_size().unwrap_or(0)
}

/// None if the module is not coded as a file, or has something that its file would not give back.
fn native_file(module: &Module) -> Result<Option<File>> {
    let digest = module.digest()?;
    if let Some(bytes) = module.opaque_bytes()? {
        let is_plain = Module::opaque(bytes.clone())?.digest()? == digest;
        let suits = is_plain && bytes.len() <= LARGEST_OPAQUE_BYTES;
        return Ok(suits.then(|| File { digest, bytes, module: module.clone() }));
    }
    let dialect = module.header().dialect.as_str();
    let has_file = CODED_AS_FILES.contains(&dialect) && module.native_digest().is_some();
    let Some(schema) = verify::built_in(dialect).filter(|_| has_file) else { return Ok(None) };
    // This fails only for another dialect of the same name, since the module has been checked.
    let Ok(bytes) = schema.export(module).map(Bytes::from) else { return Ok(None) };
    if bytes.len() > LARGEST_NATIVE_BYTES {
        return Ok(None);
    }
    // An older irmod may have known fewer ops, and the bundle should not depend on which stored it.
    let imported = match module.is_stored() {
        true => schema.import(bytes.clone()).ok(),
        false => Some(module.clone()),
    };
    let imported = imported.filter(|imported| has_same_extras(imported, module));
    Ok(imported.map(|module| File { digest, bytes, module }))
}

/// What a module has besides its instructions.
fn has_same_extras(a: &Module, b: &Module) -> bool {
    let [a_names, b_names] = [a, b].map(|module| module.attachments().map(|it| it.name()));
    a.header() == b.header() && a_names.eq(b_names)
}

//! Coding modules together, as the parts that `irmod_core::bundle::coding` decodes.
//!
//! Modules are sorted into families, each of which is coded on its own: as native files if a reader
//! can take those back to modules, and otherwise as instructions.

mod dictionary;
mod family;
mod files;
mod groups;
mod instructions;
mod member;
mod similar;
mod sorting;
mod words;

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::module::{Digest, Module};
use crate::store::options::Options;
use crate::store::sharing::map_all;
use crate::threads;
use family::CodedFamily;
pub(in crate::store) use family::{AddPart, Placed};
pub(in crate::store) use sorting::CODED_AS_FILES;
use sorting::{Family, Sorter};

/// How many families are coded at once, at most. It bounds the memory that writing takes.
const FAMILIES_AT_ONCE: usize = 4;

/// What is known of a module before it is read.
pub(in crate::store) struct Wanted<'a> {
    pub digest: Digest,
    pub dialect: &'a str,
}

/// Writes each distinct module once, and says where each went. `get` gives a module by its index in
/// `wanted`. The parts depend only on the modules and their order.
pub(in crate::store) fn write(
    wanted: &[Wanted<'_>],
    get: impl Fn(usize) -> Result<Module>,
    add: &mut AddPart<'_>,
    options: &Options,
) -> Result<HashMap<Digest, Placed>> {
    let mut seen = HashSet::default();
    let mut order: Vec<_> =
        (0..wanted.len()).filter(|&at| seen.insert(wanted[at].digest)).collect();
    order.sort_by_key(|&index| wanted[index].dialect);

    let progress = options.progress(order.len() as u64);
    let code = |family: &Family| {
        let coded = match family {
            Family::Files(files) => files::encode(files, order.len()),
            Family::Modules(modules) => instructions::encode(modules, order.len()),
        };
        progress.add(family.len() as u64);
        coded
    };
    let mut placed = HashMap::default();
    let mut write_families = |families: Vec<Family>| -> Result<()> {
        let coded: Vec<Vec<CodedFamily>> = map_all(&families, code)?;
        coded.iter().flatten().try_for_each(|family| family.write(add, &mut placed))
    };

    let mut sorter = Sorter::default();
    for &index in &order {
        sorter.add(get(index)?)?;
        if sorter.closed.len() >= threads::limit().min(FAMILIES_AT_ONCE) {
            write_families(std::mem::take(&mut sorter.closed))?;
        }
    }
    write_families(sorter.finish())?;
    Ok(placed)
}

//! Coding a family of modules of any dialect, with the codec of a compressed `.irm`.

use irmod_core::bundle::coding::Content;
use irmod_core::bundle::coding::vocabulary::tag;
use irmod_core::wire::put_number;

use super::family::{self, CodedFamily, Grouped};
use super::groups;
use super::member::Member;
use super::sorting::rough_bytes;
use crate::error::Result;
use crate::format::compress::{Coded, Effort, Vocabulary};
use crate::module::Module;
use crate::store::object;
use crate::store::sharing::map_all;

/// A module of about this many bytes has enough in common with itself, and is stored alone.
const LARGE_BYTES: usize = 256 << 10;

/// `bundle_modules` is how many there are in all families.
pub(super) fn encode(modules: &[Module], bundle_modules: usize) -> Result<Vec<CodedFamily>> {
    let (small, mut apart): (Vec<_>, _) =
        modules.iter().cloned().partition(|module| rough_bytes(module) < LARGE_BYTES);
    let is_same = |module: &Module, content| match content {
        Content::Module(copy) => object::is_same(&copy, module),
        Content::File(_) => false,
    };
    let (grouped, misfits) =
        family::of_survivors(small, |modules| in_groups(modules, bundle_modules), is_same)?;
    apart.extend(misfits);
    Ok(grouped.into_iter().chain(map_all(&apart, alone)?).collect())
}

pub(super) fn alone(module: &Module) -> Result<CodedFamily> {
    Ok(CodedFamily::Alone(module.digest()?, module.compress(Effort::Best)?))
}

fn in_groups(modules: &[Module], bundle_modules: usize) -> Result<Grouped> {
    let (vocabulary, coded) = Vocabulary::of(modules)?;
    let mut table = Vec::new();
    vocabulary.write(&mut table);
    let mut members = Vec::new();
    for (module, Coded { code, text }) in modules.iter().zip(coded) {
        let mut lens = Vec::new();
        put_number(&mut lens, code.len() as u64);
        put_number(&mut lens, text.len() as u64);
        members.push(Member { digest: module.digest()?, lens, code, rest: text });
    }
    groups::encode(tag::MODULES, &table, &members, bundle_modules)
}

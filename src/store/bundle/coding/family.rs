//! A family once it is coded: its parts, and which module is where in them.

use bytes::Bytes;
use foldhash::HashMap;
use irmod_core::bundle::coding::{Address, Content, Decoder, PartKind, Parts, mislinked};

use crate::error::Result;
use crate::module::Digest;
use crate::threads;

/// Enough for a vocabulary and for a group on each thread.
const CHECKING_CACHE_BYTES: usize = 256 << 20;

/// Where a module went.
#[derive(Clone, Copy)]
pub(in crate::store) struct Placed {
    pub address: Address,
    /// Whether the decoder must be told the digest. If not, the bundle saves its 32 bytes, and works
    /// it out on demand from what the decoder gives.
    pub needs_digest: bool,
}

/// Writes a part, and gives its number.
pub(in crate::store) type AddPart<'a> = dyn FnMut(PartKind, &[u8]) -> Result<usize> + 'a;

pub(super) enum CodedFamily {
    /// A compressed `.irm`.
    Alone(Digest, Vec<u8>),
    Grouped(Grouped),
}

pub(super) struct Grouped {
    pub vocabulary: Bytes,
    pub groups: Vec<Group>,
    pub needs_digests: bool,
}

pub(super) struct Group {
    pub frame: Bytes,
    /// Each module's index among those that the family was made of, and its digest.
    pub members: Vec<(usize, Digest)>,
}

impl CodedFamily {
    pub fn write(&self, add: &mut AddPart<'_>, placed: &mut HashMap<Digest, Placed>) -> Result<()> {
        match self {
            Self::Alone(digest, irm) => {
                let address = Address { part: add(PartKind::Module, irm)?, slot: 0 };
                placed.insert(*digest, Placed { address, needs_digest: false });
            }
            Self::Grouped(family) => {
                let vocabulary = add(PartKind::Vocabulary, &family.vocabulary)?;
                for group in &family.groups {
                    let part = add(PartKind::Group { vocabulary }, &group.frame)?;
                    for (slot, &(_, digest)) in group.members.iter().enumerate() {
                        let address = Address { part, slot };
                        placed
                            .insert(digest, Placed { address, needs_digest: family.needs_digests });
                    }
                }
            }
        }
        Ok(())
    }
}

impl Grouped {
    /// Reads each module back as any reader would. Gives the indexes of those that fail, or for which
    /// `is_right` does not hold, in order.
    pub fn misfits(&self, is_right: impl Fn(usize, Content) -> bool + Sync) -> Vec<usize> {
        let decoder = Decoder::with_cache_bytes(CHECKING_CACHE_BYTES);
        let misfits_in = |group: usize| {
            let mut misfits = Vec::new();
            for (slot, &(index, digest)) in self.groups[group].members.iter().enumerate() {
                let address = Address { part: 1 + group, slot };
                let content = decoder.get(self, address, Some(digest), String::new);
                if !content.is_ok_and(|content| is_right(index, content)) {
                    misfits.push(index);
                }
            }
            misfits
        };
        let mut misfits = threads::map(self.groups.len(), misfits_in).concat();
        misfits.sort_unstable();
        misfits
    }
}

/// The vocabulary is part 0, and the groups follow.
impl Parts for Grouped {
    fn kind(&self, part: usize) -> Result<PartKind> {
        Ok(if part == 0 { PartKind::Vocabulary } else { PartKind::Group { vocabulary: 0 } })
    }

    fn read<T>(&self, part: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        match part.checked_sub(1) {
            None => parse(self.vocabulary.clone()),
            Some(group) => parse(self.groups.get(group).ok_or_else(mislinked)?.frame.clone()),
        }
    }
}

/// Codes as many of `all` as survive it. Gives their family, if there are any, and the others.
pub(super) fn of_survivors<T: Sync>(
    mut all: Vec<T>,
    encode: impl Fn(&[T]) -> Result<Grouped>,
    is_right: impl Fn(&T, Content) -> bool + Sync,
) -> Result<(Option<CodedFamily>, Vec<T>)> {
    /// A misfit stays one whatever its company, so the second round should find none.
    const ROUNDS: usize = 3;
    let mut others = Vec::new();
    for _ in 0..ROUNDS {
        if all.is_empty() {
            break;
        }
        let family = encode(&all)?;
        let misfits = family.misfits(|index, content| is_right(&all[index], content));
        if misfits.is_empty() {
            return Ok((Some(CodedFamily::Grouped(family)), others));
        }
        for (index, item) in std::mem::take(&mut all).into_iter().enumerate() {
            if misfits.binary_search(&index).is_ok() { others.push(item) } else { all.push(item) }
        }
    }
    others.append(&mut all);
    Ok((None, others))
}

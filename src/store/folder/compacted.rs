//! The smallest form of some objects: together in a shared pack, or each compressed on its own.

use bytes::Bytes;

use crate::error::Result;
use crate::format::compress::Effort;
use crate::module::{Digest, Module};
use crate::store::pack::{self, Form, Opener};
use crate::store::sharing::map_all;
use crate::store::{object, shared_pack};
use crate::threads;

/// Each object in it has been read back.
pub(super) struct Batch {
    /// The modules of a shared pack, and its body.
    pub shared: Option<(Vec<Digest>, Vec<u8>)>,
    /// `.irm` files.
    pub separate: Vec<(Digest, Bytes)>,
}

/// An object as it is stored now.
struct Stored {
    digest: Digest,
    irm: Bytes,
    /// None if it is damaged. The damage then moves with it.
    module: Option<Module>,
}

impl Batch {
    /// `on_done` is called once for each of the `.irm` files.
    pub fn of(objects: Vec<(Digest, Bytes)>, on_done: impl Fn() + Sync) -> Result<Self> {
        let stored = map_all(&objects, |(digest, irm)| {
            let module = object::open_whole(irm.clone(), *digest);
            Ok(Stored { digest: *digest, irm: irm.clone(), module })
        })?;
        let suits = |stored: &Stored| stored.module.as_ref().is_some_and(shared_pack::suits);
        let (sharing, mut apart): (Vec<_>, Vec<_>) = stored.into_iter().partition(suits);
        let shared = share(&sharing);
        match shared {
            Some(_) => sharing.iter().for_each(|_| on_done()),
            None => apart.extend(sharing),
        }
        let separate = map_all(&apart, |stored| {
            on_done();
            Ok((stored.digest, compress(stored).unwrap_or_else(|| stored.irm.clone())))
        })?;
        Ok(Self { shared, separate })
    }
}

/// None if that is no better, or would not give the module back.
fn compress(stored: &Stored) -> Option<Bytes> {
    let module = stored.module.as_ref()?;
    let packed = Bytes::from(module.compress(Effort::Best).ok()?);
    let is_better = packed.len() < stored.irm.len()
        && object::open_whole(packed.clone(), stored.digest)
            .is_some_and(|copy| object::is_same(&copy, module));
    is_better.then_some(packed)
}

/// None if they are too few, if they gain too little to be worth decoding together, or if one would
/// not come back.
fn share(objects: &[Stored]) -> Option<(Vec<Digest>, Vec<u8>)> {
    if objects.len() < shared_pack::LEAST_MODULES {
        return None;
    }
    let with_digest = |stored: &Stored| Some((stored.digest, stored.module.clone()?));
    let modules: Vec<_> = objects.iter().map(with_digest).collect::<Option<_>>()?;
    let body = shared_pack::encode(&modules).ok()?;
    let digests: Vec<_> = modules.iter().map(|&(digest, _)| digest).collect();
    let plain_bytes: usize = modules.iter().filter_map(|(_, it)| it.plain_size().ok()).sum();
    let pays = body.len() <= plain_bytes / 2;
    (pays && gives_all_back(&digests, &body)).then_some((digests, body))
}

/// Reads each module as a get would. That checks its digest.
fn gives_all_back(digests: &[Digest], body: &[u8]) -> bool {
    let share = body.len() / digests.len();
    let shares: Vec<_> = digests.iter().copied().zip(body.chunks(share)).collect();
    let head = pack::head(0, Form::Shared, &shares);
    let pack = Opener::default().open([&head, body].concat().into());
    let is_back =
        |index: usize| pack.irm((head.len() + index * share) as u64, share as u64).is_ok();
    threads::map(digests.len(), is_back).into_iter().all(|is_back| is_back)
}

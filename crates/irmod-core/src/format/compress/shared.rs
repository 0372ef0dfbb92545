//! The codec for many small modules at once. They share one op list and one table of shapes, so
//! that equal code in different modules gives equal bytes, and no module carries either.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bytes::Bytes;
use foldhash::HashMap;

use super::decode::{self, Decoded};
use super::encode;
use super::shapes::{Shape, Shapes};
use super::streams::{Readers, Writers};
use crate::error::{Error, Result};
use crate::format::layout::Version;
use crate::format::{manifest, op_list};
use crate::limits;
use crate::module::{AttachmentSlot, Binding, Block, Digest, Identity, Manifest, Module, OpList};
use crate::module::{Shard, Source};
use crate::threads;
use crate::wire::{Reader, put_bytes, put_number};

/// The ops and the shapes of a set of modules.
pub struct Vocabulary {
    /// Those of a preset, which are numbered first and are not written.
    pub(super) preset_ops: &'static OpList,
    pub(super) ops: OpList,
    pub(super) shapes: Shapes,
}

static NO_OPS: OpList = OpList::EMPTY;

/// A module in the terms of a vocabulary, without its digest.
#[derive(Default)]
pub struct Coded<B> {
    pub code: B,
    /// Strings and attachments, which compress best apart from code.
    pub text: B,
}

impl Vocabulary {
    /// The vocabulary of sound modules, and each of them in its terms. What this form cannot hold,
    /// such as a section from a later irmod, is left out, so compare what it decodes to.
    pub fn of(modules: &[Module]) -> Result<(Self, Vec<Coded<Vec<u8>>>)> {
        let used: BTreeSet<_> =
            modules.iter().flat_map(|module| module.ops().map(|(op, _)| op)).collect();
        let used = Vec::from_iter(used);
        let own = threads::try_map(modules.len(), |index| {
            let (mut shapes, codes) = Shapes::of(&modules[index])?;
            for shape in &mut shapes.own {
                let op = modules[index].op_list().get(shape.op as usize);
                shape.op = used.binary_search(&op).expect("every op was collected") as u32;
            }
            Ok((shapes, codes))
        })?;

        let mut counts: HashMap<&Shape, u64> = HashMap::default();
        for (shapes, codes) in &own {
            codes
                .iter()
                .for_each(|&code| *counts.entry(&shapes.own[code as usize]).or_default() += 1);
        }
        let mut ranked: Vec<_> = counts.into_iter().collect();
        ranked.sort_unstable_by_key(|&(shape, count)| (Reverse(count), shape));
        let ranks: HashMap<_, _> = ranked.iter().map(|&(shape, _)| shape).zip(0..).collect();
        let (ops, _) = OpList::canonical(used.iter().map(|&op| (op, 1)));
        let shapes = Shapes::new(ranked.iter().map(|&(shape, _)| shape.clone()).collect());
        let vocabulary = Self { preset_ops: &NO_OPS, ops, shapes };

        let coded = threads::try_map(modules.len(), |index| {
            let (shapes, codes) = &own[index];
            let ranks: Vec<u32> = shapes.own.iter().map(|shape| ranks[shape]).collect();
            let codes: Vec<_> = codes.iter().map(|&code| ranks[code as usize]).collect();
            vocabulary.encode(&modules[index], &codes)
        })?;
        Ok((vocabulary, coded))
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        op_list::write_ops(out, &self.ops, Version::Two);
        self.shapes.write(out);
    }

    pub(crate) fn read(reader: &mut Reader<'_>, version: Version) -> Result<Self> {
        let ops = op_list::read_ops(reader, version)?;
        Ok(Self { shapes: Shapes::read(reader, ops.len())?, ops, preset_ops: &NO_OPS })
    }

    /// `codes` gives each instruction's shape.
    pub(super) fn encode(&self, module: &Module, codes: &[u32]) -> Result<Coded<Vec<u8>>> {
        let Coded { mut code, mut text } = Coded::<Vec<u8>>::default();
        put_number(&mut code, module.len() as u64);
        manifest::write_header(&mut text, module.header());
        put_number(&mut text, module.native_digest().is_some().into());
        let attachments =
            || module.attachments().filter_map(|attachment| Some((attachment.name()?, attachment)));
        put_number(&mut text, attachments().count() as u64);
        for (name, attachment) in attachments() {
            put_bytes(&mut text, name.as_bytes());
            put_number(&mut text, (attachment.binding() == Binding::Instructions).into());
            put_bytes(&mut text, attachment.bytes()?);
        }
        let op_count = self.preset_ops.len() + self.ops.len();
        let streams = Writers::continuing(code, text);
        let [code, text] =
            encode::instructions(module, &self.shapes, codes, op_count, streams)?.into_halves();
        Ok(Coded { code, text })
    }

    /// The module, which claims `digest` as an `.irm` would. `origin` is the name that errors give.
    pub fn decode(&self, coded: &Coded<Bytes>, digest: Digest, origin: String) -> Result<Module> {
        let (manifest, source) = self.open(coded, digest)?;
        Ok(Module::lazy(manifest, source, Some(origin)))
    }

    pub(super) fn open(
        &self,
        coded: &Coded<Bytes>,
        digest: Digest,
    ) -> Result<(Manifest, Box<dyn Source>)> {
        let (mut code, mut text) = (Reader(&coded.code), Reader(&coded.text));
        let len = code.count()?;
        let header = manifest::read_header(&mut text)?;
        let identity =
            if text.number()? == 0 { Identity::Content(digest) } else { Identity::Native(digest) };
        let count = text.count()?;
        limits::check("attachments", count as u64, limits::ATTACHMENTS)?;
        let attachment = |_| {
            let (name, is_bound) = (text.text()?, text.number()? != 0);
            let binding = if is_bound { Binding::Instructions } else { Binding::Independent };
            Ok(AttachmentSlot::new(name, binding, coded.text.slice_ref(text.bytes()?)))
        };
        let attachments: Vec<_> = (0..count).map(attachment).collect::<Result<_>>()?;
        if !attachments.is_sorted_by(|a, b| a.label < b.label) {
            return Err(Error::malformed("the attachments are out of order"));
        }
        let streams = Readers::of_halves(code, text);
        let (ops, parts) =
            decode::with_own_ops(streams, &self.shapes, len, [self.preset_ops, &self.ops])?;
        let manifest = Manifest {
            header,
            ops,
            shard_count: parts.shards.len(),
            attachments,
            identity: Some(identity),
            checksum: None,
        };
        Ok((manifest, Box::new(Whole { parts })))
    }
}

/// The source of a module that has been decoded already.
struct Whole {
    parts: Decoded,
}

impl Source for Whole {
    fn block(&self, _: &Module, index: usize) -> Result<Block> {
        Ok(self.parts.blocks[index].clone())
    }

    fn shard(&self, _: &Module, index: usize) -> Result<Shard> {
        Ok(self.parts.shards[index].clone())
    }

    fn attachment(&self, _: usize) -> Result<Bytes> {
        unreachable!("the manifest came with every attachment's bytes")
    }

    fn is_compressed(&self) -> bool {
        true
    }
}

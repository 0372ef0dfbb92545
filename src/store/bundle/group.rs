//! A group: the lengths of some coded modules, then all their code, then all their text.

use bytes::Bytes;

use crate::error::Result;
use crate::format::compress::{self, Coded, Effort, Vocabulary};
use crate::limits;
use irmod_core::wire::{Reader, put_bytes, put_number};

pub(super) type Group = Vec<Coded<Bytes>>;

/// What some groups have in common.
pub(super) struct Shared {
    pub vocabulary: Vocabulary,
    /// For zstd. It may be empty.
    pub dictionary: Vec<u8>,
}

impl Shared {
    pub fn write(&self) -> Result<Vec<u8>> {
        let [mut tables, mut dictionary] = [Vec::new(), Vec::new()];
        self.vocabulary.write(&mut tables);
        put_bytes(&mut dictionary, &self.dictionary);
        compress::pack_pieces(&[tables, dictionary], Effort::Best, &[])
    }

    pub fn read(frame: &[u8]) -> Result<Self> {
        let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
        let mut content = Reader(&content);
        let shared = Self {
            vocabulary: Vocabulary::read(&mut content)?,
            dictionary: content.bytes()?.to_vec(),
        };
        content.finish().map(|()| shared)
    }
}

pub(super) fn write(modules: &[&Coded<Vec<u8>>], dictionary: &[u8]) -> Result<Vec<u8>> {
    let [mut lens, mut code, mut text] = [const { Vec::new() }; 3];
    put_number(&mut lens, modules.len() as u64);
    for module in modules {
        put_number(&mut lens, module.code.len() as u64);
        put_number(&mut lens, module.text.len() as u64);
        code.extend_from_slice(&module.code);
        text.extend_from_slice(&module.text);
    }
    lens.append(&mut code);
    compress::pack_pieces(&[lens, text], Effort::Best, dictionary)
}

pub(super) fn read(frame: &[u8], dictionary: &[u8]) -> Result<Group> {
    let content = Bytes::from(compress::unpack_with(frame, dictionary, limits::BUNDLE_PART_BYTES)?);
    let mut reader = Reader(&content);
    let count = reader.count()?;
    limits::check("modules in a group", count as u64, super::write::FAMILY_MODULES as u64)?;
    let lens =
        (0..count).map(|_| Ok([reader.count()?, reader.count()?])).collect::<Result<Vec<_>>>()?;
    let mut column = |half: usize| {
        lens.iter()
            .map(|lens| Ok(content.slice_ref(reader.take(lens[half])?)))
            .collect::<Result<Vec<_>>>()
    };
    let modules =
        column(0)?.into_iter().zip(column(1)?).map(|(code, text)| Coded { code, text }).collect();
    reader.finish().map(|()| modules)
}

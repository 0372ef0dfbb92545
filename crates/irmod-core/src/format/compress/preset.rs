//! The form for one small shader. Alone, such a module has too little in it for zstd to learn from.
//! So the format has a *preset* for some dialects: what a bundle's modules would have shared, made
//! from typical shaders by `tools/preset`. A preset can change only with the format's version.

use std::sync::OnceLock;

use bytes::Bytes;
use foldhash::HashMap;

use super::shapes::{Shape, Shapes};
use super::zstd::Dictionary;
use super::{Coded, Effort, Vocabulary, frame};
use crate::error::{Error, Result};
use crate::format::layout::Version;
use crate::format::op_list;
use crate::module::{Digest, Manifest, Module, OpList, Source, StoredOp};
use crate::wire::{Reader, put_bytes, put_number};
use crate::{limits, threads};

/// Each is a dialect's name, a vocabulary, and a zstd dictionary for code and one for text. Files
/// store the index.
const PRESETS: [&[u8]; 2] = [include_bytes!("presets/0.bin"), include_bytes!("presets/1.bin")];

/// A larger module gains nothing by a preset, and should not be decoded whole when it is opened.
const MOST_PLAIN_BYTES: usize = 64 << 10;

struct Preset {
    vocabulary: Vocabulary,
    dictionaries: Coded<Dictionary>,
    numbers: OnceLock<Numbers>,
}

/// Only for writing.
struct Numbers {
    ops: HashMap<StoredOp<'static>, u32>,
    shapes: HashMap<&'static Shape, u32>,
}

impl Preset {
    fn get(index: usize) -> Result<&'static Self> {
        static READ: [OnceLock<Preset>; PRESETS.len()] = [const { OnceLock::new() }; _];
        let slot = READ.get(index).ok_or_else(|| Error::malformed("there is no such preset"))?;
        threads::try_get_or_race(slot, || {
            let mut reader = Reader(PRESETS[index]);
            let _dialect = reader.text()?;
            let vocabulary = Vocabulary::read(&mut reader, Version::Two)?;
            let code = Dictionary::new(reader.bytes()?);
            let text = Dictionary::new(reader.bytes()?);
            Ok(Self { vocabulary, dictionaries: Coded { code, text }, numbers: OnceLock::new() })
        })
    }

    fn numbers(&'static self) -> &'static Numbers {
        threads::get_or_race(&self.numbers, || Numbers {
            ops: self.vocabulary.ops.iter().map(|(op, _)| op).zip(0..).collect(),
            shapes: self.vocabulary.shapes.own.iter().zip(0..).collect(),
        })
    }

    /// The preset's vocabulary, and after it these.
    fn extended(&'static self, ops: OpList, shapes: Vec<Shape>) -> Vocabulary {
        let shapes = Shapes { preset: &self.vocabulary.shapes.own, own: shapes };
        Vocabulary { preset_ops: &self.vocabulary.ops, ops, shapes }
    }
}

/// The file's one section. None if the module's dialect has no preset, or the module does not suit it.
pub(crate) fn encode(module: &Module, digest: Digest, effort: Effort) -> Result<Option<Vec<u8>>> {
    let dialect = module.header().dialect.as_str();
    let index =
        PRESETS.iter().position(|preset| Reader(preset).text().is_ok_and(|it| it == dialect));
    let Some(index) = index else { return Ok(None) };
    let has_only_names = module.attachments().all(|attachment| attachment.name().is_some());
    if !has_only_names || module.plain_size()? > MOST_PLAIN_BYTES {
        return Ok(None);
    }
    let preset = Preset::get(index)?;
    let (vocabulary, codes) = extend(preset, module)?;
    let coded = vocabulary.encode(module, &codes)?;
    let mut code = Vec::new();
    op_list::write_ops(&mut code, &vocabulary.ops, Version::Two);
    vocabulary.shapes.write(&mut code);
    code.extend(coded.code);

    let mut section = digest.as_bytes().to_vec();
    put_number(&mut section, index as u64);
    put_bytes(&mut section, &frame::pack_bare(&code, effort, &preset.dictionaries.code)?);
    section.extend(frame::pack_bare(&coded.text, effort, &preset.dictionaries.text)?);
    Ok(Some(section))
}

/// The preset's vocabulary with what it lacks for this module, and each instruction's shape in that.
fn extend(preset: &'static Preset, module: &Module) -> Result<(Vocabulary, Vec<u32>)> {
    let numbers = preset.numbers();
    let mut new_ops = OpList::default();
    let mut op_numbers = Vec::new();
    for (op, _) in module.ops() {
        let add = || preset.vocabulary.ops.len() as u32 + new_ops.push(op, 0);
        op_numbers.push(numbers.ops.get(&op).copied().unwrap_or_else(add));
    }
    let (shapes, mut codes) = Shapes::of(module)?;
    let mut new_shapes = Vec::new();
    let mut shape_numbers = Vec::new();
    for mut shape in shapes.own {
        shape.op = op_numbers[shape.op as usize];
        shape_numbers.push(numbers.shapes.get(&shape).copied().unwrap_or_else(|| {
            new_shapes.push(shape);
            (preset.vocabulary.shapes.own.len() + new_shapes.len() - 1) as u32
        }));
    }
    codes.iter_mut().for_each(|code| *code = shape_numbers[*code as usize]);
    Ok((preset.extended(new_ops, new_shapes), codes))
}

pub(crate) fn decode(section: &[u8]) -> Result<(Manifest, Box<dyn Source>)> {
    let mut section = Reader(section);
    let digest = Digest::from(section.array()?);
    let preset = Preset::get(section.u32()? as usize)?;
    let code = Bytes::from(frame::unpack_bare(section.bytes()?, &preset.dictionaries.code)?);
    let text = Bytes::from(frame::unpack_bare(section.0, &preset.dictionaries.text)?);

    let mut reader = Reader(&code);
    let new_ops = op_list::read_ops(&mut reader, Version::Two)?;
    let op_count = preset.vocabulary.ops.len() + new_ops.len();
    limits::check("distinct ops", op_count as u64, limits::OPS)?;
    let new_shapes = Shapes::read(&mut reader, op_count)?.own;
    let code = code.slice_ref(reader.0);
    preset.extended(new_ops, new_shapes).open(&Coded { code, text }, digest)
}

//! A module as plain data, for serde. `docs/text.md` gives the shape.

use std::borrow::Cow;
use std::collections::HashMap;
use std::num::NonZeroU32;
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::later_fields::{self, Later};
use super::syntax::{hex_bytes, push_hex_digits};
use super::{Printer, seal};
use crate::error::{Error, Result};
use crate::module::{AttachmentSlot, Binding, Builder, Digest, Header, Identity, Inst, InstId};
use crate::module::{Label, Module, Op, Operand, StoredOp, SymbolKind};
use crate::schema::Table;
use crate::{format, limits};

#[derive(Serialize, Deserialize)]
struct Document<'a, Instructions> {
    header: Header,
    native_digest: Option<Digest>,
    seal: Option<Digest>,
    ops: Vec<OpData<'a>>,
    instructions: Instructions,
    symbols: Vec<SymbolData<'a>>,
    attachments: Attachments<'a>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Attachments<'a> {
    list: Vec<AttachmentData<'a>>,
    /// The one with no name and no tag, which holds the [`later_fields`].
    #[serde(skip)]
    for_binary_formats: Option<AttachmentData<'a>>,
}

impl Serialize for Attachments<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let last = self.for_binary_formats.as_ref().filter(|_| !serializer.is_human_readable());
        serializer.collect_seq(self.list.iter().chain(last))
    }
}

/// Part of a module, which cannot be read back.
#[derive(Serialize)]
struct Excerpt<'a> {
    header: &'a Header,
    ops: Vec<OpData<'a>>,
    instructions: Listing<'a>,
}

#[derive(Serialize, Deserialize)]
struct OpData<'a> {
    /// What the instructions call it.
    name: Cow<'a, str>,
    stable_name: Option<Cow<'a, str>>,
    id: Option<u32>,
    revision: u32,
    raw: bool,
    /// Absent if there is no reader.
    recognized: Option<bool>,
    #[serde(default)]
    signature: Later<Cow<'a, str>>,
}

#[derive(Serialize, Deserialize)]
struct InstData<'a> {
    id: u32,
    parent: Option<u32>,
    op: Cow<'a, str>,
    #[serde(rename = "type")]
    ty: Option<u32>,
    operands: Vec<OperandData<'a>>,
    native_id: Option<NonZeroU32>,
    location: Option<u32>,
    #[serde(default)]
    column: Later<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OperandData<'a> {
    Ref(u32),
    Null,
    Literal(u64),
    String(Cow<'a, str>),
    Bytes(Blob<'a>),
}

#[derive(Serialize, Deserialize)]
struct SymbolData<'a> {
    name: Name<'a>,
    kind: SymbolKind,
    target: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name<'a> {
    String(Cow<'a, str>),
    Bytes(Blob<'a>),
}

#[derive(Serialize, Deserialize)]
struct AttachmentData<'a> {
    name: Option<Cow<'a, str>>,
    /// The tag, for a section that only a later version of irmod knows.
    section: Option<[u8; 4]>,
    binding: Binding,
    bytes: Blob<'a>,
}

/// Hexadecimal digits in a format that people read, and otherwise bytes.
struct Blob<'a>(Cow<'a, [u8]>);

impl Serialize for Blob<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.collect_seq(self.0.iter());
        }
        let mut digits = String::new();
        push_hex_digits(&mut digits, &self.0);
        serializer.serialize_str(&digits)
    }
}

impl<'de> Deserialize<'de> for Blob<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = match deserializer.is_human_readable() {
            true => hex_bytes(&String::deserialize(deserializer)?),
            false => Some(Vec::deserialize(deserializer)?),
        };
        let wrong = || de::Error::custom("expected pairs of hexadecimal digits");
        Ok(Self(bytes.ok_or_else(wrong)?.into()))
    }
}

/// Instructions that are converted one by one, as they are written.
struct Listing<'a> {
    printer: &'a Printer<'a>,
    ranges: Vec<Range<u32>>,
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use ser::SerializeSeq;
        let mut list = serializer.serialize_seq(Some(self.ranges.iter().map(Range::len).sum()))?;
        for range in &self.ranges {
            let mut ancestors: Vec<Inst<'_, Op<'_>>> = Vec::new();
            for inst in self.printer.view().span(range.clone()).map_err(ser::Error::custom)? {
                while ancestors.pop_if(|ancestor| ancestor.end() <= inst.id().position()).is_some()
                {
                }
                list.serialize_element(&InstData {
                    id: inst.id().position(),
                    parent: ancestors.last().map(|parent| parent.id().position()),
                    op: self.printer.name(inst.op_index()).into(),
                    ty: inst.ty().map(|ty| ty.position()),
                    operands: inst.operands().map(OperandData::of).collect(),
                    native_id: inst.native_id(),
                    location: inst.location(),
                    column: Later(inst.source_column()),
                })?;
                ancestors.push(inst);
            }
        }
        list.end()
    }
}

impl<'a> OperandData<'a> {
    fn of(operand: Operand<'a>) -> Self {
        match operand {
            Operand::Ref(target) => Self::Ref(target.position()),
            Operand::Null => Self::Null,
            Operand::Literal(value) => Self::Literal(value),
            Operand::Bytes(bytes) => str::from_utf8(bytes)
                .map_or(Self::Bytes(Blob(bytes.into())), |text| Self::String(text.into())),
        }
    }

    fn operand(&self) -> Operand<'_> {
        match self {
            Self::Ref(target) => Operand::Ref(InstId::at(*target)),
            Self::Null => Operand::Null,
            Self::Literal(value) => Operand::Literal(*value),
            Self::String(text) => Operand::Bytes(text.as_bytes()),
            Self::Bytes(blob) => Operand::Bytes(&blob.0),
        }
    }
}

impl Printer<'_> {
    /// The whole module for serde, with the reader's names for its ops. It deserializes as a
    /// [`Module`].
    pub fn data(&self) -> Result<impl Serialize> {
        let module = self.view().module();
        module.check_parts()?;
        let symbols = module.symbols()?.into_iter().map(|symbol| SymbolData {
            name: str::from_utf8(symbol.name)
                .map_or(Name::Bytes(Blob(symbol.name.into())), |it| Name::String(it.into())),
            kind: symbol.kind,
            target: symbol.target.position(),
        });
        let attachments = module.attachments().map(|attachment| {
            Ok(AttachmentData {
                name: attachment.name().map(Cow::Borrowed),
                section: if let Label::Section(tag) = attachment.label() {
                    Some(*tag)
                } else {
                    None
                },
                binding: attachment.binding(),
                bytes: Blob(attachment.bytes()?.into()),
            })
        });
        let for_binary_formats = later_fields::pack(module)?.map(|bytes| AttachmentData {
            name: None,
            section: None,
            binding: Binding::Instructions,
            bytes: Blob(bytes.into()),
        });
        let all = 0..module.len() as u32;
        Ok(Document {
            header: module.header().clone(),
            native_digest: module.native_digest(),
            seal: seal::of(module)?,
            ops: self.op_data(),
            instructions: Listing { printer: self, ranges: vec![all] },
            symbols: symbols.collect(),
            attachments: Attachments {
                list: attachments.collect::<Result<_>>()?,
                for_binary_formats,
            },
        })
    }

    /// What [`write_symbol`](Self::write_symbol) prints, for serde.
    pub fn symbol_data(&self, name: &[u8]) -> Result<impl Serialize> {
        let roots = self.view().all_named(name)?;
        let ranges = roots.into_iter().map(|root| root.id().position()..root.end()).collect();
        let instructions = Listing { printer: self, ranges };
        Ok(Excerpt { header: self.view().module().header(), ops: self.op_data(), instructions })
    }

    fn op_data(&self) -> Vec<OpData<'_>> {
        let ops = self.view().ops().enumerate().map(|(index, (stored, op, _))| OpData {
            name: self.name(index).into(),
            stable_name: stored.name.map(Cow::Borrowed),
            id: stored.id,
            revision: stored.revision,
            raw: stored.raw,
            signature: Later(stored.signature.map(Cow::Borrowed)),
            recognized: self.has_reader().then_some(op.known().is_some()),
        });
        ops.collect()
    }
}

/// All of the module, under the stable names of its ops. It keeps its digest in any format.
impl Serialize for Module {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let printer = Printer::with_table(self, None).map_err(ser::Error::custom)?;
        printer.data().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Module {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Document::deserialize(deserializer)?.into_module().map_err(de::Error::custom)
    }
}

impl Document<'_, Vec<InstData<'_>>> {
    fn into_module(mut self) -> Result<Module> {
        let has_no_label = |it: &mut AttachmentData<'_>| it.name.is_none() && it.section.is_none();
        if let Some(fields) = self.attachments.list.pop_if(has_no_label) {
            let signatures = self.ops.iter_mut().map(|op| &mut op.signature);
            let columns = self.instructions.iter_mut().map(|inst| &mut inst.column);
            later_fields::unpack(&fields.bytes.0, signatures, columns).map_err(|_| unlabelled())?;
        }
        let refuse =
            |problem: &str, id| Error::malformed(format_args!("instruction {id} {problem}"));
        let no_ops = Table::empty(&self.header.dialect);
        let mut builder = Builder::new(&no_ops);
        *builder.header_mut() = self.header;
        let mut slots = HashMap::new();
        for OpData { name, stable_name, id, revision, raw, signature, .. } in &self.ops {
            let stable_name = stable_name.as_deref().filter(|name| !name.is_empty());
            let signature = signature.0.as_deref().filter(|signature| !signature.is_empty());
            limits::check_op_name(stable_name.unwrap_or_default())?;
            limits::check_signature(signature.unwrap_or_default())?;
            let op =
                StoredOp { name: stable_name, id: *id, revision: *revision, raw: *raw, signature };
            if slots.insert(name, builder.stored_op_slot(op)).is_some() {
                return Err(Error::malformed(format_args!("the op {name:?} is listed twice")));
            }
        }
        for (inst, id) in self.instructions.iter().zip(0..) {
            if inst.id != id || inst.parent.is_some_and(|parent| parent >= id) {
                return Err(refuse("is out of order, or comes before its parent", inst.id));
            }
            let op =
                *slots.get(&inst.op).ok_or_else(|| refuse("has an op that is not listed", id))?;
            let new =
                builder.push_slot(inst.parent.map(InstId::at), op).ty(inst.ty.map(InstId::at));
            let new = new.native_id(inst.native_id).location(inst.location).column(inst.column.0);
            new.operands(inst.operands.iter().map(OperandData::operand));
        }
        for SymbolData { name, kind, target } in &self.symbols {
            if *target as usize >= self.instructions.len() {
                return Err(refuse("has a symbol, but is not there", *target));
            }
            let name = match name {
                Name::String(text) => text.as_bytes(),
                Name::Bytes(blob) => &blob.0,
            };
            builder.symbol(name, *kind, InstId::at(*target));
        }
        let mut names = std::collections::HashSet::new();
        for AttachmentData { name, section, binding, bytes } in self.attachments.list {
            let label = match (name, section) {
                (Some(name), None) if names.insert(name.clone()) => Label::Name(name.into()),
                (None, Some(tag)) if !format::is_own_tag(&tag) => Label::Section(tag),
                _ => return Err(unlabelled()),
            };
            let bytes = bytes::Bytes::from(bytes.0.into_owned()).into();
            builder.attach_slot(AttachmentSlot { label, binding, bytes });
        }
        let module = builder.finish()?;
        if let Some(digest) = seal::open(&module, self.seal, self.native_digest)? {
            module.identity().get_or_init(|| Identity::Native(digest));
        }
        Ok(module)
    }
}

fn unlabelled() -> Error {
    Error::malformed("an attachment needs a name or a tag of its own")
}

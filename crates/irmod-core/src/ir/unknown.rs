//! A variant that this program's enum lacks.

use std::fmt;
use std::sync::Arc;

use super::label::Label;
use super::reader::Reader;
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::module::{Entry, InstId, Operand, Row};

/// A variant that the enum lacks, or that does not fit it. It is written back whole.
///
/// An enum takes one with the variant `#[irmod(unknown)] Unknown(Unknown)`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unknown(Arc<Vec<Node>>);

/// One instruction of it. They are in preorder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Node {
    op: Arc<Spelling>,
    operands: Box<[Value]>,
    descendants: u32,
    /// How many of its ancestors are in the value.
    depth: u32,
    location: Option<u32>,
    column: Option<u32>,
}

/// An op, which all its unknown instructions share.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Spelling {
    pub name: String,
    pub signature: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    Null,
    Literal(u64),
    Bytes(Box<[u8]>),
    /// The index of a node.
    Inner(u32),
    Label(Label),
}

impl Unknown {
    /// The name of the variant, such as `LoadFast`.
    pub fn name(&self) -> &str {
        let op = &self.0[0].op.name;
        op.split_once('.').map_or(op, |(_, variant)| variant)
    }

    /// The name of each field, and its operand.
    ///
    /// A label is its index. A struct, an enum or a list of other than numbers is a reference, which
    /// leads to no module; `Debug` shows what it holds.
    pub fn operands(&self) -> impl Iterator<Item = (&str, Operand<'_>)> {
        self.0[0].fields().map(|(name, value)| {
            let operand = match value {
                Value::Null => Operand::Null,
                Value::Literal(value) => Operand::Literal(*value),
                Value::Bytes(bytes) => Operand::Bytes(bytes),
                Value::Inner(index) => Operand::Ref(InstId::at(*index)),
                Value::Label(label) => Operand::Literal(label.0.into()),
            };
            (name, operand)
        })
    }

    /// Its jumps into a labelled list, for a tool that moves that list's instructions.
    pub fn labels_mut(&mut self) -> impl Iterator<Item = &mut Label> {
        let values = Arc::make_mut(&mut self.0).iter_mut().flat_map(|node| &mut node.operands);
        values.filter_map(|value| match value {
            Value::Label(label) => Some(label),
            _ => None,
        })
    }

    /// Copies the reader's scope.
    pub(super) fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        reader.spend_descendants()?;
        let (start, end) = (reader.scope.start - 1, reader.scope.end);
        let mut nodes = Vec::new();
        // Where each ancestor's descendants end.
        let mut ends: Vec<u32> = Vec::new();
        for position in start..end {
            while ends.pop_if(|end| *end == position).is_some() {}
            let entry = reader.entry_at(position)?;
            let descendants = entry.descendants();
            let fits = descendants < ends.last().unwrap_or(&end) - position;
            if !fits || entry.ty().is_some() || entry.native_id().is_some() {
                let cause = format_args!("instruction {position} is not part of a derived value");
                return Err(Error::malformed(cause));
            }
            nodes.push(Node {
                op: reader.source.spelling(entry.op()),
                operands: read_operands(entry, start..end, reader)?,
                descendants,
                depth: ends.len() as u32,
                location: entry.location(),
                column: entry.column(),
            });
            ends.push(position + 1 + descendants);
        }
        Ok(Self(nodes.into()))
    }

    pub(super) fn write(&self, writer: &mut Writer) -> Result<()> {
        let start = writer.position;
        for node in self.0.iter() {
            writer.check_nesting(node.depth.into())?;
            for value in &node.operands {
                match value {
                    Value::Null => writer.operand(Operand::Null),
                    Value::Literal(value) => writer.literal(*value),
                    Value::Bytes(bytes) => writer.bytes(bytes),
                    Value::Inner(index) => writer.operand(InstId::at(start + index).into()),
                    Value::Label(label) => writer.label(*label),
                }
            }
            let op = writer.ops.named(&node.op.name, &node.op.signature);
            let Node { descendants, location, column, .. } = *node;
            writer.add_row(Row { op, descendants, location, column, ..Row::default() });
        }
        Ok(())
    }
}

/// `own` has the positions of the whole value.
fn read_operands<'m>(
    entry: Entry<'m>,
    own: std::ops::Range<u32>,
    reader: &mut Reader<'_, 'm>,
) -> Result<Box<[Value]>> {
    let value = |operand| {
        Ok(match operand {
            Operand::Null => Value::Null,
            Operand::Literal(value) => Value::Literal(value),
            Operand::Bytes(bytes) => Value::Bytes(bytes.into()),
            // No value is its own child, so this is a jump to itself, or to the end of its own list.
            Operand::Ref(target) if target.position() == own.start => {
                reader.label_of(own.start).map_or(Value::Inner(0), Value::Label)
            }
            Operand::Ref(target) if own.contains(&target.position()) => {
                Value::Inner(target.position() - own.start)
            }
            Operand::Ref(target) => Value::Label(reader.label_of(target.position())?),
        })
    };
    entry.operands().map(value).collect()
}

impl Node {
    /// A list's operands have no names.
    fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        let names = self.op.signature.split(',').map(|field| field.split(':').next().unwrap_or(""));
        names.chain(std::iter::repeat("")).zip(&self.operands)
    }
}

/// Each instruction in preorder, as in `Instruction.Call(count: 2)`. `%1` refers to the second.
impl fmt::Debug for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, node) in self.0.iter().enumerate() {
            if index > 0 {
                write!(f, "; %{index} = ")?;
            }
            write!(f, "{}(", node.op.name.escape_debug())?;
            for (index, (name, value)) in node.fields().enumerate() {
                f.write_str(if index == 0 { "" } else { ", " })?;
                if !name.is_empty() {
                    write!(f, "{}: ", name.escape_debug())?;
                }
                match value {
                    Value::Null => f.write_str("null"),
                    Value::Literal(value) => write!(f, "{}", value.cast_signed()),
                    Value::Bytes(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
                    Value::Inner(index) => write!(f, "%{index}"),
                    Value::Label(label) => write!(f, "{label:?}"),
                }?;
            }
            f.write_str(")")?;
        }
        Ok(())
    }
}

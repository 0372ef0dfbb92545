//! Metadata, read as DXIL lays it out.

use irmod_core::Result;

use super::llvm::{Program, Value};
use super::records::metadata as code;
use crate::interface::name_from;

/// A member of a metadata node: nothing, a string, a value or another node. What is not there reads
/// as nothing.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub program: &'a Program<'a>,
    member: u64,
}

impl<'a> Node<'a> {
    /// The nodes that are listed under a name, such as `dx.resources`.
    pub fn named(program: &'a Program<'a>, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let named = program.metadata.named.iter().find(|named| named.0 == name.as_bytes());
        let ids = named.map_or(&[][..], |named| named.1);
        ids.iter().map(move |id| Self { program, member: id.saturating_add(1) })
    }

    /// Its number among the program's metadata, unless it is nothing.
    pub fn id(self) -> Option<u64> {
        self.member.checked_sub(1)
    }

    fn members(self) -> &'a [u64] {
        self.program.metadata.members(self.member).unwrap_or_default()
    }

    pub fn get(self, position: usize) -> Self {
        Self { member: self.members().get(position).copied().unwrap_or(0), ..self }
    }

    /// Its members. Any number of nodes can share a long list, so each reading is counted.
    pub fn list(self) -> Result<Vec<Self>> {
        self.program.count_copy(size_of::<Self>() * self.members().len())?;
        Ok(self.members().iter().map(|&member| Self { member, ..self }).collect())
    }

    /// In a list of pairs of a tag and a value, the value for this tag.
    pub fn tagged(self, tag: u32) -> Option<Self> {
        /// More than there are tags.
        const MOST_PAIRS: usize = 64;
        let pairs = self.members().as_chunks().0.iter().take(MOST_PAIRS);
        let mut pairs = pairs.map(|pair| pair.map(|member| Self { member, ..self }));
        pairs.find(|[own, _]| own.number() == Some(tag)).map(|[_, value]: [Self; 2]| value)
    }

    /// The lower 32 bits of an integer.
    pub fn number(self) -> Option<u32> {
        Some(self.program.scalar(self.constant()?)? as u32)
    }

    /// The number of the LLVM value that it stands for.
    pub fn value(self) -> Option<usize> {
        self.program.metadata.value(self.member)
    }

    pub fn constant(self) -> Option<Value<'a>> {
        self.program.value(None, self.value()?)
    }

    /// The LLVM type of that value.
    pub fn value_type(self) -> Option<u64> {
        let entry = self.program.metadata.entry(self.member)?;
        entry.fields.first().copied().filter(|_| entry.code == code::VALUE)
    }

    /// None for an empty string too.
    pub fn text(self) -> Result<Option<String>> {
        let entry = self.program.metadata.entry(self.member);
        let Some(string) = entry.filter(|entry| entry.code == code::STRING) else {
            return Ok(None);
        };
        self.program.count_copy(string.fields.len())?;
        Ok(name_from(&string.text(0)))
    }

    /// Its numbers and strings in braces, down to `depth` levels.
    pub fn spell(self, depth: u32) -> Result<String> {
        if let Some(number) = self.number() {
            return Ok(number.to_string());
        }
        if let Some(text) = self.text()? {
            return Ok(text);
        }
        let mut members = Vec::new();
        for member in self.list()?.into_iter().filter(|_| depth > 0) {
            members.push(member.spell(depth - 1)?);
        }
        Ok(format!("{{{}}}", members.join(", ")))
    }
}

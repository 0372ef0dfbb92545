//! What a program's metadata says of its writer and its entry points.

use foldhash::HashMap;

use super::bitstream::Record;
use super::llvm::Program;
use super::records::metadata as code;

/// The tag of the stage among an entry point's properties.
const STAGE_TAG: u64 = 8;

#[derive(Default)]
pub(super) struct Metadata<'a> {
    /// Strings, values and nodes, by their number.
    pub entries: Vec<Record<'a>>,
    pub named: Vec<(Vec<u8>, &'a [u64])>,
}

impl<'a> Metadata<'a> {
    pub fn read(&mut self, records: impl Iterator<Item = Record<'a>>) {
        let mut name = Vec::new();
        for record in records {
            match record.code {
                code::NAME => name = record.text(0),
                code::NAMED_NODE => self.named.push((std::mem::take(&mut name), record.fields)),
                code::KIND => {}
                _ => self.entries.push(record),
            }
        }
    }

    /// The members of each node that is listed under `name`.
    fn lists(&self, name: &str) -> impl Iterator<Item = &'a [u64]> {
        let named = self.named.iter().find(|named| named.0 == name.as_bytes());
        named
            .into_iter()
            .flat_map(|named| named.1)
            .filter_map(|id| self.members(id.checked_add(1)?))
    }

    /// A node refers to an entry by its number plus one, and to nothing by 0.
    fn entry(&self, member: u64) -> Option<&Record<'a>> {
        self.entries.get(usize::try_from(member.checked_sub(1)?).ok()?)
    }

    fn members(&self, member: u64) -> Option<&'a [u64]> {
        let node = self.entry(member)?;
        matches!(node.code, code::NODE | code::DISTINCT_NODE).then_some(node.fields)
    }

    fn value(&self, member: u64) -> Option<usize> {
        let entry = self.entry(member).filter(|entry| entry.code == code::VALUE)?;
        usize::try_from(*entry.fields.get(1)?).ok()
    }

    /// The compiler, in its own words, if only one had a hand in the program.
    pub fn producer(&self) -> Option<String> {
        let mut names = self.lists("llvm.ident").filter_map(|members| members.first());
        let first = names.next().filter(|&first| names.all(|other| other == first))?;
        let text = self.entry(*first).filter(|entry| entry.code == code::STRING)?.text(0);
        Some(String::from_utf8_lossy(&text).into_owned())
    }
}

impl Program<'_> {
    /// The functions that are entry points. In a library, each has its own stage.
    pub fn entry_points(&self) -> HashMap<usize, Option<u64>> {
        /// More than there are tags, so that a shared list is not read at length again and again.
        const PROPERTIES: usize = 256;
        let metadata = &self.metadata;
        let number = |member| self.scalar(self.value(None, metadata.value(member)?)?);
        let stage = |members: &[u64]| {
            let mut pairs =
                metadata.members(*members.get(4)?)?.as_chunks().0.iter().take(PROPERTIES);
            number(pairs.find(|&&[tag, _]| number(tag) == Some(STAGE_TAG))?[1])
        };
        let entry = |members: &[u64]| Some((metadata.value(*members.first()?)?, stage(members)));
        metadata.lists("dx.entryPoints").filter_map(entry).collect()
    }
}

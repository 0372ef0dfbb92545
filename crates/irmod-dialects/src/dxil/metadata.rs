//! A program's metadata: a numbered list of strings, values and nodes that refer to them.

use foldhash::HashMap;

use super::bitstream::Record;
use super::records::metadata as code;

#[derive(Default)]
pub(super) struct Metadata<'a> {
    /// Strings, values and nodes, by their number.
    pub entries: Vec<Record<'a>>,
    pub named: Vec<(Vec<u8>, &'a [u64])>,
    /// The names by which instructions attach metadata.
    pub kinds: HashMap<u64, Vec<u8>>,
}

impl<'a> Metadata<'a> {
    pub fn read(&mut self, records: impl Iterator<Item = Record<'a>>) {
        let mut name = Vec::new();
        for record in records {
            match record.code {
                code::NAME => name = record.text(0),
                code::NAMED_NODE => self.named.push((std::mem::take(&mut name), record.fields)),
                code::KIND => {
                    self.kinds.extend(record.fields.first().map(|&id| (id, record.text(1))))
                }
                _ => self.entries.push(record),
            }
        }
    }

    /// The members of each node that is listed under `name`.
    pub fn lists(&self, name: &str) -> impl Iterator<Item = &'a [u64]> {
        let named = self.named.iter().find(|named| named.0 == name.as_bytes());
        named
            .into_iter()
            .flat_map(|named| named.1)
            .filter_map(|id| self.members(id.checked_add(1)?))
    }

    /// A node refers to an entry by its number plus one, and to nothing by 0.
    pub fn entry(&self, member: u64) -> Option<&Record<'a>> {
        self.entries.get(usize::try_from(member.checked_sub(1)?).ok()?)
    }

    pub fn members(&self, member: u64) -> Option<&'a [u64]> {
        let node = self.entry(member)?;
        matches!(node.code, code::NODE | code::DISTINCT_NODE).then_some(node.fields)
    }

    pub fn value(&self, member: u64) -> Option<usize> {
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

//! What a program's metadata says of its writer and its entry points.

use foldhash::HashMap;

use super::bitstream::Record;
use super::llvm::Program;
use super::records::metadata as code;
use crate::error::Result;

/// The tag of the stage among an entry point's properties.
const STAGE_TAG: u64 = 8;

/// More than any real list or name holds, so that a shared one cannot be read at length many times.
const LIST_LEN: usize = 160;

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

pub(super) struct EntryPoint {
    /// In a library, each has its own.
    pub stage: Option<u64>,
    /// The inputs, the outputs and the patch constants, as the pipeline has to match them.
    pub interface: String,
}

impl Program<'_> {
    /// By function.
    pub fn entry_points(&self) -> Result<HashMap<usize, EntryPoint>> {
        let entry = |members: &[u64]| {
            let list = |index| self.list(members.get(index).copied().unwrap_or(0));
            let is_stage = |pair: &&[u64; 2]| self.number(pair[0]) == Some(STAGE_TAG);
            let stage =
                list(4).as_chunks().0.iter().find(is_stage).and_then(|it| self.number(it[1]));
            let signatures = list(2).iter().take(3).map(|&signature| {
                let elements = self.list(signature).iter().map(|&it| self.element(self.list(it)));
                elements.collect::<Vec<_>>().join(", ")
            });
            let interface =
                signatures.collect::<Vec<_>>().join("; ").trim_end_matches("; ").to_owned();
            self.count_copy(interface.len())?;
            let function = members.first().and_then(|&member| self.metadata.value(member));
            Ok(function.map(|function| (function, EntryPoint { stage, interface })))
        };
        self.metadata.lists("dx.entryPoints").map(entry).filter_map(Result::transpose).collect()
    }

    /// An input or an output: its semantic, its component type, and its rows and columns.
    fn element(&self, members: &[u64]) -> String {
        let member = |index| members.get(index).copied().unwrap_or(0);
        let name = self.metadata.entry(member(1)).map_or(&[][..], |name| name.fields);
        let name: String = name.iter().take(LIST_LEN).map(|&it| char::from(it as u8)).collect();
        let index = self.list(member(4)).first().and_then(|&index| self.number(index)).unwrap_or(0);
        let [ty, rows, columns] = [2, 6, 7].map(|index| self.number(member(index)).unwrap_or(0));
        format!("{name}{index} {rows}x{columns} of type {ty}")
    }

    fn list(&self, member: u64) -> &[u64] {
        let members = self.metadata.members(member).unwrap_or_default();
        &members[..members.len().min(LIST_LEN)]
    }

    fn number(&self, member: u64) -> Option<u64> {
        self.scalar(self.value(None, self.metadata.value(member)?)?)
    }
}

//! A SPIR-V file's words, with what each of them is.

use std::ops::Range;

use irmod_core::bundle::coding::words::HEADER_WORDS;

use crate::error::Result;
use crate::limits;
use crate::module::{Module, Operand};

/// The few opcodes that the encoder treats specially. They affect only the size of the result.
pub(super) mod op {
    pub const NAME: u16 = 5;
    pub const MEMBER_NAME: u16 = 6;
    pub const LINE: u16 = 8;
    pub const FUNCTION: u16 = 54;
    pub const FUNCTION_PARAMETER: u16 = 55;
    pub const VARIABLE: u16 = 59;
    pub const DECORATE: u16 = 71;
    pub const MEMBER_DECORATE: u16 = 72;

    /// Capabilities, entry points, debug names, decorations and the like, which precede all types.
    pub fn is_preamble(opcode: u16) -> bool {
        matches!(opcode, 2..=7 | 10 | 11 | 14..=17 | 71..=75 | 330..=332 | 5632 | 5633)
    }
}

const MAGIC: u32 = 0x0723_0203;
const GENERATOR_WORD: usize = 2;
pub(super) const BOUND_WORD: usize = 3;

/// The tool that wrote a SPIR-V file, whatever its version.
pub(in crate::store::bundle::coding) fn generator(file: &[u8]) -> Option<u32> {
    let header: &[_; HEADER_WORDS] = file.as_chunks().0.first_chunk()?;
    let header = header.map(u32::from_le_bytes);
    (header[0] == MAGIC).then(|| header[GENERATOR_WORD] >> 16)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Literal,
    Id,
    /// The id that the instruction defines.
    Result,
    /// The first word of a string.
    String,
    RestOfString,
}

/// The three stretches of a file, after its header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Preamble,
    /// Types, constants and variables.
    Globals,
    Functions,
}

pub(in crate::store::bundle::coding) struct Listing {
    pub(super) words: Vec<u32>,
    pub(super) roles: Vec<Role>,
    /// Where each instruction starts, and where the last one ends.
    starts: Vec<u32>,
    /// One more than the highest id.
    pub(super) id_count: usize,
    pub(super) first_global: usize,
    pub(super) first_function: usize,
}

impl Listing {
    /// `module` is what was imported from `file`, and shows which words are ids. None for a file that
    /// this coding does not suit, such as a big-endian one.
    pub fn new(module: &Module, file: &[u8]) -> Result<Option<Self>> {
        if generator(file).is_none() {
            return Ok(None);
        }
        let words: Vec<_> = file.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let mut roles = vec![Role::Literal; HEADER_WORDS];
        let mut starts = Vec::with_capacity(module.len() + 1);
        for entry in module.blocks()?.iter().flat_map(|block| block.entries()) {
            let start = roles.len();
            starts.push(start as u32);
            roles.push(Role::Literal);
            roles.extend(entry.ty().map(|_| Role::Id));
            roles.extend(entry.native_id().map(|_| Role::Result));
            entry.operands().for_each(|operand| add_roles(&mut roles, operand));
            let stated_len = words.get(start).map(|first| (first >> 16) as usize);
            if stated_len != Some(roles.len() - start) {
                return Ok(None);
            }
        }
        starts.push(roles.len() as u32);
        if 4 * roles.len() != file.len() {
            return Ok(None);
        }

        let mut listing =
            Self { words, roles, starts, id_count: 0, first_global: 0, first_function: 0 };
        let ids = listing.ids(0..listing.words.len());
        listing.id_count = ids.map(|(_, id)| id + 1).max().unwrap_or(0);
        let bound = listing.words[BOUND_WORD];
        // The encoder has tables by id, which should not be far larger than the file.
        let is_sparse = listing.id_count > (64 * listing.words.len()).max(1 << 16);
        if u64::from(bound) > limits::CODED_IDS || listing.id_count > bound as usize || is_sparse {
            return Ok(None);
        }
        listing.first_global = listing.first_from(0, |opcode| !op::is_preamble(opcode));
        listing.first_function = listing.first_from(listing.first_global, |it| it == op::FUNCTION);
        Ok(Some(listing))
    }

    /// The number of instructions.
    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn opcode(&self, inst: usize) -> u16 {
        self.words[self.starts[inst] as usize] as u16
    }

    /// The positions of an instruction's words after its first.
    pub(super) fn operands(&self, inst: usize) -> Range<usize> {
        self.starts[inst] as usize + 1..self.starts[inst + 1] as usize
    }

    /// The ids at these positions, each after its position.
    pub(super) fn ids(&self, positions: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let with_ids = positions.filter(|&at| matches!(self.roles[at], Role::Id | Role::Result));
        with_ids.map(|at| (at, self.words[at] as usize))
    }

    pub(super) fn section(&self, inst: usize) -> Section {
        if inst < self.first_global {
            Section::Preamble
        } else if inst < self.first_function {
            Section::Globals
        } else {
            Section::Functions
        }
    }

    fn first_from(&self, start: usize, is_wanted: impl Fn(u16) -> bool) -> usize {
        (start..self.len()).find(|&inst| is_wanted(self.opcode(inst))).unwrap_or(self.len())
    }
}

fn add_roles(roles: &mut Vec<Role>, operand: Operand<'_>) {
    match operand {
        Operand::Ref(_) => roles.push(Role::Id),
        Operand::Bytes(string) => {
            roles.push(Role::String);
            roles.resize(roles.len() + string.len() / 4, Role::RestOfString);
        }
        Operand::Literal(_) | Operand::Null => roles.push(Role::Literal),
    }
}

//! The first pass over Slang's instruction table: checks that its arrays agree, and finds where
//! each block of instructions starts in them.

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::limits;
use irmod_core::module::BLOCK_LEN;

use super::fossil::Ir;
use super::ids::{self, Payload};

/// A position in the arrays that instructions take from in order.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub reference: usize,
    pub literal: usize,
    pub string: usize,
}

/// A decoration that may give its parent a symbol.
pub(super) struct Decoration {
    pub id: u32,
    pub parent: u32,
    /// Where its operands are among the references.
    pub operands: std::ops::Range<usize>,
}

pub(super) struct Scan<'a> {
    pub descendants: Vec<u32>,
    pub block_starts: Vec<Cursor>,
    /// How many instructions have each ID.
    pub counts: HashMap<u32, u32>,
    pub decorations: Vec<Decoration>,
    /// Whether the known constants account for every literal.
    pub literals_fit: bool,
    /// Each string constant's position and value, if they account for every string.
    pub strings: Option<Vec<(u32, &'a [u8])>>,
}

impl<'a> Scan<'a> {
    pub fn new(ir: &Ir<'a>) -> Result<Self> {
        let len = ir.headers.len();
        limits::check("instructions", len as u64, limits::INSTRUCTIONS)?;
        if len == 0 || ir.child_counts.len() != len || ir.locations.len() != len {
            return Err(ir.error(ir.headers.as_flattened(), "the IR's arrays differ in length"));
        }
        let mut descendants = vec![0; len];
        let mut counts = HashMap::default();
        let mut block_starts = Vec::new();
        let mut decorations = Vec::new();
        let mut string_positions = Vec::new();
        let mut cursor = Cursor::default();
        // Each open ancestor, and how many of its children are still to come.
        let mut ancestors: Vec<(u32, u64)> = Vec::new();
        let not_a_tree = |position: usize| {
            ir.error(&ir.child_counts[position], "the child counts do not make one tree")
        };

        for position in 0..len {
            if position.is_multiple_of(BLOCK_LEN) {
                block_starts.push(cursor);
            }
            let (id, operand_count) = ir.header(position);
            *counts.entry(id).or_default() += 1;
            let first_operand = cursor.reference + 1;
            cursor.reference = first_operand.saturating_add(operand_count);
            if cursor.reference > ir.references.len() {
                return Err(
                    ir.error(&ir.headers[position], "there are more operands than references")
                );
            }
            match ids::payload(id) {
                Payload::None => {}
                Payload::Literal => cursor.literal += 1,
                Payload::String => {
                    cursor.string += 1;
                    string_positions.push(position as u32);
                }
            }
            match ancestors.last_mut() {
                Some(&mut (parent, ref mut remaining)) => {
                    *remaining -= 1;
                    if matches!(id, ids::EXPORT | ids::IMPORT | ids::NAME_HINT | ids::ENTRY_POINT) {
                        decorations.push(Decoration {
                            id,
                            parent,
                            operands: first_operand..cursor.reference,
                        });
                    }
                }
                None if position > 0 => return Err(not_a_tree(position)),
                None => {}
            }
            match u64::from_le_bytes(ir.child_counts[position]) {
                0 => {
                    while let Some((parent, _)) = ancestors.pop_if(|(_, remaining)| *remaining == 0)
                    {
                        descendants[parent as usize] = position as u32 - parent;
                    }
                }
                children => {
                    ancestors.push((position as u32, children));
                    limits::check("levels of nesting", ancestors.len() as u64, limits::DEPTH)
                        .map_err(|error| ir.locate(&ir.child_counts[position], error))?;
                }
            }
        }
        if let Some(&(parent, _)) = ancestors.last() {
            return Err(not_a_tree(parent as usize));
        }
        if let Some(spare) = ir.references.get(cursor.reference) {
            return Err(ir.error(spare, "there are more references than operands"));
        }
        let literals_fit = cursor.literal == ir.literals.len();
        let values = split_strings(ir)?;
        let strings_fit = string_positions.len() == values.len();
        let strings = strings_fit.then(|| string_positions.into_iter().zip(values).collect());
        Ok(Self { descendants, block_starts, counts, decorations, literals_fit, strings })
    }
}

fn split_strings<'a>(ir: &Ir<'a>) -> Result<Vec<&'a [u8]>> {
    let mismatch = |at: &[u8]| ir.error(at, "the strings' lengths do not add up to their bytes");
    let mut rest = ir.string_bytes;
    let take = |length: &[u8; 8]| {
        let len = usize::try_from(u64::from_le_bytes(*length)).ok();
        len.and_then(|len| rest.split_off(..len)).ok_or_else(|| mismatch(length))
    };
    let strings = ir.string_lengths.iter().map(take).collect::<Result<_>>()?;
    if rest.is_empty() { Ok(strings) } else { Err(mismatch(rest)) }
}

//! Hashes by which the same thing is recognised in files that give it different ids.

use super::listing::{Listing, Role, Section, op};

/// A hash of two numbers that is the same on every machine.
pub(super) fn mix(hash: u64, number: u64) -> u64 {
    let mixed = (hash.rotate_left(23) ^ number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

/// How widely an id is used.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Scope {
    /// A result or a label, or any of a library's variables.
    #[default]
    Temporary,
    /// A function's variable or parameter.
    Variable,
    /// A type, a constant, a global variable or a function.
    Global,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Definition {
    pub scope: Scope,
    /// Of its name and decorations, if it has any. Otherwise, of all that it is computed from.
    pub hash: u64,
}

pub(super) struct Contents {
    pub by_id: Vec<Definition>,
    /// For each instruction, a hash of all but the temporaries in it.
    outlines: Vec<u64>,
}

impl Contents {
    pub fn of(listing: &Listing) -> Self {
        let labels = labels(listing);
        let variable_scope = variable_scope(listing);
        let mut by_id = vec![Definition::default(); listing.id_count];
        let mut outlines = Vec::with_capacity(listing.len());
        for inst in 0..listing.len() {
            let opcode = listing.opcode(inst);
            let (mut outline, mut hash) = (opcode.into(), opcode.into());
            let mut result = None;
            for at in listing.operands(inst) {
                let word = listing.words[at];
                let operand = match listing.roles[at] {
                    Role::Result => {
                        result = Some(word as usize);
                        continue;
                    }
                    Role::Id => by_id[word as usize],
                    _ => Definition { scope: Scope::Global, hash: word.into() },
                };
                hash = mix(hash, operand.hash);
                if operand.scope != Scope::Temporary {
                    outline = mix(outline, operand.hash);
                }
            }
            outlines.push(outline);
            if let Some(id) = result {
                let hash = if labels[id] == 0 { hash } else { mix(opcode.into(), labels[id]) };
                by_id[id] = Definition { scope: scope(listing, inst, variable_scope), hash };
            }
        }
        Self { by_id, outlines }
    }

    /// A hash of an instruction's operand by what is around it.
    pub fn surroundings(&self, inst: usize, operand: usize) -> u64 {
        let around = inst.saturating_sub(1)..self.outlines.len().min(inst + 2);
        self.outlines[around].iter().copied().fold(operand as u64, mix)
    }
}

/// A shader's variables are matched with those of its permutations. A library has so many that it
/// gains more if its functions match each other, by using the same few slots.
fn variable_scope(listing: &Listing) -> Scope {
    const MOST_IN_A_SHADER: usize = 4000;
    let is_variable = |&inst: &usize| listing.opcode(inst) == op::VARIABLE;
    let count = (listing.first_function..listing.len()).filter(is_variable).count();
    if count <= MOST_IN_A_SHADER { Scope::Variable } else { Scope::Temporary }
}

fn scope(listing: &Listing, inst: usize, variable_scope: Scope) -> Scope {
    match listing.opcode(inst) {
        _ if listing.section(inst) != Section::Functions => Scope::Global,
        op::FUNCTION => Scope::Global,
        op::VARIABLE | op::FUNCTION_PARAMETER => variable_scope,
        _ => Scope::Temporary,
    }
}

/// For each id, a hash of its name and decorations, or zero.
fn labels(listing: &Listing) -> Vec<u64> {
    let mut labels = vec![0; listing.id_count];
    for inst in 0..listing.first_global {
        if matches!(listing.opcode(inst), op::NAME | op::DECORATE)
            && let [target, rest @ ..] = &listing.words[listing.operands(inst)]
            && let Some(label) = labels.get_mut(*target as usize)
        {
            *label = rest.iter().map(|&word| word.into()).fold(*label, mix);
        }
    }
    labels
}

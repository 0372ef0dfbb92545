//! Many SPIR-V files that differ as a shader's permutations do.

use irmod::{Operand, Registry};

use super::fixture_bytes;
use super::folders::Files;

pub const SHADERS: [&str; 3] =
    ["spirv/blur.comp.spv", "spirv/blur-debug.comp.spv", "spirv/cutout.frag.spv"];

const OP_CONSTANT: u32 = 43;
const BOUND_WORD: usize = 3;

pub fn words_of(file: &[u8]) -> Vec<u32> {
    file.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn file_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The file with other ids. `new_id` must give no id twice.
pub fn renumbered(file: &[u8], new_id: impl Fn(u32) -> u32) -> Vec<u32> {
    let module = Registry::new().read(file.to_vec()).unwrap();
    let mut is_id = vec![false; 5];
    for inst in module.blocks().unwrap().iter().flat_map(|block| block.entries()) {
        is_id.push(false);
        is_id.extend(inst.ty().map(|_| true));
        is_id.extend(inst.native_id().map(|_| true));
        for operand in inst.operands() {
            match operand {
                Operand::Bytes(text) => is_id.resize(is_id.len() + text.len() / 4 + 1, false),
                operand => is_id.push(matches!(operand, Operand::Ref(_))),
            }
        }
    }
    let mut words = words_of(file);
    let mut bound = 0;
    for (word, _) in words.iter_mut().zip(is_id).filter(|&(_, is_id)| is_id) {
        *word = new_id(*word);
        bound = bound.max(*word + 1);
    }
    words[BOUND_WORD] = bound;
    words
}

/// Each has a constant of its own, and gaps in its ids where other code would have been.
pub fn permutations(numbers: std::ops::Range<u32>) -> Files {
    let shader = fixture_bytes(SHADERS[0]);
    let permutation = |number: u32| {
        let gaps = [(8 + number % 5, 1 + number % 7), (30 + number % 11, 1 + number % 3)];
        let skipped = |id| gaps.iter().filter(|gap| id > gap.0).map(|gap| gap.1).sum::<u32>();
        let mut words = renumbered(&shader, |id| id + skipped(id));
        let constant = words.iter().rposition(|&word| word == 4 << 16 | OP_CONSTANT).unwrap();
        words[constant + 3] = number;
        (format!("blur{number:04}.spv"), file_of(&words))
    };
    numbers.map(permutation).collect()
}

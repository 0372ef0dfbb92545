//! The first pass over a SPIR-V module: where instructions start, how they nest, and which one
//! defines each id.

use foldhash::HashMap;
use irmod_core::module::{InstId, OpList};
use irmod_core::{Error, Result};

use super::binary::{self, Word, value};
use super::plan::{Form, Plan, Plans};

/// Set in an instruction's start if its words stay as they are.
const RAW: u32 = 1 << 31;

pub(super) struct Scan<'a> {
    words: &'a [Word],
    /// Each instruction's first word.
    starts: Vec<u32>,
    pub descendants: Vec<u32>,
    definitions: Definitions,
    pub ops: OpList,
    /// The index in `ops` for each [`op_key`].
    op_indexes: Vec<u32>,
    /// The instructions that may give a symbol.
    pub namers: Vec<u32>,
}

/// For each id, the position of its instruction plus one.
struct Definitions {
    dense: Vec<u32>,
    /// Ids that are larger than the module is long.
    sparse: HashMap<u32, u32>,
}

const FORMS: usize = 3;

fn op_key(opcode: u32, form: Form) -> usize {
    FORMS * opcode as usize + form as usize
}

impl<'a> Scan<'a> {
    pub fn new(words: &'a [Word], plans: &Plans<'_>) -> Result<Self> {
        let bound = (value(words[binary::BOUND_WORD]) as usize).min(words.len());
        let mut definitions = Definitions { dense: vec![0; bound], sparse: HashMap::default() };
        let mut starts = Vec::with_capacity(words.len() / 4);
        let mut descendants: Vec<u32> = Vec::with_capacity(words.len() / 4);
        // By `op_key`. It grows if the module has one of the few higher opcodes.
        let mut counts = vec![0; FORMS * 400];
        let mut keys = Vec::with_capacity(64);
        let mut namers = Vec::new();
        // The positions of those that are open.
        let (mut function, mut label) = (None, None);

        let mut at = binary::HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let (opcode, len) = (binary::opcode(first), binary::word_count(first));
            let Some(inst) = words.get(at..at + len).filter(|_| len > 0) else {
                return Err(bad_length(len, words.len() - at).at_offset(4 * at));
            };
            let position = starts.len() as u32;
            let form = match plans.fitting(opcode, len) {
                Some((plan, form)) if definitions.take_result(plan, inst, position) => form,
                _ => Form::Raw,
            };
            starts.push(at as u32 | if form == Form::Raw { RAW } else { 0 });
            descendants.push(0);

            let key = op_key(opcode, form);
            if key >= counts.len() {
                counts.resize(key + 1, 0);
            }
            if counts[key] == 0 {
                keys.push((opcode, form));
            }
            counts[key] += 1;

            let mut close = |open: Option<u32>, end: u32| {
                if let Some(open) = open {
                    descendants[open as usize] = end - open - 1;
                }
            };
            match opcode {
                binary::OP_FUNCTION => {
                    close(label.take(), position);
                    close(function.replace(position), position);
                }
                binary::OP_LABEL if function.is_some() => close(label.replace(position), position),
                binary::OP_FUNCTION_END => {
                    close(label.take(), position);
                    close(function.take(), position + 1);
                }
                binary::OP_NAME | binary::OP_ENTRY_POINT => namers.push(position),
                binary::OP_DECORATE
                    if inst.get(2).copied().map(value) == Some(binary::LINKAGE_ATTRIBUTES) =>
                {
                    namers.push(position);
                }
                _ => {}
            }
            at += len;
        }
        let count = |opcode| counts[op_key(opcode, Form::Current)];
        let lacks_code = count(binary::OP_ENTRY_POINT) > 0
            && count(binary::OP_FUNCTION) == 0
            && keys.iter().all(|&(_, form)| form != Form::Raw);
        if function.is_some() || lacks_code {
            let place =
                if lacks_code { "before its entry point's function" } else { "inside a function" };
            let error = Error::malformed(format_args!("the file is truncated: it ends {place}"));
            return Err(error.at_offset(4 * at));
        }

        let counted =
            |&(opcode, form)| (plans.stored_op(opcode, form), counts[op_key(opcode, form)]);
        let (ops, indexes) = OpList::canonical(keys.iter().map(counted));
        let mut op_indexes = counts;
        for (&(opcode, form), index) in keys.iter().zip(indexes) {
            op_indexes[op_key(opcode, form)] = index;
        }
        Ok(Self { words, starts, descendants, definitions, ops, op_indexes, namers })
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// An instruction's opcode, and the words after its first.
    #[inline]
    pub fn instruction(&self, position: usize) -> (u32, &'a [Word]) {
        let start = (self.starts[position] & !RAW) as usize;
        let first = self.words[start];
        (binary::opcode(first), &self.words[start + 1..start + binary::word_count(first)])
    }

    #[inline]
    pub fn is_raw(&self, position: usize) -> bool {
        self.starts[position] & RAW != 0
    }

    #[inline]
    pub fn op_index(&self, opcode: u32, form: Form) -> u32 {
        self.op_indexes[op_key(opcode, form)]
    }

    /// The instruction whose result is `id`.
    #[inline]
    pub fn definition(&self, id: Word) -> Option<InstId> {
        let Definitions { dense, sparse } = &self.definitions;
        let id = value(id);
        dense.get(id as usize).or_else(|| sparse.get(&id))?.checked_sub(1).map(InstId::at)
    }

    /// The opcode and words of the instruction whose result is `id`.
    pub fn defined_by(&self, id: Word) -> Option<(u32, &'a [Word])> {
        self.definition(id).map(|position| self.instruction(position.index()))
    }
}

impl Definitions {
    /// Notes an instruction's result, if it has one. Fails if the words do not have what `plan` expects.
    #[inline]
    fn take_result(&mut self, plan: &Plan<'_>, inst: &[Word], position: u32) -> bool {
        if !plan.has_result {
            return !plan.has_type;
        }
        let result = inst.get(1 + usize::from(plan.has_type));
        result.is_some_and(|&id| self.insert(value(id), position))
    }

    /// Fails for 0, and for an id that is already defined.
    #[inline]
    fn insert(&mut self, id: u32, position: u32) -> bool {
        let slot = match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_default(),
        };
        let is_new = *slot == 0 && id != 0;
        if is_new {
            *slot = position + 1;
        }
        is_new
    }
}

fn bad_length(len: usize, remaining: usize) -> Error {
    match len {
        0 => Error::malformed("an instruction has a word count of 0"),
        _ => Error::malformed(format_args!(
            "the file is truncated: an instruction needs {len} words, and {remaining} remain"
        )),
    }
}

//! Decoding the operands of one instruction. Whatever the grammar cannot explain stays as literal
//! words, so every instruction can be written back.

use super::binary::{self, Word, value};
use super::plan::{self, Kind, Plan, Plans};
use super::scan::Scan;
use crate::module::{BlockWriter, Operand};
use crate::schema::{EnumDef, Table};

/// Enumerants have parameters that are enumerants, but no grammar nests them deeper than this.
const MAX_DEPTH: u32 = 4;

/// The instructions of `OpenCL.std` whose last operand is a literal: the vector loads, and the
/// stores that round.
const OPENCL_LITERAL_LAST: [u32; 6] = [171, 174, 176, 178, 179, 181];

pub(super) struct Decoder<'a, 's> {
    pub scan: &'a Scan<'a>,
    pub plans: &'a Plans<'s>,
    pub out: &'a mut BlockWriter,
    /// The instruction's words after its type and result.
    pub all: &'a [Word],
    pub rest: &'a [Word],
}

// Each method returns `None` once no more can be decoded.
impl Decoder<'_, '_> {
    #[inline]
    pub fn decode(mut self, plan: Option<&Plan<'_>>) {
        if let Some(plan) = plan {
            self.operands(plan, 0);
        }
        while self.word().is_some() {}
    }

    #[inline(always)]
    fn operands(&mut self, plan: &Plan<'_>, depth: u32) -> Option<()> {
        plan.operands.iter().try_for_each(|&step| self.step(step, plan.table, depth))
    }

    #[inline(always)]
    fn step(&mut self, (kind, repeats): (Kind<'_>, bool), table: &Table, depth: u32) -> Option<()> {
        loop {
            match kind {
                Kind::Id => self.id()?,
                Kind::Word => drop(self.word()?),
                _ if self.rest.is_empty() || depth > MAX_DEPTH => return None,
                _ => self.complex(kind, table, depth)?,
            }
            if !repeats {
                return Some(());
            }
        }
    }

    fn complex(&mut self, kind: Kind<'_>, table: &Table, depth: u32) -> Option<()> {
        match kind {
            Kind::String => {
                let text;
                (text, self.rest) = binary::split_string(self.rest)?;
                self.out.operand(Operand::Bytes(text));
                Some(())
            }
            Kind::Enum(enumeration) => self.enumerant(enumeration, table, depth),
            Kind::IdThenWord => self.id().and_then(|()| self.word().map(drop)),
            Kind::Case => {
                (0..self.selector_words()?).try_for_each(|_| self.word().map(drop))?;
                self.id()
            }
            Kind::ExtendedOp => {
                let op = self.word()?;
                (0..self.extended_ids(op)?).try_for_each(|_| self.id()).and(None)
            }
            Kind::NestedOp => {
                let plan = self.plans.get(self.word()?)?;
                self.operands(plan, depth + 1).and(None)
            }
            Kind::Id | Kind::Word | Kind::Unexplained => None,
        }
    }

    fn enumerant(&mut self, enumeration: &EnumDef, table: &Table, depth: u32) -> Option<()> {
        let mut remaining = self.word()?;
        // A mask has the parameters of each of its bits, from the lowest.
        while !self.rest.is_empty() && (remaining != 0 || !enumeration.is_bits()) {
            let lowest_bit = remaining & remaining.wrapping_neg();
            let value = if enumeration.is_bits() { lowest_bit } else { remaining };
            for parameter in enumeration.enumerant(value)?.parameters() {
                self.step(plan::step(parameter, table), table, depth + 1)?;
            }
            remaining ^= value;
            if remaining == 0 {
                break;
            }
        }
        Some(())
    }

    /// How many words each case of this `OpSwitch` takes for its literal.
    fn selector_words(&self) -> Option<u32> {
        let (_, selector) = self.scan.defined_by(*self.all.first()?)?;
        match self.scan.defined_by(*selector.first()?)? {
            (binary::OP_TYPE_INT, &[_, bits, ..]) => Some(value(bits).div_ceil(32)),
            _ => None,
        }
    }

    /// How many of the remaining words are ids, for an instruction of this `OpExtInst`'s set.
    fn extended_ids(&self, op: u32) -> Option<usize> {
        let (binary::OP_EXT_INST_IMPORT, [_, name @ ..]) =
            self.scan.defined_by(*self.all.first()?)?
        else {
            return None;
        };
        let is = |prefix: &str| name.as_flattened().starts_with(prefix.as_bytes());
        if is("OpenCL.std") {
            return self.rest.len().checked_sub(usize::from(OPENCL_LITERAL_LAST.contains(&op)));
        }
        (is("GLSL.std.450") || is("NonSemantic.") || is("SPV_AMD_")).then_some(self.rest.len())
    }

    #[inline(always)]
    fn id(&mut self) -> Option<()> {
        let id = *self.rest.split_off_first()?;
        match self.scan.definition(id) {
            Some(target) => self.out.operand(Operand::Ref(target)),
            None => self.out.operand(Operand::Literal(value(id).into())),
        }
        Some(())
    }

    #[inline(always)]
    fn word(&mut self) -> Option<u32> {
        let word = value(*self.rest.split_off_first()?);
        self.out.operand(Operand::Literal(word.into()));
        Some(word)
    }
}

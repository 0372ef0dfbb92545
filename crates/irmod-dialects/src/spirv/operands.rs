//! Decoding the operands of one instruction. Whatever the grammar cannot explain stays as literal
//! words, so every instruction can be written back.

use irmod_core::module::{BlockWriter, Operand};

use super::binary::{self, Word, value};
use super::plan::{Kind, Plan, Plans, Step};
use super::scan::Scan;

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
    #[inline(always)]
    pub fn decode(mut self, plan: Option<&Plan<'_>>) {
        self.ids(plan.map_or(0, |plan| plan.leading_ids));
        if !self.rest.is_empty() {
            self.steps(plan.map_or(&[], |plan| &plan.rest));
            while self.word().is_some() {}
        }
    }

    fn steps(&mut self, steps: &[Step<'_>]) -> Option<()> {
        for step in steps {
            self.operand(step)?;
            if step.repeats {
                while self.operand(step).is_some() {}
                return None;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn operand(&mut self, step: &Step<'_>) -> Option<()> {
        // The commonest kinds come first, to spare them an indirect jump.
        if let Kind::Word = step.kind {
            return self.word().map(drop);
        }
        self.rest.first()?;
        if let Kind::Enum(enumeration) = step.kind {
            self.enumerant(step, enumeration.is_bits())
        } else {
            self.rare_operand(step.kind)
        }
    }

    #[inline(never)]
    fn rare_operand(&mut self, kind: Kind<'_>) -> Option<()> {
        match kind {
            Kind::Id => self.ids(1),
            Kind::String => {
                let text;
                (text, self.rest) = binary::split_string(self.rest)?;
                self.out.operand(Operand::Bytes(text));
            }
            Kind::IdThenWord => {
                self.ids(1);
                self.word()?;
            }
            Kind::Case => {
                (0..self.selector_words()?).try_for_each(|_| self.word().map(drop))?;
                self.ids(1);
            }
            Kind::ExtendedOp => {
                let op = self.word()?;
                self.ids(self.extended_ids(op)?);
                return None;
            }
            Kind::NestedOp => {
                let plan = self.plans.get(self.word()?)?;
                self.ids(plan.leading_ids);
                return None;
            }
            Kind::Word | Kind::Enum(_) | Kind::Unexplained => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn enumerant(&mut self, step: &Step<'_>, is_bits: bool) -> Option<()> {
        let mut value = self.word()?;
        self.rest.first()?;
        if !is_bits {
            return self.steps(step.parameters.get(value)?);
        }
        // A mask has the parameters of each of its bits, from the lowest.
        while value != 0 {
            self.steps(step.parameters.get(1 << value.trailing_zeros())?)?;
            value &= value - 1;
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

    /// Up to `count` ids. One that nothing defines stays a literal.
    #[inline(always)]
    fn ids(&mut self, count: usize) {
        let ids;
        (ids, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        for &id in ids {
            match self.scan.definition(id) {
                Some(target) => self.out.operand(Operand::Ref(target)),
                None => self.out.operand(Operand::Literal(value(id).into())),
            }
        }
    }

    #[inline(always)]
    fn word(&mut self) -> Option<u32> {
        let word = value(*self.rest.split_off_first()?);
        self.out.operand(Operand::Literal(word.into()));
        Some(word)
    }
}

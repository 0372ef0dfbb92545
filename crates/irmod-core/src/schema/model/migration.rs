//! How the ops that the next release changes carry over.

use super::packed::{Pack, pack_fields};
use crate::wire::{Reader, put_bytes};

/// What leads from one release to the next.
pub struct Migration {
    /// The index of the earlier release.
    pub release: usize,
    /// By the op's stable name. An op with no rewrite needs a hook.
    pub rules: Vec<(String, Option<Rewrite>)>,
}

pub struct Rewrite {
    /// The stable name of the new op.
    pub to: String,
    /// By operand of the new op.
    pub sources: Vec<OperandSource>,
}

/// Where an operand comes from.
#[derive(Clone, Default)]
pub struct OperandSource {
    /// An operand of the old op, by index.
    pub operand: Option<usize>,
    /// The value if there is no such operand.
    pub default: Option<Constant>,
    /// If its kind has named values, and they have changed their numbers.
    pub renumbering: Option<Renumbering>,
}

#[derive(Clone)]
pub struct Renumbering {
    pub is_bits: bool,
    /// Each old number with its new one.
    pub pairs: Vec<[u32; 2]>,
}

#[derive(Clone)]
pub enum Constant {
    Literal(u64),
    Bytes(Vec<u8>),
}

pack_fields!(Migration { release, rules });
pack_fields!(Rewrite { to, sources });
pack_fields!(OperandSource { operand, default, renumbering });
pack_fields!(Renumbering { is_bits, pairs });

impl Pack for Constant {
    fn pack(&self, out: &mut Vec<u8>) {
        match self {
            Self::Literal(bits) => (false, *bits).pack(out),
            Self::Bytes(bytes) => {
                true.pack(out);
                put_bytes(out, bytes);
            }
        }
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        match bool::unpack(from) {
            true => Self::Bytes(<&[u8]>::unpack(from).to_vec()),
            false => Self::Literal(Pack::unpack(from)),
        }
    }
}

//! The inputs and outputs of an entry point that a pipeline has to match.

use irmod_core::comparison::{Node, Notes, Signature, follow};
use irmod_core::module::{InstId, Operand};

use super::binary::{OP_DECORATE, OP_FUNCTION};

const OP_TYPE_ARRAY: u32 = 28;
const OP_MEMBER_DECORATE: u32 = 72;
const OP_GROUP_DECORATE: u32 = 74;
const OP_GROUP_MEMBER_DECORATE: u32 = 75;
const OP_DECORATE_ID: u32 = 332;
const OP_DECORATE_STRING: u32 = 5632;

const INPUT: u64 = 1;
const OUTPUT: u64 = 3;
const BUILT_IN: u64 = 11;
const LOCATION: u64 = 30;
const COMPONENT: u64 = 31;
const INDEX: u64 = 32;

/// A decoration's number, and then its parameters.
type Decoration<'a> = Vec<Operand<'a>>;

/// The storage class, type and decorations of each input and output that is not built in, in the
/// order of their locations.
pub(super) fn of<'a>(entry: Node<'a>, notes: Notes<'a, '_>) -> Signature<'a> {
    let decorations = Decorations { notes, group_uses: group_uses(entry) };
    let mut interface = Vec::new();
    for variable in (3..entry.operands().len()).filter_map(|index| follow(entry, index)) {
        let class = variable.operand(0).and_then(Operand::literal);
        if !matches!(class, Some(INPUT | OUTPUT)) {
            continue;
        }
        let own = decorations.of(variable.id());
        let block = element_type(variable);
        let of_members = block.map(|block| decorations.of_members(block)).unwrap_or_default();
        let value_of = |wanted| {
            let all = own.iter().chain(of_members.iter().map(|(_, decoration)| decoration));
            all.filter(|it| number(it) == Some(wanted)).find_map(|it| it.get(1)?.literal())
        };
        if value_of(BUILT_IN).is_some() {
            continue;
        }
        let place = (class, [LOCATION, COMPONENT, INDEX].map(value_of));
        let mut signature = vec![variable.ty().into()];
        signature.extend(own.into_iter().flatten());
        // The type shows only those decorations of its members that come from no group.
        for (member, decoration) in of_members {
            signature.push(Operand::Literal(member));
            signature.extend(decoration);
        }
        interface.push((place, signature));
    }
    interface.sort_by_key(|&(place, _)| place);
    interface.into_iter().flat_map(|(_, signature)| signature).collect()
}

/// Finds decorations, whether they are given directly or through a group.
struct Decorations<'a, 'n> {
    notes: Notes<'a, 'n>,
    group_uses: Vec<Node<'a>>,
}

impl<'a> Decorations<'a, '_> {
    /// In the order of their numbers.
    fn of(&self, target: InstId) -> Vec<Decoration<'a>> {
        let mut all = self.direct(target);
        for group_use in self.group_uses.iter().filter(|it| is_op(**it, OP_GROUP_DECORATE)) {
            if group_use.operands().skip(1).any(|it| it.target() == Some(target)) {
                all.extend(self.of_group(*group_use));
            }
        }
        all.sort_by_key(|decoration| number(decoration));
        all
    }

    /// Each with the index of its member, in that order.
    fn of_members(&self, block: InstId) -> Vec<(u64, Decoration<'a>)> {
        let mut all = Vec::new();
        for note in (self.notes)(block).into_iter().filter(|it| is_op(*it, OP_MEMBER_DECORATE)) {
            let member = note.operand(1).and_then(Operand::literal);
            all.extend(member.map(|member| (member, note.operands().skip(2).collect())));
        }
        for group_use in self.group_uses.iter().filter(|it| is_op(**it, OP_GROUP_MEMBER_DECORATE)) {
            let pairs: Vec<_> = group_use.operands().skip(1).collect();
            for pair in pairs.chunks_exact(2).filter(|pair| pair[0].target() == Some(block)) {
                let Some(member) = pair[1].literal() else { continue };
                all.extend(self.of_group(*group_use).into_iter().map(|it| (member, it)));
            }
        }
        all.sort_by_key(|(member, decoration)| (*member, number(decoration)));
        all
    }

    fn of_group(&self, group_use: Node<'a>) -> Vec<Decoration<'a>> {
        follow(group_use, 0).map(|group| self.direct(group.id())).unwrap_or_default()
    }

    fn direct(&self, target: InstId) -> Vec<Decoration<'a>> {
        let ops = [OP_DECORATE, OP_DECORATE_ID, OP_DECORATE_STRING];
        let notes = (self.notes)(target).into_iter();
        let decorations = notes.filter(|note| ops.iter().any(|&op| is_op(*note, op)));
        decorations.map(|note| note.operands().skip(1).collect()).collect()
    }
}

/// The instructions that apply a decoration group. Few modules have any.
fn group_uses(entry: Node<'_>) -> Vec<Node<'_>> {
    let is_use = |id| matches!(id, Some(OP_GROUP_DECORATE | OP_GROUP_MEMBER_DECORATE));
    if !entry.view().module().ops().any(|(op, _)| is_use(op.id)) {
        return Vec::new();
    }
    let roots = entry.view().roots().into_iter().flatten();
    let declarations = roots.take_while(|inst| !is_op(*inst, OP_FUNCTION));
    declarations.filter(|inst| is_use(inst.stored_op().id)).collect()
}

/// What a variable points to, or an element of that if it is an array, as with one per vertex.
fn element_type(variable: Node<'_>) -> Option<InstId> {
    let pointee = follow(variable.view().get(variable.ty()?).ok()?, 1)?;
    match is_op(pointee, OP_TYPE_ARRAY) {
        true => pointee.operand(0)?.target(),
        false => Some(pointee.id()),
    }
}

fn number(decoration: &[Operand<'_>]) -> Option<u64> {
    decoration.first()?.literal()
}

fn is_op(inst: Node<'_>, op: u32) -> bool {
    inst.stored_op().id == Some(op)
}

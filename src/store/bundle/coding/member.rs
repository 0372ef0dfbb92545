//! A coded module, and how some of them make a group.

use irmod_core::wire::put_number;

use crate::module::Digest;

/// The three pieces that a module adds to its group.
pub(super) struct Member {
    pub digest: Digest,
    pub lens: Vec<u8>,
    pub code: Vec<u8>,
    pub rest: Vec<u8>,
}

impl Member {
    pub fn bytes(&self) -> usize {
        self.code.len() + self.rest.len()
    }
}

/// A count and the members' lengths, then all their code, then all the rest.
pub(super) type GroupContent = [Vec<u8>; 3];

pub(super) fn group_content(members: &[Member], indexes: &[usize]) -> GroupContent {
    let [mut lens, mut code, mut rest] = GroupContent::default();
    put_number(&mut lens, indexes.len() as u64);
    for member in indexes.iter().map(|&index| &members[index]) {
        lens.extend_from_slice(&member.lens);
        code.extend_from_slice(&member.code);
        rest.extend_from_slice(&member.rest);
    }
    [lens, code, rest]
}

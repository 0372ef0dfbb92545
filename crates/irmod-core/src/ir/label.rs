//! Jumps. In a program a label is an index into a list, and in a module it is a reference.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::describe::{Class, Kind, Type};
use super::reader::{Reader, Scope, unexpected};
use super::writer::{Place, Writer};
use super::{FromIr, Ir};
use crate::error::{Error, Result};
use crate::module::Operand;
use crate::threads;

/// The target of a jump: an index into the list that is marked `#[irmod(labelled)]` in the nearest
/// struct around it that has one. The list's length stands for its end.
///
/// A module holds it as a reference. So a dump shows where it leads, and it stays right when a
/// migration adds or removes instructions. With no such list it is a plain number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

impl Label {
    /// The index, to use with the list.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Ir for Label {
    const KIND: &'static Kind = &Kind::Plain("label");
    const CLASS: Class = Class::Other;

    #[inline]
    fn write_operand(&self, writer: &mut Writer) {
        writer.label(*self);
    }
}

impl<'a> FromIr<'a> for Label {
    #[inline]
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        match operand {
            Operand::Ref(target) => reader.label_of(target.position()),
            Operand::Literal(index) if let Ok(index) = index.try_into() => Ok(Self(index)),
            _ => Err(unexpected(operand, "a label")),
        }
    }
}

/// The labels that a writer has met, until their lists have been written.
#[derive(Default)]
pub(super) struct PendingLabels {
    /// The structs with a labelled list that are being written, from the outermost.
    owners: Vec<Owner>,
    labels: Vec<(Label, Place)>,
    /// The positions of the lists' elements.
    targets: Vec<u32>,
}

struct Owner {
    /// A reference to the struct itself stands for the end of its list.
    position: u32,
    list: Option<u32>,
    first_label: usize,
    first_target: usize,
}

impl PendingLabels {
    pub fn begin(&mut self, position: u32) {
        let (first_label, first_target) = (self.labels.len(), self.targets.len());
        self.owners.push(Owner { position, list: None, first_label, first_target });
    }

    /// False if there is no list for it.
    #[inline]
    pub fn add(&mut self, label: Label, place: Place) -> bool {
        if !self.owners.is_empty() {
            self.labels.push((label, place));
        }
        !self.owners.is_empty()
    }

    pub fn expect_list_at(&mut self, position: u32) {
        self.owners.last_mut().expect("the list's owner has begun").list = Some(position);
    }

    #[inline]
    pub fn is_list_at(&self, position: u32) -> bool {
        self.owners.last().is_some_and(|owner| owner.list == Some(position))
    }

    #[inline]
    pub fn add_targets(&mut self, positions: Range<u32>) {
        self.targets.extend(positions);
    }

    /// Ends the innermost owner, which is of type `ty`, and gives each of its labels' position.
    pub fn end(&mut self, ty: &Type, mut settle: impl FnMut(Place, u32)) -> Result<()> {
        let owner = self.owners.pop().expect("it has begun");
        let targets = &self.targets[owner.first_target..];
        for (label, place) in self.labels.drain(owner.first_label..) {
            match targets.get(label.index()) {
                Some(&position) => settle(place, position),
                None if label.index() == targets.len() => settle(place, owner.position),
                None => {
                    let (name, len) = (ty.name, targets.len());
                    return Err(Error::invalid(format_args!(
                        "a `{name}` has the label {}, and its list has {len} instructions",
                        label.0
                    )));
                }
            }
        }
        self.targets.truncate(owner.first_target);
        Ok(())
    }
}

/// The list that a reader's labels point into.
#[derive(Clone)]
pub(super) struct LabelledList {
    /// That of the struct which has it.
    owner: Scope,
    /// None if it is empty.
    position: Option<u32>,
    /// The positions of its elements, once a label has needed them. Lazy fields share these.
    targets: Arc<OnceLock<Vec<u32>>>,
}

impl LabelledList {
    pub fn new(owner: Scope, list: Option<Operand<'_>>) -> Self {
        let position = list.and_then(Operand::target).map(|target| target.position());
        let position = position.filter(|position| (owner.start..owner.end).contains(position));
        Self { owner, position, targets: Arc::default() }
    }
}

impl Reader<'_, '_> {
    /// The label for a reference to `position`.
    pub(super) fn label_of(&mut self, position: u32) -> Result<Label> {
        let stray =
            || Error::malformed(format_args!("a label leads out of its list, to {position}"));
        let list = self.labelled.as_ref().ok_or_else(stray)?;
        let Some(targets) = list.targets.get() else {
            let list = list.clone();
            threads::try_get_or_race(&list.targets, || self.elements_of(&list))?;
            return self.label_of(position);
        };
        let owner = list.owner.start - 1;
        // With no element that has children, positions and indexes rise together.
        let guess = position.wrapping_sub(targets.first().copied().unwrap_or(0));
        let index = match targets.get(guess as usize) {
            Some(&target) if target == position => guess as usize,
            _ if position == owner => targets.len(),
            _ => targets.binary_search(&position).map_err(|_| stray())?,
        };
        Ok(Label(index as u32))
    }

    fn elements_of(&mut self, list: &LabelledList) -> Result<Vec<u32>> {
        let Some(list_at) = list.position else { return Ok(Vec::new()) };
        let end_of = |position: u32, descendants: u32| (position + 1).saturating_add(descendants);
        let end = end_of(list_at, self.entry_at(list_at)?.descendants()).min(list.owner.end);
        let mut targets = Vec::with_capacity((end - list_at).min(1024) as usize);
        let mut position = list_at + 1;
        while position < end {
            targets.push(position);
            position = end_of(position, self.entry_at(position)?.descendants());
        }
        Ok(targets)
    }
}

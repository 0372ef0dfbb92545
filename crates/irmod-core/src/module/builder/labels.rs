//! Referring to an instruction that is not there yet.

use super::Builder;
use crate::error::Error;
use crate::limits;
use crate::module::{InstId, StoredOp};

/// What each label is bound to. That may be the next instruction, which has yet to be pushed.
#[derive(Default)]
pub(super) struct Labels(Vec<Option<InstId>>);

impl Labels {
    /// Sends each label that is bound to one of the first `nodes` instructions through `target`.
    pub fn redirect(&mut self, nodes: usize, mut target: impl FnMut(InstId) -> InstId) {
        let bound = self.0.iter_mut().flatten().filter(|id| id.index() < nodes);
        bound.for_each(|id| *id = target(*id));
    }

    /// What an ID stands for, if it is a label that has been bound.
    fn binding(&self, id: InstId) -> Option<InstId> {
        *self.0.get(id.label_number()?)?
    }
}

impl Builder<'_> {
    /// An ID for an instruction that is to come, such as the target of a forward jump. Use it as an
    /// operand or a type, and then [`bind`](Self::bind) it or [`bind_next`](Self::bind_next).
    /// [`finish`](Self::finish) fails if it is in use and was never bound.
    ///
    /// It is no instruction itself: its [`index`](InstId::index) means nothing, and a method that is
    /// to change it, name it or give it children panics.
    ///
    /// ```
    /// use irmod_core::{Builder, Schema, text};
    ///
    /// let schema = Schema::parse(
    ///     "dialect = 'vm'\n[ops]\njump = { operands = ['to: label'] }\nwork = {}\nhalt = {}",
    /// )?;
    /// let ops = schema.latest();
    /// let mut builder = Builder::new(ops);
    /// let end = builder.label();
    /// builder.push(None, ops.op("jump")?).operand(end);
    /// builder.push(None, ops.op("work")?);
    /// builder.bind_next(end);
    /// builder.push(None, ops.op("halt")?);
    ///
    /// let expected = text::parse(".dialect vm\njump %end\nwork\n%end = halt", &schema)?;
    /// assert_eq!(builder.finish()?.digest()?, expected.digest()?);
    /// # Ok::<(), irmod_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the builder has as many labels as a module may have [instructions](limits::INSTRUCTIONS).
    pub fn label(&mut self) -> InstId {
        let number = self.labels.0.len() as u32;
        assert!(u64::from(number) < limits::INSTRUCTIONS, "the builder has too many labels");
        self.labels.0.push(None);
        InstId::label(number).owned_by(self.owners.own)
    }

    /// Makes every use of a [`label`](Self::label), earlier or later, refer to `target`.
    ///
    /// # Panics
    ///
    /// If `label` is not one of this builder's labels, or has been bound already.
    #[track_caller]
    pub fn bind(&mut self, label: InstId, target: InstId) {
        self.bind_to_node(label, self.node_of(target));
    }

    /// [Binds](Self::bind) a label to the next instruction that is added, wherever that goes.
    ///
    /// # Panics
    ///
    /// As `bind` does.
    #[track_caller]
    pub fn bind_next(&mut self, label: InstId) {
        self.bind_to_node(label, self.nodes.len() as u32);
    }

    #[track_caller]
    fn bind_to_node(&mut self, label: InstId, node: u32) {
        let number = label.label_number().filter(|_| self.owners.accepts(label));
        let Some(binding) = number.and_then(|number| self.labels.0.get_mut(number)) else {
            panic!("{label:?} is not a label of this builder");
        };
        assert!(binding.is_none(), "{label:?} is bound twice");
        *binding = Some(InstId::at(node));
    }

    /// Puts each label's instruction in its place. One that has none stays.
    pub(super) fn follow_labels(&mut self) {
        if self.labels.0.is_empty() {
            return;
        }
        let Self { labels, nodes, operands, details, .. } = self;
        let follow = |id| labels.binding(id).filter(|it| it.index() < nodes.len()).unwrap_or(id);
        operands.redirect(follow);
        for ty in details.iter_mut().filter_map(|details| details.ty.as_mut()) {
            *ty = follow(*ty);
        }
    }

    /// The error for a reference to a label with no instruction, or to an instruction that is gone.
    #[cold]
    pub(super) fn dangling(&self, user: usize, op: StoredOp<'_>, target: InstId) -> Error {
        let problem = match (target.label_number(), self.labels.binding(target)) {
            (None, _) => "is not in the module",
            (Some(_), None) => "was never bound",
            (Some(_), Some(_)) => "was bound to the next instruction, and none followed",
        };
        Error::invalid(format_args!("%{user} (`{op}`) refers to {target:?}, which {problem}"))
    }
}

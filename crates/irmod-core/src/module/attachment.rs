//! Bytes that travel with a module but are not instructions.

use std::fmt;
use std::sync::OnceLock;

use bytes::Bytes;

use super::Module;
use crate::error::Result;

/// Whether an attachment is still true once the instructions change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Binding {
    /// It is, so an edit keeps it.
    Independent,
    /// It is not, so an edit is refused.
    Instructions,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Label {
    Name(String),
    /// A section of the file that this version of irmod does not know, by its tag.
    Section([u8; 4]),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "attachment {name:?}"),
            Self::Section(tag) => write!(f, "section \"{}\"", tag.escape_ascii()),
        }
    }
}

/// An attachment whose bytes may not have been read yet.
#[derive(Clone)]
#[doc(hidden)]
pub struct AttachmentSlot {
    pub label: Label,
    pub binding: Binding,
    pub bytes: OnceLock<Bytes>,
}

impl AttachmentSlot {
    pub fn new(name: &str, binding: Binding, bytes: impl Into<Bytes>) -> Self {
        Self { label: Label::Name(name.to_owned()), binding, bytes: bytes.into().into() }
    }
}

/// One attachment of a module.
#[derive(Clone, Copy)]
pub struct Attachment<'a> {
    module: &'a Module,
    index: usize,
}

impl<'a> Attachment<'a> {
    /// The name. A section that only a later version of irmod knows is kept, and has none.
    pub fn name(self) -> Option<&'a str> {
        match self.label() {
            Label::Name(name) => Some(name),
            Label::Section(_) => None,
        }
    }

    /// Whether it survives an edit.
    pub fn binding(self) -> Binding {
        self.slot().binding
    }

    /// The content, checked on first use.
    pub fn bytes(self) -> Result<&'a [u8]> {
        self.shared_bytes().map(Bytes::as_ref)
    }

    #[doc(hidden)]
    pub fn shared_bytes(self) -> Result<&'a Bytes> {
        self.module.part(&self.slot().bytes, |source| source.attachment(self.index))
    }

    #[doc(hidden)]
    pub fn label(self) -> &'a Label {
        &self.slot().label
    }

    fn slot(self) -> &'a AttachmentSlot {
        &self.module.0.attachments[self.index]
    }

    /// A copy for another module.
    pub(crate) fn to_slot(self) -> Result<AttachmentSlot> {
        self.shared_bytes()?;
        Ok(self.slot().clone())
    }
}

impl fmt::Debug for Attachment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.label(), f)
    }
}

impl Module {
    /// Every attachment, sorted by name. Reads none of them.
    pub fn attachments(&self) -> impl ExactSizeIterator<Item = Attachment<'_>> {
        (0..self.0.attachments.len()).map(|index| Attachment { module: self, index })
    }

    /// The attachment with this name.
    pub fn attachment(&self, name: &str) -> Option<Attachment<'_>> {
        self.attachments().find(|attachment| attachment.name() == Some(name))
    }
}

//! Any file as a module, so that stores, remotes and bundles can hold it as they hold the rest.

use bytes::Bytes;

use super::{AttachmentSlot, Binding, Header, Module, OpList, Parts};
use crate::error::{Error, Result};
use crate::limits;

/// The reserved dialect of [opaque](Module::opaque) modules.
pub const OPAQUE_DIALECT: &str = "irmod.opaque";
const ATTACHMENT: &str = "bytes";

impl Module {
    /// A module that holds a file's bytes and no instructions. Its native file is those bytes.
    ///
    /// Its digest is that of its content, and not the hash of the file. So it is never taken for the
    /// module that a program with more dialects would make of the same file.
    pub fn opaque(file: impl Into<Bytes>) -> Result<Self> {
        let file = file.into();
        limits::check("bytes", file.len() as u64, limits::OPAQUE_BYTES)?;
        let parts = Parts {
            header: Header::new(OPAQUE_DIALECT),
            ops: OpList::EMPTY,
            blocks: Vec::new(),
            shards: Vec::new(),
            attachments: vec![AttachmentSlot::new(ATTACHMENT, Binding::Independent, file)],
        };
        parts.into_module()
    }

    /// Whether the module is [opaque](Self::opaque).
    pub fn is_opaque(&self) -> bool {
        self.header().dialect == OPAQUE_DIALECT
    }

    /// The file that an [opaque](Self::opaque) module holds. Any other module gives none.
    pub fn opaque_bytes(&self) -> Result<Option<Bytes>> {
        if !self.is_opaque() {
            return Ok(None);
        }
        let holds_only_a_file = self.is_empty() && self.attachments().len() == 1;
        match self.attachment(ATTACHMENT) {
            Some(attachment) if holds_only_a_file => Ok(Some(attachment.shared_bytes()?.clone())),
            _ => Err(self.blame(Error::malformed(format_args!(
                "the dialect {OPAQUE_DIALECT} is reserved for modules that hold only a file"
            )))),
        }
    }
}

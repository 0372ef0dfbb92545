//! Between a file and its module, for a caller that wants the form which a bundle does not hold.

use super::coding::Content;
use crate::error::{Error, Result};
use crate::module::{Digest, Module, OPAQUE_DIALECT};
use crate::schema::Schema;
use crate::verify::{self, NOT_LINKED};

/// The dialects that were given, besides those that are built into the program.
#[derive(Clone, Debug, Default)]
pub(super) struct Natives(Vec<Schema>);

impl Natives {
    pub fn add(&mut self, schema: Schema) {
        self.0.insert(0, schema);
    }

    /// A module that stands for no native file gives its plain `.irm`.
    #[inline]
    pub fn file(&self, content: Content) -> Result<Vec<u8>> {
        let module = match content {
            Content::File(file) => return Ok(file),
            Content::Module(module) => module,
        };
        match module.opaque_bytes()? {
            Some(bytes) => Ok(bytes.into()),
            None if module.native_digest().is_none() => module.to_plain(),
            None => self.schema(&module.header().dialect)?.export_if_linked(&module),
        }
    }

    pub fn module(&self, content: Content, dialect: &str) -> Result<Module> {
        match content {
            Content::Module(module) => Ok(module),
            Content::File(file) if dialect == OPAQUE_DIALECT => Module::opaque(file),
            Content::File(file) => self.schema(dialect)?.import(file),
        }
    }

    fn schema(&self, dialect: &str) -> Result<&Schema> {
        let given = self.0.iter().find(|schema| schema.dialect() == dialect);
        given.or_else(|| verify::built_in(dialect)).ok_or_else(|| {
            Error::unsupported(format_args!(
                "going between a module and its native file takes the dialect {dialect:?}, \
                 {NOT_LINKED}"
            ))
        })
    }
}

/// This takes no dialect.
pub(super) fn digest(content: Content, dialect: &str) -> Result<Digest> {
    match content {
        Content::Module(module) => module.digest(),
        Content::File(file) if dialect == OPAQUE_DIALECT => Module::opaque(file)?.digest(),
        Content::File(file) => Ok(Digest::of(&file)),
    }
}

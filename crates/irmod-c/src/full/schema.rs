//! A dialect with all its releases.

use irmod::{Registry, Schema};

use crate::argument::{Text, required};
use crate::bytes::irmod_string;
use crate::call::{free, give, give_handle};
use crate::status::{Result, irmod_status};

/// Every release of one dialect. Threads can share it.
#[derive(Clone)]
pub struct irmod_schema {
    pub(super) schema: Schema,
    /// The built-in dialects, and this one.
    pub(super) registry: Registry,
}

impl irmod_schema {
    fn of_own(schema: Schema) -> Result<Self> {
        let mut registry = Registry::new();
        registry.add(schema.clone());
        // A newer schema for a built-in dialect gets its native format from the registry.
        Self::within(registry, schema.dialect())
    }

    fn within(registry: Registry, dialect: &str) -> Result<Self> {
        Ok(Self { schema: registry.schema(dialect)?.clone(), registry })
    }
}

/// Reads a schema from its TOML file.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_schema_open(
    path: Text<'_>,
    out: Option<&mut *mut irmod_schema>,
) -> irmod_status {
    give_handle(out, || irmod_schema::of_own(Schema::read(path.path("path")?)?))
}

/// Reads a schema from its TOML.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_schema_parse(
    text: Text<'_>,
    out: Option<&mut *mut irmod_schema>,
) -> irmod_status {
    give_handle(out, || irmod_schema::of_own(Schema::parse(text.utf8("text")?)?))
}

/// The schema of "slang", "spirv" or "dxil".
#[unsafe(no_mangle)]
pub extern "C" fn irmod_schema_built_in(
    dialect: Text<'_>,
    out: Option<&mut *mut irmod_schema>,
) -> irmod_status {
    give_handle(out, || {
        let (registry, dialect) = (Registry::new(), dialect.utf8("dialect")?);
        if !registry.dialects().any(|known| known == dialect) {
            let known = Vec::from_iter(registry.dialects()).join(", ");
            let message =
                format!("{dialect:?} is none of the built-in dialects, which are {known}");
            return Err(irmod::Error::new(irmod::ErrorKind::NotFound, message).into());
        }
        irmod_schema::within(registry, dialect)
    })
}

/// Frees a schema.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_schema_free(schema: Option<Box<irmod_schema>>) {
    free(schema);
}

/// The TOML, as for a cache key.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_schema_text(
    schema: Option<&irmod_schema>,
    out: Option<&mut irmod_string>,
) -> irmod_status {
    give(out, || Ok(required(schema, "schema")?.schema.text().to_owned().into()))
}

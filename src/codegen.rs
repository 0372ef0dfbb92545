//! From a schema to Rust that calls this crate. `docs/codegen.md` lists what is generated.
//!
//! ```no_run
//! // build.rs
//! irmod::codegen::build("ops.toml");
//! ```
//!
//! Then [`include_ops!("ops")`](crate::include_ops) declares a module `ops`. A build script that
//! uses `irmod-schema` instead has far less to compile.

use std::path::Path;

use irmod_schema::codegen::Generator;

use crate::Result;

const GENERATOR: Generator = Generator::for_crate("::irmod");

/// For a build script: generates code from a schema, and again whenever that changes.
///
/// A mistake in the schema fails the build, with its file and line.
pub fn build(schema: impl AsRef<Path>) {
    GENERATOR.build(schema.as_ref());
}

/// The code for a schema, for those who commit it. It declares a module named after the schema's
/// file, and must be in the same folder as that file.
pub fn source(schema: impl AsRef<Path>) -> Result<String> {
    GENERATOR.source(schema.as_ref())
}

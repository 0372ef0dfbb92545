//! The name of the dialect.

pub(super) const DIALECT: &str = "spirv";

//! The schemas that `build.rs` has precompiled.

/// The schema in `schemas/NAME.toml`, with a native format if one is given.
macro_rules! built_in {
    ($name:expr $(, $format:expr)?) => {{
        static SCHEMA: std::sync::OnceLock<irmod_core::schema::Schema> = std::sync::OnceLock::new();
        SCHEMA.get_or_init(|| {
            irmod_core::schema::Schema::built_in(
                concat!("schemas/", $name, ".toml"),
                include_str!(concat!(env!("IRMOD_SCHEMAS"), "/", $name, ".toml")),
                include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".history")),
            )
            $(.with_native_format($format))?
        })
    }};
}
pub(crate) use built_in;

//! The built-in dialects that this build has.

use irmod_core::Schema;

/// The `irmod` crate does this by a constructor, which a linker need not take from a static library.
#[inline]
pub(crate) fn provide() {
    irmod_core::verify::provide_built_in(find);
}

fn find(dialect: &str) -> Option<&'static Schema> {
    match dialect {
        #[cfg(feature = "dxil")]
        "dxil" => Some(irmod_dialects::dxil::schema()),
        #[cfg(feature = "slang")]
        "slang" => Some(irmod_dialects::slang::schema()),
        #[cfg(feature = "spirv")]
        "spirv" => Some(irmod_dialects::spirv::schema()),
        _ => None,
    }
}

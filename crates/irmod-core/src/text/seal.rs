//! Telling whether someone has edited a module while it was text.
//!
//! A native digest and a bound attachment are true only of the module as it was printed. So a
//! module that has either is printed with a seal, which is the hash of its content.

use crate::error::{Error, Result};
use crate::module::{Binding, Digest, Module};

pub(super) fn of(module: &Module) -> Result<Option<Digest>> {
    let is_bound = module.attachments().any(|it| it.binding() == Binding::Instructions);
    (is_bound || module.native_digest().is_some()).then(|| module.content_digest()).transpose()
}

/// The digest of the native file that `module` still stands for. Refuses an edit that a bound
/// attachment would hide.
pub(super) fn open(
    module: &Module,
    seal: Option<Digest>,
    native: Option<Digest>,
) -> Result<Option<Digest>> {
    if (seal, native) == (None, None) || seal == Some(module.content_digest()?) {
        return Ok(native);
    }
    let Some(bound) = module.attachments().find(|it| it.binding() == Binding::Instructions) else {
        return Ok(None);
    };
    let advice = match native {
        Some(_) => "change the source and compile it again",
        None => "delete it, or bring it up to date and delete the seal",
    };
    Err(Error::invalid(format_args!(
        "the module has been edited, but its {bound:?} depends on the instructions as they were: \
         {advice}"
    )))
}

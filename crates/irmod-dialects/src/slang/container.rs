//! What a `.slang-module` holds beside its IR, and the attachments in which that is kept.

use bytes::Bytes;

use super::riff::{Riff, Tag};

/// The RIFF file, with the chunks of the IR and the AST emptied.
pub(crate) const CONTAINER: &str = "container";
/// The checked declarations. They reach the IR by mangled name, so they survive an edit.
pub(crate) const AST: &str = "ast";

// Arrays of the IR that cannot be shared out among the instructions, because an op of a later
// compiler takes from them.
pub(crate) const LITERALS: &str = "literals";
pub(super) const STRING_LENGTHS: &str = "string-lengths";
pub(crate) const STRING_BYTES: &str = "string-bytes";

pub(super) const MODULE_TAG: Tag = *b"smod";
pub(super) const IR_TAG: Tag = *b"ir  ";
pub(super) const AST_TAG: Tag = *b"ast ";

/// The first module's IR or AST, and its offset.
pub(super) fn blob<'a>(riff: &'a mut Riff, tag: &Tag) -> Option<(&'a mut Bytes, usize)> {
    riff.root.find_list(&MODULE_TAG)?.find_list(tag)?.data(tag)
}

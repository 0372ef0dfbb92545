//! Writing a bundle.

use irmod::Registry;
use irmod::bundle::Packer;
use irmod::fileset::{Exclude, FileSet};

use crate::argument::Text;
use crate::bundle::irmod_bundle;
use crate::call::call;
use crate::status::irmod_status;

/// Packs a folder as a bundle, or as a patch for `base` unless that is NULL. The file at `path` appears
/// whole or not at all.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_pack(
    folder: Text<'_>,
    base: Option<&irmod_bundle>,
    path: Text<'_>,
) -> irmod_status {
    call(|| {
        let path = path.path("path")?;
        let files = FileSet::on_disk(folder.path("folder")?, &Exclude::default().and_path(path))?;
        let mut packer = Packer::new(&Registry::new());
        if let Some(base) = base {
            packer = packer.base(base.0.clone());
        }
        packer.write(&files, path)?;
        Ok(())
    })
}

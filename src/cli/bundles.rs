//! The bundles that a command is given, and the bases of those that are patches.

use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};

use super::context::Context;
use crate::bundle::{Bundle, Outline};
use crate::error::{Error, Result};

// The option of every command that takes a patch. (Clap would print a doc comment here as help.)
#[derive(clap::Args)]
pub(super) struct BaseArg {
    /// The bundle that a patch applies to; repeat it for each earlier patch, in order
    #[arg(long = "base", value_name = "BUNDLE")]
    pub paths: Vec<PathBuf>,
}

impl Context {
    /// Opens a bundle and its patches. Patches among the other arguments can then apply to it.
    pub(super) fn open_chain<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<Option<Bundle>> {
        let mut chain: Option<Bundle> = None;
        for path in paths {
            let bundle = match &chain {
                Some(base) => base.patched(path)?,
                None => self.open_whole(path)?,
            };
            self.known_bundles().push(bundle.clone());
            chain = Some(bundle);
        }
        Ok(chain)
    }

    /// A patch is applied to its base, if that was given with `--base` or as an earlier argument.
    pub(super) fn bundle(&self, path: &Path) -> Result<Bundle> {
        let base = match Outline::read(path)?.base {
            Some(wanted) => {
                let known = self.known_bundles();
                let is_wanted = |it: &&Bundle| it.fingerprint().is_ok_and(|it| it == wanted);
                known.iter().find(is_wanted).or(known.last()).cloned()
            }
            None => None,
        };
        let bundle = base.map_or_else(|| self.open_whole(path), |base| base.patched(path))?;
        self.known_bundles().push(bundle.clone());
        Ok(bundle)
    }

    /// Splits off the patches for which no base at all was given.
    pub(super) fn without_lone_patches(&self, arguments: &[PathBuf]) -> [Vec<PathBuf>; 2] {
        let mut has_base = !self.known_bundles().is_empty();
        let (mut rest, mut patches) = (Vec::new(), Vec::new());
        for path in arguments {
            let is_bundle = Bundle::is_at(path);
            if is_bundle && !has_base && is_patch(path) {
                patches.push(path.clone());
            } else {
                has_base |= is_bundle;
                rest.push(path.clone());
            }
        }
        [rest, patches]
    }

    fn open_whole(&self, path: &Path) -> Result<Bundle> {
        self.registry.bundle_options().open(path).map_err(|error| match is_patch(path) {
            true => Error::invalid(format_args!("{}; give that with --base", error.message()))
                .in_file(path),
            false => error,
        })
    }

    fn known_bundles(&self) -> MutexGuard<'_, Vec<Bundle>> {
        self.bundles.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_patch(path: &Path) -> bool {
    Outline::read(path).is_ok_and(|outline| outline.base.is_some())
}

//! What a module needs of a release.

use irmod_core::requirements::Requirements;

pub(super) struct DxilRequirements;

impl Requirements for DxilRequirements {}

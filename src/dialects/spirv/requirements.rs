//! What a module needs of a release.

use irmod_core::requirements::Requirements;

pub(super) struct SpirvRequirements;

impl Requirements for SpirvRequirements {}

//! Bundles and patches.

#![no_main]

use irmod_fuzz::bundle;

irmod_fuzz::target!(bundle::seeds(), bundle::run);

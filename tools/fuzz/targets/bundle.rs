//! Bundles.

#![no_main]

use irmod_fuzz::store;

irmod_fuzz::target!(store::bundle_seeds(), store::bundle);

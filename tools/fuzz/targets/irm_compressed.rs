//! The compressed `.irm` form.

#![no_main]

use irmod_fuzz::{irm, seeds};

irmod_fuzz::target!(seeds::sections(irmod::Encoding::Compressed), irm::sections);

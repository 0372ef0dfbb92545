//! The plain `.irm` form.

#![no_main]

use irmod_fuzz::{irm, seeds};

irmod_fuzz::target!(seeds::sections(irmod::Encoding::Plain), irm::sections);

//! The header, section table and zstd frames of an `.irm`.

#![no_main]

use irmod_fuzz::{irm, seeds};

irmod_fuzz::target!(seeds::irm_files(), irm::head);

//! Op tables in C, Rust, Python and TableGen.

#![no_main]

use irmod_fuzz::{seeds, tables};

irmod_fuzz::target!(seeds::files("table"), tables::source_code);

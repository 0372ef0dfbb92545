//! Slang's instruction header.

#![no_main]

use irmod_fuzz::{seeds, tables};

const FILES: [&str; 3] = ["slang-ir-inst-defs.h", "next", "slang-type-system-shared.h"];

irmod_fuzz::target!(seeds::files("h"), |input| tables::upstream(input, &FILES, "next"));

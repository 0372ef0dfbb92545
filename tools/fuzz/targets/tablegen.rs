//! SPIR-V instructions in TableGen.

#![no_main]

use irmod_fuzz::{seeds, tables};

irmod_fuzz::target!(seeds::table_pairs("td"), tables::pair);

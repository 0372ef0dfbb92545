//! The SPIR-V grammar in JSON.

#![no_main]

use irmod_fuzz::{seeds, tables};

irmod_fuzz::target!(seeds::table_pairs("json"), tables::pair);

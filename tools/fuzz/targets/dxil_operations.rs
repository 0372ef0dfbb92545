//! `DxilOperations.cpp`.

#![no_main]

use irmod_fuzz::{seeds, tables};

irmod_fuzz::target!(seeds::table_pairs("cpp"), tables::pair);

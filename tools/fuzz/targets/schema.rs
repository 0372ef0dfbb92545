//! Schemas and decisions files.

#![no_main]

use irmod_fuzz::{seeds, tables};

irmod_fuzz::target!(seeds::files("toml"), tables::schema);

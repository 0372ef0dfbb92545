//! Slang's Lua tables.

#![no_main]

use irmod_fuzz::{seeds, tables};

const FILES: [&str; 5] = [
    "slang-ir-insts.lua",
    "slang-ir-insts-stable-names.lua",
    "slang-ir.h",
    "next.lua",
    "next-stable-names.lua",
];

irmod_fuzz::target!(seeds::files("lua"), |input| tables::upstream(input, &FILES, "next.lua"));

//! SPIR-V modules.

#![no_main]

use irmod_fuzz::{modules, seeds};

irmod_fuzz::target!(seeds::spirv(), modules::native);

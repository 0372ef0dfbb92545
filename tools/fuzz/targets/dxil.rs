//! DXIL containers.

#![no_main]

use irmod_fuzz::{modules, seeds};

irmod_fuzz::target!(seeds::files("dxil"), modules::native);

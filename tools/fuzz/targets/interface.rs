//! The interfaces of two shaders, and the gate between them.

#![no_main]

use irmod_fuzz::{modules, seeds};

irmod_fuzz::target!(seeds::shader_pairs(), modules::interfaces);

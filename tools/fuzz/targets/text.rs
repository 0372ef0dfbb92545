//! The text form.

#![no_main]

use irmod_fuzz::{modules, seeds};

irmod_fuzz::target!(seeds::texts(), modules::text);

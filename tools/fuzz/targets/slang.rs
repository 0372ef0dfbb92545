//! Slang modules and archives.

#![no_main]

use irmod_fuzz::{modules, seeds};

irmod_fuzz::target!(seeds::slang(), modules::native);

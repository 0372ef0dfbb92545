//! A store's shortcuts, and its log of usage.

#![no_main]

use irmod_fuzz::cache;

irmod_fuzz::target!(cache::hint_seeds(), cache::hints);

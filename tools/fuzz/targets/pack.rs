//! The pack files of a store.

#![no_main]

use irmod_fuzz::store;

irmod_fuzz::target!(store::pack_seeds(), store::pack);

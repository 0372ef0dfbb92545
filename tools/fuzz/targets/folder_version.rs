//! The listings of a folder version.

#![no_main]

use irmod_fuzz::remote;

irmod_fuzz::target!(remote::listing_seeds(), remote::listings);

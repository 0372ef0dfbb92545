//! The records of a remote.

#![no_main]

use irmod_fuzz::remote;

irmod_fuzz::target!(remote::record_seeds(), remote::records);

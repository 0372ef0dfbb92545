//! The decoder of derived types, on the plain `.irm` form.

#![no_main]

use irmod_fuzz::derived;

irmod_fuzz::target!(derived::seeds(), derived::read);

//! Whether one release can read what another wrote.

pub mod table;

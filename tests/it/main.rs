//! The integration tests, as one binary so that they link once.

#![cfg(feature = "cli")]

mod bundles;
mod check;
mod commands;
mod damage;
mod derive;
mod derive_schema;
mod docs;
mod dxil;
mod edges;
mod editing;
mod filesets;
mod frozen;
mod frozen_2;
mod guide;
mod hooks;
mod interface;
mod kinds;
mod labels;
#[cfg(target_os = "linux")]
mod limits;
mod loading;
mod migration;
mod module_diff;
mod platforms;
mod presets;
mod review;
mod round_trip;
mod run;
mod signatures;
mod slang;
mod spirv;
mod store;
mod support;
mod tables;
mod tally;
mod text;
mod tour;
mod typed;

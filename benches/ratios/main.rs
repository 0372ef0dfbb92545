//! Every figure in the docs, each as a ratio to a peer measured in the same run.
//!
//! `cargo bench -- FILTER` runs the groups whose names contain `FILTER`. `cargo bench -- --write`
//! runs them all, and rewrites the tables and the chart.

mod bundles;
mod c_library;
mod chart;
mod checks;
mod commands;
mod compile;
mod corpus;
mod derived;
mod folders;
mod formats;
mod gate;
mod jobs;
mod memory;
mod own_ir;
mod page;
mod peers;
mod report;
mod store;
mod tables;

use corpus::Corpus;
use report::Report;

type Group = (&'static str, &'static str, fn(&Corpus, &mut Report));

/// Each group's name, its heading in the page, and what measures it.
const GROUPS: &[Group] = &[
    ("read", "Reading", formats::read),
    ("convert", "Converting", formats::convert),
    ("compress", "Compressing", formats::compress),
    ("commands", "Commands, as whole processes", commands::against_peers),
    ("tenfold", "Commands, at ten times the size", commands::at_ten_times_the_size),
    ("derive", "Your own types, by the derive", derived::measure),
    ("own-ir", "Your own IR, by a schema", own_ir::measure),
    ("tables", "Checking a release", tables::diff),
    ("modules-check", "Checking modules", checks::check),
    ("modules-diff", "Comparing modules", checks::diff),
    ("modules-gate", "The gate on shaders' interfaces", gate::measure),
    ("store-get", "Getting from the store", store::get),
    ("store-put", "Putting in the store", store::put),
    ("store-folders", "A folder as a version", folders::put),
    ("store-scale", "A large store", store::scale),
    ("store-bundles", "Bundles", bundles::measure),
    ("c-library", "From C", c_library::get),
    ("run", "The compile cache", compile::cache),
];

fn main() {
    irmod::threads::set_limit(std::num::NonZeroUsize::MIN);
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if memory::serve(&arguments) || derived::serve(&arguments) {
        return;
    }
    let filters: Vec<_> = arguments.iter().filter(|argument| !argument.starts_with("--")).collect();
    let corpus = Corpus::find();
    let mut reports = Vec::new();
    for &(name, heading, run) in GROUPS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter.as_str())) {
            // Writing back what earlier groups left would slow this one.
            #[cfg(unix)]
            rustix::fs::sync();
            let mut report = Report::start(heading);
            run(&corpus, &mut report);
            reports.push(report);
        }
    }
    if arguments.iter().any(|argument| argument == "--write") {
        assert!(filters.is_empty() && corpus.is_real(), "--write needs IRMOD_CORPUS and no filter");
        page::write(&reports);
    }
}

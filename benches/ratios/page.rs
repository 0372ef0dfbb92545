//! Rewriting the tables of `docs/performance.md`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::report::{Report, TABLE_HEAD};

const START: &str = "<!-- The benchmark writes from here -->\n";
const END: &str = "<!-- to here. -->\n";

pub fn write(reports: &[Report]) {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let page = fs::read_to_string(docs.join("performance.md")).unwrap();
    let (before, rest) = page.split_once(START).expect("the start marker");
    let (_, after) = rest.split_once(END).expect("the end marker");
    let mut tables = String::new();
    for report in reports {
        writeln!(tables, "\n### {}\n\n{TABLE_HEAD}", report.heading).unwrap();
        report.rows.iter().for_each(|row| writeln!(tables, "{row}").unwrap());
    }
    fs::write(docs.join("performance.md"), [before, START, &tables, "\n", END, after].concat())
        .unwrap();
}

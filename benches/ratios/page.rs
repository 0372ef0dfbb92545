//! Rewriting the tables of `docs/performance.md` and `docs/measurements.md`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use crate::chart;
use crate::jobs::SECTIONS;
use crate::report::{Report, Row, TABLE_HEAD};

const START: &str = "<!-- The benchmark writes from here -->\n";
const END: &str = "<!-- to here. -->\n";

pub fn write(reports: &[Report]) {
    let mut jobs = Vec::new();
    let mut tables = String::new();
    for (heading, section) in SECTIONS {
        writeln!(tables, "\n## {heading}\n\n{TABLE_HEAD}").unwrap();
        for job in *section {
            let row = job.against_best_peer(reports);
            writeln!(tables, "{}", Row { work: job.label.into(), ..row.clone() }).unwrap();
            jobs.push((job, row));
        }
    }
    replace_tables("performance.md", &tables);
    fs::write(in_docs("performance.svg"), chart::draw(&jobs)).unwrap();

    let is_a_job = |row: &Row| jobs.iter().any(|(_, chosen)| std::ptr::eq(*chosen, row));
    let mut tables = String::new();
    for report in reports {
        let others: Vec<_> = report.rows.iter().filter(|row| !is_a_job(row)).collect();
        if !others.is_empty() {
            writeln!(tables, "\n### {}\n\n{TABLE_HEAD}", report.heading).unwrap();
            others.iter().for_each(|row| writeln!(tables, "{row}").unwrap());
        }
    }
    replace_tables("measurements.md", &tables);
}

fn in_docs(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)
}

fn replace_tables(name: &str, tables: &str) {
    let page = fs::read_to_string(in_docs(name)).unwrap();
    let (before, rest) = page.split_once(START).expect("the start marker");
    let (_, after) = rest.split_once(END).expect("the end marker");
    fs::write(in_docs(name), [before, START, tables, "\n", END, after].concat()).unwrap();
}

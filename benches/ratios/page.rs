//! Rewriting the tables of `docs/performance.md`, and its chart.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::report::{Report, Row, TABLE_HEAD};

const START: &str = "<!-- The benchmark writes from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// The rows in the chart: the start of the work, the input, the start of the peer, and a label.
const CHARTED: &[[&str; 4]] = &[
    ["Open and visit", "libclc", "rspirv", "Open and visit a module"],
    ["Open and visit", "libclc", "bitcode", "Open and visit a module"],
    ["The same, by `map_runs`", "libclc", "bitcode", "The same, walked on both cores"],
    ["Open and read one", "libclc", "rkyv", "Open and read one function"],
    ["Native to", "libclc", "rspirv", "Import SPIR-V"],
    ["Size", "libclc", "SMOL-V", "Compressed size"],
    ["Bundle, with", "Vulkan examples", "SMOL-V", "Bundle size"],
    ["Get and visit", "Put one by one", "cacache", "Get a small module"],
    ["Get a large", "libclc", "cacache", "Get one function"],
    ["Put 1,000", "Vulkan examples", "cacache", "Put a batch"],
    ["A cache hit", "Slang to a module", "slangc", "Compile again"],
];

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
    fs::write(docs.join("performance.svg"), chart(reports)).unwrap();
}

/// Bars on a logarithmic scale that starts at 1x.
fn chart(reports: &[Report]) -> String {
    const LEFT: f64 = 400.0;
    const PER_TENFOLD: f64 = 140.0;
    let x = |ratio: f64| LEFT + PER_TENFOLD * ratio.log10();
    let height = 26 * CHARTED.len() + 62;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" font-family="sans-serif" font-size="13" role="img">
<title>How many times faster or smaller irmod is than each peer</title>
<rect width="800" height="{height}" rx="6" fill="white"/>
<text x="12" y="22" font-weight="bold">Times faster or smaller than the peer (logarithmic)</text>
"#
    );
    for tick in [1.0, 10.0, 100.0] {
        let (x, bottom) = (x(tick), height - 24);
        writeln!(svg, r#"<path d="M{x} 34V{bottom}" stroke="lightgray"/>"#).unwrap();
        writeln!(
            svg,
            r#"<text x="{x}" y="{}" text-anchor="middle" fill="dimgray">{tick}x</text>"#,
            bottom + 15
        )
        .unwrap();
    }
    for (&[work, input, peer, label], y) in CHARTED.iter().zip((38..).step_by(26)) {
        let is_it = |row: &&Row| {
            row.work.starts_with(work) && row.input.starts_with(input) && row.peer.starts_with(peer)
        };
        let row = reports.iter().flat_map(|report| &report.rows).find(is_it);
        let ratio = row.unwrap_or_else(|| panic!("no row for {work} against {peer}")).advantage();
        let (start, end, text) = (x(ratio).min(LEFT), x(ratio).max(LEFT), y + 14);
        writeln!(
            svg,
            r#"<text x="12" y="{text}">{label} <tspan fill="dimgray">({input}, against {peer})</tspan></text>
<rect x="{start:.0}" y="{y}" width="{:.0}" height="18" fill="steelblue"/>
<text x="{:.0}" y="{text}">{ratio:.1}x</text>"#,
            end - start,
            end + 6.0
        )
        .unwrap();
    }
    svg + "</svg>\n"
}

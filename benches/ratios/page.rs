//! Rewriting the tables of `docs/performance.md`, and its chart.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::report::{Report, Row, TABLE_HEAD};

const START: &str = "<!-- The benchmark writes from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// One bar for each job: the start of the work, the input, and a label. Of several rows with those,
/// the chart shows the one with the best peer.
const CHARTED: &[[&str; 3]] = &[
    ["Open, check and visit", "libclc", "Read a large module"],
    ["Open, check and visit", "Vulkan examples", "Read a small module"],
    ["Open and read one", "libclc", "Read one function"],
    ["Build and write", "101,000", "Write a large module"],
    ["Build and write", "303", "Write a small module"],
    ["Load, and use a tenth", "CPython, 10", "Derive: load a tenth"],
    ["Load all", "CPython, 10", "Derive: load all"],
    ["Save", "CPython, 10", "Derive: save"],
    ["Native to", "libclc", "Import SPIR-V"],
    [".irm to native", "Vulkan examples", "Export a small shader"],
    ["Size, each file", "libclc", "Compressed size, large"],
    ["Size, each file", "Vulkan examples", "Compressed size, small"],
    ["Bundle, with", "Vulkan examples", "Bundle size"],
    ["Get and visit", "Put one by one", "Get from the store"],
    ["Import and put", "Vulkan examples", "Put a batch"],
    ["A cache hit", "GLSL to SPIR-V", "Compile again"],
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
    const LEFT: f64 = 560.0;
    const PER_TENFOLD: f64 = 125.0;
    let x = |ratio: f64| LEFT + PER_TENFOLD * ratio.log10();
    let height = 26 * CHARTED.len() + 62;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" font-family="sans-serif" font-size="13" role="img">
<title>How many times faster or smaller irmod is than each peer</title>
<rect width="800" height="{height}" rx="6" fill="white"/>
<text x="12" y="22" font-weight="bold">Times faster or smaller than the best peer, one thread each (under 1x, irmod loses)</text>
"#
    );
    for tick in [0.1, 1.0, 10.0] {
        let (x, bottom) = (x(tick), height - 24);
        writeln!(svg, r#"<path d="M{x} 34V{bottom}" stroke="lightgray"/>"#).unwrap();
        writeln!(
            svg,
            r#"<text x="{x}" y="{}" text-anchor="middle" fill="dimgray">{tick}x</text>"#,
            bottom + 15
        )
        .unwrap();
    }
    for (&[work, input, label], y) in CHARTED.iter().zip((38..).step_by(26)) {
        let rows = reports.iter().flat_map(|report| &report.rows);
        let rows = rows.filter(|row| row.work.starts_with(work) && row.input.starts_with(input));
        let hardest = rows.min_by(|a, b| a.advantage().total_cmp(&b.advantage()));
        let row: &Row = hardest.unwrap_or_else(|| panic!("no row for {work} on {input}"));
        let (ratio, peer) = (row.advantage(), &row.peer);
        let colour = if ratio < 1.0 { "firebrick" } else { "steelblue" };
        let (start, end, text) = (x(ratio).min(LEFT), x(ratio).max(LEFT), y + 14);
        writeln!(
            svg,
            r#"<text x="12" y="{text}">{label} <tspan fill="dimgray">against {peer}</tspan></text>
<rect x="{start:.0}" y="{y}" width="{:.0}" height="18" fill="{colour}"/>
<text x="{:.0}" y="{text}">{ratio:.2}x</text>"#,
            end - start,
            end + 6.0
        )
        .unwrap();
    }
    svg + "</svg>\n"
}

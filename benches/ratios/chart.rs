//! The chart of `docs/performance.md`.

use std::fmt::Write;

use crate::jobs::Job;
use crate::report::Row;

/// Bars on a logarithmic scale that starts at 1x.
pub fn draw(jobs: &[(&Job, &Row)]) -> String {
    const LEFT: f64 = 560.0;
    const PER_TENFOLD: f64 = 125.0;
    let x = |ratio: f64| LEFT + PER_TENFOLD * ratio.log10();
    let height = 26 * jobs.len() + 62;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 {height}" font-family="sans-serif" font-size="13" role="img">
<title>How many times faster or smaller irmod is than each peer</title>
<rect width="820" height="{height}" rx="6" fill="white"/>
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
    for ((job, row), y) in jobs.iter().zip((38..).step_by(26)) {
        let label = job.label;
        let (ratio, peer) = (row.advantage(), row.peer.replace('`', ""));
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

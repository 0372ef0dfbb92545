//! The rows that stand for what users do, which `docs/performance.md` and its chart show.

use crate::report::{Report, Row};

pub struct Job {
    pub label: &'static str,
    /// How the work and the input of its rows begin.
    work: &'static str,
    input: &'static str,
}

const fn job(label: &'static str, work: &'static str, input: &'static str) -> Job {
    Job { label, work, input }
}

pub const SECTIONS: &[(&str, &[Job])] = &[
    (
        "Your own IR",
        &[
            job("Derive: load a tenth", "Load, and use a tenth", "CPython, 10"),
            job("Derive: load all", "Load all", "CPython, 10"),
            job("Derive: save", "Save", "CPython, 10"),
            job("Derive: size", "Bytes", "CPython, 10"),
            job("Schema: write a module", "Build and write", "101,000"),
            job("Read one function", "Open and read one", "libclc"),
            job("Read a whole module", "Open, check and visit", "libclc"),
        ],
    ),
    (
        "Shaders",
        &[
            job("Compile again", "A cache hit", "GLSL to SPIR-V"),
            job("Gate a build", "`diff --breaking`", "Vulkan examples, all"),
            job("Check a build", "`check` of a folder", "Vulkan examples"),
            job("Size of a bundle", "Bundle, with", "Permutations"),
            job("Pack a bundle", "Pack", "Permutations"),
            job("Get from a bundle", "A scattered get to native", "Permutations"),
            job("Size of one shader", "Size, each file", "Vulkan examples"),
            job("Import SPIR-V", "Native to", "libclc"),
            job("Export SPIR-V", ".irm to native", "libclc"),
        ],
    ),
    (
        "The store",
        &[
            job("Get a small module", "Get and visit", "Put one by one"),
            job("Put a batch", "Import and put", "Vulkan examples"),
        ],
    ),
];

impl Job {
    /// Of its rows, the one in which irmod does worst.
    pub fn against_best_peer<'a>(&self, reports: &'a [Report]) -> &'a Row {
        let Self { work, input, .. } = self;
        let rows = reports.iter().flat_map(|report| &report.rows);
        let rows = rows.filter(|row| row.work.starts_with(work) && row.input.starts_with(input));
        let hardest = rows.min_by(|a, b| a.advantage().total_cmp(&b.advantage()));
        hardest.unwrap_or_else(|| panic!("no row for {work} on {input}"))
    }
}

//! What the user's crate calls `irmod-core`.

use std::path::PathBuf;
use std::{env, fs};

use syn::{Path, parse_quote};

/// A `Cargo.toml` may have given it the short name.
pub fn core() -> Path {
    let derive = proc_macro::Span::call_site().source_text().unwrap_or_default();
    let is_short = match derive.trim_start_matches("::").split_once("::") {
        Some(("irmod", _)) => true,
        Some(("irmod_core", _)) => false,
        _ => manifest().is_some_and(|manifest| has_only_short_name(&manifest)),
    };
    if is_short { parse_quote!(::irmod) } else { parse_quote!(::irmod_core) }
}

fn manifest() -> Option<String> {
    fs::read_to_string(PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?).join("Cargo.toml")).ok()
}

fn has_only_short_name(manifest: &str) -> bool {
    let has = |name| manifest.lines().any(|line| has_key(line, name));
    has("irmod") && !has("irmod-core") && !has("irmod_core")
}

/// As in `NAME = ..`, `NAME.workspace = ..` and `[dependencies.NAME]`.
fn has_key(line: &str, name: &str) -> bool {
    let keys = line.split(['=', '#']).next().unwrap_or_default();
    keys.split(['.', '[', ']']).any(|key| key.trim().trim_matches(['"', '\'']) == name)
}

#[test]
fn the_short_name_is_found_however_it_is_written() {
    for dependencies in [
        "irmod = { package = \"irmod-core\" }\n# irmod-core = \"0.1\"",
        "irmod.workspace = true",
        "[dependencies.irmod]\npackage = \"irmod-core\"",
    ] {
        assert!(has_only_short_name(dependencies), "{dependencies}");
    }
    for dependencies in ["", "irmod-schema = \"0.1\"", "irmod = \"0.1\"\nirmod-core = \"0.1\""] {
        assert!(!has_only_short_name(dependencies), "{dependencies}");
    }
}

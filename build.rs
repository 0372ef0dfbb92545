//! Precompiles the built-in schemas, so that no run of irmod parses them.

#[allow(dead_code, unused_imports)]
#[path = "src/schema/model/mod.rs"]
mod model;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    for dialect in ["slang", "spirv", "dxil"] {
        let path = format!("schemas/{dialect}.toml");
        println!("cargo::rerun-if-changed={path}");
        let text = fs::read_to_string(&path)?;
        let history = model::parse(&text, &mut |_| true).map_err(|mistake| {
            let line = text[..mistake.at.range().start].matches('\n').count() + 1;
            format!("{path}:{line}: {}", mistake.message)
        })?;
        fs::write(out.join(dialect).with_extension("history"), postcard::to_stdvec(&history)?)?;
    }
    Ok(())
}

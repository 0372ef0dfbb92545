//! Precompiles the built-in schemas, so that no run of irmod parses them.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// The folder of SPIR-V's extended instruction sets.
const SETS: &str = "spirv-sets";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    let mut names = Vec::from(["slang", "spirv", "dxil"].map(String::from));
    println!("cargo::rerun-if-changed=schemas/{SETS}");
    fs::create_dir_all(out.join(SETS))?;
    for file in fs::read_dir(format!("schemas/{SETS}"))? {
        let file = file?.file_name();
        let set = file.to_str().and_then(|name| name.strip_suffix(".toml"));
        names.extend(set.map(|set| format!("{SETS}/{set}")));
    }
    for name in names {
        let path = format!("schemas/{name}.toml");
        println!("cargo::rerun-if-changed={path}");
        fs::write(out.join(name + ".history"), irmod_core::Schema::read(path)?.precompile())?;
    }
    Ok(())
}

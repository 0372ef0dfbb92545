//! Precompiles the built-in schemas, so that no run of irmod parses them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folder of SPIR-V's extended instruction sets.
const SETS: &str = "spirv-sets";

fn main() -> Result<(), Box<dyn Error>> {
    // A package has its own copy. A checkout has a link, which Windows may not have made.
    let is_packaged = !Path::new("schemas").is_symlink() && Path::new("schemas").is_dir();
    let schemas = env::current_dir()?.join(if is_packaged { "schemas" } else { "../../schemas" });
    println!("cargo::rerun-if-changed={}", schemas.display());
    println!("cargo::rustc-env=IRMOD_SCHEMAS={}", schemas.display());

    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    fs::create_dir_all(out.join(SETS))?;
    for folder in ["", SETS] {
        for file in fs::read_dir(schemas.join(folder))? {
            let file = file?;
            if file.path().extension().is_some_and(|extension| extension == "toml") {
                let packed = irmod_core::Schema::read(file.path())?.precompile();
                fs::write(
                    out.join(folder).join(file.file_name()).with_extension("history"),
                    packed,
                )?;
            }
        }
    }
    Ok(())
}

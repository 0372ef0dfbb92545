//! A crate with one schema needs only `irmod_schema::codegen::build("ops.toml")`. These three have
//! one name, so the code of each gets a folder.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    for release in ["v1", "v2", "v3"] {
        let schema = Path::new(release).join("ops.toml");
        println!("cargo::rerun-if-changed={}", schema.display());

        let folder = PathBuf::from(env::var("OUT_DIR")?).join(release);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("ops.rs"), irmod_schema::codegen::source(&schema)?)?;
        // The code includes the schema that is beside it.
        fs::write(folder.join("ops.toml"), fs::read(&schema)?)?;
    }
    Ok(())
}

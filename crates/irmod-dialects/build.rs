//! Precompiles the built-in schemas, so that no run of irmod parses them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::de::{DeTable, DeValue};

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
    let vulkan = fs::read_to_string(schemas.join("devices/vulkan.toml"))?;
    fs::write(out.join("vulkan.rs"), as_macro(&vulkan)?)?;
    Ok(())
}

/// Rust source in which `imported!(KEY)` is a value of the TOML. A table is pairs, sorted by key.
fn as_macro(toml: &str) -> Result<String, Box<dyn Error>> {
    let mut source = String::from("macro_rules! imported {\n");
    for (key, value) in DeTable::parse(toml)?.get_ref() {
        source += &format!("({}) => {{ {} }};\n", key.get_ref(), literal(value.get_ref())?);
    }
    Ok(source + "}\n")
}

fn literal(value: &DeValue<'_>) -> Result<String, Box<dyn Error>> {
    let mut items = Vec::new();
    match value {
        DeValue::String(text) => return Ok(format!("{text:?}")),
        DeValue::Array(values) => {
            for value in values.iter() {
                items.push(literal(value.get_ref())?);
            }
        }
        DeValue::Table(table) => {
            for (key, value) in table {
                items.push(format!("({:?}, {})", key.get_ref(), literal(value.get_ref())?));
            }
            items.sort();
        }
        _ => return Err("only strings, arrays and tables are expected".into()),
    }
    Ok(format!("&[{}]", items.join(", ")))
}

//! Writes the preset for some native modules of one dialect.

use std::error::Error;
use std::fs;

use irmod_core::format::compress::Vocabulary;
use irmod_core::wire::put_bytes;

/// Larger ones only learn these shaders by heart, and do worse on others.
const CODE_DICTIONARY_BYTES: usize = 12 << 10;
const TEXT_DICTIONARY_BYTES: usize = 12 << 10;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [dialect, output, files @ ..] = &arguments[..] else {
        return Err("usage: preset DIALECT OUTPUT FILE...".into());
    };
    let schema = match dialect.as_str() {
        "spirv" => irmod_dialects::spirv::schema(),
        "dxil" => irmod_dialects::dxil::schema(),
        _ => return Err(format!("{dialect} has no preset").into()),
    };
    let mut modules = Vec::new();
    for file in files {
        modules.push(schema.import(fs::read(file)?)?);
    }
    let (vocabulary, coded) = Vocabulary::of(&modules)?;
    let (codes, texts): (Vec<_>, Vec<_>) = coded.into_iter().map(|it| (it.code, it.text)).unzip();

    let mut preset = Vec::new();
    put_bytes(&mut preset, dialect.as_bytes());
    vocabulary.write(&mut preset);
    put_bytes(&mut preset, &zstd::dict::from_samples(&codes, CODE_DICTIONARY_BYTES)?);
    put_bytes(&mut preset, &zstd::dict::from_samples(&texts, TEXT_DICTIONARY_BYTES)?);
    Ok(fs::write(output, preset)?)
}

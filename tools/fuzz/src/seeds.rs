//! First inputs, made from `compat-fixtures`, the examples and the `seeds` folder.

use std::path::PathBuf;

use irmod::module::Binding;
use irmod::{Encoding, Module};

use crate::{REGISTRY, irm, modules, repository, tables};

fn paths(folder: &str, extension: &str) -> Vec<PathBuf> {
    let found = walkdir::WalkDir::new(repository(folder)).sort_by_file_name().into_iter();
    let paths = found.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

/// The fixtures, examples and seeds with this extension.
pub fn files(extension: &str) -> Vec<Vec<u8>> {
    let folders = ["compat-fixtures", "examples", "tools/fuzz/seeds"];
    let paths = folders.into_iter().flat_map(|folder| paths(folder, extension));
    paths.map(|path| std::fs::read(path).unwrap()).collect()
}

/// Small modules of every dialect.
pub fn modules() -> Vec<Module> {
    let typed = files("irt").into_iter().map(|text| REGISTRY.read(text).unwrap());
    let natives = [files("spv"), files("dxil"), slang()].concat();
    let small = natives.into_iter().filter(|file| file.len() < 6000);
    typed.chain(small.map(|file| REGISTRY.read(file).unwrap())).collect()
}

/// Those as `.irm` files of one form, and the frozen files of that form, which are of version 1.
fn irm_files_of(encoding: Encoding) -> Vec<Vec<u8>> {
    let ending = if encoding == Encoding::Plain { "-plain.irm" } else { "-compressed.irm" };
    let frozen = paths("compat-fixtures/frozen/irm-1", "irm").into_iter();
    let frozen = frozen.filter(|path| path.to_string_lossy().ends_with(ending));
    let fresh = modules().into_iter().map(|module| module.to_bytes(encoding).unwrap());
    fresh.chain(frozen.map(|path| std::fs::read(path).unwrap())).collect()
}

/// The same as input for [`irm::sections`].
pub fn sections(encoding: Encoding) -> Vec<Vec<u8>> {
    irm_files_of(encoding).iter().map(|file| irm::input_of(file)).collect()
}

/// The `.irm` files of both forms.
pub fn irm_files() -> Vec<Vec<u8>> {
    [Encoding::Plain, Encoding::Compressed].map(irm_files_of).concat()
}

/// The small modules in the text form, as typed and as printed.
pub fn texts() -> Vec<Vec<u8>> {
    let print = |module: &Module| REGISTRY.printer(module, None).unwrap().to_text().unwrap().into();
    modules().iter().map(print).chain(files("irt")).collect()
}

/// SPIR-V files.
pub fn spirv() -> Vec<Vec<u8>> {
    let typed = files("irt").into_iter().filter(|text| text.starts_with(b".dialect spirv"));
    let export = |text| REGISTRY.to_native(&REGISTRY.read(text).unwrap()).unwrap();
    typed.map(export).chain(files("spv")).collect()
}

/// Each SPIR-V and DXIL file, with itself as its next version.
pub fn shader_pairs() -> Vec<Vec<u8>> {
    let twice = |file: &Vec<u8>| [&file[..], file].join(modules::SEPARATOR);
    [spirv(), files("dxil")].concat().iter().map(twice).collect()
}

/// Slang modules without their AST, which is most of their bytes and is not parsed, and the first
/// of them in both kinds of archive.
pub fn slang() -> Vec<Vec<u8>> {
    let without_ast = |file: Vec<u8>| {
        let module = REGISTRY.read(file).ok()?;
        let mut builder = module.edit(REGISTRY.default_table(&module).unwrap()).unwrap();
        builder.attach("ast", Binding::Independent, [0; 8]);
        Some(REGISTRY.to_native(&builder.finish().unwrap()).unwrap())
    };
    let mut seeds: Vec<_> = files("slang-module").into_iter().filter_map(without_ast).collect();
    seeds.sort_by_key(Vec::len);
    seeds.retain(|seed| seed.len() < 16 << 10);
    let module = seeds[0].clone();
    seeds.push(archive(0, &module, module.len()));
    seeds.push(archive(2, &lz4_flex::block::compress(&module), module.len()));
    seeds
}

fn archive(method: u32, stored: &[u8], len: usize) -> Vec<u8> {
    let chunk = |tag: &[u8], body: &[u8]| [tag, &(body.len() as u32).to_le_bytes(), body].concat();
    let sizes = [stored.len() as u32, len as u32, 2, 1].map(u32::to_le_bytes);
    let entry = chunk(b"Sfil", &[sizes.as_flattened(), b"a\0", stored].concat());
    chunk(b"RIFF", &[&b"Scon"[..], &chunk(b"Shea", &method.to_le_bytes()), &entry].concat())
}

/// Each table with this extension, alone and with itself as its next version.
pub fn table_pairs(extension: &str) -> Vec<Vec<u8>> {
    let twice = |file: Vec<u8>| [[&file[..], &file].join(tables::SEPARATOR), file];
    files(extension).into_iter().flat_map(twice).collect()
}

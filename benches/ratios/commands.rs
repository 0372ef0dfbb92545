//! The commands on one module, as whole processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use irmod::{Encoding, Registry};

use crate::checks::{is_installed, text};
use crate::corpus::Corpus;
use crate::formats::repeat;
use crate::report::{Report, Target};
use crate::tables::irmod;

pub fn against_peers(corpus: &Corpus, report: &mut Report) {
    if !is_installed("spirv-dis") || !is_installed("zstd") {
        return;
    }
    let run = |program: &str, arguments: &[&str]| {
        assert!(
            Command::new(program).args(arguments).stdout(Stdio::null()).status().unwrap().success()
        );
    };
    let median = |mut files: Vec<PathBuf>| {
        files.sort_by_key(|file| file.metadata().unwrap().len());
        files.swap_remove(files.len() / 2)
    };
    let mut shaders = corpus.vulkan_examples().files;
    shaders.retain(|file| Command::new("spirv-dis").arg(file).output().unwrap().status.success());
    let shader = median(shaders);
    let libclc = corpus.libclc().files.swap_remove(0);
    for (name, file, target) in
        [("a Vulkan example", &shader, Target::Faster(1.0)), ("libclc", &libclc, Target::None)]
    {
        let file = text(file);
        report.race(
            ["`info`", name, "spirv-dis"],
            target,
            || irmod(&["info", file]),
            || run("spirv-dis", &[file]),
        );
    }
    let [irm, frame, out] =
        ["command.irm", "command.zst", "command.out"].map(|name| corpus.scratch(name));
    let [irm, frame, out] = [&irm, &frame, &out].map(|path| text(path));
    for (name, file) in [
        ("a Vulkan example", shader.clone()),
        ("a DXIL shader", median(corpus.set("", "dxil/vkd3d-proton", "dxil").files)),
        ("libclc", libclc.clone()),
        ("Slang core", corpus.slang_core().files.swap_remove(0)),
    ] {
        let file = text(&file);
        let (pack, zstd) = (["pack", file, "-o", irm], ["-qf", file, "-o", frame]);
        report.race(
            ["`pack`", name, "zstd -3"],
            Target::None,
            || irmod(&pack),
            || run("zstd", &zstd),
        );
        let (unpack, zstd) = (["unpack", irm, "-o", out], ["-qfd", frame, "-o", out]);
        report.race(
            ["`unpack`", name, "zstd -d"],
            Target::None,
            || irmod(&unpack),
            || run("zstd", &zstd),
        );
    }
}

/// In these, `M` stands for a module's files, and `S` for a store of its own.
const COMMANDS: [&str; 11] = [
    "pack M.spv -o M.out",
    "pack M.spv -o M.out --compress",
    "unpack M.irm -o M.out",
    "info M.spv",
    "verify M.irm",
    "dump M.irm",
    "pack M.irt -o M.out",
    "check M.irm --against spirv@latest",
    "diff M.spv M.irm",
    "store put a M.spv --store S",
    "store get a -o M.out --store S",
];

pub fn at_ten_times_the_size(corpus: &Corpus, report: &mut Report) {
    let (registry, set) = (Registry::new(), corpus.libclc());
    let original = registry.open(&set.files[0]).unwrap();
    let table = registry.default_table(&original).unwrap();
    let stems = [10, 1].map(|times| {
        let stem = corpus.scratch(&format!("times-{times}"));
        let native = registry.to_native(&repeat(&original, table, times)).unwrap();
        fs::write(stem.with_extension("spv"), &native).unwrap();
        let module = registry.read(native).unwrap();
        module.write(stem.with_extension("irm"), Encoding::Plain).unwrap();
        let dump = registry.printer(&module, None).unwrap().to_text().unwrap();
        fs::write(stem.with_extension("irt"), dump).unwrap();
        stem
    });
    for command in COMMANDS {
        let run = |stem: &Path| {
            let word = |word: &str| match (word, word.strip_prefix("M.")) {
                ("S", _) => text(stem).to_owned(),
                (_, Some(extension)) => format!("{}.{extension}", text(stem)),
                _ => word.to_owned(),
            };
            let words: Vec<_> = command.split(' ').map(word).collect();
            if command.starts_with("store put") && stem.exists() {
                fs::remove_dir_all(stem).unwrap();
            }
            irmod(&Vec::from_iter(words.iter().map(String::as_str)));
        };
        let work = format!("`{}`", command.replace(" -o M.out", "").replace(" --store S", ""));
        let labels = [&*work, &format!("{}, 10 times", set.name), "the original"];
        report.race(labels, Target::AtMost(15.0), || run(&stems[0]), || run(&stems[1]));
    }
}

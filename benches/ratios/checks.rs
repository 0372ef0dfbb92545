//! `irmod check`, and `irmod diff` of modules, as whole processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use irmod::{Encoding, Registry};

use crate::corpus::Corpus;
use crate::report::{Figure, Report, Target, race};
use crate::tables::irmod;

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Runs a disassembler on each file. It may refuse some, which only flatters it.
fn shell_loop(program: &str, files: &[PathBuf]) {
    let script = format!(r#"for file; do {program} "$file" -o /dev/null; done; true"#);
    let mut shell = Command::new("sh");
    assert!(
        shell
            .args(["-c", &script, "sh"])
            .args(files)
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
}

pub fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    if !found {
        eprintln!("{program} is not installed, so its rows are left out.");
    }
    found
}

/// The bitcode of a container, cut out beforehand so that `llvm-dis` is timed alone.
fn bitcode(container: &[u8]) -> &[u8] {
    let start = container.windows(4).rposition(|magic| magic == b"BC\xc0\xde").unwrap();
    let len = u32::from_le_bytes(container[start - 4..start].try_into().unwrap());
    &container[start..][..len as usize]
}

pub fn check(corpus: &Corpus, report: &mut Report) {
    let shaders = corpus.set("vkd3d-proton", "dxil/vkd3d-proton", "dxil");
    let write = |(index, container): (usize, &Vec<u8>)| {
        let path = corpus.scratch(&format!("{index}.bc"));
        fs::write(&path, bitcode(container)).map(|()| path).unwrap()
    };
    let bitcodes = shaders.read().iter().enumerate().map(write).collect();
    let examples = corpus.vulkan_examples();
    let rows = [
        (&examples, "spirv@1.3.268.0", "spirv-dis", examples.files.clone()),
        (&shaders, "dxil@1.7.2308", "llvm-dis-14", bitcodes),
    ];
    for (set, release, peer, files) in rows.into_iter().filter(|row| is_installed(row.2)) {
        let folder = text(set.files[0].parent().unwrap());
        report.race(
            ["`check` of a folder", set.name, &format!("a shell loop of `{peer}`")],
            Target::Faster(20.0),
            || irmod(&["check", folder, "--against", release]),
            || shell_loop(peer, &files),
        );
    }

    let (core, packed) = (corpus.slang_core(), corpus.scratch("core.irm"));
    Registry::new().open(&core.files[0]).unwrap().write(&packed, Encoding::Plain).unwrap();
    report.race(
        ["`check` of an `.irm`", core.name, "`irmod verify`, which reads it all"],
        Target::None,
        || irmod(&["check", text(&packed), "--against", "slang@2026.14.1"]),
        || irmod(&["verify", text(&packed)]),
    );
}

pub fn diff(corpus: &Corpus, report: &mut Report) {
    let libclc = corpus.libclc();
    if is_installed("spirv-dis") {
        report.race(
            ["`diff` of two modules", libclc.name, "`spirv-dis` printing both"],
            Target::Faster(1.0),
            || irmod(&["diff", text(&libclc.files[0]), text(&libclc.files[1])]),
            || shell_loop("spirv-dis", &libclc.files[..2]),
        );
    }

    let pair = |name: &str| {
        [("2026.12.2", "2026.4.1"), ("2026.14.1", "2026.14.1")].map(|(real, fixture)| {
            corpus.path(
                &format!("slang/{real}/{name}.slang-module"),
                &format!("slang/{fixture}/tiles.slang-module"),
            )
        })
    };
    let pairs = ["core", "slang-standard-module-2026.12__slang__neural"].map(pair);
    let run = |[old, new]: &[PathBuf; 2]| irmod(&["diff", text(old), text(new)]);
    let times = race(|| run(&pairs[0]), || run(&pairs[1]));
    let per_million = |index: usize| {
        let len: usize =
            pairs[index].iter().map(|it| Registry::new().open(it).unwrap().len()).sum();
        Figure::Time(times[index].mul_f64(1e6 / len as f64))
    };
    report.add(
        [
            "`diff` of two releases, per million instructions",
            "Slang core",
            "the same for `neural`, a sixth the size",
        ],
        Target::AtMost(2.0),
        [0, 1].map(per_million),
    );
}

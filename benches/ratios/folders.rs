//! Putting a large build that has hardly changed, against only hashing its files.

use std::fs;
use std::path::{Path, PathBuf};

use irmod::Store;
use irmod::fileset::{Exclude, FileSet};

use crate::corpus::Corpus;
use crate::report::{Report, Target};

const CHANGED_FILES: usize = 10;
/// Where a SPIR-V file names its generator, which may be any number.
const GENERATOR: std::ops::Range<usize> = 8..12;

pub fn put(corpus: &Corpus, report: &mut Report) {
    let count = if corpus.is_real() { 100_000 } else { 2000 };
    let shaders = corpus.vulkan_examples().read();
    let folder = corpus.scratch("build");
    let mut written = 0;
    let mut write_new_shader = |index: usize| {
        let mut shader = shaders[index % shaders.len()].clone();
        written += 1;
        shader[GENERATOR].copy_from_slice(&u32::to_le_bytes(written));
        let path = path_of(&folder, index);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, shader).unwrap();
    };
    (0..count).for_each(&mut write_new_shader);

    let store = Store::open(corpus.scratch("builds")).unwrap();
    let put_build = || {
        let files = FileSet::on_disk(&folder, &Exclude::default()).unwrap();
        assert!(store.put_file_set("game", &files).unwrap().is_new);
    };
    put_build();
    report.race(
        ["Put, with ten files changed", &format!("{count} shaders"), "Walk, read and BLAKE3"],
        Target::AtMost(1.5),
        || {
            (0..count).step_by(count / CHANGED_FILES).for_each(&mut write_new_shader);
            put_build();
        },
        || hash_files(&folder),
    );
}

fn path_of(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("material-{}/permutation-{index}.spv", index / 200))
}

fn hash_files(folder: &Path) -> Vec<blake3::Hash> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| blake3::hash(&fs::read(file.path()).unwrap())).collect()
}

//! Bundles against a pak: a zstd frame for each file, with a trained dictionary.
//!
//! A pak has neither names nor checks, and here it is in memory already, which flatters it.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use irmod::bundle::{Bundle, Options, Packer};
use irmod::fileset::{Exclude, FileSet};
use irmod::{Registry, Store};
use zstd::bulk::{Compressor, Decompressor};

use crate::corpus::Corpus;
use crate::report::{Figure, Report, Target, race};

const DICTIONARY_BYTES: usize = 110 << 10;
const PAK: &str = "zstd -19, a dictionary";
const SMOLV: &str = "SMOL-V, zstd -19, a dictionary";
/// It holds a vocabulary and a few groups.
const SMALL_CACHE_BYTES: usize = 400 << 10;

struct Input {
    name: &'static str,
    real: &'static str,
    fixture: &'static str,
    /// SMOL-V has no crate, so this was measured once: each file a frame, with the best of three
    /// trained dictionaries. Then the most that a bundle may be of it.
    smolv: Option<(u64, f64)>,
    /// Whether the set is so large that its groups are made for gets that miss the cache.
    has_small_groups: bool,
}

const INPUTS: [Input; 4] = [
    Input {
        name: "Vulkan examples",
        real: "spirv/vulkan-examples",
        fixture: "spirv",
        smolv: Some((316_893, 0.75)),
        has_small_groups: false,
    },
    Input {
        name: "Permutations",
        real: "spirv/permutations",
        fixture: "spirv",
        smolv: Some((1_600_603, 0.3)),
        has_small_groups: true,
    },
    Input {
        name: "Optimised permutations",
        real: "spirv/permutations-optimised",
        fixture: "spirv",
        smolv: Some((852_576, 0.45)),
        has_small_groups: true,
    },
    Input {
        name: "vkd3d-proton",
        real: "dxil/vkd3d-proton",
        fixture: "dxil",
        smolv: None,
        has_small_groups: false,
    },
];

struct Pak {
    dictionary: Vec<u8>,
    /// Each with its file's length.
    frames: Vec<(Vec<u8>, usize)>,
}

impl Pak {
    fn of(folder: &Path, names: &[String]) -> Self {
        let files: Vec<_> =
            names.iter().map(|it| std::fs::read(folder.join(it)).unwrap()).collect();
        // The fixtures are too few to train on.
        let dictionary = zstd::dict::from_samples(&files, DICTIONARY_BYTES).unwrap_or_default();
        let mut compressor = Compressor::with_dictionary(19, &dictionary).unwrap();
        let frames = files.iter().map(|it| (compressor.compress(it).unwrap(), it.len())).collect();
        Self { dictionary, frames }
    }

    fn bytes(&self) -> u64 {
        let frames: usize = self.frames.iter().map(|(frame, _)| frame.len()).sum();
        (self.dictionary.len() + frames) as u64
    }

    fn reader(&self) -> impl FnMut(usize) -> Vec<u8> {
        let mut decompressor = Decompressor::with_dictionary(&self.dictionary).unwrap();
        move |index| {
            let (frame, len) = &self.frames[index];
            decompressor.decompress(frame, *len).unwrap()
        }
    }
}

/// One input, packed both ways.
struct Packed {
    input: &'static Input,
    folder: PathBuf,
    path: PathBuf,
    names: Vec<String>,
    pak: Pak,
}

pub fn measure(corpus: &Corpus, report: &mut Report) {
    for input in &INPUTS {
        let folder = corpus.path(input.real, input.fixture);
        let path = corpus.scratch(&format!("{}.irb", input.name));
        std::fs::write(&path, pack(&folder)).unwrap();
        let names: Vec<_> = Bundle::open(&path).unwrap().names().map(Result::unwrap).collect();
        let packed = Packed { input, pak: Pak::of(&folder, &names), folder, path, names };
        packed.sizes(corpus, report);
        packed.gets(report);
        let labels = ["Pack", input.name, "Training the dictionary, and zstd -19"];
        let train_and_compress = || Pak::of(&packed.folder, &packed.names);
        report.race(labels, Target::AtMost(1.0), || pack(&packed.folder), train_and_compress);
    }
}

fn files_in(folder: &Path) -> FileSet<'static> {
    FileSet::on_disk(folder, &Exclude::default()).unwrap()
}

pub fn pack(folder: &Path) -> Vec<u8> {
    let mut bundle = Vec::new();
    Packer::new(&Registry::new()).write_to(&files_in(folder), &mut bundle).unwrap();
    bundle
}

/// The numbers below `count`, in a fixed order that has no pattern.
pub fn scattered(count: usize) -> Vec<usize> {
    let mut indexes = Vec::from_iter(0..count);
    indexes.sort_by_key(|index| *blake3::hash(&index.to_le_bytes()).as_bytes());
    indexes
}

impl Packed {
    fn sizes(&self, corpus: &Corpus, report: &mut Report) {
        let (name, bytes) = (self.input.name, self.path.metadata().unwrap().len());
        let (peer, peer_bytes, target) = match self.input.smolv {
            Some((peer_bytes, most)) => (SMOLV, peer_bytes, Target::AtMost(most)),
            None => (PAK, self.pak.bytes(), Target::AtMost(1.0)),
        };
        let labels = ["Bundle, with names and checksums", name, peer];
        report.add(labels, target, [bytes, peer_bytes].map(Figure::Bytes));

        let store = Store::open(corpus.scratch(&format!("compacted {name}"))).unwrap();
        store.put_file_set("build", &files_in(&self.folder)).unwrap();
        let compacted = store.compact(std::time::Duration::ZERO).unwrap().bytes_after;
        let labels = ["A compacted store, with its index", name, PAK];
        report.add(labels, Target::None, [compacted, self.pak.bytes()].map(Figure::Bytes));
    }

    fn gets(&self, report: &mut Report) {
        let name = self.input.name;
        let scattered = scattered(self.names.len());
        let each = |times: [std::time::Duration; 2], count: usize| {
            times.map(|time| Figure::Time(time / count as u32))
        };

        let mut add_gets = |work: &str, options: Options, target| {
            let (bundle, mut pak) = (options.open(&self.path).unwrap(), self.pak.reader());
            let get = |&index: &usize| drop(black_box(bundle.read(&self.names[index]).unwrap()));
            let times = race(
                || scattered.iter().for_each(get),
                || scattered.iter().for_each(|&index| drop(black_box(pak(index)))),
            );
            report.add([work, name, PAK], target, each(times, scattered.len()));
        };
        add_gets("A scattered get to native, checked", Options::default(), Target::AtMost(1.0));
        if self.input.has_small_groups {
            let options = Options::default().cache_bytes(SMALL_CACHE_BYTES);
            add_gets("The same, if it misses the cache", options, Target::None);
        }

        let sample = &scattered[..scattered.len().min(50)];
        let open_and_get = |&index: &usize| {
            black_box(Bundle::open(&self.path).unwrap().read(&self.names[index]).unwrap());
        };
        let times = race(
            || sample.iter().for_each(open_and_get),
            || sample.iter().for_each(|&index| drop(black_box(self.pak.reader()(index)))),
        );
        let labels =
            ["Open a bundle, get one to native", name, "Loading the dictionary, and a get"];
        report.add(labels, Target::None, each(times, sample.len()));
    }
}

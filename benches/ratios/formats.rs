//! Reading, converting and compressing single modules.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmod::{Builder, Encoding, Inst, InstId, Module, Op, Operand, Registry, SymbolKind, Table};
use rspirv::binary::Assemble;

use crate::corpus::{Corpus, Set};
use crate::memory;
use crate::peers::{ArchivedFlat, Flat};
use crate::report::{Figure, Report, Target, on_all_cores, time};

/// SMOL-V has no crate. These are its sizes with `zstd -19` on each file, measured once.
const SMOLV_LIBCLC: u64 = 458_021;
const SMOLV_VULKAN_EXAMPLES: u64 = 558_802;

/// Reads an instruction's op, type and operands. It is the body of its loop, as the peers' is.
#[inline(always)]
pub fn visit(inst: Inst<'_, Op<'_>>) -> u64 {
    let op = inst.op().known().map_or(0, |op| op.index());
    let own = op + inst.ty().map_or(0, InstId::index);
    inst.operands().fold(own as u64, |sum, operand| {
        sum.wrapping_add(match operand {
            Operand::Ref(target) => target.index() as u64,
            Operand::Null => 0,
            Operand::Literal(value) => value,
            Operand::Bytes(bytes) => bytes.len() as u64,
        })
    })
}

pub fn visit_all(module: &Module, table: &Table) -> u64 {
    module.load(table).unwrap().instructions().unwrap().map(visit).fold(0, u64::wrapping_add)
}

pub fn visit_function(module: &Module, table: &Table, name: &[u8]) -> u64 {
    let view = module.load(table).unwrap();
    view.symbol(name).unwrap().descendants().map(visit).fold(0, u64::wrapping_add)
}

/// The name and the range of the function of median size.
pub fn typical_function(module: &Module, table: &Table) -> (Vec<u8>, std::ops::Range<usize>) {
    let view = module.load(table).unwrap();
    let mut functions = Vec::new();
    for symbol in module.symbols().unwrap() {
        let inst = view.symbol(symbol.name).unwrap();
        if inst.children().any(|child| child.children().next().is_some()) {
            let start = inst.id().index();
            functions.push((symbol.name.to_vec(), start..start + 1 + inst.descendants().len()));
        }
    }
    functions.sort_by_key(|(_, range)| range.len());
    functions.swap_remove(functions.len() / 2)
}

#[expect(unsafe_code)]
fn map(path: &Path) -> Module {
    // SAFETY: the file is this run's own, and is written only before it is mapped.
    unsafe { Module::map(path) }.unwrap()
}

/// Maps an archive, hashes it and validates it.
#[expect(unsafe_code)]
fn with_archive(path: &Path, visit: impl Fn(&ArchivedFlat) -> u64) -> (blake3::Hash, u64) {
    // SAFETY: as in `map`.
    let map = unsafe { memmap2::Mmap::map(&File::open(path).unwrap()) }.unwrap();
    check_archive(&map, visit)
}

fn check_archive(bytes: &[u8], visit: impl Fn(&ArchivedFlat) -> u64) -> (blake3::Hash, u64) {
    let archive = rkyv::access::<ArchivedFlat, rkyv::rancor::Failure>(bytes).unwrap();
    (blake3::hash(bytes), visit(archive))
}

/// One module in each format.
struct Files {
    irm: PathBuf,
    bitcode: PathBuf,
    rkyv: PathBuf,
}

fn prepare(corpus: &Corpus, set: &Set, table: &Table) -> Vec<Files> {
    let files = |(index, native): (usize, &PathBuf)| {
        let path = |extension| corpus.scratch(&format!("{} {index}.{extension}", set.name));
        let files = Files { irm: path("irm"), bitcode: path("bitcode"), rkyv: path("rkyv") };
        let module = Registry::new().open(native).unwrap();
        module.write(&files.irm, Encoding::Plain).unwrap();
        let view = module.load(table).unwrap();
        let flat = Flat::of(view.instructions().unwrap());
        fs::write(&files.bitcode, bitcode::encode(&flat)).unwrap();
        fs::write(&files.rkyv, rkyv::to_bytes::<rkyv::rancor::Panic>(&flat).unwrap()).unwrap();
        files
    };
    set.files.iter().enumerate().map(files).collect()
}

fn each<T, R>(items: &[T], work: impl Fn(&T) -> R) -> impl Fn() {
    move || items.iter().for_each(|item| drop(std::hint::black_box(work(item))))
}

const VISIT: &str = "Open, check and visit everything";
const BITCODE: &str = "flat bitcode, no check";
const RKYV: &str = "flat rkyv, BLAKE3";

fn visit_bitcode(files: &Files) -> u64 {
    bitcode::decode::<Flat>(&fs::read(&files.bitcode).unwrap()).unwrap().visit_all()
}

pub fn read(corpus: &Corpus, report: &mut Report) {
    let registry = Registry::new();
    let table = |release| registry.table(release).unwrap();
    for (set, own, older) in [
        (corpus.libclc(), "spirv@latest", "spirv@1.3.204.0"),
        (corpus.slang_core(), "slang@2026.14.1", "slang@2026.4.1"),
    ] {
        let files = prepare(corpus, &set, table(own)).swap_remove(0);
        read_whole(report, set.name, &files, [table(own), table(older)]);
        read_one_function(corpus, report, set.name, &files, table(own));
    }

    let spirv = table("spirv@latest");
    for set in [corpus.vulkan_examples(), corpus.permutations()] {
        let files = prepare(corpus, &set, spirv);
        let ours = || each(&files, |it| visit_all(&Module::open(&it.irm).unwrap(), spirv));
        // A file this small is read sooner than it is mapped.
        let archive =
            |it: &Files| check_archive(&fs::read(&it.rkyv).unwrap(), ArchivedFlat::visit_all);
        report.race([VISIT, set.name, RKYV], Target::None, ours(), each(&files, archive));
        report.race([VISIT, set.name, BITCODE], Target::None, ours(), each(&files, visit_bitcode));
    }
}

fn read_whole(report: &mut Report, input: &str, files: &Files, [own, older]: [&Table; 2]) {
    let ours = || visit_all(&map(&files.irm), own);
    let archive = || with_archive(&files.rkyv, ArchivedFlat::visit_all);
    report.race([VISIT, input, RKYV], Target::Faster(2.0), ours, archive);
    report.race([VISIT, input, BITCODE], Target::Faster(0.8), ours, || visit_bitcode(files));

    let in_runs = || {
        let view = map(&files.irm).load(own).unwrap();
        let sums = view.map_runs(|run| run.map(visit).fold(0, u64::wrapping_add));
        sums.unwrap().into_iter().fold(0, u64::wrapping_add)
    };
    let labels = ["The same on all cores, by `map_runs`", input, "irmod on one"];
    report.race(labels, Target::Faster(1.5), || on_all_cores(in_runs), ours);

    let labels = ["The same, under an older table", input, "its own table"];
    report.race(labels, Target::AtMost(1.05), || visit_all(&map(&files.irm), older), ours);
}

fn read_one_function(
    corpus: &Corpus,
    report: &mut Report,
    input: &str,
    files: &Files,
    table: &Table,
) {
    let module = map(&files.irm);
    let (function, range) = typical_function(&module, table);
    let span = Flat::of(module.load(table).unwrap().instructions().unwrap()).span(range);
    let from = |path: &Path| visit_function(&Module::open(path).unwrap(), table, &function);
    let archive = || with_archive(&files.rkyv, |flat| flat.visit(&span));
    let labels = ["Open and read one function", input, RKYV];
    report.race(labels, Target::Faster(15.0), || from(&files.irm), archive);

    let large = corpus.scratch("tenfold.irm");
    repeat(&module, table, 10).write(&large, Encoding::Plain).unwrap();
    let labels = ["The same, in a module 10x the size", input, "the original"];
    report.race(labels, Target::AtMost(2.0), || from(&large), || from(&files.irm));
}

/// A module with `times` copies of the instructions and symbols. The first keeps its names and IDs.
pub fn repeat(module: &Module, table: &Table, times: usize) -> Module {
    let view = module.load(table).unwrap();
    let mut parents = vec![None; module.len()];
    for inst in view.instructions().unwrap() {
        inst.children().for_each(|child| parents[child.id().index()] = Some(inst.id().index()));
    }
    let mut builder = Builder::new(table);
    for copy in 0..times {
        let mut ids: Vec<InstId> = Vec::new();
        for (inst, parent) in view.instructions().unwrap().zip(&parents) {
            ids.push(
                builder.push(parent.map(|parent| ids[parent]), inst.op().known().unwrap()).id(),
            );
        }
        let new = |old: InstId| ids[old.index()];
        for inst in view.instructions().unwrap() {
            let operands = inst.operands().map(|it| it.target().map_or(it, |old| new(old).into()));
            let made = builder.inst(new(inst.id())).ty(inst.ty().map(new)).operands(operands);
            made.native_id(inst.native_id().filter(|_| copy == 0)).location(inst.location());
        }
        for symbol in module.symbols().unwrap() {
            let name = [symbol.name, &b"'".repeat(copy)].concat();
            builder.symbol(name, SymbolKind::Local, new(symbol.target));
        }
    }
    builder.finish().unwrap()
}

pub fn convert(corpus: &Corpus, report: &mut Report) {
    const PACK: &str = "Native to .irm, with the round trip checked";
    const UNPACK: &str = ".irm to native, with the digest checked";
    let registry = Registry::new();
    let pack = |native: &Arc<[u8]>| {
        registry.read(native.clone()).unwrap().to_bytes(Encoding::Plain).unwrap()
    };
    let unpack =
        |irm: &Arc<[u8]>| registry.to_native(&Module::from_bytes(irm.clone()).unwrap()).unwrap();
    let sets =
        [(corpus.libclc(), 6.0), (corpus.vulkan_examples(), 3.0), (corpus.permutations(), 3.0)];
    for (set, target) in sets {
        let mut natives: Vec<Arc<[u8]>> = set.read().into_iter().map(Arc::from).collect();
        let load = |native: &Arc<[u8]>| rspirv::dr::load_bytes(native);
        natives.retain(|native| load(native).is_ok());
        let labels = [PACK, set.name, "rspirv's load"];
        report.race(labels, Target::Faster(target), each(&natives, pack), each(&natives, load));
        let packed: Vec<Arc<[u8]>> = natives.iter().map(pack).map(Arc::from).collect();
        let sizes = [&packed, &natives].map(|files| files.iter().map(|it| it.len() as u64).sum());
        let labels = ["Bytes of the plain form", set.name, "the SPIR-V"];
        report.add(labels, Target::AtMost(0.75), sizes.map(Figure::Bytes));
        let loaded: Vec<_> = natives.iter().map(|native| load(native).unwrap()).collect();
        let labels = [UNPACK, set.name, "rspirv's assemble"];
        report.race(
            labels,
            Target::Faster(1.0),
            each(&packed, unpack),
            each(&loaded, Assemble::assemble),
        );
    }
    for (set, small) in [
        (corpus.libclc(), "spirv/blur.comp.spv"),
        (corpus.slang_core(), "slang/2026.14.1/tiles.slang-module"),
    ] {
        let (file, small) = (&set.files[0], Path::new("compat-fixtures").join(small));
        if let Some(peak) = memory::peak_of_packing(file, &small) {
            let figures = [peak, file.metadata().unwrap().len()].map(Figure::Bytes);
            report.add(
                ["Peak memory of native to .irm", set.name, "the input"],
                Target::AtMost(3.0),
                figures,
            );
        }
    }
}

pub fn compress(corpus: &Corpus, report: &mut Report) {
    let registry = Registry::new();
    for (set, against_zstd, smolv, against_smolv) in [
        (corpus.libclc(), Target::None, Some(SMOLV_LIBCLC), Target::AtMost(0.5)),
        (corpus.slang_core(), Target::AtMost(0.9), None, Target::None),
        (corpus.vulkan_examples(), Target::None, Some(SMOLV_VULKAN_EXAMPLES), Target::AtMost(0.9)),
        (corpus.set("vkd3d-proton", "dxil/vkd3d-proton", "dxil"), Target::None, None, Target::None),
    ] {
        let natives: Vec<Arc<[u8]>> = set.read().into_iter().map(Arc::from).collect();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        let pack = |it: &Arc<[u8]>| {
            registry.read(it.clone()).unwrap().to_bytes(Encoding::Compressed).unwrap()
        };
        let times = [
            time(|| ours.extend(natives.iter().map(pack).map(Arc::<[u8]>::from))),
            time(|| {
                theirs.extend(
                    natives.iter().map(|it| (zstd::bulk::compress(it, 19).unwrap(), it.len())),
                )
            }),
        ];
        let size = Figure::Bytes(ours.iter().map(|it| it.len() as u64).sum());
        let zstd_size = Figure::Bytes(theirs.iter().map(|it| it.0.len() as u64).sum());
        report.add(
            ["Size, each file alone", set.name, "zstd -19"],
            against_zstd,
            [size, zstd_size],
        );
        if let Some(smolv) = smolv.filter(|_| corpus.is_real()) {
            let labels = ["Size, each file alone", set.name, "SMOL-V + zstd -19"];
            report.add(labels, against_smolv, [size, Figure::Bytes(smolv)]);
        }
        let target = if set.name == "libclc" { Target::Faster(1.0) } else { Target::None };
        report.add(["Compress", set.name, "zstd -19"], target, times.map(Figure::Time));
        report.race(
            ["Decompress to native", set.name, "zstd"],
            Target::None,
            each(&ours, |it| registry.to_native(&Module::from_bytes(it.clone()).unwrap()).unwrap()),
            each(&theirs, |(frame, len)| zstd::bulk::decompress(frame, *len).unwrap()),
        );
    }
}

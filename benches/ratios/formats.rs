//! Reading, converting and compressing single modules.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmod::{Builder, Encoding, Inst, InstId, Module, Op, Operand, Registry, SymbolKind, Table};
use rspirv::binary::Assemble;

use crate::corpus::{Corpus, Set};
use crate::report::{Figure, Report, Target, time};
use crate::{memory, peers};

/// SMOL-V has no crate. These are its sizes with `zstd -19` on each file, measured once.
pub const SMOLV_LIBCLC: u64 = 458_021;
pub const SMOLV_VULKAN_EXAMPLES: u64 = 558_802;

/// Reads an instruction's op, type and operands.
#[inline]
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

#[expect(unsafe_code)]
fn with_archive(path: &Path, visit: impl Fn(&[peers::ArchivedInstruction]) -> u64) -> u64 {
    // SAFETY: as in `map`.
    let map = unsafe { memmap2::Mmap::map(&File::open(path).unwrap()) }.unwrap();
    visit(
        rkyv::access::<rkyv::Archived<Vec<peers::Instruction>>, rkyv::rancor::Failure>(&map)
            .unwrap(),
    )
}

/// One module in each format.
struct Files {
    native: PathBuf,
    irm: PathBuf,
    bitcode: PathBuf,
    rkyv: PathBuf,
}

fn prepare(corpus: &Corpus, set: &Set, table: &Table) -> Vec<Files> {
    let files = |(index, native): (usize, &PathBuf)| {
        let path = |extension| corpus.scratch(&format!("{} {index}.{extension}", set.name));
        let files = Files {
            native: native.clone(),
            irm: path("irm"),
            bitcode: path("bitcode"),
            rkyv: path("rkyv"),
        };
        let module = Registry::new().open(native).unwrap();
        module.write(&files.irm, Encoding::Plain).unwrap();
        let view = module.load(table).unwrap();
        let plain: Vec<_> = view.instructions().unwrap().map(peers::Instruction::of).collect();
        fs::write(&files.bitcode, bitcode::encode(&plain)).unwrap();
        fs::write(&files.rkyv, rkyv::to_bytes::<rkyv::rancor::Panic>(&plain).unwrap()).unwrap();
        files
    };
    set.files.iter().enumerate().map(files).collect()
}

fn each<T, R>(items: &[T], work: impl Fn(&T) -> R) -> impl Fn() {
    move || items.iter().for_each(|item| drop(std::hint::black_box(work(item))))
}

pub fn read(corpus: &Corpus, report: &mut Report) {
    const VISIT: &str = "Open and visit everything";
    const ONE: &str = "Open and read one function";
    let registry = Registry::new();
    let table = |release| registry.table(release).unwrap();
    let bitcode = |it: &Files| {
        peers::visit(&bitcode::decode::<Vec<_>>(&fs::read(&it.bitcode).unwrap()).unwrap())
    };
    let rspirv = |it: &Files| rspirv::dr::load_bytes(fs::read(&it.native).unwrap());
    let archive = |it: &Files| with_archive(&it.rkyv, peers::visit_archived);

    for (set, own, other) in [
        (corpus.libclc(), "spirv@latest", "spirv@1.3.204.0"),
        (corpus.slang_core(), "slang@2026.14.1", "slang@2026.4.1"),
    ] {
        let (name, own, other) = (set.name, table(own), table(other));
        let files = &prepare(corpus, &set, own)[..1];
        let ours = |table| each(files, move |it| visit_all(&map(&it.irm), table));
        report.race([VISIT, name, "bitcode"], Target::Faster(3.0), ours(own), each(files, bitcode));
        let in_runs = each(files, |it| {
            let view = map(&it.irm).load(own).unwrap();
            let sums = view.map_runs(|run| run.map(visit).fold(0, u64::wrapping_add));
            sums.unwrap().into_iter().fold(0, u64::wrapping_add)
        });
        let labels = ["The same, by `map_runs` on both cores", name, "bitcode"];
        report.race(labels, Target::Faster(6.0), in_runs, each(files, bitcode));
        if own.dialect() == "spirv" {
            let rspirv = each(files, |it| rspirv(it).unwrap());
            report.race([VISIT, name, "rspirv"], Target::Faster(20.0), ours(own), rspirv);
        }
        report.race([VISIT, name, "rkyv, no hash"], Target::None, ours(own), each(files, archive));
        let labels = ["The same, under an older table", name, "its own table"];
        report.race(labels, Target::AtMost(1.05), ours(other), ours(own));

        let (irm, module) = (&files[0].irm, map(&files[0].irm));
        let (function, range) = typical_function(&module, own);
        let one = |table| {
            let function = &function;
            move || visit_function(&map(irm), table, function)
        };
        let archived =
            || with_archive(&files[0].rkyv, |all| peers::visit_archived(&all[range.clone()]));
        let opened = || visit_function(&Module::open(irm).unwrap(), own, &function);
        report.race([ONE, name, "rkyv, no hash"], Target::Faster(5.0), opened, archived);
        report.race(
            ["The same, mapped", name, "rkyv, no hash"],
            Target::Faster(5.0),
            one(own),
            archived,
        );
        report.race(labels, Target::AtMost(1.05), one(other), one(own));
        let large = corpus.scratch("tenfold.irm");
        repeat(&module, own, 10).write(&large, Encoding::Plain).unwrap();
        let in_large = || visit_function(&map(&large), own, &function);
        let labels = ["The same, in a module 10x the size", name, "the original"];
        report.race(labels, Target::AtMost(2.0), in_large, one(own));
    }

    let (set, own) = (corpus.vulkan_examples(), table("spirv@latest"));
    let mut files = prepare(corpus, &set, own);
    files.retain(|it| rspirv(it).is_ok());
    let ours = || each(&files, |it| visit_all(&Module::open(&it.irm).unwrap(), own));
    report.race([VISIT, set.name, "bitcode"], Target::None, ours(), each(&files, bitcode));
    report.race([VISIT, set.name, "rspirv"], Target::None, ours(), each(&files, rspirv));
    report.race([VISIT, set.name, "rkyv, no hash"], Target::None, ours(), each(&files, archive));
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
    for (set, target) in [(corpus.libclc(), 6.0), (corpus.vulkan_examples(), 3.0)] {
        let mut natives: Vec<Arc<[u8]>> = set.read().into_iter().map(Arc::from).collect();
        let load = |native: &Arc<[u8]>| rspirv::dr::load_bytes(native);
        natives.retain(|native| load(native).is_ok());
        let labels = [PACK, set.name, "rspirv's load"];
        report.race(labels, Target::Faster(target), each(&natives, pack), each(&natives, load));
        let packed: Vec<_> = natives.iter().map(pack).map(Arc::from).collect();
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
        (corpus.vulkan_examples(), Target::None, Some(SMOLV_VULKAN_EXAMPLES), Target::None),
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

//! `#[derive(Ir)]` against the derives of bitcode, postcard and rkyv, on the same types.

mod python;
mod registers;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use irmod::Lazy;
use irmod::ir::FromIr;
use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::rancor::Panic;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;

use crate::corpus::Corpus;
use crate::report::{Figure, Report, Target, time};

/// Gives types every library's derive.
macro_rules! stored {
    ($($keyword:ident $name:ident $body:tt $(;)?)*) => {$(
        $crate::derived::stored!(@one $keyword $name $body);
    )*};
    (@one $keyword:ident $name:ident ($($body:tt)*)) => {
        $crate::derived::stored!(@item pub $keyword $name ($($body)*););
    };
    (@one $keyword:ident $name:ident {$($body:tt)*}) => {
        $crate::derived::stored!(@item pub $keyword $name {$($body)*});
    };
    (@item $item:item) => {
        #[derive(Clone, Debug, PartialEq, irmod::Ir, bitcode::Encode, bitcode::Decode)]
        #[derive(serde::Serialize, serde::Deserialize, rkyv::Archive, rkyv::Serialize)]
        $item
    };
}
use stored;

/// One function of a workload.
trait Function:
    Clone
    + PartialEq
    + for<'a> FromIr<'a>
    + bitcode::Encode
    + bitcode::DecodeOwned
    + serde::Serialize
    + serde::de::DeserializeOwned
    + rkyv::Archive<Archived: for<'a> rkyv::bytecheck::CheckBytes<HighValidator<'a, Panic>>>
    + for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Panic>>
{
    /// The number of instructions.
    fn len(&self) -> usize;
    fn archived_len(archived: &Self::Archived) -> usize;
}

/// A module of functions, or of lazy ones.
#[derive(irmod::Ir)]
#[irmod(dialect = "vm")]
struct Library<F> {
    functions: Vec<F>,
}

const LARGE: usize = 100_000;
const SMALL: usize = 300;

pub fn measure(corpus: &Corpus, report: &mut Report) {
    let large = if corpus.is_real() { LARGE } else { 10 * SMALL };
    if let Some(modules) = python::standard_library(large) {
        let len = |module: &&Vec<python::Code>| module.iter().map(Function::len).sum::<usize>();
        let small = modules.iter().min_by_key(|module| len(module).abs_diff(SMALL)).unwrap();
        workload(report, "CPython", &modules.concat());
        workload(report, "CPython", small);
        first_load(corpus, report, small);
    }
    workload(report, "Registers", &registers::program(large));
    workload(report, "Registers", &registers::program(SMALL));
}

fn load<F: for<'a> FromIr<'a>>(bytes: &[u8]) -> Vec<F> {
    irmod::from_bytes::<Library<F>>(bytes).unwrap().functions
}

fn workload<F: Function>(report: &mut Report, name: &str, functions: &[F]) {
    let len: usize = functions.iter().map(F::len).sum();
    let is_small = len < 2 * SMALL;
    let input = &format!("{name}, {len} instructions");
    let library = Library { functions: functions.to_vec() };
    let ours = irmod::to_bytes(&library).unwrap();
    let by_bitcode = bitcode::encode(functions);
    let by_postcard = postcard::to_stdvec(functions).unwrap();
    let by_rkyv = rkyv::to_bytes::<Panic>(&library.functions).unwrap();
    assert!(load::<F>(&ours) == functions);
    let from_bitcode = || bitcode::decode::<Vec<F>>(&by_bitcode).unwrap();

    const TENTH: &str = "Load, and use a tenth of the functions";
    let our_tenth = || {
        let functions = load::<Lazy<F>>(&ours);
        functions.iter().step_by(10).map(|it| it.get().unwrap().len()).sum::<usize>()
    };
    let bitcode_tenth = || from_bitcode().iter().step_by(10).map(F::len).sum::<usize>();
    let rkyv_tenth = || {
        let archive = rkyv::access::<rkyv::Archived<Vec<F>>, Panic>(&by_rkyv).unwrap();
        archive.iter().step_by(10).map(F::archived_len).sum::<usize>()
    };
    report.race([TENTH, input, "bitcode"], Target::Faster(5.0), our_tenth, bitcode_tenth);
    let peer = "rkyv, validated and in place";
    report.race([TENTH, input, peer], Target::Faster(2.5), our_tenth, rkyv_tenth);

    const ALL: &str = "Load all into owned types";
    let from_postcard = || postcard::from_bytes::<Vec<F>>(&by_postcard).unwrap();
    report.race([ALL, input, "bitcode"], Target::Faster(0.85), || load::<F>(&ours), from_bitcode);
    report.race([ALL, input, "postcard"], Target::Faster(1.6), || load::<F>(&ours), from_postcard);

    let save = || irmod::to_bytes(&library).unwrap();
    report
        .race(["Save", input, "bitcode"], Target::Faster(0.8), save, || bitcode::encode(functions));
    let sizes = [ours.len(), by_bitcode.len()].map(|len| Figure::Bytes(len as u64));
    let target = Target::AtMost(if is_small { 1.6 } else { 1.0 });
    report.add(["Bytes", input, "bitcode"], target, sizes);
}

const FIRST_LOAD_FLAG: &str = "--first-load";

fn first_load(corpus: &Corpus, report: &mut Report, functions: &[python::Code]) {
    const PROCESSES: usize = 50;
    let files = [corpus.scratch("first.irm"), corpus.scratch("first.postcard")];
    let library = Library { functions: functions.to_vec() };
    fs::write(&files[0], irmod::to_bytes(&library).unwrap()).unwrap();
    fs::write(&files[1], postcard::to_stdvec(functions).unwrap()).unwrap();
    let in_new_process = |file: &Path| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child.arg(FIRST_LOAD_FLAG).arg(file).output().unwrap();
        Duration::from_nanos(String::from_utf8(output.stdout).unwrap().trim().parse().unwrap())
    };
    let best = |file: &Path| (0..PROCESSES).map(|_| in_new_process(file)).min().unwrap();
    let times = files.map(|file| Figure::Time(best(&file)));
    let labels = ["First load in a new process", "CPython, a small module", "postcard"];
    report.add(labels, Target::AtMost(2.0), times);
}

/// Does the child's part, if this process is that child.
pub fn serve(arguments: &[String]) -> bool {
    let [flag, file] = arguments else { return false };
    if flag != FIRST_LOAD_FLAG {
        return false;
    }
    let bytes = fs::read(file).unwrap();
    // The clock's own first use is not the load's.
    time(|| ());
    let time = match file.ends_with(".irm") {
        true => time(|| load::<python::Code>(&bytes)),
        false => time(|| postcard::from_bytes::<Vec<python::Code>>(&bytes).unwrap()),
    };
    println!("{}", time.as_nanos());
    true
}

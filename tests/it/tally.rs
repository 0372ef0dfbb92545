//! The example language: every release as a writer against every release as a reader.

use std::fs;

use irmod::store::Store;
use irmod::{Encoding, Module, Operand};
use tally_language::v1::{self, V1};
use tally_language::v2::V2;
use tally_language::v3::V3;
use tally_language::{Release, compile, compile_cached};

use crate::support::forest::Forest;
use crate::support::{fixture, repository};

const PRIMES: &str = "2\n3\n5\n7\n11\n13\n17\n19\n-110\n";

/// Each program, the releases that can compile it, and its output.
const PROGRAMS: [(&str, &[u32], &str); 5] = [
    ("hello", &[1, 2, 3], "hello, hello, world"),
    ("primes", &[1, 2, 3], PRIMES),
    ("digits", &[2, 3], "43210\n"),
    ("powers", &[3], "1024\n-27\n"),
    ("traced", &[1, 2], "trace: 42\n"),
];

/// Calls a function with a release as its type parameter.
macro_rules! in_release {
    ($release:expr, $function:ident $arguments:tt) => {
        match $release {
            1 => $function::<V1> $arguments,
            2 => $function::<V2> $arguments,
            _ => $function::<V3> $arguments,
        }
    };
}

fn source(program: &str) -> String {
    fs::read_to_string(repository(&format!("examples/tally/programs/{program}.tally"))).unwrap()
}

fn frozen(writer: u32, program: &str) -> Module {
    Module::from_bytes(fs::read(fixture(&format!("tally/{writer}/{program}.irm"))).unwrap())
        .unwrap()
}

fn run<R: Release>(module: &Module) -> Result<String, String> {
    let mut out = Vec::new();
    tally_language::run::<R>(module, &mut out).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(out).unwrap())
}

/// Why a reader cannot run a writer's module, if it cannot.
fn refusal(program: &str, writer: u32, reader: u32) -> Option<String> {
    const PRINT: &str =
        "`print` has operand revision 1, and the reader's is 0; no known release has it";
    const STORE: &str =
        "`store` has operand revision 1, and the reader's is 0; no known release has it";
    const REM: &str = "`rem` is missing; no known release has it";
    const POW: &str = "`pow` is missing; no known release has it";
    const SCALE: &str = "`scale` is missing; no known release has it";
    let ops: &[&str] = match (program, writer, reader) {
        ("primes", 2, 1) => &[PRINT, STORE],
        ("primes", 3, 1) => &[PRINT, SCALE, STORE],
        ("primes", 3, 2) => &[SCALE],
        ("digits", _, 1) => &[PRINT, REM, STORE],
        ("powers", _, 1) => &[POW, PRINT, SCALE],
        ("powers", _, 2) => &[POW, SCALE],
        ("traced", _, 3) => &["`trace` is missing; it was last in tally@2"],
        _ => return None,
    };
    let version = format!("\n  module version {writer} is outside the reader's 1 to {reader}");
    let version = if writer > reader { &version } else { "" };
    let ops = ops.join("\n  ");
    Some(format!("tally@{reader} cannot read this module from tally@{writer}:{version}\n  {ops}"))
}

#[test]
fn every_reader_runs_a_frozen_module_or_refuses_it_exactly() {
    for (program, writers, output) in PROGRAMS {
        for (&writer, reader) in writers.iter().flat_map(|it| [1, 2, 3].map(|reader| (it, reader)))
        {
            let expected = refusal(program, writer, reader).map_or(Ok(output.to_owned()), Err);
            let found = in_release!(reader, run(&frozen(writer, program)));
            assert_eq!(found, expected, "{program} from {writer} in {reader}");
        }
    }
}

#[test]
fn every_release_still_writes_its_frozen_modules() {
    for (program, writers, _) in PROGRAMS {
        for writer in [1, 2, 3] {
            let digest =
                in_release!(writer, compile(&source(program))).map(|it| it.digest().unwrap());
            let expected =
                writers.contains(&writer).then(|| frozen(writer, program).digest().unwrap());
            assert_eq!(digest.ok(), expected, "{program} in {writer}");
        }
    }
}

#[test]
fn the_newest_release_writes_for_older_readers_where_it_can() {
    let down = |program, release| V3::dialect().migrate(&frozen(3, program), release);
    assert_eq!(run::<V1>(&down("primes", "1").unwrap()).unwrap(), PRIMES);
    assert_eq!(run::<V2>(&down("primes", "2").unwrap()).unwrap(), PRIMES);
    assert_eq!(
        down("digits", "1").unwrap_err().message(),
        "cannot migrate this module from tally@3 to tally@1:\n  \
         `print` has operand revision 1, and the reader's is 0; it is first in tally@2; \
         no migration keeps its operands\n  \
         `rem` is missing; it is first in tally@2"
    );
}

#[test]
fn the_oldest_release_edits_a_newest_module_and_keeps_what_it_does_not_know() {
    use v1::ops::{Build, DIALECT, Decode, Op};
    let newest = frozen(3, "powers");
    let view = DIALECT.load(&newest).unwrap();
    let unknown = view.instructions().unwrap().filter(|inst| inst.op() == Op::Unrecognized);
    assert_eq!(unknown.count(), 5);
    let ten = view.instructions().unwrap().find(|inst| inst.value_int() == Some(10)).unwrap().id();

    let mut builder = newest.edit(DIALECT.table()).unwrap();
    builder.inst(ten).set_operand(0, Operand::Literal(5));
    // Release 3 has this `negate` and `print` only by migration, beside a `print` of its own.
    let mut at = builder.at(view.symbol("main").unwrap().id());
    let negated = at.negate(ten);
    at.print(negated);
    let edited =
        Module::from_bytes(builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap()).unwrap();

    let mut expected = Forest::of(&newest).unwrap().nodes;
    expected[ten.index()].operands = vec![crate::support::forest::Value::Literal(5)];
    assert_eq!(Forest::of(&edited).unwrap().nodes[..expected.len()], expected);
    assert_eq!(run::<V3>(&edited).unwrap(), "32\n-27\n-5\n");
}

#[test]
fn releases_share_a_store_and_each_compiles_once() {
    let scratch = tempfile::tempdir().unwrap();
    for release in [1, 2, 3, 1, 2, 3] {
        let store = Store::open(scratch.path()).unwrap();
        let module = in_release!(release, compile_cached(&source("primes"), &store)).unwrap();
        assert_eq!(module.header().release, Some(release.to_string()));
        assert_eq!(in_release!(release, run(&module)).unwrap(), PRIMES);
    }
    let stats = Store::open(scratch.path()).unwrap().stats().unwrap();
    assert_eq!((stats.hits, stats.misses), (3, 3));
}

#[test]
fn each_schema_keeps_its_history_and_its_modules_are_valid() {
    fn check<R: Release>(release: u32) {
        irmod_schema::assert_compatible(R::dialect());
        for (program, ..) in PROGRAMS.iter().filter(|program| program.1.contains(&release)) {
            R::dialect().validate(&frozen(release, program)).unwrap();
        }
    }
    (1..=3).for_each(|release| in_release!(release, check(release)));
}

#[test]
fn code_that_the_first_irmod_generated_still_loads_modules() {
    mod frozen_code {
        include!("../../compat-fixtures/frozen/generated-1/ops.rs");
    }
    use frozen_code::ops::{self, Decode};

    ops::DIALECT.assert_compatible();
    for (program, ..) in PROGRAMS.iter().filter(|program| program.1.contains(&1)) {
        let view = ops::DIALECT.load_whole(&frozen(1, program)).unwrap();
        assert!(matches!(view.symbol("main").unwrap().decode().unwrap(), ops::Node::Func { .. }));
        assert!(view.instructions().unwrap().all(|inst| inst.decode().is_ok()));
    }
}

#[test]
fn bad_programs_get_a_message() {
    let cases = [
        ("fn main() {\n  print x;\n}", "line 2: no variable is named `x`"),
        ("fn main() { print 1 }", "line 1: expected `;`"),
        ("fn main() { print 2 ^ 2; }", "line 1: tally@2 does not have this"),
        ("fn main() { print 1 / 0; }", "overflow, or division by zero"),
        ("fn main() { main(); }", "the stack is too deep"),
        ("fn main() { main(1); }", "a call has the wrong number of arguments"),
    ];
    for (source, message) in cases {
        let result =
            compile::<V2>(source).map_err(|it| it.to_string()).and_then(|it| run::<V2>(&it));
        assert_eq!(result.unwrap_err(), message);
    }
}

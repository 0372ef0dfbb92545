//! Tally: a small language whose compiler caches through an irmod store, and whose interpreter runs
//! straight from the mapped module. It comes in three releases, which read each other's modules.
//!
//! ```text
//! cargo run --example tally -- 3 run examples/tally/programs/primes.tally
//! cargo run --example tally -- 1 compile examples/tally/programs/primes.tally primes.irm
//! cargo run --example tally -- 3 run primes.irm
//! ```

use std::process::ExitCode;
use std::{env, fs, io};

use irmod::store::Store;
use irmod::{Encoding, Module};
use tally_language::{self as language, Release, Result, v1::V1, v2::V2, v3::V3};

const USAGE: &str = "usage: tally 1|2|3 run SOURCE.tally|MODULE.irm
       tally 1|2|3 compile SOURCE.tally MODULE.irm";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["1", ref rest @ ..] => command::<V1>(rest),
        ["2", ref rest @ ..] => command::<V2>(rest),
        ["3", ref rest @ ..] => command::<V3>(rest),
        _ => Err(USAGE.into()),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn command<R: Release>(arguments: &[&str]) -> Result<()> {
    let read = |path| fs::read_to_string(path).map_err(|error| format!("{path}: {error}"));
    let module = match *arguments {
        ["compile", source, output] => {
            return Ok(language::compile::<R>(&read(source)?)?.write(output, Encoding::Plain)?);
        }
        #[expect(unsafe_code)]
        ["run", path] if path.ends_with(".irm") => {
            // SAFETY: irmod replaces a module by rename, and never changes one in place.
            unsafe { Module::map(path) }?
        }
        ["run", source] => {
            let store = Store::open(env::var_os("IRMOD_STORE").unwrap_or("target/tally".into()))?;
            language::compile_cached::<R>(&read(source)?, &store)?
        }
        _ => return Err(USAGE.into()),
    };
    language::run::<R>(&module, &mut io::stdout().lock())
}

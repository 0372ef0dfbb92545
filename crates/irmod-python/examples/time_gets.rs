//! Rust's side of `benches/ratios.py`: `time_gets BUNDLE NAMES`, where NAMES is a file of lines.
//!
//! For each line of its input it gets every name once, and prints the nanoseconds that took.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io};

use irmod::bundle::Bundle;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, bundle, names] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: time_gets BUNDLE NAMES".into());
    };
    let bundle = Bundle::open(bundle)?;
    let names = fs::read_to_string(names)?;
    let names: Vec<_> = names.lines().collect();
    for request in io::stdin().lines() {
        request?;
        let start = Instant::now();
        for name in &names {
            black_box(bundle.read(name)?);
        }
        println!("{}", start.elapsed().as_nanos());
    }
    Ok(())
}

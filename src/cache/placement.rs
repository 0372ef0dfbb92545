//! Which other runs a new result may serve, and so where it is cached.

use super::facts::Observation;
use super::job::Job;
use super::record::Product;
use super::relocation::PathFinder;
use super::tie::Tie;
use crate::store::Key;

pub(super) struct Placement {
    pub key: Key,
    pub tie: Option<Tie>,
    /// False if it holds paths that the user did not ask for, which a remote is not to learn.
    pub is_shared: bool,
}

/// Cuts the paths out of `product` if it can then serve other folders.
pub(super) fn place(product: &mut Product, run: &Observation, paths: &PathFinder) -> Placement {
    let here = |tie, is_shared| Placement { key: run.keys.here, tie, is_shared };
    let Some(anywhere) = run.keys.anywhere else { return here(run.tie(), true) };
    let widest = widest_key(product, run, anywhere);
    let movable = widest.and_then(|key| product.cut_paths(run, paths).map(|()| key));
    match (movable, run.tie()) {
        (Ok(key), tie) => Placement { key, tie, is_shared: true },
        (Err(_), Some(known_beforehand)) => here(Some(known_beforehand), true),
        (Err(tie), None) => here(Some(tie), run.job.is_declared()),
    }
}

/// A message that points into the command line shows what the usual key leaves out.
fn widest_key(product: &Product, run: &Observation, anywhere: Key) -> Result<Key, Tie> {
    if run.job.is_declared() {
        return Ok(anywhere);
    }
    let streams = [&product.stdout, &product.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match streams.iter().find(|messages| points_into_command_line(messages)) {
        None => Ok(anywhere),
        Some(messages) if quotes_an_option(messages, &run.job) => Err(Tie::Quotation),
        Some(_) => run.keys.as_defined.ok_or(Tie::Quotation),
    }
}

fn points_into_command_line(messages: &str) -> bool {
    // What Slang, dxc and glslang call the place. Older releases of Slang give it no name.
    let names = ["command line", "<built-in>", ": -1:"];
    names.iter().any(|name| messages.contains(name))
        || messages.lines().any(|line| line.starts_with("(1): "))
}

/// Slang shows the whole line around an option that it warns of.
fn quotes_an_option(messages: &str, job: &Job) -> bool {
    let is_option = |word: &str| job.arguments.iter().any(|argument| argument.text == word);
    messages.split_whitespace().any(|word| word.starts_with('-') && is_option(word))
}

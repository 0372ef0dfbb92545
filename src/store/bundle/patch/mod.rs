//! Making a patch: what turns the files of a base into those of a folder.
//!
//! The new content can be held in three ways, and the smallest is taken. Of two that are nearly as
//! small, the one that is quicker to read is.

mod compare;
mod deltas;
mod renumber;
mod rows;
mod sketch;

use irmod_core::Bundle;
use irmod_core::bundle::page::Place;

use self::compare::Comparison;
use self::deltas::{Reach, Settings};
pub use self::rows::Changes;
use super::encode::{Head, PartWriter};
use super::{modules, pages};
use crate::error::Result;
use crate::fileset::FileSet;
use crate::store::options::Options;

/// Most rows of a patch take under a byte, so its pages are long.
const PAGE_ROWS: usize = 2048;
/// What a patch may be larger by than one that zstd makes between two archives.
const ALLOWANCE_BYTES: usize = 1000;
/// What a wide patch must save to be taken. The rest of the allowance goes on its head and its rows.
const SLACK_BYTES: usize = 400;

#[derive(Clone, Copy)]
enum Coding {
    Deltas(Reach, Settings),
    /// As in a whole bundle, which is best when little of the base is of use.
    Alone,
}

pub(super) fn make(
    base: &Bundle,
    folder: &FileSet<'_>,
    options: &Options,
) -> Result<(Vec<u8>, Changes)> {
    let comparison = Comparison::new(base, folder, options)?;
    let write = |coding| write(&comparison, coding, options);
    let mut best = write(Coding::Deltas(Reach::Near, Settings::USUAL))?;
    if comparison.fresh.is_empty() || best.len() <= least_by_zstd(&comparison) + ALLOWANCE_BYTES {
        return Ok((best, rows::changes(&comparison)));
    }
    if !is_far_below_any_bundle(best.len(), &comparison) {
        best = std::cmp::min_by_key(best, write(Coding::Alone)?, Vec::len);
    }
    let wide = write_wide(&comparison, best.len(), options)?;
    if wide.len() + SLACK_BYTES < best.len() {
        best = wide;
    }
    Ok((best, rows::changes(&comparison)))
}

/// Against the whole base, further settings are tried while they might get below `to_beat` bytes.
fn write_wide(comparison: &Comparison<'_>, to_beat: usize, options: &Options) -> Result<Vec<u8>> {
    let write = |settings| write(comparison, Coding::Deltas(Reach::Wide, settings), options);
    if !deltas::base_fits(comparison) {
        return write(Settings::USUAL);
    }
    let mut best = write(Settings::ULTRA)?;
    let most_gain = best.len() / 5;
    if best.len() - most_gain + SLACK_BYTES < to_beat {
        for settings in [Settings::LONGER_MATCHES, Settings::USUAL] {
            best = std::cmp::min_by_key(write(settings)?, best, Vec::len);
        }
    }
    Ok(best)
}

/// What zstd takes just to say that nothing in an archive has changed: some bytes for each block.
fn least_by_zstd(comparison: &Comparison<'_>) -> usize {
    const BLOCK_BYTES: usize = 128 << 10;
    8 * (comparison.new_bytes / BLOCK_BYTES)
}

/// No bundle of real files is a two-hundredth of their size.
fn is_far_below_any_bundle(len: usize, comparison: &Comparison<'_>) -> bool {
    200 * len < comparison.fresh.iter().map(|fresh| fresh.len).sum()
}

fn write(comparison: &Comparison<'_>, coding: Coding, options: &Options) -> Result<Vec<u8>> {
    let mut patch = Vec::new();
    let mut parts = PartWriter::start(&mut patch)?;
    let places: Vec<Place> = match coding {
        Coding::Deltas(reach, settings) => {
            deltas::write(&mut parts, comparison, reach, settings, options)?
        }
        Coding::Alone => {
            let places = modules::write(&mut parts, &comparison.fresh_modules, options)?;
            comparison.fresh_indexes().map(|index| places[index]).collect()
        }
    };
    let rows = rows::of(comparison, &places);
    let names = pages::write(&mut parts, &pages::cut(&rows, PAGE_ROWS), comparison.new.len())?;
    let base = Some(comparison.base.fingerprint()?);
    parts.finish(&Head { base, ..Head::new(comparison.fingerprint(), names) })?;
    Ok(patch)
}

//! Arranging modules and names into the parts of a bundle.

use std::io::Write;

use irmod_core::bundle::layout::Kind;
use irmod_core::bundle::page::Log;

use super::coding::{self, Wanted};
use super::encode::{self, PartWriter};
use crate::error::Result;
use crate::module::Module;
use crate::store::options::Options;
use crate::store::sharing::map_all;
use crate::store::version::Version;

const PAGE_NAMES: usize = 128;

/// Writes a bundle of the versions in `logs`, whose modules `get` gives.
pub(in crate::store) fn write(
    out: &mut dyn Write,
    logs: Vec<Vec<Version>>,
    get: impl Fn(&Version) -> Result<Module>,
    options: &Options,
) -> Result<()> {
    let mut parts = PartWriter::start(out)?;
    let versions: Vec<_> = logs.iter().flatten().collect();
    let wanted: Vec<_> =
        versions.iter().map(|it| Wanted { digest: it.digest, dialect: &it.dialect }).collect();
    let add = &mut |kind, bytes: &[u8]| parts.add_coded(kind, bytes);
    let addresses = coding::write(&wanted, |index| get(versions[index]), add, options)?;
    let locate = |versions: Vec<Version>| Log {
        addresses: versions.iter().map(|version| addresses[&version.digest].address).collect(),
        versions,
    };
    let logs: Vec<_> = logs.into_iter().map(locate).collect();
    let pages: Vec<_> = logs.chunks(PAGE_NAMES).collect();
    let frames = map_all(&pages, |page| encode::page(page))?;
    for (page, frame) in pages.iter().zip(frames) {
        parts.add(&Kind::Page { first_name: page[0].name().to_owned() }, &frame)?;
    }
    parts.finish()
}

//! Finds one named number, such as a bytecode's version.

use bumpalo::Bump;
use irmod_core::error::InFile;
use irmod_core::schema::Location;
use irmod_core::{Error, ErrorKind, Result};

use super::language;
use super::problem::Problem;
use crate::upstream::{Define, UpstreamFile};

/// Its value, its place, and what was assumed. `name` may be a path, such as `Version::Current`.
pub(in crate::upstream) fn constant(
    file: &UpstreamFile<'_>,
    name: &str,
    defines: &[Define],
) -> Result<(u64, Location, Vec<String>)> {
    let arena = Bump::new();
    let mut reader = language::reader(file, defines, &arena)?;
    let mut path = name.rsplit("::");
    let (last, scope) = (path.next().unwrap_or(name), path.next());
    let constants = reader.constants();
    let found = match scope.and_then(|scope| constants.in_list(scope, last)) {
        Some(id) => vec![id],
        None => constants.named(last),
    };
    let (id, other) = match found[..] {
        [id] => (id, None),
        [id, other, ..] => (id, Some(constants.get(other).name)),
        [] => {
            let assuming =
                reader.all_assumed().map(|it| format!(", assuming that {it}")).unwrap_or_default();
            let message = format!("no whole number is called `{name}`{assuming}");
            return Err(Error::new(ErrorKind::NotFound, message)).in_file(&file.source().name);
        }
    };
    let at = constants.get(id).name;
    let value = match other {
        Some(other) => Err(Problem::new(other, format_args!("`{last}` is defined more than once"))),
        None => constants.value(id),
    };
    let value = value.and_then(|it| {
        u64::try_from(it)
            .map_err(|_| Problem::new(at, format_args!("`{last}` is {it}, which is no version")))
    });
    let value = value.map_err(|it| reader.files().error(it))?;
    let assumed = reader.assumed().map_err(|it| reader.files().error(it))?;
    Ok((value, reader.files().location(at.spot()), assumed))
}

//! What the calls to a store report.

use irmod::store::{Collected, Compacted, Damage, Pulled, Reason, Stats, Transfer};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple};

use crate::errors::{Result, exception};
use crate::records::{Object, each, record, version};

/// A failure is raised, since a result is easily ignored.
pub fn transfer(py: Python<'_>, transfer: Transfer) -> Result<Bound<'_, PyAny>> {
    let others = transfer.failures.len().saturating_sub(1);
    match transfer.failures.into_iter().next() {
        None => Ok(moved(py, transfer.versions, transfer.tags, transfer.diverged)?),
        Some(error) if others == 0 => Err(error.into()),
        Some(error) => {
            Err(error.context(format_args!("the first of {} failures", others + 1)).into())
        }
    }
}

pub fn pulled(py: Python<'_>, pulled: Pulled) -> Object<'_> {
    moved(py, pulled.versions, pulled.tags, pulled.diverged)
}

fn moved(py: Python<'_>, versions: u64, tags: u64, diverged: Vec<String>) -> Object<'_> {
    record!(py, Transfer { versions: versions, tags: tags, diverged: PyTuple::new(py, diverged)? })
}

pub fn collected<'py>(py: Python<'py>, collected: &Collected) -> Object<'py> {
    record!(
        py,
        Collected {
            entries: collected.entries.len(),
            versions: each(py, &collected.versions, version)?,
            spared: each(py, &collected.spared, version)?,
            freed: collected.bytes,
        }
    )
}

pub fn compacted(py: Python<'_>, compacted: Compacted) -> Object<'_> {
    record!(
        py,
        Compacted {
            compressed: compacted.compressed,
            size_before: compacted.bytes_before,
            size_after: compacted.bytes_after,
        }
    )
}

pub fn damage<'py>(py: Python<'py>, damage: &Damage) -> Object<'py> {
    record!(
        py,
        Damage {
            cause: exception(py, &damage.cause)?,
            versions: PyTuple::new(py, &damage.versions)?,
            entries: damage.entries,
        }
    )
}

pub fn stats(py: Python<'_>, stats: Stats) -> Object<'_> {
    let named = |(reason, count): (Reason, u64)| (reason.name(), count);
    record!(
        py,
        Stats {
            names: stats.names,
            versions: stats.versions,
            modules: stats.modules,
            entries: stats.entries,
            size: stats.bytes,
            cache_size: stats.cache_bytes,
            hits: stats.hits,
            misses: stats.misses,
            misses_by_reason: stats.reasons.misses().map(named).into_py_dict(py)?,
            uncached: stats.uncached,
            uncached_by_reason: stats.reasons.uncached().map(named).into_py_dict(py)?,
            saved: stats.saved,
        }
    )
}

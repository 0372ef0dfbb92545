//! Listing a store.

use std::ffi::{CString, c_char};
use std::time::UNIX_EPOCH;

use irmod::store::Version;

use super::store::{irmod_store, store_in};
use crate::argument::{Text, out_of_range, required};
use crate::call::{free, give, give_handle};
use crate::status::{c_string, irmod_status};

/// A list of a store's versions, as they were when it was made. Threads can share it.
pub struct irmod_versions(Vec<HeldVersion>);

/// A version that holds its texts as C needs them.
struct HeldVersion {
    name: CString,
    digest: CString,
    dialect: CString,
    tags: Vec<CString>,
    number: u64,
    time: u64,
}

/// One version of a name. The strings last as long as their list.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_version_info {
    /// The name that it was put under.
    pub name: *const c_char,
    /// Counts from 1 for each name.
    pub number: u64,
    /// In hexadecimal.
    pub digest: *const c_char,
    /// The module's dialect, or "irmod.folder".
    pub dialect: *const c_char,
    /// When it was first put, in seconds since 1970.
    pub time: u64,
    /// How many tags `irmod_versions_tag` has for it.
    pub tag_count: usize,
}

impl HeldVersion {
    fn of(version: &Version) -> Self {
        Self {
            name: c_string(&version.name),
            digest: c_string(&version.digest.to_string()),
            dialect: c_string(&version.dialect),
            tags: version.tags.iter().map(|tag| c_string(tag)).collect(),
            number: version.number,
            time: version.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        }
    }
}

/// Every version of a name. The last is the latest.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_log(
    store: Option<&irmod_store>,
    name: Text<'_>,
    out: Option<&mut *mut irmod_versions>,
) -> irmod_status {
    give_handle(out, || {
        let log = store_in(store)?.log(name.utf8("name")?)?;
        Ok(irmod_versions(log.iter().map(HeldVersion::of).collect()))
    })
}

/// The latest version of each name that starts with `prefix`, in the order of their bytes.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_list(
    store: Option<&irmod_store>,
    prefix: Text<'_>,
    out: Option<&mut *mut irmod_versions>,
) -> irmod_status {
    give_handle(out, || {
        let mut latest = Vec::new();
        for log in store_in(store)?.list(prefix.utf8("prefix")?) {
            latest.extend(log?.last().map(HeldVersion::of));
        }
        Ok(irmod_versions(latest))
    })
}

/// Frees a list.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_versions_free(versions: Option<Box<irmod_versions>>) {
    free(versions);
}

/// The number of versions.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_versions_count(versions: Option<&irmod_versions>) -> usize {
    versions.map_or(0, |versions| versions.0.len())
}

/// The version at `index`, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_versions_at(
    versions: Option<&irmod_versions>,
    index: usize,
    out: Option<&mut irmod_version_info>,
) -> irmod_status {
    give(out, || {
        let all = &required(versions, "versions")?.0;
        let past_the_end = || out_of_range("index", index as u64, all.len() as u64, "versions");
        let version = all.get(index).ok_or_else(past_the_end)?;
        Ok(irmod_version_info {
            name: version.name.as_ptr(),
            number: version.number,
            digest: version.digest.as_ptr(),
            dialect: version.dialect.as_ptr(),
            time: version.time,
            tag_count: version.tags.len(),
        })
    })
}

/// One tag of the version at `index`, or NULL if either index is past the end.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_versions_tag(
    versions: Option<&irmod_versions>,
    index: usize,
    tag_index: usize,
) -> *const c_char {
    let tag = versions.and_then(|versions| versions.0.get(index)?.tags.get(tag_index));
    tag.map_or(std::ptr::null(), |tag| tag.as_ptr())
}

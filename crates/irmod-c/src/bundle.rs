//! The bundle reader.

use std::ffi::c_void;

use irmod_core::bundle::{Bundle, Input, Options};

use crate::argument::{self, Text, out_of_range, required};
use crate::bytes::{irmod_bytes, irmod_string};
use crate::call::{call, free, give, give_handle};
use crate::input::irmod_input;
use crate::status::{Failure, irmod_status};

/// An open bundle, with any patches. Threads can share it. Each part is checked when it is read.
pub struct irmod_bundle(pub(crate) Bundle);

/// Opens the bundle at a path. This reads only its head, and the file stays open.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_open(
    path: Text<'_>,
    out: Option<&mut *mut irmod_bundle>,
) -> irmod_status {
    give_handle(out, || Ok(irmod_bundle(Bundle::open(Input::path(path.path("path")?))?)))
}

/// Opens a copy of a bundle that is in memory. To avoid the copy, use `irmod_bundle_open_input`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_bundle_open_memory(
    data: *const c_void,
    size: usize,
    out: Option<&mut *mut irmod_bundle>,
) -> irmod_status {
    give_handle(out, || {
        // SAFETY: by the caller's word.
        let bytes = unsafe { argument::copy(data, size) }?;
        Ok(irmod_bundle(Bundle::open(Input::bytes(bytes))?))
    })
}

/// Opens a bundle from anywhere. It keeps up to `cache_bytes` of what it has decompressed, or 64 MiB
/// if that is 0. Each patch may keep as much again, and at least 64 MiB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_bundle_open_input(
    input: Option<&irmod_input<'_>>,
    cache_bytes: usize,
    out: Option<&mut *mut irmod_bundle>,
) -> irmod_status {
    give_handle(out, || {
        // SAFETY: by the caller's word.
        let input = unsafe { required(input, "input")?.to_input() }?;
        let options = match cache_bytes {
            0 => Options::default(),
            _ => Options::default().cache_bytes(cache_bytes),
        };
        Ok(irmod_bundle(options.open(input)?))
    })
}

/// Gives a new bundle: `base` with the patch at `path`. `base` is unchanged, and can be closed at
/// once. A patch for another base is `IRMOD_ERROR_INVALID`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_patch(
    base: Option<&irmod_bundle>,
    path: Text<'_>,
    out: Option<&mut *mut irmod_bundle>,
) -> irmod_status {
    give_handle(out, || Ok(irmod_bundle(required(base, "base")?.0.patched(path.path("path")?)?)))
}

/// The same, for a patch from anywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_bundle_patch_input(
    base: Option<&irmod_bundle>,
    input: Option<&irmod_input<'_>>,
    out: Option<&mut *mut irmod_bundle>,
) -> irmod_status {
    give_handle(out, || {
        // SAFETY: by the caller's word.
        let input = unsafe { required(input, "input")?.to_input() }?;
        Ok(irmod_bundle(required(base, "base")?.0.patched(input)?))
    })
}

/// Frees a bundle.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_close(bundle: Option<Box<irmod_bundle>>) {
    free(bundle);
}

/// The number of names.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_count(bundle: Option<&irmod_bundle>) -> u64 {
    bundle.map_or(0, |bundle| bundle.0.len())
}

/// The name at `index`, from 0, in the order of their bytes.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_name(
    bundle: Option<&irmod_bundle>,
    index: u64,
    out: Option<&mut irmod_string>,
) -> irmod_status {
    give(out, || {
        let bundle = &required(bundle, "bundle")?.0;
        let name = bundle.name_at(index)?;
        let name = name.ok_or_else(|| out_of_range("index", index, bundle.len(), "names"))?;
        // Passed to a get, it would be taken for a shorter name.
        if name.contains('\0') {
            let message = format!("the name {name:?} has a zero byte, which a C string cannot");
            return Err(Failure::new(irmod_status::IRMOD_ERROR_UNSUPPORTED, message));
        }
        Ok(name.into())
    })
}

/// Whether the bundle has a name. This decodes no file.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_contains(
    bundle: Option<&irmod_bundle>,
    name: Text<'_>,
    out: Option<&mut bool>,
) -> irmod_status {
    give(out, || Ok(required(bundle, "bundle")?.0.contains(name.utf8("name")?)?))
}

/// A file, byte for byte as it was packed. Its name is its path in the packed folder, with `/` on
/// every system, and case counts.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_get(
    bundle: Option<&irmod_bundle>,
    name: Text<'_>,
    out: Option<&mut irmod_bytes>,
) -> irmod_status {
    give(out, || Ok(required(bundle, "bundle")?.0.read(name.utf8("name")?)?.into()))
}

/// The same, straight into your buffer, which may have any alignment. For Vulkan, pass an array of
/// `uint32_t`.
///
/// `size` gets the size of the file. If that is more than `capacity`, the buffer is untouched and the
/// status is `IRMOD_ERROR_BUFFER_TOO_SMALL`. So NULL and 0 ask for the size. After any other
/// failure, the buffer may hold anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_bundle_get_into(
    bundle: Option<&irmod_bundle>,
    name: Text<'_>,
    buffer: *mut c_void,
    capacity: usize,
    size: Option<&mut usize>,
) -> irmod_status {
    call(|| {
        let size = required(size, "size")?;
        *size = 0;
        if buffer.is_null() && capacity > 0 {
            return Err(Failure::invalid("`buffer` is NULL, but `capacity` is not 0"));
        }
        let name = name.utf8("name")?;
        let file = required(bundle, "bundle")?.0.locate(name)?;
        *size = file.size();
        if file.size() > capacity {
            let message = format!("{name:?} has {size} bytes, and the buffer holds {capacity}");
            return Err(Failure::new(irmod_status::IRMOD_ERROR_BUFFER_TOO_SMALL, message));
        }
        let room: &mut [u8] = match file.size() {
            0 => &mut [],
            // SAFETY: the buffer is not null, and holds `capacity` bytes, which is enough.
            size => unsafe { std::slice::from_raw_parts_mut(buffer.cast(), size) },
        };
        Ok(file.read_into(room)?)
    })
}

/// What identifies the names and their files, in hexadecimal. It is the same whether they were
/// packed whole or reached by patches, so it says which patch to download.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_bundle_fingerprint(
    bundle: Option<&irmod_bundle>,
    out: Option<&mut irmod_string>,
) -> irmod_status {
    give(out, || Ok(required(bundle, "bundle")?.0.fingerprint()?.to_string().into()))
}

//! A store's cache: modules under a key, which may be evicted at any time.

use std::ffi::c_void;

use irmod::store::Key;

use super::module::{give_module, irmod_module, module_in};
use super::store::{irmod_store, store_in};
use crate::argument::{self, Text, required};
use crate::call::{call, give};
use crate::status::{Failure, Result, irmod_status};

/// The hash of everything that a compiled module depends on. It needs no freeing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_key {
    /// The hash.
    pub bytes: [u8; 32],
}

/// A key that nobody has set would be the same for every input.
fn key_in(key: Option<&irmod_key>) -> Result<Key> {
    let bytes = required(key, "key")?.bytes;
    if bytes == [0; 32] {
        return Err(Failure::invalid("`key` is zeroed; make one with irmod_key_new"));
    }
    Ok(bytes.into())
}

/// A key with no inputs yet. `producer` must change whenever the compiler's output could.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_key_new(producer: Text<'_>, out: Option<&mut irmod_key>) -> irmod_status {
    give(out, || Ok(irmod_key { bytes: *Key::new(producer.bytes("producer")?).as_bytes() }))
}

/// Adds an input to a key. Their order counts, and so does where each ends. A failure zeroes the key,
/// and no call takes it then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_key_add(
    key: Option<&mut irmod_key>,
    data: *const c_void,
    size: usize,
) -> irmod_status {
    call(|| {
        let key = required(key, "key")?;
        let before = key_in(Some(&std::mem::take(key)))?;
        // SAFETY: by the caller's word.
        let input = unsafe { argument::slice(data.cast::<u8>(), size, "data") }?;
        key.bytes = *before.with(input).as_bytes();
        Ok(())
    })
}

/// The module that is cached under a key. A miss is `IRMOD_ERROR_NOT_FOUND`, and so is a damaged entry.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_cache_get(
    store: Option<&irmod_store>,
    key: Option<&irmod_key>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || {
        let key = key_in(key)?;
        store_in(store)?.cached(key).ok_or_else(|| {
            Failure::new(
                irmod_status::IRMOD_ERROR_NOT_FOUND,
                format!("the cache has no entry {key}"),
            )
        })
    })
}

/// Caches a module under a key, in place of any that is there.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_cache_put(
    store: Option<&irmod_store>,
    key: Option<&irmod_key>,
    module: Option<&irmod_module>,
) -> irmod_status {
    call(|| Ok(store_in(store)?.insert(&[(key_in(key)?, module_in(module)?.clone())])?))
}

/// The module that is cached under a key, or else the result of `compile`, which is then cached. Of
/// several threads or processes that miss at once, one compiles and the others wait.
///
/// `compile` runs on the calling thread. It gives a new handle, which irmod frees, or NULL, which
/// makes the status `IRMOD_ERROR_CALLBACK`. Trouble with the store is only a miss and a warning.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_cache_get_or_compile(
    store: Option<&irmod_store>,
    key: Option<&irmod_key>,
    compile: Option<extern "C" fn(context: *mut c_void) -> Option<Box<irmod_module>>>,
    context: *mut c_void,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || {
        let (store, compile) = (store_in(store)?, required(compile, "compile")?);
        store.get_or_insert_with(key_in(key)?, || match compile(context) {
            Some(handle) => Ok(handle.module),
            None => {
                Err(Failure::new(irmod_status::IRMOD_ERROR_CALLBACK, "`compile` gave no module"))
            }
        })
    })
}

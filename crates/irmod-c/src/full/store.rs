//! A store, and its named versions.

use std::ffi::{c_char, c_void};

use irmod::fileset::{Exclude, FileSet};
use irmod::store::{Options, Select};
use irmod::{Error, Registry, Store};

use super::module::{give_module, irmod_module, module_in};
use crate::argument::{Text, required};
use crate::bytes::{irmod_bytes, irmod_string};
use crate::call::{call, free, give, give_handle};
use crate::status::{Failure, Result, c_string, irmod_status};

/// A folder of named versions and cache entries. Threads and processes can share it.
///
/// Where a call takes a `version`, that is a number such as "3", a tag, a digest, or "latest".
pub struct irmod_store(Store);

/// How a store is opened. A zeroed struct has the defaults.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_store_options {
    /// If set, no store is made where there is none.
    pub must_exist: bool,
    /// The bytes on disk past which adding a cache entry evicts others, or 0 for 2 GiB.
    pub cache_bytes: u64,
    /// Is told of trouble that fails no call, such as a damaged cache entry. Any thread may call it,
    /// until the store is closed. With NULL, the message goes to standard error.
    pub on_warning: Option<extern "C" fn(context: *mut c_void, message: *const c_char)>,
    /// Is passed to `on_warning`.
    pub context: *mut c_void,
}

impl irmod_store_options {
    fn to_options(self) -> Options {
        let mut options = Options::new().create(!self.must_exist);
        if self.cache_bytes > 0 {
            options = options.cache_bytes(self.cache_bytes);
        }
        if let Some(on_warning) = self.on_warning {
            // As a number, since the caller has been told that it goes to other threads.
            let address = self.context.expose_provenance();
            options = options.on_warning(move |warning: &Error| {
                let context = std::ptr::with_exposed_provenance_mut(address);
                on_warning(context, c_string(&warning.to_string()).as_ptr());
            });
        }
        options
    }
}

/// The store behind the argument of that name.
pub(super) fn store_in(store: Option<&irmod_store>) -> Result<&Store> {
    Ok(&required(store, "store")?.0)
}

fn select(version: Text<'_>) -> Result<Select<'_>> {
    Ok(Select::parse(version.utf8("version")?))
}

/// Opens the store at a path, or makes one if that is missing or an empty folder. A bundle opens as a
/// store that can only be read. `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_open(
    path: Text<'_>,
    options: Option<&irmod_store_options>,
    out: Option<&mut *mut irmod_store>,
) -> irmod_status {
    give_handle(out, || {
        let options = options.copied().unwrap_or_default().to_options();
        Ok(irmod_store(options.open(path.path("path")?)?))
    })
}

/// The path of the store that the `irmod` command uses by default.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_default_path(out: Option<&mut irmod_string>) -> irmod_status {
    give(out, || match Store::default_path()?.into_os_string().into_string() {
        Ok(path) => Ok(path.into()),
        Err(path) => Err(Failure::invalid(format!("the store's path is not UTF-8: {path:?}"))),
    })
}

/// Frees a store, and saves its cache's record of use. The modules that it gave stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_close(store: Option<Box<irmod_store>>) {
    free(store);
}

/// Makes a module the latest version of `name`, unless it is that already. Once this returns, the
/// version survives a power cut. `out` gets its number, and may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_put(
    store: Option<&irmod_store>,
    name: Text<'_>,
    module: Option<&irmod_module>,
    out: Option<&mut u64>,
) -> irmod_status {
    give(out.or(Some(&mut 0)), || {
        Ok(store_in(store)?.put(name.utf8("name")?, module_in(module)?)?.version.number)
    })
}

/// The same, for a folder with every file in it.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_put_folder(
    store: Option<&irmod_store>,
    name: Text<'_>,
    folder: Text<'_>,
    out: Option<&mut u64>,
) -> irmod_status {
    give(out.or(Some(&mut 0)), || {
        let (store, name) = (store_in(store)?, name.utf8("name")?);
        let files = FileSet::on_disk(folder.path("folder")?, &Exclude::default())?;
        Ok(store.put_file_set(name, &files)?.version.number)
    })
}

/// A version that is a module. It is read in place.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_get(
    store: Option<&irmod_store>,
    name: Text<'_>,
    version: Text<'_>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || Ok(store_in(store)?.get(name.utf8("name")?, select(version)?)?))
}

/// One file of a version that is a folder. `file` is its path in there, with `/` on every system.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_get_file(
    store: Option<&irmod_store>,
    name: Text<'_>,
    version: Text<'_>,
    file: Text<'_>,
    out: Option<&mut irmod_bytes>,
) -> irmod_status {
    give(out, || {
        let folder = store_in(store)?.get_folder(name.utf8("name")?, select(version)?)?;
        let module = folder.item(file.utf8("file")?)?.into_module()?;
        Ok(Vec::from(Registry::new().to_file(&module)?).into())
    })
}

/// Gives a version a tag, which leaves any other version of that name.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_tag(
    store: Option<&irmod_store>,
    name: Text<'_>,
    version: Text<'_>,
    tag: Text<'_>,
) -> irmod_status {
    call(|| {
        store_in(store)?.tag(name.utf8("name")?, select(version)?, tag.utf8("tag")?)?;
        Ok(())
    })
}

/// Removes one version. Its space comes back with `irmod store gc`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_store_remove(
    store: Option<&irmod_store>,
    name: Text<'_>,
    version: Text<'_>,
) -> irmod_status {
    call(|| {
        store_in(store)?.remove(name.utf8("name")?, select(version)?)?;
        Ok(())
    })
}

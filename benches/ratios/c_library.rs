//! A get through the C library, as an engine ships it, against the same get from Rust.

#![allow(unsafe_code, reason = "this calls C")]

use std::ffi::{CString, c_char, c_int, c_void};
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::path::Path;
use std::process::Command;
use std::ptr;

use irmod::bundle::Bundle;
use libloading::{Library, library_filename};

use crate::bundles::{pack, scattered};
use crate::corpus::Corpus;
use crate::report::{Figure, Report, Target, race};

/// An `irmod_bytes`, which is never looked into.
type CBytes = MaybeUninit<[usize; 4]>;

struct CBundle {
    handle: *mut c_void,
    get: unsafe extern "C" fn(*mut c_void, *const c_char, *mut CBytes) -> c_int,
    free: unsafe extern "C" fn(*mut CBytes),
    close: unsafe extern "C" fn(*mut c_void),
}

pub fn get(corpus: &Corpus, report: &mut Report) {
    let library = Box::leak(Box::new(bundle_reader()));
    let inputs = [
        ("Vulkan examples", "spirv/vulkan-examples", "spirv"),
        ("Optimised permutations", "spirv/permutations-optimised", "spirv"),
        ("vkd3d-proton", "dxil/vkd3d-proton", "dxil"),
    ];
    for (input, real, fixture) in inputs {
        let path = corpus.scratch(&format!("{input} for C.irb"));
        std::fs::write(&path, pack(&corpus.path(real, fixture))).unwrap();
        let (from_c, from_rust) = (CBundle::open(library, &path), Bundle::open(&path).unwrap());
        let name_at = |&index: &usize| from_rust.name_at(index as u64).unwrap().unwrap();
        let names = Vec::from_iter(scattered(from_rust.len() as usize).iter().map(name_at));
        let c_names = Vec::from_iter(names.iter().map(|name| CString::new(&**name).unwrap()));
        let times = race(
            || c_names.iter().for_each(|name| from_c.get_and_free(name)),
            || names.iter().for_each(|name| drop(black_box(from_rust.read(name).unwrap()))),
        );
        let each = times.map(|time| Figure::Time(time / names.len() as u32));
        report.add(["A scattered get through C", input, "From Rust"], Target::AtMost(1.05), each);
    }
}

fn bundle_reader() -> Library {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-library");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--release", "--package", "irmod-c", "--no-default-features"]);
    cargo.arg("--target-dir").arg(&target).current_dir(env!("CARGO_MANIFEST_DIR"));
    assert!(cargo.status().unwrap().success());
    // SAFETY: loading it runs no code.
    unsafe { Library::new(target.join("release").join(library_filename("irmod_c"))) }.unwrap()
}

impl CBundle {
    fn open(library: &'static Library, path: &Path) -> Self {
        type Open = unsafe extern "C" fn(*const c_char, *mut *mut c_void) -> c_int;
        let path = CString::new(path.to_str().unwrap()).unwrap();
        let mut handle = ptr::null_mut();
        // SAFETY: the types are those of irmod.h.
        unsafe {
            let open = library.get::<Open>("irmod_bundle_open").unwrap();
            assert_eq!(open(path.as_ptr(), &mut handle), 0);
            Self {
                handle,
                get: *library.get("irmod_bundle_get").unwrap(),
                free: *library.get("irmod_bytes_free").unwrap(),
                close: *library.get("irmod_bundle_close").unwrap(),
            }
        }
    }

    fn get_and_free(&self, name: &CString) {
        let mut bytes = CBytes::uninit();
        // SAFETY: the bundle is open, and `bytes` has the room.
        unsafe {
            assert_eq!((self.get)(self.handle, name.as_ptr(), &mut bytes), 0);
            (self.free)(&mut bytes);
        }
    }
}

impl Drop for CBundle {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        unsafe { (self.close)(self.handle) }
    }
}

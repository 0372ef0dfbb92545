//! Runs the tests in `tests/suite`, and tests what C cannot bring about.

use std::ffi::{CStr, CString};
use std::path::Path;

use irmod_c_suite::{self as suite, Places};

use crate::bytes::{IRMOD_ALIGNMENT, align};
use crate::call::give;
use crate::status::{irmod_last_error, irmod_status};

type Test = unsafe extern "C" fn(&Places) -> bool;

/// A test that fails has printed its file and line.
fn run(tests: &[Test]) -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../compat-fixtures");
    let c_path = |path: &Path| CString::new(path.to_str().unwrap()).unwrap();
    let (c_fixtures, c_scratch) = (c_path(&fixtures), c_path(scratch.path()));
    let places = Places { fixtures: c_fixtures.as_ptr(), scratch: c_scratch.as_ptr() };
    for test in tests {
        // SAFETY: both paths outlast the call.
        assert!(unsafe { test(&places) });
    }
    scratch
}

#[test]
fn c_reads_bundles() {
    let scratch =
        run(&[suite::prepare_bundles, suite::test_reader, suite::test_reader_with_dialects]);
    assert!(scratch.path().join("mise à jour.irb").is_file(), "a path from C is UTF-8");
}

#[test]
fn c_walks_modules() {
    run(&[suite::test_modules]);
}

#[test]
fn c_builds_modules() {
    run(&[suite::test_builder]);
}

#[test]
fn c_checks_modules() {
    run(&[suite::test_check]);
}

#[test]
fn c_uses_a_store() {
    run(&[suite::test_store]);
}

#[test]
fn a_panic_becomes_a_status() {
    let mut out = 7;
    let status = give(Some(&mut out), || panic!("{} went wrong", "something".to_owned()));
    assert_eq!((status, out), (irmod_status::IRMOD_ERROR_INTERNAL, 0));
    // SAFETY: no other call has failed since.
    let message = unsafe { CStr::from_ptr(irmod_last_error()) };
    assert_eq!(message, c"this is a bug in irmod: something went wrong");
}

#[test]
fn aligning_keeps_the_bytes() {
    for len in 0..40 {
        let mut bytes = Vec::from_iter(0..len);
        let padding = align(&mut bytes);
        assert!(bytes[padding..].iter().copied().eq(0..len));
        assert!(bytes[padding..].as_ptr().addr().is_multiple_of(IRMOD_ALIGNMENT));
    }
}

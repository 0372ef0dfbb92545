//! `#[derive(Ir)]`, as the author of a VM uses it. `tests/it/derive.rs` has the command and the store.

mod declarations;
mod depth;
mod evolution;
mod hostile;
mod labels;
mod lazy;
mod types;

use std::fmt::Debug;

use irmod_core::ir::{FromIr, FromModule, Root};
use irmod_core::{Ir, Module, Result, from_bytes, to_bytes};

/// A root for any one value.
#[derive(Ir, Clone, Debug, PartialEq)]
#[irmod(dialect = "test")]
struct Holder<T> {
    value: T,
}

/// The file of a root. It is sound, and is the one form that its module has.
#[track_caller]
fn file_of(root: &impl Root) -> Vec<u8> {
    let file = to_bytes(root).unwrap();
    Module::from_bytes(file.clone()).unwrap().verify().unwrap();
    file
}

/// Also checks that what was read gives the same file.
#[track_caller]
fn round_trip_root<T: for<'a> FromModule<'a> + Debug + PartialEq>(root: &T) {
    let file = file_of(root);
    let read: T = from_bytes(&file).unwrap();
    assert_eq!(&read, root);
    assert!(to_bytes(&read).unwrap() == file);
}

#[track_caller]
fn round_trip<T: for<'a> FromIr<'a> + Debug + PartialEq>(value: T) {
    round_trip_root(&Holder { value });
}

/// Stores a value as one type, and loads it as another.
#[track_caller]
fn reread<T: for<'a> FromIr<'a>>(value: impl Ir) -> Result<T> {
    from_bytes::<Holder<T>>(&file_of(&Holder { value })).map(|holder| holder.value)
}

/// Why [`reread`] fails.
#[track_caller]
fn refusal<T: for<'a> FromIr<'a> + Debug>(value: impl Ir) -> String {
    reread::<T>(value).unwrap_err().to_string()
}

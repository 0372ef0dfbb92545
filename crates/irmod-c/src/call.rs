//! What surrounds the work of every function: no panic reaches C, and a failure leaves `out` zeroed.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::argument::required;
use crate::dialects;
use crate::status::{Failure, Result, irmod_status};

#[inline]
pub(crate) fn call(work: impl FnOnce() -> Result<()>) -> irmod_status {
    dialects::provide();
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => irmod_status::IRMOD_OK,
        Ok(Err(failure)) => failure.report(),
        Err(panic) => failure_of_panic(&*panic).report(),
    }
}

/// Puts the result in `out`. That may be uninitialised, and is never read, since `T` has no destructor.
#[inline]
pub(crate) fn give<T: Copy + Default>(
    out: Option<&mut T>,
    work: impl FnOnce() -> Result<T>,
) -> irmod_status {
    give_or(out, T::default(), work)
}

/// For a type whose zero would pass for a result.
#[inline]
pub(crate) fn give_or<T: Copy>(
    out: Option<&mut T>,
    after_failure: T,
    work: impl FnOnce() -> Result<T>,
) -> irmod_status {
    call(|| {
        let out = required(out, "out")?;
        *out = after_failure;
        *out = work()?;
        Ok(())
    })
}

/// Gives a new handle, which comes back as a `Box` to be freed.
pub(crate) fn give_handle<T>(
    out: Option<&mut *mut T>,
    work: impl FnOnce() -> Result<T>,
) -> irmod_status {
    give(out, || Ok(Box::into_raw(Box::new(work()?))))
}

pub(crate) fn free<T>(handle: Option<Box<T>>) {
    call(|| {
        drop(handle);
        Ok(())
    });
}

#[cold]
fn failure_of_panic(panic: &(dyn Any + Send)) -> Failure {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause is known");
    Failure::new(irmod_status::IRMOD_ERROR_INTERNAL, format!("this is a bug in irmod: {cause}"))
}

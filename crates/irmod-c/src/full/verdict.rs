//! Whether a release accepts a module, and why not.

use std::ffi::{CString, c_char};
use std::path::Path;
use std::ptr;

use irmod::Module;
use irmod::compat::check::{Answer, Checkers, Imports, Target};

use super::module::{irmod_module, module_in, pointer_to};
use super::release::irmod_release;
use crate::argument::{Text, required};
use crate::call::{free, give_handle};
use crate::status::{Result, c_string, irmod_status};

/// Whether a release takes a module.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum irmod_answer {
    /// It may, but there are no grounds to say so.
    IRMOD_NOT_ASSURED = 0,
    /// It does.
    IRMOD_ACCEPTED = 1,
    /// It does after the migration that its schema declares.
    IRMOD_NEEDS_MIGRATION = 2,
    /// It does not.
    IRMOD_REJECTED = 3,
}

/// What one release makes of one module. Threads can share it.
pub struct irmod_verdict {
    answer: irmod_answer,
    causes: Vec<Cause>,
    oldest_release: Option<CString>,
}

struct Cause {
    kind: CString,
    message: CString,
}

/// Holds a module against a release, as `irmod check` does. A rejection is still `IRMOD_OK`.
///
/// `target` is NULL, or as for `--target`: "vulkan1.1", "sm6.6", "FILE.json#PROFILE" or a list. A
/// Slang module that imports another is never accepted, since that cannot be found from here.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_check(
    module: Option<&irmod_module>,
    release: Option<&irmod_release>,
    target: Text<'_>,
    out: Option<&mut *mut irmod_verdict>,
) -> irmod_status {
    give_handle(out, || {
        check(None, Ok(module_in(module)?.clone()), required(release, "release")?, target)
    })
}

/// The same, for a file. Its imports are looked for beside it.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_check_file(
    path: Text<'_>,
    release: Option<&irmod_release>,
    target: Text<'_>,
    out: Option<&mut *mut irmod_verdict>,
) -> irmod_status {
    give_handle(out, || {
        let (path, release) = (path.path("path")?, required(release, "release")?);
        check(Some(path), release.dialect.registry.open(path), release, target)
    })
}

fn check(
    path: Option<&Path>,
    opened: irmod::Result<Module>,
    release: &irmod_release,
    target: Text<'_>,
) -> Result<irmod_verdict> {
    let registry = &release.dialect.registry;
    let target = target.optional_utf8("target")?.map(|it| Target::new(registry, it)).transpose()?;
    let checkers = Checkers::new(registry, &[release.table.to_string()], target.as_slice())?;
    let (_, verdict) = checkers.check_file(path, opened, &Imports::default())?;
    let answer = match verdict.answer {
        Answer::Accepted => irmod_answer::IRMOD_ACCEPTED,
        Answer::NeedsMigration => irmod_answer::IRMOD_NEEDS_MIGRATION,
        Answer::Rejected => irmod_answer::IRMOD_REJECTED,
        _ => irmod_answer::IRMOD_NOT_ASSURED,
    };
    let causes = verdict.causes.iter().map(|cause| Cause {
        kind: c_string(&cause.kind.to_string()),
        message: c_string(&cause.message),
    });
    let oldest_release = verdict.oldest_release.as_deref().map(c_string);
    Ok(irmod_verdict { answer, causes: causes.collect(), oldest_release })
}

/// Frees a verdict.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_verdict_free(verdict: Option<Box<irmod_verdict>>) {
    free(verdict);
}

/// Whether the release takes the module.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_verdict_answer(verdict: Option<&irmod_verdict>) -> irmod_answer {
    verdict.map_or(irmod_answer::IRMOD_NOT_ASSURED, |verdict| verdict.answer)
}

/// The oldest release that accepts the module, whatever the target, or NULL if none does.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_verdict_oldest_release(verdict: Option<&irmod_verdict>) -> *const c_char {
    verdict.map_or(ptr::null(), |verdict| pointer_to(&verdict.oldest_release))
}

/// The number of reasons why the answer is not `IRMOD_ACCEPTED`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_verdict_cause_count(verdict: Option<&irmod_verdict>) -> usize {
    verdict.map_or(0, |verdict| verdict.causes.len())
}

/// One of those in words, or NULL if `index` is past the end.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_verdict_cause(
    verdict: Option<&irmod_verdict>,
    index: usize,
) -> *const c_char {
    cause_at(verdict, index).map_or(ptr::null(), |cause| cause.message.as_ptr())
}

/// Its kind, such as "missing-op", or NULL if `index` is past the end.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_verdict_cause_kind(
    verdict: Option<&irmod_verdict>,
    index: usize,
) -> *const c_char {
    cause_at(verdict, index).map_or(ptr::null(), |cause| cause.kind.as_ptr())
}

fn cause_at(verdict: Option<&irmod_verdict>, index: usize) -> Option<&Cause> {
    verdict?.causes.get(index)
}

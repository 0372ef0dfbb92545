//! All but the bundle reader.

mod builder;
mod cache;
mod draft;
mod module;
mod operand;
mod pack;
mod release;
mod schema;
mod store;
mod symbol;
mod verdict;
mod versions;
mod view;

use std::num::NonZeroUsize;

/// Lets a call use up to this many threads, its own included. With 1 or 0, irmod starts none. The
/// default is the number of cores. Reading never starts one, and no thread outlasts its call.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_set_thread_limit(threads: usize) {
    irmod::threads::set_limit(NonZeroUsize::new(threads).unwrap_or(NonZeroUsize::MIN));
}

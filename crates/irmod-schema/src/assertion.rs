//! The release check, as a test of a program's own dialect.

use std::env;
use std::path::Path;

use irmod_core::ir::Root;
use irmod_core::{Dialect, OpEnum, Schema};

use crate::derived::{IfStale, keep_in_step};
use crate::table::{Decisions, check};
use crate::upstream::{KnownDialects, NoDialects};

/// For a test: keeps the schema at `path` in step with the derived root type `T`, and panics unless
/// `T` reads every module of every release in it.
///
/// It makes the file, or rewrites its working table. If the environment variable `CI` is set, it
/// writes nothing, and panics if the file is out of date. Waivers come from the `irmod.toml` beside
/// the schema, or else in the current folder. `docs/derive.md` has the rules.
///
/// ```no_run
/// #[derive(irmod_core::Ir)]
/// #[irmod(dialect = "py")]
/// struct Code {
///     name: String,
/// }
///
/// irmod_schema::assert_in_step::<Code>("ops.toml");
/// ```
#[track_caller]
pub fn assert_in_step<T: Root>(path: impl AsRef<Path>) {
    let is_in_ci = env::var_os("CI").is_some_and(|it| !it.is_empty() && it != "false" && it != "0");
    let if_stale = if is_in_ci { IfStale::Fail } else { IfStale::Write };
    if let Err(error) = keep_in_step::<T>(path.as_ref(), if_stale) {
        panic!("{error}");
    }
}

/// For a test: panics if the schema breaks modules of its last release, if someone has edited a
/// release, if a hook that it declares is missing, or if committed code is older than the schema.
///
/// ```
/// # use irmod_core::{Dialect, OpEnum};
/// # #[derive(Clone, Copy, PartialEq)]
/// # enum Op { Add }
/// # impl OpEnum for Op {
/// #     const SCHEMA: &str = "dialect = 'calc'\nops.add = {}";
/// #     const NAMES: &[(Self, &str)] = &[(Self::Add, "add")];
/// # }
/// static DIALECT: Dialect<Op> = Dialect::new();
///
/// irmod_schema::assert_compatible(&DIALECT);
/// ```
#[track_caller]
pub fn assert_compatible<E: OpEnum>(dialect: &'static Dialect<E>) {
    // A test can fall back on parsing the schema, but the program itself may have no parser.
    let is_stale = E::PRECOMPILED.is_some_and(|it| Schema::precompiled(E::SCHEMA, it).is_none());
    assert!(!is_stale, "the schema or irmod has changed since this code was generated");
    assert_keeps_history(dialect, &NoDialects);
}

/// The part of [`assert_compatible`] that matters to a program which can parse its schema.
#[track_caller]
pub fn assert_keeps_history<E: OpEnum>(dialect: &'static Dialect<E>, known: &dyn KnownDialects) {
    // Panics unless the enum matches the schema.
    dialect.table();
    let report = check(dialect.schema(), &Decisions::default(), known);
    assert!(report.passes(), "the schema breaks its released history:\n{report}");
    if let Some((release, op)) = dialect.migrator().missing_hook() {
        panic!("the schema declares a hook for `{op}` of release {release}, but there is none");
    }
}

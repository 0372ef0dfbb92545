//! The release check, as a test of a program's own dialect.

use irmod_core::{Dialect, OpEnum, Schema};

use crate::table::{Decisions, check};
use crate::upstream::{KnownDialects, NoDialects};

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

//! A misuse of the derive is a compile error at the user's line. These build `irmod-core` with no
//! features. `TRYBUILD=overwrite cargo test --test ui` renews the expected errors.

#[test]
fn each_misuse_is_an_error_at_its_line() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

//! Schemas as people write them.

use irmod::schema::{Quantifier, Schema};
use irmod::{ErrorKind, Place, Registry};

use super::calc;

#[test]
fn a_working_table_carries_classes_flags_and_typed_operands() {
    let schema = calc(
        "[ops.branch]
        doc = 'Goes to a block.'
        class = 'Terminator.Jump'
        flags = ['pure', 'cold', 'pure']
        parents = 'block'
        operands = ['target', 'weight: int?', 'arguments *']
        [ops.block]",
    );
    let op = schema.latest().op("branch").unwrap();
    assert!(op.is_in_class("Terminator") && !op.is_in_class("Term") && op.id().is_none());
    assert_eq!((op.flags().join(" "), op.doc()), ("cold pure".into(), Some("Goes to a block.")));
    let operands = op.operands().iter().map(|it| (it.name(), it.kind(), it.quantifier()));
    assert!(operands.eq([
        ("target", "ref", Quantifier::One),
        ("weight", "int", Quantifier::Optional),
        ("arguments", "ref", Quantifier::Variadic),
    ]));
    assert_eq!((op.index(), schema.latest().location(op).unwrap().line()), (0, 2));
}

const RELEASES: &str = "
    [[release]]
    name = '1'
    ops = { a.operands = ['x'], b = {}, c.id = 4 }
    [[release]]
    name = '2-beta'
    preview = true
    ops = { a.operands = ['x', 'y', 'z'], p = {} }
    [[release]]
    name = '2'
    ops = { a.operands = ['x', 'y'], b.name = 'bee', c = 'removed' }";

#[test]
fn a_release_changes_its_parent_and_a_preview_changes_nothing_else() {
    let schema = calc(RELEASES);
    let names =
        |release| Vec::from_iter(schema.table(release).unwrap().ops().iter().map(|op| op.name()));
    assert_eq!((names("2-beta"), names("latest")), (vec!["a", "b", "c", "p"], vec!["a", "bee"]));
    // Two branches that change one op in different ways must not share a revision.
    let revisions =
        ["1", "2-beta", "v2"].map(|it| schema.table(it).unwrap().op("a").unwrap().revision());
    assert_eq!(revisions, [0, 1, 2]);
    assert_eq!(schema.table("3").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_name_that_passes_to_another_op_does_not_take_its_identity_along() {
    let stable_names = |ops: &str| {
        let schema = calc(&format!("ops = {{ {ops} }}\n{RELEASES}"));
        schema.latest().ops().iter().map(|op| op.stable_name()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(stable_names("bee = {}, c = {}"), "b c#2");
    assert_eq!(stable_names("bee = {}, c.was = 'c'"), "b c");
    assert_eq!(stable_names("b = {}"), "b#2");
    assert_eq!(stable_names("b.was = 'bee'"), "b");
    assert_eq!(stable_names("b = {}, bee = {}"), "b#2 b");
    assert_eq!(stable_names("a = {}, z.was = 'a'"), "a#2 a");
    assert_eq!(stable_names("a.was = 'bee', bee.was = 'a'"), "b a");
}

#[test]
fn a_working_table_is_the_last_release_until_it_changes() {
    let release =
        |ops: &str| calc(&format!("ops = {{ {ops} }}\n{RELEASES}")).latest().release().to_owned();
    assert_eq!(release("bee.doc = 'New words.', a.operands = ['x', 'y']"), "2");
    assert_eq!(release("bee = {}, a = { operands = ['x', 'y'], revision = 3 }"), "unreleased");
}

#[test]
fn a_mistake_has_its_line_and_cause() {
    for (text, cause) in [
        ("ops.a = { flag = 'x' }", "unknown key `flag`"),
        ("ops.a.id = -1", "`id` must be from 0 to 2^32 - 1"),
        ("ops.a.operands = 'x'", "`operands` must be an array"),
        ("ops.a.operands = ['x y']", "\"x y\" is not an operand"),
        ("ops.a.operands = ['x', 'x: int']", "two operands are `x`"),
        ("ops = { a = {}, a = {} }", "duplicate key"),
        ("ops = { 'a b' = {} }", "\"a b\" is not a name"),
        ("ops = { a.was = 'x', b.was = 'x' }", "two ops claim to be `x`"),
        ("ops = {}", "this table has no ops"),
        ("module_versions = [2, 1]", "`module_versions` must be [OLDEST, NEWEST]"),
        ("op.a = {}", "unknown key `op`"),
        ("release = [{ name = 'latest', ops.a = {} }]", "`latest` has a meaning of its own"),
        ("release = [{ name = '1', ops.a = 'removed' }]", "the release before has no `a`"),
        ("release = [{ name = '1', after = '0' }]", "no release above"),
        ("release = [{ name = '1', ops.a = {} }, { name = '1' }]", "two releases are `1`"),
        ("ops.b.was = 'x'\n[[release]]\nname = '1'\nops.a = {}", "no release has an op `x`"),
    ] {
        let error = Schema::parse(&format!("\u{feff}dialect = 'calc'\r\n\r\n{text}")).unwrap_err();
        assert!(matches!(error.place(), Some(Place::Text { line: 3, .. })), "{error}");
        assert!(error.message().starts_with(cause), "{error}");
    }
}

#[test]
fn a_registry_prefers_an_added_schema() {
    let mut registry = Registry::new();
    registry.add(Schema::parse("dialect = 'slang'\nops.only = {}").unwrap());
    assert_eq!(registry.table("slang@latest").unwrap().ops().len(), 1);
    assert_eq!(registry.table("wasm@1").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(registry.table("slang").unwrap_err().kind(), ErrorKind::Invalid);
}

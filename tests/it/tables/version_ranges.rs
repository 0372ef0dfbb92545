//! Ops that each have a range of versions, of three parts.

use irmod::Schema;
use irmod::compat::{Report, Severity};

use super::{calc, compare_texts, errors, found};

fn table(ops: &[(&str, &str)]) -> String {
    let line = |(name, range): &(&str, &str)| format!("{name}.version_range = '{range}'\n");
    let ops: String = ops.iter().map(line).collect();
    format!("dialect = 'a'\n[ops]\nabs_v1.version_range = '1.9.0 to current'\n{ops}")
}

fn change(old: &str, new: &[(&str, &str)]) -> Report {
    compare_texts(&table(&[("add_v1", old)]), &table(new))
}

#[test]
fn a_superseded_op_is_no_break_while_it_is_kept() {
    let heir = ("add_v2", "1.10.0 to current");
    let report = change("0.9.0 to current", &[("add_v1", "0.9.0 to 1.9.0"), heir]);
    assert_eq!(found(&report, Severity::Info), ["added add_v2", "availability-changed add_v1"]);
    assert_eq!(report.findings.len(), 2);
    assert!(report.to_string().contains("`add_v1` is superseded by `add_v2`"), "{report}");

    let report = change("0.9.0 to current", &[("add_v1", "0.9.0 to 1.8.0"), heir]);
    assert_eq!(found(&report, Severity::Warning), ["availability-changed add_v1"]);
    assert!(report.passes());

    assert_eq!(errors(&change("0.9.0 to current", &[heir])), ["removed add_v1"]);
}

#[test]
fn a_range_may_not_lose_a_version_that_is_out() {
    for (old, new, passes) in [
        ("0.9.0 to current", "0.10.0 to current", false),
        ("0.9.0 to current", "0.9.1 to current", false),
        ("0.9.0 to current", "0.9.0 to 1.8.0", false),
        ("0.9.0 to 1.4.1", "0.9.0 to 1.4.0", false),
        ("0.9.0 to current", "0.9.0 to 1.10.0", true),
        ("0.10.0 to 1.4.0", "0.9.0 to current", true),
    ] {
        assert_eq!(change(old, &[("add_v1", new)]).passes(), passes, "{old} -> {new}");
    }
}

#[test]
fn a_new_op_cannot_claim_a_version_that_is_out() {
    let kept = ("add_v1", "0.9.0 to current");
    let report = change(kept.1, &[kept, ("tan_v1", "1.8.0 to current")]);
    assert_eq!(found(&report, Severity::Warning), ["availability-changed tan_v1"]);
}

#[test]
fn a_range_is_checked_and_survives_precompiling() {
    for bad in ["1.4 to current", "1.4.0", "1.4.0 to 1.3.9", "1.4.0.0 to current"] {
        assert!(Schema::parse(&table(&[("add_v1", bad)])).is_err(), "{bad}");
    }
    let schema = calc("ops.a.version_range = '0.9.0 to 1.300.2'\nops.b = {}");
    let (text, packed) = (schema.text().to_owned().leak(), schema.precompile().leak());
    let again = Schema::precompiled(text, packed).unwrap();
    let range = |name| again.latest().op(name).unwrap().version_range().map(|it| it.to_string());
    assert_eq!([range("a"), range("b")], [Some("0.9.0 to 1.300.2".into()), None]);
}

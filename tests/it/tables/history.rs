//! The built-in histories, and the breaks that really happened in them.

use irmod::Registry;
use irmod::compat::Severity;
use irmod::compat::table::{Decisions, Reading, lint, reading};
use irmod::dialects::upstream::Input;
use irmod::dialects::{dxil, slang, spirv};
use irmod::schema::{Quantifier, Schema, SpecVersion};

use super::{compare, compare_releases, errors, found, ids, names_file, slang_names, table_of};

/// The releases that fail against their parents for more than a forgotten maximum version.
fn breaking_releases(schema: &Schema) -> Vec<&str> {
    let breaks = |release: &irmod::schema::Release<'_>| {
        release.parent().is_some_and(|parent| {
            let [old, new] = [parent, *release]
                .map(|it| Input::release(schema, it.name(), &Registry::new()).unwrap());
            errors(&compare(&old, &new))
                .iter()
                .any(|error| !error.starts_with("version-not-bumped"))
        })
    };
    schema.releases().filter(breaks).map(|release| release.name()).collect()
}

#[test]
fn the_check_fails_the_releases_that_broke_modules_and_no_other() {
    assert_eq!(breaking_releases(slang::schema()), ["2025.21.1", "2026.7"]);
    assert_eq!(
        breaking_releases(spirv::schema()),
        ["1.4.304.0", "1.4.309.0", "1.4.313.0", "1.4.357.0"]
    );
    assert_eq!(
        breaking_releases(dxil::schema()),
        [
            "1.6.2104",
            "1.6.2106",
            "1.7.2207",
            "1.8.2403",
            "1.8.2502",
            "1.9.2602",
            "1.9.2607",
            "1.10.2605.2"
        ]
    );
}

#[test]
fn slang_2026_7_is_caught_and_blamed_once() {
    let report = compare_releases("slang@2026.5.2", "slang@v2026.7");
    assert_eq!(ids(&report, "duplicate-name"), Vec::from_iter(737..=748));
    assert_eq!((ids(&report, "renumbered").len(), ids(&report, "removed").len()), (17, 21));
    assert_eq!(report.count(Severity::Error), 12 + 17 + 21 + 1);
    assert_eq!(report.bump.unwrap().module_versions, Some(13..=13));
    assert!(compare_releases("slang@2026.7.1", "slang@2026.8").passes());
}

#[test]
fn reuse_is_found_across_the_releases_between() {
    assert_eq!(ids(&compare_releases("dxil@1.6.2112", "dxil@1.7.2207"), "id-reused"), [222, 223]);
    assert_eq!(
        ids(&compare_releases("dxil@1.4.1907", "dxil@1.7.2207"), "id-reused"),
        [216, 217, 222, 223]
    );
    // Neither reuse that has already happened nor reuse that is yet to come is new.
    assert!(compare_releases("dxil@1.7.2207", "dxil@1.7.2308").findings.is_empty());
    assert!(compare_releases("dxil@1.4.1907", "dxil@1.5.2003").passes());
}

#[test]
fn an_upstream_file_is_checked_against_the_history_that_it_belongs_to() {
    let with_new_op = |release, id| {
        let old = slang_names(release);
        let new = old.iter().copied().chain([("brandNew", id)]);
        errors(&compare(
            &table_of(&names_file(old.clone())).unwrap(),
            &table_of(&names_file(new)).unwrap(),
        ))
    };
    assert_eq!(with_new_op("2026.8", 240), ["id-reused brandNew"]);
    assert_eq!(with_new_op("2026.8", 5000), [""; 0]);
    // A fork may take the next ID, whatever upstream later did with it.
    assert_eq!(with_new_op("2025.19.1", 681), [""; 0]);
}

#[test]
fn names_alone_agree_with_their_release_and_follow_recorded_renames() {
    let names = |release| table_of(&names_file(slang_names(release))).unwrap();
    for release in ["2025.21", "2025.21.1", "2026.5.2"] {
        let whole = Input::release(slang::schema(), release, &Registry::new()).unwrap();
        for report in [compare(&whole, &names(release)), compare(&names(release), &whole)] {
            assert!(report.findings.is_empty(), "{report}");
            assert!(report.skipped.iter().any(|what| what.starts_with("the rules on operands")));
        }
    }
    let report = compare(&names("2025.18.1"), &names("2025.19.1"));
    assert!(report.passes() && ids(&report, "renamed") == [58, 59, 61, 62, 155]);
}

#[test]
fn an_op_keeps_its_first_name_through_renames_and_renumbering() {
    let schema = slang::schema();
    let id_in =
        |release| schema.table(release).unwrap().by_stable_name("constexprAdd").unwrap().id();
    assert_eq!((id_in("2026.4.1"), id_in("v2026.14.1")), (Some(737), Some(825)));
    let poison = schema.latest().op("Undefined.Poison").unwrap();
    assert_eq!((poison.stable_name(), poison.class()), ("undefined", Some("Undefined")));
    assert_eq!(schema.latest().op("undefined").unwrap().index(), poison.index());
    assert!(schema.releases().flat_map(|it| it.table().ops()).all(|op| op.revision() == 0));

    let schema = dxil::schema();
    assert_eq!((schema.sole_meaning(221), schema.sole_meaning(222)), (Some("IsHelperLane"), None));
    assert_eq!(schema.first_release_with("AnnotateHandle", 1), Some("1.6.2104"));
    assert_eq!(schema.first_release_with("OutputComplete", 0), Some("1.8.2403"));
    assert_eq!(schema.latest().op("AtomicBinOp").unwrap().revision(), 0);
}

#[test]
fn the_tables_carry_what_each_dialect_says_of_an_op() {
    let registry = Registry::new();
    let counts =
        ["slang", "spirv", "dxil"].map(|name| registry.schema(name).unwrap().releases().len());
    assert!(counts[0] >= 67 && counts[1] >= 36 && counts[2] >= 28);

    let table = registry.table("spirv@vulkan-sdk-1.4.304.0").unwrap();
    let dot = table.op("OpSDotKHR").unwrap();
    assert_eq!(
        (dot.name(), dot.availability().version),
        ("OpSDot", Some(SpecVersion { major: 1, minor: 6 }))
    );
    assert_eq!(dot.operands().last().unwrap().quantifier(), Quantifier::Optional);
    let image = table.enumeration("ImageOperands").unwrap();
    assert!(image.is_bits() && image.enumerant(4).unwrap().parameters().len() == 2);
    assert_eq!(table.module_versions(), Some(100..=106));

    let table = registry.table("dxil@1.8.2505").unwrap();
    let view = table.by_id(137).unwrap();
    assert_eq!((view.name(), view.stages()), ("AttributeAtVertex", &["Pixel".to_owned()][..]));
    assert_eq!(table.op("Fma").unwrap().overloads(), [["f64", "vec<f64>"]]);
    assert!(table.by_id(226).is_none() && table.reserved().any(|slot| slot == (226, "Reserved0")));
    assert!(
        !dxil::schema()
            .releases()
            .any(|it| it.is_preview() && it.name() == dxil::schema().latest().release())
    );
}

#[test]
fn the_precompiled_schemas_are_their_toml() {
    for built_in in [slang::schema(), spirv::schema(), dxil::schema()] {
        let parsed = Schema::parse(built_in.text()).unwrap();
        let report = compare(
            &Input::schema(built_in, &Registry::new()),
            &Input::schema(&parsed, &Registry::new()),
        );
        assert!(report.findings.is_empty(), "{report}");
        for release in parsed.releases() {
            let [ours, theirs] = [built_in, &parsed].map(|schema| {
                errors(&lint(
                    &Input::release(schema, release.name(), &Registry::new()).unwrap(),
                    &Decisions::default(),
                ))
            });
            assert_eq!(ours, theirs);
        }
    }
}

#[test]
fn the_values_that_a_release_really_moved_only_warn() {
    let report = compare_releases("spirv@1.3.268.0", "spirv@1.3.275.0");
    assert!(report.passes());
    assert!(
        found(&report, Severity::Warning)
            .contains(&"enumerant-changed Decoration.InitModeINTEL".into())
    );
}

#[test]
fn the_matrix_tells_native_files_from_irm() {
    let cell = |schema: &'static Schema, writer, reader| {
        let [writer, reader] =
            [writer, reader].map(|name| schema.releases().find(|it| it.name() == name).unwrap());
        let cell = reading(writer, reader, &Registry::new());
        (cell.native, cell.irm)
    };
    assert_eq!(cell(dxil::schema(), "1.6.2104", "1.7.2207"), (Reading::Wrong, Reading::Some));
    assert_eq!(cell(dxil::schema(), "1.6.2112", "1.7.2207"), (Reading::All, Reading::All));
    assert_eq!(cell(dxil::schema(), "1.7.2207", "1.6.2112"), (Reading::Some, Reading::Some));
    assert_eq!(cell(slang::schema(), "2025.20", "2026.1"), (Reading::None, Reading::None));
}

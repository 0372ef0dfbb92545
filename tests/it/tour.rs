//! The example that the README starts with.

#[expect(dead_code, reason = "the example's `main`")]
#[path = "../../examples/tour.rs"]
mod example;

#[test]
fn the_tour_prints_what_the_readme_shows() {
    let readme = include_str!("../../README.md");
    let (shown, _) = readme.split_once("```text\n").unwrap().1.split_once("```").unwrap();
    let mut printed = Vec::new();
    example::tour(&mut printed).unwrap();
    assert_eq!(String::from_utf8(printed).unwrap(), shown);
}

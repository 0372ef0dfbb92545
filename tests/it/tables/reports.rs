//! The four report formats, exit statuses and the matrix page.

use serde_json::{Value, json};

use super::{Project, names_file};

fn project() -> Project {
    Project::with(&[
        ("old.lua", &names_file([("a", 0), ("b", 1), ("c", 2)])),
        ("new.lua", &names_file([("a", 0), ("c", 5), ("d", 6)])),
        ("irmod.toml", "\nwaive.removed.z = 'Stale.'"),
        ("empty.lua", ""),
    ])
}

#[test]
fn every_format_carries_the_same_findings_with_file_and_line() {
    let project = project();
    let [json, text, markdown, github] = ["json", "text", "markdown", "github"].map(|format| {
        let command = format!("diff old.lua new.lua --format {format}");
        project.run(&command).code(1);
        project.output(&command)
    });
    let report: Value = serde_json::from_str(&json).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let keys = ["rule", "severity", "op", "id", "file", "line"];
    assert_eq!(
        Value::from_iter(
            findings.iter().map(|it| Value::from_iter(keys.map(|key| it[key].clone())))
        ),
        json!([
            ["renumbered", "error", "c", 2, "new.lua", 3],
            ["removed", "error", "b", 1, "old.lua", 3],
            ["unused-waiver", "warning", "z", null, "irmod.toml", 2],
            ["added", "info", "d", 6, "new.lua", 4],
        ])
    );
    for finding in findings {
        let [rule, severity, message, file] =
            ["rule", "severity", "message", "file"].map(|key| finding[key].as_str().unwrap());
        let line = &finding["line"];
        assert!(
            text.contains(&format!("{severity}[{rule}]: {message}"))
                && text.contains(&format!("{file}:{line}"))
        );
        let row = format!("| {severity} | `{rule}` | {message} |");
        assert!(
            markdown
                .lines()
                .any(|it| it.starts_with(&row) && it.ends_with(&format!("`{file}:{line}` |")))
        );
        assert!(github.contains(&format!(" file={file},line={line},title={rule}::{message}")));
    }
    assert_eq!(github.lines().filter(|line| line.starts_with("::")).count(), findings.len());
    for report in [text, markdown, github] {
        assert!(report.ends_with("\nversion bump needed: major, as old modules break\n"));
    }
}

#[test]
fn breaking_and_could_not_check_have_different_statuses() {
    let project = project();
    project.run("diff old.lua old.lua").code(0);
    project.run("diff old.lua old.lua --deny unused-waiver").code(1);
    for arguments in [
        "old.lua empty.lua",
        "empty.lua empty.lua --format json",
        "old.lua absent.lua",
        "old.lua spirv@latest",
        "slang@1999.1 old.lua",
        "old.lua@1 old.lua",
        "old.lua old.lua --decisions absent.toml",
        "old.lua",
        "--explain nothing",
    ] {
        project
            .run(&format!("diff {arguments}"))
            .code(2)
            .stdout_eq("")
            .stderr_eq("error: [..]\n...");
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "x`|<img>[a](b)\u{1b}[2J\u{9b}%0A::error::@team";
    let project = Project::with(&[
        ("a,b.lua", &names_file([("a", 0), (name, 1)])),
        ("new.lua", &names_file([("a", 0)])),
    ]);
    let [text, markdown, github] = ["text", "markdown", "github"]
        .map(|it| project.output(&format!("diff a,b.lua new.lua --format {it}")));
    for report in [&text, &markdown, &github] {
        assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report}");
    }
    assert!(markdown.contains(r"\|\<img\>\[a\](b)") && !markdown.contains("@team"), "{markdown}");
    assert!(
        github.starts_with("::error file=a%2Cb.lua,line=3,") && !github.contains("%0A"),
        "{github}"
    );
}

const HOSTILE_SCHEMA: &str = "dialect = 'calc'
    release = [
        { name = '1', ops = { a.id = 0, '</script><b>bold</b>'.id = 1 } },
        { name = '2', ops = { '</script><b>bold</b>' = 'removed', c.id = 1 } },
    ]";

#[test]
fn the_matrix_page_needs_no_other_file() {
    let project = Project::with(&[("ir.toml", HOSTILE_SCHEMA)]);
    project.run("schema matrix ir.toml -o page.html").success();
    let page = project.read("page.html");
    assert!(["src=", "href=", "url(", "http:", "https:"].iter().all(|link| !page.contains(link)));
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    let native = data["cells"].as_array().unwrap().iter().map(|cell| cell[0].as_str().unwrap());
    assert!(native.eq(["all", "wrong", "wrong", "all"]));
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_shows_the_reasons_of_the_selected_cell() {
    let project = Project::with(&[("ir.toml", HOSTILE_SCHEMA)]);
    project.run("schema matrix ir.toml -o page.html").success();
    let shown_after = |actions: &str| {
        let report = "document.body.textContent = document.getElementById('reasons').innerText";
        let script = format!(
            "<script>const all = (it) => document.querySelectorAll(it); {actions}; {report}</script>"
        );
        project.write("driven.html", &(project.read("page.html") + &script));
        let output = std::process::Command::new("chromium")
            .args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"])
            .arg(format!("--user-data-dir={}", project.path("profile").display()))
            .arg(project.path("driven.html"))
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().split_once("<body>").unwrap().1.to_owned()
    };
    let shown = shown_after("all('td')[2].click()");
    assert!(
        shown.starts_with("Written by 2, read by 1") && shown.contains("May misread"),
        "{shown}"
    );
    assert!(shown.contains("&lt;/script&gt;&lt;b&gt;bold"), "{shown}");
    let shown = shown_after(
        "all('td')[0].click(); all('input')[1].click();
        document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight', bubbles: true }))",
    );
    assert!(
        shown.starts_with("Written by 1, read by 2") && shown.contains("Reads some"),
        "{shown}"
    );
}

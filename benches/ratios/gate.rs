//! `irmod diff --breaking` of two builds, against reflecting each module of both.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::checks::{is_installed, text};
use crate::corpus::Corpus;
use crate::report::{Report, Target};
use crate::tables::irmod;

/// It may refuse some files, and compares nothing, which only flatters it.
fn reflect(folders: [&PathBuf; 2]) {
    let script = r#"for file in "$1"/* "$2"/*; do spirv-cross "$file" --reflect; done; true"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh"]).args(folders).stdout(Stdio::null()).stderr(Stdio::null());
    assert!(shell.status().unwrap().success());
}

pub fn measure(corpus: &Corpus, report: &mut Report) {
    if !is_installed("spirv-cross") || !is_installed("spirv-opt") {
        return;
    }
    let [old, some, all] = ["gate-old", "gate-some", "gate-all"].map(|name| corpus.scratch(name));
    [&old, &some, &all].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let examples = corpus.vulkan_examples();
    for (index, file) in examples.files.iter().enumerate() {
        let name = file.file_name().unwrap();
        let optimised = all.join(name);
        let mut optimiser = Command::new("spirv-opt");
        if optimiser
            .arg("-O")
            .arg(file)
            .arg("-o")
            .arg(&optimised)
            .output()
            .unwrap()
            .status
            .success()
        {
            fs::copy(file, old.join(name)).unwrap();
            fs::copy(if index % 10 == 0 { &optimised } else { file }, some.join(name)).unwrap();
        } else {
            fs::remove_file(optimised).ok();
        }
    }
    for (new, share) in [(&some, "a tenth"), (&all, "all")] {
        let input = format!("{}, {share} optimised", examples.name);
        for options in [&["--breaking"][..], &["--breaking", "--stat"]] {
            let work = format!("`diff {}`", options.join(" "));
            let arguments = [&["diff", text(&old), text(new)], options].concat();
            report.race(
                [&work, &input, "a shell loop of `spirv-cross --reflect`"],
                Target::Faster(20.0),
                || irmod(&arguments),
                || reflect([&old, new]),
            );
        }
    }
}

//! `pack`, `unpack`, `info` and `verify`, as processes and as calls into the library.

use std::fs;
use std::path::Path;

use irmod::dialects::{Conversion, MigrationScope};
use irmod::{Encoding, Registry};
use serde_json::{Value, json};
use snapbox::cmd::OutputAssert;

use crate::support::{fixture_bytes, irmod};

const BLUR: &str = "spirv/blur.comp.spv";
const TILES: &str = "slang/2026.4.1/tiles.slang-module";

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        folder
    }

    fn run(&self, arguments: &str) -> OutputAssert {
        irmod(arguments.split(' ')).current_dir(self.0.path()).assert()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn files(&self, under: &str) -> Vec<String> {
        let root = self.0.path().join(under);
        let entries =
            walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let name =
            |path: &Path| path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| name(entry.path()))
            .collect()
    }
}

#[test]
fn a_folder_packs_and_unpacks_whatever_else_is_in_it() {
    let (blur, tiles) = (fixture_bytes(BLUR), fixture_bytes(TILES));
    let folder = Folder::with(&[
        ("in/a.spv", &blur),
        ("in/deep/no-extension", &tiles),
        ("in/notes.txt", b"hello"),
    ]);
    let note = "note: passed over 1 file (no module)\n";
    folder.run("pack in -o packed --compress").success().stdout_eq("").stderr_eq(note);
    assert_eq!(folder.files("packed"), ["a.spv.irm", "deep/no-extension.irm"]);
    folder
        .run("verify packed")
        .success()
        .stdout_eq("packed/a.spv.irm: ok\npacked/deep/no-extension.irm: ok\n");
    folder.run("unpack packed -o out").success();
    assert!(folder.read("out/a.spv") == blur && folder.read("out/deep/no-extension") == tiles);
}

#[test]
fn packing_into_the_input_folder_can_be_repeated() {
    let folder = Folder::with(&[("in/a.spv", &fixture_bytes(BLUR))]);
    for command in ["pack in -o in/packed", "pack in -o in/packed"] {
        folder.run(command).success();
    }
    assert_eq!(folder.files("in"), ["a.spv", "packed/a.spv.irm"]);
    for command in [
        "pack in/packed -o in/packed --compress",
        "unpack in/packed -o in/packed",
        "pack in/packed -o in/packed",
    ] {
        folder.run(command).success();
    }
    assert_eq!(folder.files("in"), ["a.spv", "packed/a.spv", "packed/a.spv.irm"]);
}

#[test]
fn two_inputs_never_share_an_output() {
    let folder =
        Folder::with(&[("x/a.spv", &fixture_bytes(BLUR)), ("y/a.spv", &fixture_bytes(TILES))]);
    let message = "error: out/a.spv.irm: both x/a.spv and y/a.spv would be written here\n";
    folder.run("pack x/a.spv y/a.spv -o out").code(2).stderr_eq(message);
    assert_eq!(folder.files(""), ["x/a.spv", "y/a.spv"]);
}

#[test]
fn a_bad_file_gets_its_name_offset_and_cause_and_leaves_no_output() {
    let blur = fixture_bytes(BLUR);
    let packed = irmod::Registry::new()
        .read(blur.clone())
        .unwrap()
        .to_bytes(irmod::Encoding::Plain)
        .unwrap();
    let converted = [&packed[..4], &packed[5..]].concat();
    for (bytes, message) in [
        (&[][..], "0: the file is empty"),
        (b"\x7fELF\x02", "0: this is not a module that irmod knows: it starts with [..]"),
        (&blur[..1001], "1000: the file is truncated: it ends inside a word"),
        (
            &[&blur[..], b"\r\n"].concat(),
            "[..]: there are extra bytes after the last function, [..]",
        ),
        (&blur[..blur.len() - 4], "[..]: the file is truncated: it ends inside a function"),
        (&fixture_bytes(TILES)[..900], "900: the file is truncated: it has 900 of 8596 bytes"),
        (&packed[..900], "900: the file is truncated: it needs at least [..] bytes"),
        (&converted, "0: the file is damaged, as if its line endings had been converted"),
    ] {
        let folder = Folder::with(&[("bad", bytes), ("kept", b"as it was")]);
        for command in ["pack bad -o kept", "unpack bad -o out", "info bad", "verify bad"] {
            folder
                .run(command)
                .code(2)
                .stdout_eq("")
                .stderr_eq(format!("error: bad: at offset {message}\n"));
        }
        assert_eq!(
            (folder.files(""), folder.read("kept")),
            (vec!["bad".into(), "kept".into()], b"as it was".to_vec())
        );
    }
}

#[test]
fn a_near_miss_is_called_what_it_is() {
    for (bytes, what) in [
        (&b"version https://git-lfs.github.com/spec/v1\nsize 600\n"[..], "a Git LFS pointer"),
        (b"; SPIR-V\n; Version: 1.0\n   OpCapability Shader\n", "SPIR-V assembly"),
        (b"// 12.0.0\nconst uint32_t a[] = {\n0x07230203,0x00010000", "C source"),
        (b"#version 450\nvoid main() {}\n", "a shader's source"),
        (b"\x1f\x8b\x08\0", "compressed with gzip"),
        (&fixture_bytes("frozen/bundle-1.irb"), "a bundle"),
    ] {
        let message = format!("error: a: at offset 0: this is not a module, but {what}[..]\n");
        Folder::with(&[("a", bytes)]).run("dump a").code(2).stderr_eq(message);
    }
}

#[test]
fn containers_with_no_dxil_are_counted_and_passed_over_in_a_folder() {
    let tint = fixture_bytes("dxil/tint.dxil");
    let mut old = tint.clone();
    let tag = crate::support::dxil::part(&old, b"DXIL").start - 8;
    old[tag..tag + 4].copy_from_slice(b"SHEX");
    let folder = Folder::with(&[("in/new.cso", &tint), ("in/old.cso", &old)]);
    let note =
        |files| format!("note: passed over {files} of DXBC with no DXIL, as for shader model 5\n");
    folder.run("check in --against dxil@latest").success().stderr_eq(note("1 file"));
    folder.run("diff in in").success().stderr_eq(note("2 files"));
    folder.run("verify in/old.cso").code(2);
    // A damaged container may have been anything.
    Folder::with(&[("in/new.cso", &tint), ("in/old.cso", &old[..500])]).run("verify in").code(2);
}

#[test]
fn no_command_writes_into_a_store() {
    let folder = Folder::with(&[("a.spv", &fixture_bytes(BLUR))]);
    folder.run("store put a a.spv --store s").success();
    let files = folder.files("s");
    for command in [
        "pack a.spv -o s/index.sqlite",
        "pack a.spv -o s/packs/../new/",
        "unpack a.spv -o s/irmod-store",
        "migrate a.spv --to spirv@latest -o s/lock",
    ] {
        folder.run(command).code(2).stderr_eq("error: [..] this is in the store [..]\n");
    }
    assert_eq!(folder.files("s"), files);
    folder.run("store verify --store s").success();
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let folder = Folder::with(&[("in/a.spv", b""), ("in/b.spv", &fixture_bytes(BLUR))]);
    folder
        .run("pack in -o out")
        .code(2)
        .stderr_eq("error: in/a.spv: at offset 0: the file is empty\n");
    assert_eq!(folder.files("out"), ["b.spv.irm"]);
}

#[test]
fn info_is_the_same_for_every_form() {
    let folder = Folder::with(&[("native", &fixture_bytes(TILES))]);
    folder.run("pack native -o plain").success();
    folder.run("pack plain -o compressed --compress").success();
    let output =
        folder.run("info native plain compressed --as slang@v2026.14.1 --format json").success();
    let lines =
        serde_json::Deserializer::from_slice(&output.get_output().stdout).into_iter::<Value>();
    let reports: Vec<_> = lines.map(Result::unwrap).collect();
    assert_eq!(reports.len(), 3);
    for report in &reports {
        assert_eq!(report["file"], report["form"]);
        assert_eq!(report["digest"], blake3::hash(&folder.read("native")).to_string());
        let totals = ["dialect", "instructions", "unrecognized"].map(|key| report[key].clone());
        assert_eq!(totals, [json!("slang"), json!(104), json!(1)]);
        let add = report["ops"]
            .as_array()
            .unwrap()
            .iter()
            .find(|op| op["name"] == "constexprAdd")
            .unwrap();
        assert_eq!([&add["id"], &add["reader_id"], &add["count"]], [737, 825, 4]);
    }
}

#[test]
fn a_folder_that_was_packed_into_itself_unpacks() {
    let folder = Folder::with(&[("in/a.spv", &fixture_bytes(BLUR))]);
    folder.run("pack in -o in").success();
    folder.run("unpack in -o out").success();
    assert_eq!(folder.files("out"), ["a.spv"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_standard_output_appends_to_is_not_replaced() {
    let folder = Folder::with(&[("a.spv", &fixture_bytes(BLUR)), ("log", b"kept")]);
    let script = r#""$0" unpack a.spv -o /dev/stdout >> log"#;
    let shell = snapbox::cmd::Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_irmod")]);
    shell.current_dir(folder.0.path()).assert().success();
    assert!(folder.read("log") == [&b"kept"[..], &fixture_bytes(BLUR)].concat());
}

#[cfg(unix)]
#[test]
fn pipes_work_as_files() {
    let blur = fixture_bytes(BLUR);
    let through = |command, input: Vec<u8>| {
        let output =
            irmod([command, "/dev/stdin", "-o", "/dev/stdout"]).stdin(input).assert().success();
        output.get_output().stdout.clone()
    };
    assert!(through("unpack", through("pack", blur.clone())) == blur);
}

#[test]
fn every_command_has_an_example_and_completes() {
    fn check(path: &[&str], script: &str) {
        let output = irmod(path).arg("--help").assert().success();
        let help = str::from_utf8(&output.get_output().stdout).unwrap();
        assert!(!help.contains('\x1b'), "colour is for terminals");
        let Some((_, list)) = help.split_once("\nCommands:\n") else {
            let example = format!(" {}", path.join(" "));
            let examples = help.split_once("\nExample").map_or("", |(_, examples)| examples);
            assert!(examples.contains(&example), "`irmod{example} --help` has no example");
            return;
        };
        let names = list.lines().map_while(|line| line.split_whitespace().next());
        for name in names.filter(|name| *name != "help") {
            assert!(script.contains(name));
            check(&[path, &[name]].concat(), script);
        }
    }
    let script = irmod(["completions", "bash"]).assert().success();
    check(&[], str::from_utf8(&script.get_output().stdout).unwrap());
}

#[test]
fn a_files_name_cannot_steer_the_terminal() {
    let output = irmod(["info", "a\x1b[2J\n::error::b"]).assert().code(2);
    assert!(output.get_output().stderr.starts_with(b"error: a\\u{1b}[2J\\n::error::b: "));
}

#[test]
fn schemas_count_on_both_sides_of_the_command() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "b", "c"] {
        std::fs::write(folder.path().join(name), format!("dialect = 'x{name}'\nops.op = {{}}"))
            .unwrap();
    }
    let run = |arguments: &str| irmod(arguments.split(' ')).current_dir(folder.path()).assert();
    for name in ["xa", "xb", "xc"] {
        run(&format!("--schema a schema --schema b list --schema c {name}")).success();
    }
    std::fs::copy(folder.path().join("a"), folder.path().join("b")).unwrap();
    run("--schema a schema list --schema b")
        .code(2)
        .stderr_eq("error: [..] is for the same dialect\n");
}

#[test]
fn a_program_packs_and_unpacks_a_folder_with_one_call() {
    let blur = fixture_bytes(BLUR);
    let folder = Folder::with(&[("in/bad.spv", &blur[..30]), ("in/deep/a.spv", &blur)]);
    let at = |name: &str| folder.0.path().join(name);
    let convert = |conversion, paths: &[&str], output| {
        let paths: Vec<_> = paths.iter().map(|name| at(name)).collect();
        Registry::new().convert_into_folder(conversion, &paths, at(output))
    };
    let pack = Conversion::Pack(Encoding::Compressed);
    for _ in 0..2 {
        let packed = convert(pack, &["in"], "in/packed").unwrap();
        assert_eq!(packed.written, [at("in/packed/deep/a.spv.irm")]);
        let failed: Vec<_> =
            packed.failures.iter().map(|it| Path::new(it.file().unwrap())).collect();
        assert_eq!(failed, [at("in/bad.spv")]);
    }
    convert(Conversion::Unpack, &["in/packed"], "back").unwrap();
    assert_eq!(folder.read("back/deep/a.spv"), blur);

    let clash = convert(pack, &["in/deep", "back/deep"], "clash").unwrap_err();
    assert!(clash.message().ends_with("would be written here"), "{clash}");
    assert!(!at("clash").exists());
}

#[test]
fn a_program_gets_the_whole_report_of_info() {
    let path = crate::support::fixture(BLUR);
    let printed = irmod(["info", "--format", "json"]).arg(&path).output().unwrap().stdout;
    let summary = Registry::new().summarize_file(&path, None).unwrap();
    assert_eq!(summary.bytes, Some(fixture_bytes(BLUR).len() as u64));
    assert_eq!(json!(summary), serde_json::from_slice::<Value>(&printed).unwrap());
}

#[test]
fn only_the_command_line_names_a_flag_for_an_unknown_dialect() {
    let registry = Registry::new();
    let module = registry.read(fixture_bytes(BLUR)).unwrap();
    let error = registry.migrate(&module, "calc@1", MigrationScope::WholeModule).unwrap_err();
    assert!(error.message().ends_with("`Registry::add` adds another"), "{error}");
    Folder::with(&[]).run("migrate a --to calc@1 -o b").code(2).stderr_eq(
        "error: unknown dialect `calc`: there are slang, spirv, dxil, and `--schema FILE` adds another\n",
    );
}

#[test]
fn a_bad_limit_of_threads_is_refused() {
    for value in ["0", "many"] {
        let message = format!("error: IRMOD_THREADS: {value:?} is not a number from 1 up\n");
        irmod(["verify", "a"]).env("IRMOD_THREADS", value).assert().code(2).stderr_eq(message);
    }
}

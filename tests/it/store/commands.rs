use serde_json::Value;

use super::*;
use crate::support::{fixture, fixture_bytes, irmod};

fn json(store: &Path, arguments: &[&str]) -> Vec<Value> {
    let output = command(store, arguments).args(["--format", "json"]).assert().success();
    let lines = output.get_output().stdout.split_inclusive(|&byte| byte == b'\n');
    lines.map(|line| serde_json::from_slice(line).unwrap()).collect()
}

#[test]
fn get_gives_back_the_file_that_was_put() {
    let folder = scratch();
    let (store, out) = (folder.path().join("store"), folder.path().join("out"));
    for file in ["spirv/blur.comp.spv", "slang/2026.14.1/lighting.slang-module", "dxil/tint.dxil"] {
        command(&store, &["put", "a"]).arg(fixture(file)).assert().success();
        command(&store, &["get", "a", "-o"]).arg(&out).assert().success().stdout_eq("");
        assert_eq!(fs::read(&out).unwrap(), fixture_bytes(file));
    }
    let irm = out.with_extension("irm");
    command(&store, &["get", "a@1", "-o"]).arg(&irm).assert().success();
    assert_eq!(
        Module::open(irm).unwrap().digest().unwrap(),
        irmod::Digest::of(&fixture_bytes("spirv/blur.comp.spv"))
    );
    irmod(["unpack", "store:a@1", "--store"]).arg(&store).arg("-o").arg(&out).assert().success();
    assert_eq!(fs::read(&out).unwrap(), fixture_bytes("spirv/blur.comp.spv"));
    for arguments in [&["export", "-o"][..], &["get", "a", "-o"]] {
        command(&store, arguments).arg(store.join("index.sqlite")).assert().code(2);
    }
    command(&store, &["get", "a@4", "-o"])
        .arg(&out)
        .assert()
        .code(2)
        .stderr_eq("error: \"a\" has no version 4\n");
    command(&store, &["get", "a", "--for", "slang@2025.15.1", "-o"]).arg(&out).assert().code(1);
    assert_eq!(fs::read(&out).unwrap(), fixture_bytes("spirv/blur.comp.spv"));
}

#[test]
fn a_name_may_hold_an_at_sign_or_a_control_character() {
    let (folder, store) = new_store();
    for (seed, name) in [(1, "a"), (2, "a@1"), (3, "b@c"), (4, "\x1b[2J")] {
        store.put(name, &module(seed)).unwrap();
    }
    let out = scratch();
    let get = |arguments: &[&str]| {
        command(&folder, &["get"])
            .args(arguments)
            .arg("-o")
            .arg(out.path().join("out"))
            .assert()
            .success();
        seed_of(&Module::open(out.path().join("out")).unwrap())
    };
    assert_eq!(
        [get(&["a@1"]), get(&["a@1@1"]), get(&["a@1", "--version", "latest"]), get(&["b@c"])],
        [1, 2, 2, 3]
    );
    command(&folder, &["rm", "a@1", "--all"]).assert().success().stdout_eq("removed a@1@1\n");
    let listing = command(&folder, &["list"]).env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    assert!(String::from_utf8(listing).unwrap().contains("\\u{1b}[2J@1"));
}

#[test]
fn a_folder_is_put_by_relative_path_and_a_bad_file_stops_only_itself() {
    let module = fixture_bytes("spirv/blur.comp.spv");
    let content = [
        ("top.spv", &module[..]),
        ("in/deep.spv", &module),
        ("bad.spv", &module[..99]),
        ("notes.txt", b"text"),
    ];
    let (input, store) =
        (folder_of(&content.map(|(path, bytes)| (path.into(), bytes.into())).into()), scratch());
    let put = command(&store, &["put", "--prefix", "p/", "--tag", "v1", "--dir"]).arg(input.path());
    put.assert()
        .code(2)
        .stderr_eq("note: passed over 1 file (no module)\nerror: [..]bad.spv: [..]\n");
    let listed = json(store.path(), &["list"]);
    assert_eq!(
        listed.iter().map(|name| &name["name"]).collect::<Vec<_>>(),
        ["p/in/deep.spv", "p/top.spv"]
    );
    assert_eq!((&listed[0]["tags"][0], &listed[0]["dialect"]), (&"v1".into(), &"spirv".into()));
}

#[test]
fn every_report_has_a_json_form() {
    let folder = scratch();
    let (store, bundle) = (folder.path().join("store"), folder.path().join("bundle"));
    assert_eq!(json(&store, &["stats"])[0]["names"], 0);
    assert!(!store.exists());
    let (file, remote) = (
        fixture("spirv/blur.comp.spv"),
        format!("file://{}", folder.path().join("remote").display()),
    );
    let reports: [(&[&str], &str, Value); 11] = [
        (&["put", "a", file.to_str().unwrap()], "new", true.into()),
        (&["tag", "a", "v1"], "tags", ["v1"].into()),
        (&["log", "a"], "version", 1.into()),
        (&["export", "-o", bundle.to_str().unwrap()], "versions", 1.into()),
        (&["push", &remote], "modules", 1.into()),
        (&["rm", "a@v1"], "name", "a".into()),
        (&["gc", "--dry-run", "--max-size", "1MB", "--max-age", "30d"], "dry_run", true.into()),
        (&["pull", &remote], "versions", 1.into()),
        (&["compact"], "compressed", 1.into()),
        (&["verify"], "sound", 1.into()),
        (&["stats"], "versions", 1.into()),
    ];
    for (arguments, key, value) in reports {
        assert_eq!(json(&store, arguments)[0][key], value, "{arguments:?}");
    }
}

#[test]
fn no_output_replaces_the_bundle_that_it_is_read_from() {
    let folder = scratch();
    let bundle = folder.path().join("bundle.irb");
    fs::copy(fixture("frozen/bundle-1.irb"), &bundle).unwrap();
    for start in ["pack store:blur", "unpack store:blur", "migrate store:blur --to spirv@latest"] {
        let command = irmod(start.split(' ')).arg("--store").arg(&bundle).arg("-o").arg(&bundle);
        command.assert().code(2).stderr_eq("error: [..]: this is in the store itself\n");
    }
    assert_eq!(fs::read(&bundle).unwrap(), fixture_bytes("frozen/bundle-1.irb"));
}

#[test]
fn an_output_has_the_form_that_its_name_asks_for_and_info_goes_by_content() {
    let (folder, bundle) = (scratch(), fixture("frozen/bundle-1.irb"));
    let run = |arguments: &str| {
        let command = irmod(arguments.split(' ')).arg("--store").arg(&bundle);
        command.current_dir(folder.path()).assert().success().get_output().stdout.clone()
    };
    for (name, form) in [("a.irt", "text"), ("A.IRM", "plain"), ("a.bin", "native")] {
        run(&format!("store get blur@1 -o {name}"));
        fs::rename(folder.path().join(name), folder.path().join("moved.irt")).unwrap();
        let info: Value = serde_json::from_slice(&run("info moved.irt --format json")).unwrap();
        assert_eq!(info["form"], form);
    }
    for arguments in ["store get blur@1 -o - --format json", "unpack store:blur@1 -o -"] {
        assert_eq!(run(arguments), fixture_bytes("spirv/blur.comp.spv"));
    }
    #[cfg(unix)]
    assert!(run("store get blur -o /dev/null --format json").starts_with(b"{"));
    let several = irmod("pack store:blur store:tint -o - --store".split(' ')).arg(&bundle);
    several.current_dir(folder.path()).assert().code(2);
    command(&bundle, &["export", "-o", "-"]).current_dir(folder.path()).assert().code(2);
    irmod(["pack", "store:own/forest é@1", "store:blur", "-o", "out", "--store"])
        .arg(&bundle)
        .current_dir(folder.path())
        .assert()
        .success();
    let written = Vec::from_iter(files(folder.path()).into_keys());
    assert_eq!(written, ["moved.irt", "out/blur.irm", "out/own_forest é@1.irm"].map(Path::new));
}

#[cfg(unix)]
#[test]
fn every_file_of_a_store_follows_the_umask() {
    use std::os::unix::fs::PermissionsExt;

    for (umask, mode) in [("002", 0o664), ("077", 0o600)] {
        let folder = scratch();
        let create = r#"umask $1; "$0" store put a "$2""#;
        let rebuild = r#"umask $1; rm "$IRMOD_STORE"/index.*; "$0" store verify --repair"#;
        for script in [create, rebuild] {
            let shell = snapbox::cmd::Command::new("sh").env("IRMOD_STORE", folder.path());
            let shell = shell.args(["-ec", script, env!("CARGO_BIN_EXE_irmod"), umask]);
            shell.arg(fixture("spirv/blur.comp.spv")).assert().success();
            for file in files(&folder).into_keys() {
                let found = folder.path().join(&file).metadata().unwrap().permissions().mode();
                assert_eq!(found & 0o777, mode, "{file:?}");
            }
        }
    }
}

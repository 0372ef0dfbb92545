//! The modules that a Slang module imports.

use std::fs;
use std::process::Command;

use crate::support::{fixture_bytes, irmod};

#[test]
#[ignore = "needs slangc"]
fn a_slang_module_is_accepted_only_where_slangc_finds_its_imports() {
    let slangc = std::env::var("IRMOD_SLANGC_NEW").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let compile = |arguments: &str| {
        let mut command = Command::new(&slangc);
        command.args(arguments.split(' ')).current_dir(&folder).output().unwrap().status.success()
    };
    const HELPER: &str = "import base; public float twice(float x) { return one() * 2 * x; }";
    let sources = [
        ("base", "import glsl; public float one() { return 1; }"),
        ("my-helper", HELPER),
        ("top", "import my_helper; public float quad(float x) { return twice(twice(x)); }"),
    ];
    for (name, source) in sources {
        fs::write(path(&format!("{name}.slang")), source).unwrap();
    }
    for (name, _) in sources {
        assert!(compile(&format!("{name}.slang -o {name}.slang-module")));
    }
    sources.iter().for_each(|(name, _)| fs::remove_file(path(&format!("{name}.slang"))).unwrap());
    fs::write(path("user.slang"), "import top; float f() { return quad(1); }").unwrap();

    let check = |files: &str| {
        let command = irmod(["check", "--against", "slang@2026.14.1"]).args(files.split(' '));
        command.env("IRMOD_STORE", path("store")).current_dir(&folder).assert()
    };
    let expect = |missing: Option<&str>| {
        assert_eq!(compile("user.slang -o user.out.slang-module"), missing.is_none());
        let outcome = check("top.slang-module").code(i32::from(missing.is_some()));
        let report = String::from_utf8_lossy(&outcome.get_output().stdout).into_owned();
        assert!(
            missing.is_none_or(|name| report.contains(&format!("imports `{name}`"))),
            "{report}"
        );
    };
    expect(None);
    for (name, _) in sources {
        let put =
            irmod(["store", "put", name, &format!("{name}.slang-module"), "--store", "store"]);
        put.current_dir(&folder).assert().success();
    }
    check("store:top store:my-helper@1 store:base").success();
    check("store:top").code(1);

    fs::create_dir(path("elsewhere")).unwrap();
    fs::rename(path("base.slang-module"), path("elsewhere/base.slang-module")).unwrap();
    expect(Some("base"));
    check("top.slang-module elsewhere").success();
    fs::rename(path("elsewhere/base.slang-module"), path("base.slang-module")).unwrap();

    let of_another_release = fixture_bytes("slang/2025.15.1/tiles.slang-module");
    fs::write(path("my-helper.slang-module"), of_another_release).unwrap();
    expect(Some("my_helper"));
    fs::remove_file(path("my-helper.slang-module")).unwrap();
    expect(Some("my_helper"));
    fs::write(path("my-helper.slang"), HELPER).unwrap();
    expect(None);
}

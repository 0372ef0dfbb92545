//! Compiling a small crate against the irmod that these tests link, which spares a second build.

use std::fs;
use std::path::{Path, PathBuf};

use irmod::Digest;
use snapbox::cmd::Command;

/// A folder with a `src/main.rs`, and perhaps a `build.rs` with its `ops.toml`.
pub struct Crate<'a> {
    folder: &'a Path,
    /// The name that the crate has for each, and its own.
    dependencies: Vec<(&'a str, &'a str)>,
}

impl<'a> Crate<'a> {
    pub fn at(folder: &'a Path) -> Self {
        let dependencies = ["irmod", "irmod_core", "irmod_schema"].map(|name| (name, name)).into();
        Self { folder, dependencies }
    }

    /// With one dependency, which it knows by `name`.
    pub fn with_only(self, name: &'a str, library: &'a str) -> Self {
        Self { dependencies: vec![(name, library)], ..self }
    }

    /// What the build script prints.
    pub fn run_build_script(&self) -> String {
        let script = self.compile("build.rs", &[], &[]);
        let output =
            Command::new(script).current_dir(self.folder).env("OUT_DIR", self.out()).assert();
        String::from_utf8(output.success().get_output().stdout.clone()).unwrap()
    }

    /// The program, or its tests.
    pub fn build(&self, tests: bool) -> PathBuf {
        let flags: &[&str] = if tests { &["--test"] } else { &[] };
        if !self.folder.join("build.rs").exists() {
            return self.compile("src/main.rs", &[], flags);
        }
        assert_eq!(self.run_build_script(), "cargo::rerun-if-changed=ops.toml\n");
        self.compile("src/main.rs", &["ops.toml"], flags)
    }

    fn out(&self) -> PathBuf {
        let out = self.folder.join("out");
        fs::create_dir_all(&out).unwrap();
        out
    }

    /// One file as a program. It is compiled again if that or an `included` file has changed.
    pub fn compile(&self, root: &str, included: &[&str], flags: &[&str]) -> PathBuf {
        let read = |file: &&str| fs::read_to_string(self.folder.join(file)).unwrap();
        let inputs: String = included.iter().chain([&root]).map(read).collect();
        let key = Digest::of((inputs + &flags.concat()).as_bytes());
        let program = self.out().join(format!("{key}{}", std::env::consts::EXE_SUFFIX));
        if !program.exists() {
            let library = newest_library();
            Command::new(Path::new(env!("CARGO")).with_file_name("rustc"))
                .args([root, "--edition=2024", "-Dwarnings", "-Cstrip=debuginfo"])
                .args(flags)
                .args(self.dependencies.iter().map(|(name, own_name)| {
                    format!("--extern={name}={}", linked_by(&library, own_name).display())
                }))
                .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
                .arg("-o")
                .arg(&program)
                .current_dir(self.folder)
                .env("CARGO_MANIFEST_DIR", self.folder)
                .envs([("OUT_DIR", self.out()), ("CARGO_PKG_VERSION", "0.1.0".into())])
                .assert()
                .success();
        }
        program
    }
}

/// Any that is newer than the one in this program was built from the same sources.
fn newest_library() -> PathBuf {
    let modified = |path: &PathBuf| path.metadata().unwrap().modified().unwrap();
    builds_of("irmod").into_iter().map(|(path, _)| path).max_by_key(modified).unwrap()
}

/// The build of a crate that `library` links, or is. Others have other features.
fn linked_by(library: &Path, name: &str) -> PathBuf {
    if name == "irmod" {
        return library.into();
    }
    // A library's metadata has the suffix of each file that it depends on.
    let metadata = fs::read(library.with_extension("rmeta")).unwrap();
    let is_linked = |suffix: &str| memchr::memmem::find(&metadata, suffix.as_bytes()).is_some();
    let (path, _) = builds_of(name).into_iter().find(|(_, suffix)| is_linked(suffix)).unwrap();
    path
}

/// Each `libNAME-SUFFIX.rlib` beside this program, with its suffix.
fn builds_of(name: &str) -> Vec<(PathBuf, String)> {
    let folder = fs::read_dir(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
    let build = |entry: fs::DirEntry| {
        let file = entry.file_name().into_string().ok()?;
        let suffix = file.strip_prefix(&format!("lib{name}-"))?.strip_suffix(".rlib")?;
        Some((entry.path(), suffix.to_owned()))
    };
    folder.map(Result::unwrap).filter_map(build).collect()
}

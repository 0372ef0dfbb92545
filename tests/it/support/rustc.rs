//! Compiling a small crate against the irmod that these tests link, which spares a second build.

use std::fs;
use std::path::{Path, PathBuf};

use irmod::Digest;
use snapbox::cmd::Command;

/// A folder with a `build.rs`, an `ops.toml` and a `src/main.rs`.
pub struct Crate<'a>(&'a Path);

impl<'a> Crate<'a> {
    pub fn at(folder: &'a Path) -> Self {
        Self(folder)
    }

    /// What the build script prints.
    pub fn run_build_script(&self) -> String {
        let script = self.compile("build.rs", &[], &[]);
        let output = Command::new(script).current_dir(self.0).env("OUT_DIR", self.out()).assert();
        String::from_utf8(output.success().get_output().stdout.clone()).unwrap()
    }

    /// The program, or its tests.
    pub fn build(&self, tests: bool) -> PathBuf {
        assert_eq!(self.run_build_script(), "cargo::rerun-if-changed=ops.toml\n");
        self.compile("src/main.rs", &["ops.toml"], if tests { &["--test"] } else { &[] })
    }

    fn out(&self) -> PathBuf {
        let out = self.0.join("out");
        fs::create_dir_all(&out).unwrap();
        out
    }

    /// One file as a program. It is compiled again if that or an `included` file has changed.
    pub fn compile(&self, root: &str, included: &[&str], flags: &[&str]) -> PathBuf {
        let read = |file: &&str| fs::read_to_string(self.0.join(file)).unwrap();
        let inputs: String = included.iter().chain([&root]).map(read).collect();
        let key = Digest::of((inputs + &flags.concat()).as_bytes());
        let program = self.out().join(format!("{key}{}", std::env::consts::EXE_SUFFIX));
        if !program.exists() {
            let library = newest_library();
            Command::new(Path::new(env!("CARGO")).with_file_name("rustc"))
                .args([root, "--edition=2024", "-Dwarnings", "-Cstrip=debuginfo"])
                .args(flags)
                .arg(format!("--extern=irmod={}", library.display()))
                .args(["irmod_core", "irmod_schema"].map(|name| extern_linked_by(&library, name)))
                .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
                .arg("-o")
                .arg(&program)
                .current_dir(self.0)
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

/// The flag for the build of a crate that `library` links. Others have other features.
fn extern_linked_by(library: &Path, name: &str) -> String {
    // A library's metadata has the suffix of each file that it depends on.
    let metadata = fs::read(library.with_extension("rmeta")).unwrap();
    let is_linked = |suffix: &str| memchr::memmem::find(&metadata, suffix.as_bytes()).is_some();
    let (path, _) = builds_of(name).into_iter().find(|(_, suffix)| is_linked(suffix)).unwrap();
    format!("--extern={name}={}", path.display())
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

//! Real compilers, and the modules that the tests of interfaces run on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use irmod::Registry;
use irmod::compat::Severity;
use irmod::compat::module::{Detail, Differ};

use crate::support::{fixture, repository};

pub const SHADERS: [&str; 5] =
    ["material.frag", "skin.vert", "list.comp", "patch.tesc", "shade.rchit"];

pub fn source(name: &str) -> String {
    fs::read_to_string(repository("tests/it/interface/shaders").join(name)).unwrap()
}

/// A folder of programs: Debian's, or conda-forge's.
pub struct Toolchain(PathBuf);

impl Toolchain {
    pub fn debian() -> Self {
        Self("/usr/bin".into())
    }

    pub fn current() -> Self {
        let validator = PathBuf::from(std::env::var_os("IRMOD_SPIRV_VAL_NEW").unwrap());
        Self(validator.parent().unwrap().into())
    }

    /// Runs a program on a file with this name and content. None if it refuses.
    fn run(&self, program: &str, options: &[&str], name: &str, input: &[u8]) -> Option<Vec<u8>> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), input).unwrap();
        let mut command = Command::new(self.0.join(program));
        command.current_dir(folder.path()).args(options).args([name, "-o", "out.spv"]);
        let output = command.output().unwrap();
        print!(
            "{}",
            String::from_utf8_lossy(if output.status.success() { &[] } else { &output.stdout })
        );
        output.status.success().then(|| fs::read(folder.path().join("out.spv")).unwrap())
    }

    /// For the oldest Vulkan that the shader's stage has, unless the options name another.
    pub fn compile(&self, name: &str, source: &str, options: &[&str]) -> Vec<u8> {
        let target = if name.ends_with(".rchit") { "vulkan1.2" } else { "vulkan1.0" };
        let mut options = options.to_vec();
        if !options.contains(&"--target-env") {
            options.extend(["--target-env", target]);
        }
        self.run("glslangValidator", &options, name, source.as_bytes()).expect(source)
    }

    pub fn optimise(&self, module: &[u8], options: &[&str]) -> Option<Vec<u8>> {
        self.run("spirv-opt", options, "in.spv", module)
    }
}

/// What a program prints for a file. None if it refuses.
pub fn output_of(program: &str, options: &[&str], input: &[u8]) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let output = Command::new(program).arg(file.path()).args(options).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The fixtures with this extension, and those under `$IRMOD_CORPUS` if that is set.
pub fn files(extension: &str) -> Vec<(String, Vec<u8>)> {
    let mut folders = ["interface", "spirv", "dxil"].map(fixture).to_vec();
    folders.extend(std::env::var_os("IRMOD_CORPUS").map(PathBuf::from));
    let paths =
        folders.into_iter().flat_map(|folder| walkdir::WalkDir::new(folder).follow_links(true));
    let paths = paths.map(|entry| entry.unwrap().into_path());
    let read = |path: &Path| (path.display().to_string(), fs::read(path).unwrap());
    paths
        .filter(|it| it.extension().is_some_and(|it| it == extension))
        .map(|it| read(&it))
        .collect()
}

/// Those of SPIR-V, with each of [`SHADERS`].
pub fn spirv_modules() -> Vec<(String, Vec<u8>)> {
    let compile =
        |name: &str| (name.to_owned(), Toolchain::debian().compile(name, &source(name), &[]));
    SHADERS.into_iter().map(compile).chain(files("spv")).collect()
}

/// Each error as its rule and its message. One release of SPIR-V is as good as another here.
pub fn breaks(old: &[u8], new: &[u8]) -> Vec<String> {
    let registry = Registry::new();
    let [old, new] = [old, new].map(|file| registry.read(file.to_vec()).unwrap());
    let findings = Differ::new(&registry).detail(Detail::Interface).diff(&old, &new).unwrap();
    let errors = findings.iter().filter(|it| it.severity == Severity::Error);
    let errors = errors.filter(|it| it.rule.id() != "release-needed");
    errors.map(|it| format!("{}: {}", it.rule.id(), it.message)).collect()
}

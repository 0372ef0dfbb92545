//! The modules to measure: those under `IRMOD_CORPUS`, or else the small fixtures.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use irmod::Registry;

pub struct Corpus {
    root: Option<PathBuf>,
    scratch: tempfile::TempDir,
}

/// Files that are measured together.
pub struct Set {
    pub name: &'static str,
    pub files: Vec<PathBuf>,
}

impl Corpus {
    pub fn find() -> Self {
        let root = std::env::var_os("IRMOD_CORPUS").map(PathBuf::from);
        if root.is_none() {
            println!("IRMOD_CORPUS is not set, so the small fixtures stand in for every input.");
        }
        Self { root, scratch: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap() }
    }

    pub fn is_real(&self) -> bool {
        self.root.is_some()
    }

    /// A path in a folder that is removed when the run ends.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A file or folder of the corpus, or else of the fixtures.
    pub fn path(&self, real: &str, fixture: &str) -> PathBuf {
        match &self.root {
            Some(root) => root.join(real),
            None => Path::new(env!("CARGO_MANIFEST_DIR")).join("compat-fixtures").join(fixture),
        }
    }

    pub fn set(&self, name: &'static str, real: &str, fixture: &str) -> Set {
        let path = self.path(real, fixture);
        if path.is_file() {
            return Set { name, files: vec![path] };
        }
        let files = Registry::new().find_modules(&path).unwrap();
        Set { name, files: files.iter().map(|file| path.join(file)).collect() }
    }

    pub fn libclc(&self) -> Set {
        let mut set = self.set("libclc", "spirv/libclc", "spirv");
        // rspirv cannot load the fixture that has debug information.
        set.files.retain(|file| !file.ends_with("blur-debug.comp.spv"));
        set
    }

    pub fn vulkan_examples(&self) -> Set {
        self.set("Vulkan examples", "spirv/vulkan-examples", "spirv")
    }

    pub fn permutations(&self) -> Set {
        self.set("Permutations", "spirv/permutations", "spirv")
    }

    pub fn slang_core(&self) -> Set {
        let fixture = "slang/2026.14.1/lighting.slang-module";
        self.set("Slang core", "slang/2026.14.1/core.slang-module", fixture)
    }
}

impl Set {
    pub fn read(&self) -> Vec<Vec<u8>> {
        self.files.iter().map(|file| std::fs::read(file).unwrap()).collect()
    }
}

/// The command, on as many threads as the library may use just now.
pub fn irmod_command() -> Command {
    let mut command = Command::new(installed_irmod());
    command.env("IRMOD_THREADS", irmod::threads::limit().to_string());
    command
}

/// A copy of the command, as the peers are copies: a file fresh from the linker starts more slowly.
fn installed_irmod() -> &'static str {
    static COPY: LazyLock<String> = LazyLock::new(|| {
        let copy = format!("{}/irmod{}", env!("CARGO_TARGET_TMPDIR"), std::env::consts::EXE_SUFFIX);
        std::fs::copy(env!("CARGO_BIN_EXE_irmod"), &copy).unwrap();
        copy
    });
    &COPY
}

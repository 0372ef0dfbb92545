//! The compilers that irmod knows.

use std::ffi::OsStr;
use std::path::Path;

/// A compiler whose arguments and search rules irmod knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compiler {
    Slangc,
    Glslc,
    Glslang,
}

impl Compiler {
    /// By the name of the file that links lead to, which may end in a version.
    pub fn named(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let name = name.strip_suffix(".exe").unwrap_or(&name);
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_.".contains(c)) {
            "slangc" => Some(Self::Slangc),
            "glslc" => Some(Self::Glslc),
            "glslang" | "glslangvalidator" => Some(Self::Glslang),
            _ => None,
        }
    }

    /// Text that the real program holds, and a launcher of the same name does not.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Slangc => "spCreateCompileRequest",
            Self::Glslc => "-fshader-stage=",
            Self::Glslang => "auto-map-bindings",
        }
    }

    /// Neither GLSL compiler reads any. Slang may load DXC.
    pub fn may_read_variable(self, name: &OsStr) -> bool {
        let name = name.to_string_lossy().to_ascii_uppercase();
        self == Self::Slangc && (name.starts_with("SLANG_") || name.starts_with("DXC_"))
    }
}

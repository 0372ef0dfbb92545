//! What irmod has to know of a compiler. Each file in `compilers` fills this in for one.

use std::ffi::OsStr;
use std::path::Path;

/// A compiler whose arguments and search rules irmod knows.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Compiler {
    /// The names of its program, in lower case.
    pub names: &'static [&'static str],
    /// Text that the real program holds, and a launcher of the same name does not.
    pub mark: &'static str,
    /// How the name begins of a library that does all of its work, so that it has to be found.
    pub core_library: Option<&'static str>,
    /// Whether a command whose outputs are declared is cached as any other program's is, when irmod
    /// does not understand it.
    pub may_be_declared: bool,
    /// How the names begin of the environment variables that it may read, in upper case.
    pub variables: &'static [&'static str],
    /// How the names begin of the libraries that it is linked with, for where there is no `ldd`.
    pub linked_libraries: &'static [&'static str],
    /// The same for the libraries that it loads when it needs them.
    pub plug_ins: &'static [&'static str],
    /// The same for the folders of standard modules that lie among its libraries.
    pub module_folders: &'static [&'static str],
    pub preprocessor: Preprocessor,
    /// Whether its sources have imports, besides `#include`.
    pub has_imports: bool,
    /// Whether it may read `a/../b.h` as `b.h`, even if `a` is a link.
    pub simplifies_paths: bool,
    pub heirs: Heirs,
    /// Whether it prints a path that is not ASCII as it is, in messages and in `#line`.
    pub prints_any_letter: bool,
    pub depfile: DepfileStyle,
    /// How the names begin of the macros that it defines, or looks at, by itself.
    pub own_macros: &'static [&'static str],
    /// Whether a source can include a header that is part of the compiler, and so cannot be read.
    pub has_built_in_headers: bool,
}

/// How a compiler writes the paths in a depfile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DepfileStyle {
    pub spelling: Spelling,
    pub escapes: Escapes,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spelling {
    /// The folder that was searched, and then the name.
    AsFound,
    /// Absolute, with links resolved.
    Canonical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Escapes {
    None,
    /// `my\ file$$.h`.
    Make,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// That of reading, which is the same in any folder.
    Fixed,
    /// The sources, and then the includes by their paths.
    IncludesSorted,
    /// The source, and then the includes by the hashes of their paths.
    IncludesHashed,
}

impl Escapes {
    pub fn apply(self, path: &str) -> String {
        let mut text = String::with_capacity(path.len());
        for c in path.chars() {
            match (self, c) {
                (Self::Make, ' ' | ':' | '#' | '[' | ']' | '\\') => text.push('\\'),
                (Self::Make, '$') => text.push('$'),
                _ => {}
            }
            text.push(c);
        }
        text
    }
}

/// How much of C's preprocessor a compiler has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Preprocessor {
    /// No more than a shading language asks for.
    Plain,
    /// All of Clang's, with its clocks and its ways to join lines.
    Clang,
}

/// Which files look for their own includes and imports wherever the file that asked for them does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Heirs {
    None,
    CompiledModules,
    AllFiles,
}

impl Compiler {
    /// Whether `path` has its name, which may end in a version.
    pub fn is_named_by(&self, path: &Path) -> bool {
        let Some(name) = path.file_name().and_then(OsStr::to_str) else { return false };
        let name = name.to_ascii_lowercase();
        let name = name.strip_suffix(".exe").unwrap_or(&name);
        let is_in_version = |c: char| c.is_ascii_digit() || "-_.".contains(c);
        self.names.contains(&name.trim_end_matches(is_in_version))
    }

    pub fn may_read_variable(&self, name: &OsStr) -> bool {
        let name = name.to_string_lossy().to_ascii_uppercase();
        self.variables.iter().any(|start| name.starts_with(start))
    }
}

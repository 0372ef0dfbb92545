//! State of a ray tracing pipeline that a library declares, in place of its host.

use serde::Serialize;

/// A hit group, a root signature or a configuration in a DXIL library.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Subobject {
    /// What the host calls it.
    pub name: String,
    /// What it is.
    pub kind: SubobjectKind,
    /// Its content in words, or for a root signature its hash.
    pub value: String,
    /// The exports and hit groups that it is for, sorted. A hit group itself has none.
    pub applies_to: Vec<String>,
}

impl Subobject {
    /// What [`applies_to`](Self::applies_to) has for each export that no other of its kind is for.
    pub const ANY_OTHER: &str = "*";
}

/// What a [`Subobject`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SubobjectKind {
    /// The shaders that run when a ray meets some geometry.
    HitGroup,
    /// The layout of a record in the shader table.
    LocalRootSignature,
    /// The layout of what the command list binds.
    GlobalRootSignature,
    /// Flags, the sizes of payloads, or the depth of recursion.
    Configuration,
    /// One that the library applies to its exports, and that another defines.
    External,
}

impl std::fmt::Display for SubobjectKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::HitGroup => "hit group",
            Self::LocalRootSignature => "local root signature",
            Self::GlobalRootSignature => "global root signature",
            Self::Configuration => "configuration",
            Self::External => "external subobject",
        })
    }
}

//! Why a release does not accept a module.

use std::fmt;

/// One reason. It does not name the module, so modules with one fault have equal causes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Cause {
    /// The kind of reason.
    pub kind: CauseKind,
    /// The op or enumerant at fault.
    pub op: Option<String>,
    /// Its number in the module.
    pub id: Option<u32>,
    /// The reason, for people.
    pub message: String,
}

/// The kind of a [`Cause`]. It prints as JSON spells it, such as `missing-op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CauseKind {
    /// The release cannot parse the file around the instructions.
    Container,
    /// The module's version is outside the release's range, or does not have what the module uses.
    Version,
    /// The release lacks an op.
    MissingOp,
    /// The release holds an op's ID for later use.
    ReservedOp,
    /// The release gives an op another ID, or its ID another meaning.
    RenumberedOp,
    /// An op's operands are not those that the release expects.
    Operands,
    /// The release lacks a named value of an operand.
    MissingEnumerant,
    /// An op has no overload for the types that it is given.
    Overload,
    /// An op is not allowed in the shader stage.
    Stage,
    /// The module needs a later version than the target.
    Target,
    /// Nothing is known against the module, but neither is it known to load.
    NotAssured,
    /// The module uses something without the extension or capability for it.
    Undeclared,
    /// The module imports one that is not with it, or that the release may not load.
    Import,
    /// The device lacks a capability, an extension or a feature.
    MissingFeature,
    /// The module needs more of something than the device allows.
    Limit,
}

impl fmt::Display for CauseKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Container => "container",
            Self::Version => "version",
            Self::MissingOp => "missing-op",
            Self::ReservedOp => "reserved-op",
            Self::RenumberedOp => "renumbered-op",
            Self::Operands => "operands",
            Self::MissingEnumerant => "missing-enumerant",
            Self::Overload => "overload",
            Self::Stage => "stage",
            Self::Target => "target",
            Self::NotAssured => "not-assured",
            Self::Undeclared => "undeclared",
            Self::Import => "import",
            Self::MissingFeature => "missing-feature",
            Self::Limit => "limit",
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for CauseKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Cause {
    /// A cause that is about no op in particular. [`Subject::cause`] makes one that is.
    pub fn new(kind: CauseKind, message: impl Into<String>) -> Self {
        Self { kind, op: None, id: None, message: message.into() }
    }
}

/// What a [`Cause`] is about. It prints as the start of a sentence, such as "op `add` (7)".
#[derive(Clone, Debug)]
pub struct Subject {
    text: String,
    /// The op or enumerant, if it is one.
    pub op: Option<String>,
    /// Its number in the module.
    pub id: Option<u32>,
}

impl Subject {
    /// Something with no name or number of its own, such as "a frame of 40 registers".
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), op: None, id: None }
    }

    /// An op, an enumerant or the like, with as much as is known of it. `noun` says which it is.
    pub fn named(noun: &str, name: Option<&str>, id: Option<u32>) -> Self {
        let text = match (name, id) {
            (Some(name), Some(id)) => format!("{noun} `{name}` ({id})"),
            (Some(name), None) => format!("{noun} `{name}`"),
            (None, Some(id)) => format!("{noun} {id}"),
            (None, None) => format!("{noun} "),
        };
        Self { text, op: name.map(str::to_owned), id }
    }

    /// The same subject with more words after it, such as "in the pixel stage".
    #[must_use]
    pub fn followed_by(self, words: impl fmt::Display) -> Self {
        Self { text: format!("{} {words}", self.text), ..self }
    }

    /// A cause whose message is this subject and then `problem`.
    pub fn cause(self, kind: CauseKind, problem: impl fmt::Display) -> Cause {
        let Self { text, op, id } = self.followed_by(problem);
        Cause { kind, op, id, message: text }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

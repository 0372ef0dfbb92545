//! What a table says about one op.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::lazy::Lazy;
use super::operand::OperandDef;
use super::packed::pack_fields;
use super::parse_error::ParseError;
use super::version_range::VersionRange;

/// A run of bytes in one of a table's source files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spot {
    pub file: u8,
    start: u32,
    end: u32,
}

impl Spot {
    /// Offsets fit, because of the limit on a table's bytes.
    pub fn new(file: u8, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// An op as one run of releases has it.
#[derive(Clone, Debug)]
pub struct Op {
    pub stable_name: String,
    /// The current name, if that is another.
    renamed: Option<String>,
    pub id: Option<u32>,
    pub revision: u32,
    pub at: Spot,
    /// Where the ID is given, which may be another file.
    pub id_at: Spot,
    pub traits: Lazy<Traits>,
}

impl Op {
    pub fn new(name: impl Into<String>, id: Option<u32>, at: Spot, traits: Traits) -> Self {
        let (stable_name, traits) = (name.into(), traits.into());
        Self { stable_name, renamed: None, id, revision: 0, at, id_at: at, traits }
    }

    pub fn class(&self) -> Option<&str> {
        self.traits.class.as_deref().or_else(|| Some(self.name().rsplit_once('.')?.0))
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(self.class(), |class| Some(class.rsplit_once('.')?.0))
    }

    pub fn name(&self) -> &str {
        self.renamed.as_ref().unwrap_or(&self.stable_name)
    }

    pub fn set_names(&mut self, stable_name: String, name: String) {
        self.renamed = (name != stable_name).then_some(name);
        self.stable_name = stable_name;
    }

    /// The name without its place in the hierarchy.
    pub fn leaf_name(&self) -> &str {
        self.name().rsplit('.').next().unwrap_or_default()
    }

    /// Whether history needs no entry to get from one to the other.
    pub fn same_as(&self, other: &Self) -> bool {
        let recorded =
            |op: &Self| Traits { doc: None, former_names: vec![], ..(*op.traits).clone() };
        (self.name(), self.id, self.revision) == (other.name(), other.id, other.revision)
            && (*self.traits == *other.traits || recorded(self) == recorded(other))
    }
}

/// All that loading a module does not need to know about an op.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Traits {
    pub aliases: Vec<String>,
    pub former_names: Vec<String>,
    pub struct_name: Option<String>,
    pub class: Option<String>,
    /// Sorted.
    pub flags: Vec<String>,
    pub result: Option<String>,
    pub operands: Vec<OperandDef>,
    pub parents: Vec<String>,
    pub overloads: Vec<Vec<String>>,
    /// Sorted.
    pub stages: Vec<String>,
    pub availability: Availability,
    pub doc: Option<String>,
    pub version_range: Option<VersionRange>,
}

/// Which modules may use an op or an enumerant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Availability {
    /// The first SPIR-V version or shader model that has it. In SPIR-V, `None` means that only an
    /// extension supplies it.
    pub version: Option<SpecVersion>,
    /// The last version that has it.
    pub last_version: Option<SpecVersion>,
    /// Extensions, any of which supplies it to an earlier version.
    pub extensions: Vec<String>,
    /// Capabilities, any of which enables it. An extension may supply it through one of these.
    pub capabilities: Vec<String>,
}

/// A SPIR-V version or a shader model, such as 1.3 or 6.10.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SpecVersion {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

impl SpecVersion {
    /// The version as a module records it: `100 * major + minor`.
    pub fn number(self) -> u64 {
        100 * u64::from(self.major) + u64::from(self.minor)
    }

    /// The version with this [`number`](Self::number), if there is one.
    pub fn from_number(number: u64) -> Option<Self> {
        Some(Self { major: u8::try_from(number / 100).ok()?, minor: (number % 100) as u8 })
    }
}

impl FromStr for SpecVersion {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse = |(major, minor): (&str, &str)| {
            Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? })
        };
        let version = text.split_once('.').and_then(parse);
        version.ok_or_else(|| ParseError(format!("{text:?} is not a version such as \"1.3\"")))
    }
}

impl fmt::Display for SpecVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

pack_fields!(Spot { file, start, end });
pack_fields!(Op { stable_name, renamed, id, revision, at, id_at, traits });
// Code that was generated for a schema with no ranges stays as it is.
pack_fields!(Traits {
    aliases,
    former_names,
    struct_name,
    class,
    flags,
    result,
    operands,
    parents,
    overloads,
    stages,
    availability,
    doc;
    if_any version_range
});
pack_fields!(Availability { version, last_version, extensions, capabilities });
pack_fields!(SpecVersion { major, minor });

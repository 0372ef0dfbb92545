//! What a module says about itself.

/// A module's dialect, and what is known of its writer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Header {
    /// The dialect, such as `slang`.
    pub dialect: String,
    /// The release whose op table the writer used, where that is certain.
    pub release: Option<String>,
    /// The program that wrote the module, in its own words.
    pub producer: Option<String>,
    /// The module version, which a reader compares with the range that it supports.
    pub version: Option<u64>,
    /// The module's own name.
    pub name: Option<String>,
}

impl Header {
    /// A header that states only the dialect.
    pub fn new(dialect: impl Into<String>) -> Self {
        Self { dialect: dialect.into(), release: None, producer: None, version: None, name: None }
    }

    /// The writer, as a message names it.
    #[doc(hidden)]
    pub fn writer(&self) -> String {
        match (&self.release, &self.producer) {
            (Some(release), _) => format!("{}@{}", self.dialect, release).escape_debug().collect(),
            (None, Some(producer)) => format!("{producer:?}"),
            (None, None) => "an unknown release".to_owned(),
        }
    }
}

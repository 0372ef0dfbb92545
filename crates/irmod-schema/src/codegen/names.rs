//! Rust identifiers for the names in a schema.

use std::collections::HashMap;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

/// Those of every edition.
const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

pub(super) fn snake(name: &str) -> Option<String> {
    identifier(name.to_snake_case())
}

pub(super) fn camel(name: &str) -> Option<String> {
    identifier(name.to_upper_camel_case())
}

pub(super) fn shouty(name: &str) -> Option<String> {
    identifier(name.to_shouty_snake_case())
}

fn identifier(word: String) -> Option<String> {
    match word.bytes().next().filter(|_| word.is_ascii())? {
        b'0'..=b'9' => Some(format!("_{word}")),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => Some(word + "_"),
        _ => Some(word),
    }
}

/// Identifiers that must differ.
pub(super) struct Scope {
    spell: fn(&str) -> Option<String>,
    /// What the generated code has there already. Such a name gets a `_`, as a keyword does.
    reserved: &'static str,
    owners: HashMap<String, String>,
}

impl Scope {
    pub fn new(spell: fn(&str) -> Option<String>, reserved: &'static str) -> Self {
        Self { spell, reserved, owners: HashMap::new() }
    }

    /// The identifier for a name, or why there is none.
    pub fn add(&mut self, name: &str) -> Result<String, String> {
        let unusable =
            || format!("`{name}` makes no Rust name, which needs ASCII letters or digits");
        let mut identifier = (self.spell)(name).ok_or_else(unusable)?;
        if self.reserved.split(' ').any(|reserved| reserved == identifier) {
            identifier.push('_');
        }
        match self.owners.insert(identifier.clone(), name.to_owned()) {
            Some(other) => {
                Err(format!("both `{other}` and `{name}` would be `{identifier}` in Rust"))
            }
            None => Ok(identifier),
        }
    }
}

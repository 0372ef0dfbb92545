//! Which `-D` options can shape a result.
//!
//! A macro acts only where its name is a token. So a definition cannot matter if no source spells
//! its name, and no `##` can paste that together. Comments and `#if 0` are searched like the rest.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashSet;
use memchr::memmem;

use super::arguments::Meaning;
use super::job::{Definitions, HiddenPaths, Job, Role};
use super::search::{Inputs, is_in_word, join_lines_loosely};

/// Pasting is looked for in time that grows with the square of a name's length.
const LONGEST_NAME: usize = 128;

/// The definitions that count, in an order of their own. None if all count as they are typed.
pub(super) fn that_count<'a>(job: &'a Job, inputs: &Inputs) -> Option<Vec<&'a str>> {
    let compiler = job.compiler?;
    // Whatever records paths may record the command line too.
    if job.definitions != Definitions::ReachOnlySources || job.hidden_paths != HiddenPaths::None {
        return None;
    }
    let mut by_name = BTreeMap::new();
    for argument in job.arguments.iter().filter(|it| it.meaning == Meaning::Definition) {
        let definition = argument.value();
        let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
        let is_repeated = by_name.insert(name, (definition, value)).is_some();
        if is_repeated || !is_ordinary_name(name) || !is_self_contained(value) {
            return None;
        }
    }
    if by_name.is_empty() {
        return Some(Vec::new());
    }

    let settings = job.arguments.iter().filter(|it| it.meaning == Meaning::Setting);
    let values = by_name.values().map(|(_, value)| *value);
    let mut texts = Texts::default();
    settings.map(|it| &*it.text).chain(values).for_each(|text| texts.add(text.as_bytes()));
    let sources = inputs.contents.iter().filter(|(role, _)| *role == Role::Source);
    sources.for_each(|(_, source)| texts.add(source));

    // The headers that a compiler has built in end in `.h`, and those of C++ do not.
    let unseen_text = compiler.has_built_in_headers
        && inputs.missing_includes().any(|name| name.to_ascii_lowercase().ends_with(".h"));
    let mut kept = Vec::new();
    for (name, (definition, value)) in by_name {
        let is_reserved = compiler.own_macros.iter().any(|start| name.starts_with(start));
        if unseen_text || is_reserved || !is_harmless(value) || texts.may_make(name) {
            kept.push(definition);
        }
    }
    Some(kept)
}

/// Whether a compiler takes this name without a word. Names with `__` draw warnings, in order.
fn is_ordinary_name(name: &str) -> bool {
    // Keywords of C, such as `_Bool` and `_Pragma`, have small letters.
    let is_capitals = !name.contains(|c: char| c.is_ascii_lowercase());
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' && is_capitals)
        && name.chars().all(is_in_word)
        && name.len() <= LONGEST_NAME
        && !name.contains("__")
        && name != "defined"
}

/// Whether a value ends with its line, and so cannot change the definition that comes next.
fn is_self_contained(value: &str) -> bool {
    let opens_comment = value.contains("/*");
    !opens_comment && !value.contains(|c: char| c.is_control() || "\\\"'?".contains(c))
}

/// Whether an unused value can cause no error and no warning, as `1e` or `08` could.
fn is_harmless(value: &str) -> bool {
    let is_digits = |text: &str| text.len() <= 9 && text.bytes().all(|byte| byte.is_ascii_digit());
    let number = value.strip_prefix('-').unwrap_or(value);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let is_decimal = whole == "0" || whole.starts_with(|c| ('1'..='9').contains(&c));
    let is_number = is_decimal && is_digits(whole) && is_digits(fraction);
    value.is_empty() || is_number || is_ordinary_name(value)
}

/// All the text in which a preprocessor could meet a name.
#[derive(Default)]
struct Texts<'a> {
    texts: Vec<Cow<'a, [u8]>>,
    /// Whether any has `##`.
    has_pasting: bool,
    /// Whether any is in an encoding in which a name would not be seen.
    has_wide_text: bool,
}

impl<'a> Texts<'a> {
    fn add(&mut self, text: &'a [u8]) {
        // Whether a backslash continues a line depends on the compiler, and on `#version`.
        let may_continue = memchr::memchr(b'\\', text).is_some() || has(text, "??/");
        let joined = may_continue.then(|| Cow::Owned(join_lines_loosely(text).into_bytes()));
        for text in joined.into_iter().chain([Cow::Borrowed(text)]) {
            self.has_pasting |= ["##", "%:%:", "??="].iter().any(|mark| has(&text, mark));
            self.has_wide_text |= memchr::memchr(0, &text).is_some();
            self.texts.push(text);
        }
    }

    fn may_make(&self, name: &str) -> bool {
        self.has_wide_text || self.has_token(name) || self.has_pasting && self.may_paste(name)
    }

    fn has_token(&self, token: &str) -> bool {
        let finder = memmem::Finder::new(token);
        self.texts.iter().any(|text| {
            let mut rest = 0;
            // Two places may overlap, so each search starts just after the last.
            while let Some(found) = finder.find(&text[rest..]) {
                let start = rest + found;
                if may_be_token(&text[..start], &text[start + token.len()..]) {
                    return true;
                }
                rest = start + 1;
            }
            false
        })
    }

    /// Whether `name` can be cut into tokens that are all at hand. Numbers always are: `__LINE__`
    /// makes them.
    fn may_paste(&self, name: &str) -> bool {
        let is_at_hand =
            |piece: &str| piece.bytes().all(|byte| byte.is_ascii_digit()) || self.has_token(piece);
        let mut cuts: HashSet<usize> = [0].into_iter().collect();
        for start in 0..name.len() {
            if cuts.contains(&start) {
                let ends = (start + 1..=name.len()).filter(|&end| is_at_hand(&name[start..end]));
                cuts.extend(ends);
            }
        }
        cuts.contains(&name.len())
    }
}

fn has(text: &[u8], part: &str) -> bool {
    memmem::find(text, part.as_bytes()).is_some()
}

/// Whether what stands between `before` and `after` could be a whole token. Compilers disagree on
/// where a number ends, so any part of `1.0fA` could.
fn may_be_token(before: &[u8], after: &[u8]) -> bool {
    let in_word = |byte: &u8| is_in_word(char::from(*byte));
    let nearby = &before[before.len().saturating_sub(LONGEST_NAME)..];
    let word_start = nearby.iter().rposition(|byte| !in_word(byte)).map_or(0, |other| other + 1);
    let (outside, word) = nearby.split_at(word_start);
    let follows_point = matches!(outside, [.., b'0'..=b'9', b'.']);
    let is_in_number = follows_point || word.first().is_some_and(u8::is_ascii_digit);
    let is_too_long_to_tell = word.len() == LONGEST_NAME;
    is_in_number || is_too_long_to_tell || word.is_empty() && !after.first().is_some_and(in_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_make(text: &str, name: &str) -> bool {
        let mut texts = Texts::default();
        texts.add(text.as_bytes());
        texts.may_make(name)
    }

    #[test]
    fn a_name_is_found_however_it_is_spelt() {
        for text in [
            "#ifdef USE_FOG2",
            "#if USE_\\\r\nFOG2",
            "#if USE_??/\nFOG2",
            "x = 1USE_FOG2;",
            "x = 1.fUSE_FOG2;",
            "#define ON(x, n) USE_ ## x ## n\nON(FOG, __LINE__)",
            "#define ON(x) USE_ #\\\n# x\nON(FOG2)",
            "U\0S\0E\0",
        ] {
            assert!(may_make(text, "USE_FOG2"), "{text}");
        }
    }

    #[test]
    fn part_of_another_name_is_not_the_name() {
        for text in ["USE_FOG22 MY_USE_FOG2", "USE_ FOG2", "#define ON(x) USE_ ## x\nON(RAIN2)"] {
            assert!(!may_make(text, "USE_FOG2"), "{text}");
        }
    }

    #[test]
    fn only_a_plain_value_is_harmless() {
        assert!(["", "0", "-12", "0.25", "HIGH"].into_iter().all(is_harmless));
        assert!(
            !["08", "1e", "1.0lf", "-", "99999999999", "##", "a b"].into_iter().any(is_harmless)
        );
    }
}

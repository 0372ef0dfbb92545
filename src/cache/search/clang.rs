//! What a source can make a compiler do that is built on Clang, as dxc is.

use crate::error::{Error, Result};

/// The files that `#line 1 "name"` and `# 1 "name"` give. SPIR-V's debug information embeds them.
pub(super) fn names_in_line_markers(text: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for line in text.split(['\n', '\r']).filter(|line| line.contains(['#', '%'])) {
        // A directive may follow a comment.
        let after_comments = line.match_indices("*/").map(|(at, _)| &line[at + 2..]);
        for rest in [line].into_iter().chain(after_comments).filter_map(line_marker) {
            let unclear =
                || Error::unsupported(format_args!("irmod cannot tell which file `{line}` names"));
            let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c.is_whitespace());
            if !rest.is_empty() && !rest.starts_with("//") {
                names.push(plain_string(rest).ok_or_else(unclear)?);
            }
        }
    }
    Ok(names)
}

/// What follows the `#line` or `#` that `text` starts with, if that may be a line marker.
fn line_marker(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let directive = text.strip_prefix('#').or(text.strip_prefix("%:"))?.trim_start();
    let is_hidden = directive.starts_with("/*");
    let is_short = directive.starts_with(|c: char| c.is_ascii_digit());
    directive.strip_prefix("line").or((is_short || is_hidden).then_some(directive))
}

/// The string that `text` starts with, unless it has other escapes than `\\`.
fn plain_string(text: &str) -> Option<String> {
    let (content, _) = text.strip_prefix('"')?.split_once('"')?;
    (!content.replace(r"\\", "").contains('\\')).then(|| content.replace(r"\\", r"\"))
}

/// Clang calls a type that has no name `(anonymous struct at PATH:1:8)`. If such a type is the
/// argument of a template, that is in the bitcode even without debug information.
#[derive(Default)]
pub(super) struct TypeNames {
    has_unnamed_type: bool,
    /// Whether a type can become an argument without being named.
    deduces_types: bool,
}

impl TypeNames {
    pub fn read(&mut self, text: &str) {
        self.deduces_types |= ["template", "decltype", "typeof"].iter().any(|it| text.contains(it));
        for keyword in ["struct", "class", "union", "enum"] {
            self.has_unnamed_type |= text.match_indices(keyword).any(|(at, _)| {
                let has_no_name =
                    text[at + keyword.len()..].trim_start().starts_with(['{', ':', '/']);
                has_no_name && !text[..at].trim_end().ends_with("typedef")
            });
        }
    }

    pub fn may_hold_paths(&self) -> bool {
        self.has_unnamed_type && self.deduces_types
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_line_marker_is_read() {
        let text =
            "#line 1\n #  line 2 \"a\"\r/* */ # 3 \"b\\\\c\" 1\n// see #4 there\n#line 5 // five";
        assert_eq!(names_in_line_markers(text).unwrap(), ["a", r"b\c"]);
        for text in ["#line 1 NAME", "#line BOTH", r#"#line 1 "\x61""#, "#/**/line 1 \"a\""] {
            assert!(names_in_line_markers(text).is_err(), "{text}");
        }
    }
}

//! The library says what to do in general words. The command line names the flags that do it.

use crate::cache::DECLARE_FILES;
use crate::compat::module::ADD_SCHEMA;
use crate::compat::{Report, Rule};
use crate::dialects::ADD_DIALECT;
use crate::dialects::requirements::CHOOSE_PROFILE;

const WITH_FLAGS: [(&str, &str); 4] = [
    (CHOOSE_PROFILE, "choose one with --profile NAME"),
    (ADD_DIALECT, "`--schema FILE` adds another"),
    (ADD_SCHEMA, "give the dialect's schema with --schema"),
    (DECLARE_FILES, "so its files need declaring with --input and --output"),
];

/// A message of the library's, with any advice at its end put in terms of flags.
pub(super) fn with_flags(message: &str) -> String {
    for (general, with_flags) in WITH_FLAGS {
        if let Some(start) = message.strip_suffix(general) {
            return format!("{start}{with_flags}");
        }
    }
    message.to_owned()
}

/// The same for the help of each finding, and for each error that a report holds.
pub(super) fn name_flags_in(report: &mut Report) {
    let helps = report.findings.iter_mut().filter_map(|finding| finding.help.as_mut());
    for message in helps.chain(&mut report.skipped) {
        *message = with_flags(message);
    }
}

/// The explanation of a rule, with the flag in place of the library's option.
pub(super) fn explanation(rule: &Rule) -> String {
    let text = rule.explanation().replace("`ignore_debug`", "--ignore-debug");
    text.replace("`Decisions::deny`", &format!("`--deny {}`", rule.id()))
}

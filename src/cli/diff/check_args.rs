//! The options that `diff` shares with the `schema` commands.

use std::path::{Path, PathBuf};

use crate::cli::report::ReportFormat;
use crate::compat::table::{Decisions, RULES};
use crate::compat::{Rule, find_rule};
use crate::error::{Error, Result};

/// The options of every command that prints findings about tables.
#[derive(clap::Args)]
pub struct CheckArgs {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    /// Fail on this rule's warnings too
    #[arg(long, value_name = "RULE", value_parser = rule)]
    deny: Vec<&'static Rule>,
    #[command(flatten)]
    decisions: DecisionsArg,
}

#[derive(clap::Args)]
pub struct DecisionsArg {
    /// Recorded renames and waivers [default: irmod.toml, if the current folder has one]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
}

impl DecisionsArg {
    pub fn read(&self) -> Result<Decisions> {
        let default = Path::new("irmod.toml");
        match &self.decisions {
            Some(path) => Decisions::read(path),
            None if default.exists() => Decisions::read(default),
            None => Ok(Decisions::default()),
        }
    }
}

impl CheckArgs {
    pub fn decisions(&self) -> Result<Decisions> {
        let mut decisions = self.decisions.read()?;
        self.denied_among(RULES, "op tables")?.iter().for_each(|rule| decisions.deny(rule));
        Ok(decisions)
    }

    pub(super) fn names_decisions_file(&self) -> bool {
        self.decisions.decisions.is_some()
    }

    /// A rule that could never apply is a mistake, since the user counts on it.
    pub(super) fn denied_among(&self, rules: &[&Rule], subject: &str) -> Result<&[&'static Rule]> {
        match self.deny.iter().find(|rule| !rules.contains(rule)) {
            Some(rule) => {
                Err(Error::invalid(format_args!("{subject} have no rule `{}`", rule.id())))
            }
            None => Ok(&self.deny),
        }
    }
}

pub(super) fn rule(id: &str) -> Result<&'static Rule, &'static str> {
    find_rule(id).ok_or("there is no such rule; `irmod diff --explain` lists them")
}

//! The options that `diff` shares with the `schema` commands.

use std::path::PathBuf;

use crate::Registry;
use crate::cli::report::ReportFormat;
use crate::compat::table::{Project, RULES};
use crate::compat::{Rule, find_rule};
use crate::dialects::upstream::{Define, Selection};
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
    pub table: TableArgs,
}

// The options of every command that reads a table's file. (Clap would print a doc comment as help.)
#[derive(clap::Args)]
pub struct TableArgs {
    /// The enum, macro, dictionary or TableGen class that holds the ops; may be a glob
    #[arg(long, value_name = "NAME")]
    ops: Option<String>,
    /// Define a macro, or set a Rust `cfg`; may be repeated
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<Define>,
    #[command(flatten)]
    decisions: DecisionsArg,
}

#[derive(clap::Args)]
pub struct DecisionsArg {
    /// Tables, renames and waivers [default: irmod.toml, if the current folder has one]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
}

impl DecisionsArg {
    pub fn project<'a>(&self, registry: &'a Registry) -> Result<Project<'a>> {
        match &self.decisions {
            Some(file) => Project::with_file(file, registry),
            None => Project::here(registry),
        }
    }
}

impl TableArgs {
    pub fn project<'a>(&self, registry: &'a Registry) -> Result<Project<'a>> {
        Ok(self.decisions.project(registry)?.select(self.selection()))
    }

    pub fn selection(&self) -> Selection {
        Selection { ops: self.ops.clone(), defines: self.defines.clone(), dialect: None }
    }

    /// One of the given options that only tables have, if there is any.
    pub(super) fn given(&self) -> Option<&'static str> {
        let options = [("--ops", self.ops.is_some()), ("-D", !self.defines.is_empty())];
        options.into_iter().find(|&(_, is_given)| is_given).map(|(option, _)| option)
    }
}

impl CheckArgs {
    pub fn project<'a>(&self, registry: &'a Registry) -> Result<Project<'a>> {
        Ok(self.table.project(registry)?.deny(self.denied_among(RULES, "op tables")?))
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

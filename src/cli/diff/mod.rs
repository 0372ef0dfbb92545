//! `irmod diff`: the release check, and the comparison of modules.

mod check_args;
mod modules;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use check_args::rule;
pub(super) use check_args::{CheckArgs, DecisionsArg, TableArgs};

use super::advice;
use super::context::Context;
use super::report;
use super::status::Status;
use crate::compat::table::{Baseline, RULES};
use crate::compat::{Rule, Severity, module};
use crate::error::{Error, Result};

/// Compare two op tables, two modules or two folders of modules
///
/// For tables, this fails if the new one breaks stored modules. Either side may be a source file that
/// lists ops (a C, C++ or Rust enum, X-macros, #defines, a Python dictionary, TableGen), a table of
/// Slang, SPIR-V or DXC, a schema file, DIALECT@RELEASE, FILE@RELEASE, an upstream checkout, or a
/// folder whose irmod.toml names its tables and their version constants.
///
/// For modules, it fails on any difference but the numbering of ids and the writer's release. Either
/// side may be a native file, an .irm, the text form or store:NAME@VERSION. A bundle is a folder.
///
/// Any file or folder may be REV:PATH in git.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irmod diff slang@2026.5.2 slang@2026.7
  irmod diff v1.0:opcodes.h opcodes.h --ops Opcode
  irmod diff origin/main: . --format github
  irmod diff old/blur.spv new/blur.spv --ignore-debug
  irmod diff v1.0:shaders shaders --breaking
  irmod diff --explain id-reused")]
pub(super) struct Args {
    /// The table that stored modules were written with, or the old module or folder
    #[arg(required_unless_present = "explain")]
    old: Option<OsString>,
    /// The table that has to read them, or the new module or folder
    #[arg(required_unless_present = "explain")]
    new: Option<OsString>,
    /// Explain a rule, or list them all
    #[arg(long, value_name = "RULE", value_parser = rule, conflicts_with = "old")]
    explain: Option<Option<&'static Rule>>,
    /// If OLD does not exist yet, check NEW alone. A revision that git lacks still fails
    #[arg(long)]
    allow_no_baseline: bool,
    #[command(flatten)]
    check: CheckArgs,
    #[command(flatten)]
    modules: modules::Options,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let (Some(old), Some(new)) = (&args.old, &args.new) else {
        return explain(args.explain.flatten(), out);
    };
    let (paths, check) = ([old, new].map(Path::new), &args.check);
    let baseline = if args.allow_no_baseline { Baseline::Optional } else { Baseline::Required };
    let registry = &context.registry;
    if modules::are_modules(paths, check, registry)? {
        return modules::run(paths, baseline, &args.modules, check, context, out);
    }
    let report = check.project(registry)?.leaking_tables().diff(old, new, baseline)?;
    for (option, is_given) in
        [("--ignore-debug", args.modules.ignore_debug), ("--stat", args.modules.stat)]
    {
        if is_given {
            return Err(Error::invalid(format_args!(
                "{option} is for modules, and these are op tables"
            )));
        }
    }
    if args.modules.exclude.is_given() || !args.modules.base.paths.is_empty() {
        return Err(Error::invalid(
            "--exclude and --base are for modules, and these are op tables",
        ));
    }
    report::print(&report, check.format, out)
}

fn explain(rule: Option<&Rule>, out: &mut dyn Write) -> Result<Status> {
    match rule {
        Some(rule) => {
            let (id, severity) = (rule.id(), rule.severity());
            writeln!(
                out,
                "{id} ({severity}): {}\n\n{}",
                rule.summary(),
                advice::explanation(rule)
            )?;
            if severity != Severity::Info {
                let key = if RULES.contains(&rule) { "OP" } else { "FILE:NAME" };
                writeln!(
                    out,
                    "\nTo accept one finding, add to irmod.toml: waive.{id}.\"{key}\" = \"REASON\""
                )?;
            }
        }
        None => {
            for (heading, rules) in [("", RULES), ("\nFor modules:\n", module::RULES)] {
                write!(out, "{heading}")?;
                for rule in rules {
                    writeln!(out, "{:<21} {:<8} {}", rule.id(), rule.severity(), rule.summary())?;
                }
            }
        }
    }
    Ok(Status::Success)
}

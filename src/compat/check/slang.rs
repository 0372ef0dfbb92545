//! Whether a `slangc` will load a file. It reads an AST that has no version before it reads the
//! IR, so a table that fits proves nothing.

use super::cause::{Cause, CauseKind, Wording};
use super::needs::{Need, Needs, OpKey};
use crate::dialects::slang::loader;
use crate::error::Result;
use crate::module::Module;
use crate::schema::Table;

/// Empty only for the writer's own release.
pub(super) fn causes(module: &Module, needs: &Needs, wording: Wording<'_>) -> Result<Vec<Cause>> {
    let table = wording.table;
    let container = |message| Cause::new(CauseKind::Container, message);
    let mut causes = Vec::new();
    match (loader::alignment_of_module(module)?, loader::alignment_of_release(table.release())) {
        (None, _) => {
            causes.push(container("the module has no AST, which only slangc can make".into()))
        }
        (Some(file), Some(reader)) if file != reader => causes.push(container(format!(
            "the RIFF alignment is {file} bytes, and slangc {} reads only {reader}: recompile",
            table.release()
        ))),
        _ => {}
    }
    // slangc goes by IDs, and never looks at the module version.
    let native = needs.all.iter().filter_map(|need| match need {
        Need::Op(op) => Some(Need::Op(OpKey { by_id: true, ..op.clone() })),
        _ => None,
    });
    causes.extend(native.filter(|need| !need.is_met(table)).map(|need| wording.cause(&need)));
    if causes.is_empty() && !is_writer(module, table) {
        let message = format!(
            "not assured: recompile. The AST is from {}, and slangc usually crashes on another release's",
            module.header().writer()
        );
        causes.push(Cause::new(CauseKind::NotAssured, message));
    }
    Ok(causes)
}

/// The producer is what the file itself says, and so what the AST was written by.
fn is_writer(module: &Module, table: &Table) -> bool {
    let producer = module.header().producer.as_deref();
    producer.map(|it| it.strip_prefix('v').unwrap_or(it)) == Some(table.release())
}

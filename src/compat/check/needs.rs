//! All that a module needs of a release.

use std::collections::BTreeSet;

use super::declared::Declarations;
use super::need::candidates;
pub(crate) use super::need::{Need, OpKey};
use crate::dialects::{Registry, dxil, spirv};
use crate::error::Result;
use crate::limits;
use crate::module::{Module, StoredOp, why_unrecognized};
use crate::schema::{OpDef, Schema, Table};
use irmod_core::migrate::obstacles;

#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub all: BTreeSet<Need>,
    /// For each SPIR-V or DXIL module, what it has to be allowed to use.
    pub(super) declarations: BTreeSet<Declarations>,
}

impl Needs {
    /// Reads instructions only for what the op list cannot show: SPIR-V's operands, and DXIL's
    /// overloads and stages. `reader` settles the ops that were stored with no name.
    pub fn of(registry: &Registry, module: &Module, reader: &Table) -> Result<Self> {
        let dialect = module.header().dialect.as_str();
        // A DXIL call names its class, which holds an unnamed op against every release at once.
        let module =
            if dialect == "dxil" { module.clone() } else { registry.name_ops(module, reader)? };
        let mut needs = Self::default();
        needs.all.extend(module.header().version.map(Need::Version));
        for (op, resolved, _) in module.resolve_ops(reader)?.ops() {
            if resolved.known().is_some_and(OpDef::is_structural) {
                continue;
            }
            let key = match dialect {
                "spirv" => spirv_key(op),
                "dxil" => OpKey::native(op),
                _ => OpKey::stored(op, module.header().producer.as_deref()),
            };
            // The words of a raw SPIR-V op may fit another grammar than the importer's.
            let is_undecoded = op.raw && op.name.is_some() && dialect != "spirv";
            needs.all.insert(if is_undecoded { Need::Undecoded(key) } else { Need::Op(key) });
        }
        let schema = registry.schema(dialect)?;
        match dialect {
            "spirv" => needs.add_spirv(&module, schema, reader)?,
            "dxil" => needs.add_dxil(&module, schema, reader)?,
            "slang" => {}
            _ => needs.add_operands(&module, schema)?,
        }
        Ok(needs)
    }

    /// An optional operand or an enumerant comes with no new revision, and so does any change to a
    /// table that is not yet released.
    fn add_operands(&mut self, module: &Module, schema: &Schema) -> Result<()> {
        for table in candidates(schema) {
            let view = module.resolve_ops(table)?;
            let outdated = view.unrecognized().filter(|(op, _)| op.resolve(table, None).is_some());
            let mut problems: Vec<_> =
                outdated.map(|(op, _)| why_unrecognized(op, schema, table)).collect();
            if table.conventions.exact_operands && !view.is_written_for(module, schema, table)? {
                problems.extend(obstacles::of_operands(schema, table, &view)?);
                // That names the release which would do, but does not follow parameters.
                if problems.is_empty() {
                    problems = view.operand_problems(module, schema, table)?;
                }
            }
            let need = |problem| Need::NotRelease { release: table.release().into(), problem };
            self.all.extend(problems.into_iter().map(need));
        }
        Ok(())
    }

    fn add_spirv(&mut self, module: &Module, schema: &Schema, reader: &Table) -> Result<()> {
        let blocks = module.blocks()?;
        let usage = spirv::usage::Usage::of(module, &blocks, schema, reader);
        let enumerant = |(kind, value): (&str, _)| Need::Enumerant { kind: kind.into(), value };
        let nested = |id| Need::Op(spirv_key(StoredOp::unnamed(id)));
        self.all.extend(usage.enumerants.into_iter().map(enumerant));
        self.all.extend(usage.nested_ops.into_iter().map(nested));
        self.all.extend(usage.shapes.into_iter().map(|(id, tokens)| Need::Operands(id, tokens)));
        self.all.extend(usage.misfits.into_iter().map(|op| Need::Undecoded(spirv_key(op))));
        self.all.extend(usage.extensions.iter().map(|name| Need::Extension(name.as_str().into())));
        for name in usage.sets.values() {
            limits::check_op_name(name).map_err(|error| module.blame(error))?;
            self.all.insert(Need::Set(name.as_str().into()));
        }
        for (import, number, operands) in usage.extended {
            let set = usage.sets[&import].as_str();
            if !spirv::sets::is_non_semantic(set) {
                self.all.insert(Need::Extended { set: set.into(), number, operands });
            }
        }
        let tables = [reader, schema.latest()];
        self.declarations.insert(Declarations::of(module.header(), &self.all, tables));
        Ok(())
    }

    fn add_dxil(&mut self, module: &Module, schema: &Schema, reader: &Table) -> Result<()> {
        let usage = dxil::usage::Usage::of(module)?;
        for (op, callee, arguments) in usage.callees {
            if op.name.is_none() {
                self.all.insert(Need::Arguments(OpKey::native(op), callee[..].into(), arguments));
            }
            self.all.insert(Need::Callee(OpKey::native(op), callee.into()));
        }
        let stage = |(op, stage)| Need::Stage(OpKey::native(op), stage);
        self.all.extend(usage.stages.into_iter().map(stage));
        let mut declarations =
            Declarations::of(module.header(), &self.all, [reader, schema.latest()]);
        if !declarations.is_unlimited() {
            declarations.version = dxil::usage::shader_model(module)?.or(declarations.version);
        }
        self.declarations.insert(declarations);
        Ok(())
    }

    /// The first release that has them all, and its place among the [`candidates`].
    pub fn oldest_release<'s>(&self, schema: &'s Schema) -> Option<(usize, &'s Table)> {
        self.releases(schema).next()
    }

    /// The first of those under which each module also declares what it uses.
    pub(super) fn oldest_accepting<'s>(&self, schema: &'s Schema) -> Option<&'s Table> {
        let mut tables = self.releases(schema).map(|(_, table)| table);
        tables.find(|table| self.declarations.iter().all(|it| it.lacks(table).is_empty()))
    }

    fn releases<'s>(&self, schema: &'s Schema) -> impl Iterator<Item = (usize, &'s Table)> {
        // What one release lacks, the next usually lacks too.
        let mut last_unmet: Option<&Need> = None;
        candidates(schema).enumerate().filter(move |(_, table)| {
            last_unmet = last_unmet.into_iter().chain(&self.all).find(|need| !need.is_met(table));
            last_unmet.is_none()
        })
    }
}

/// A SPIR-V file does not say which revision of an op it means, so its words are judged instead.
fn spirv_key(op: StoredOp<'_>) -> OpKey {
    OpKey { revision: None, ..OpKey::native(op) }
}

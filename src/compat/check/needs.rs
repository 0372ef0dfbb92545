//! What a module needs of a release, in a form that any release can be held against.

use std::collections::BTreeSet;

use crate::compat::migrate::obstacles;
use crate::dialects::{Registry, dxil, spirv};
use crate::error::Result;
use crate::module::{Module, StoredOp};
use crate::schema::model::UNRELEASED;
use crate::schema::{EnumDef, OpDef, Quantifier, Release, Schema, Table};

/// An op as a module stores it, and how a reader finds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OpKey {
    pub id: Option<u32>,
    pub name: Option<Box<str>>,
    pub revision: u32,
    /// The reader takes the native file, and so goes by the ID.
    pub by_id: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Version(u64),
    Op(OpKey),
    /// No release takes an op whose words do not fit its operands.
    Undecoded(OpKey),
    Enumerant {
        kind: Box<str>,
        value: u32,
    },
    OperandCount {
        id: u32,
        count: usize,
    },
    Callee(OpKey, Box<str>),
    Stage(OpKey, &'static str),
    /// One release has an op, but does not take the operands that an instruction gives it.
    NotRelease {
        release: Box<str>,
        problem: String,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub all: BTreeSet<Need>,
    /// The SPIR-V extensions that the module declares.
    pub extensions: Vec<String>,
}

impl OpKey {
    pub fn new(op: StoredOp<'_>, by_id: bool) -> Self {
        Self { id: op.id, name: op.name.map(Box::from), revision: op.revision, by_id }
    }

    /// The op that `table` has for this one, if it means the same.
    pub fn find<'t>(&self, table: &'t Table) -> Option<&'t OpDef> {
        match &self.name {
            Some(name) => table
                .by_stable_name(name)
                .filter(|op| op.revision() == self.revision && (!self.by_id || op.id() == self.id)),
            None => table.by_id(self.id.filter(|_| self.by_id)?),
        }
    }
}

impl Need {
    /// A need that only refines an op's is met where the op is missing, so that one fault gives one
    /// cause.
    pub fn is_met(&self, table: &Table) -> bool {
        match self {
            Self::Version(version) => table.module_versions().is_none_or(|it| it.contains(version)),
            Self::Op(op) => op.find(table).is_some(),
            Self::Undecoded(_) => false,
            Self::NotRelease { release, .. } => **release != *table.release(),
            Self::Enumerant { kind, value } => {
                table.enumeration(kind).is_some_and(|kind| kind.enumerant(*value).is_some())
            }
            Self::OperandCount { id, count } => table.by_id(*id).is_none_or(|op| {
                op.operands().len() >= *count
                    || op.operands().iter().any(|it| it.quantifier() == Quantifier::Variadic)
            }),
            Self::Callee(op, callee) => op.find(table).is_none_or(|op| {
                let (class, overload) = dxil::usage::split_callee(callee);
                is_of_class(op, class) && dxil::usage::has_overload(op, overload)
            }),
            Self::Stage(op, stage) => op.find(table).is_none_or(|op| {
                op.stages().is_empty() || op.stages().iter().any(|allowed| allowed == stage)
            }),
        }
    }
}

fn takes_the_same((old_table, old): (&Table, &OpDef), (new_table, new): (&Table, &OpDef)) -> bool {
    let values = |table: &Table, kind| -> Vec<_> {
        let enumerants = table.enumeration(kind).map_or(&[][..], EnumDef::enumerants);
        enumerants.iter().map(|it| (it.value(), it.parameters().to_vec())).collect()
    };
    old.operands() == new.operands()
        && old
            .operands()
            .iter()
            .all(|it| values(old_table, it.kind()) == values(new_table, it.kind()))
}

pub(super) fn is_of_class(op: &OpDef, class: &str) -> bool {
    op.class().is_none_or(|own| own.eq_ignore_ascii_case(class))
}

impl Needs {
    /// Reads instructions only for what the op list cannot show: SPIR-V's enumerants, and DXIL's
    /// overloads and stages. `reader` settles the ops that were stored with no name.
    pub fn of(registry: &Registry, module: &Module, reader: &Table) -> Result<Self> {
        let dialect = module.header().dialect.as_str();
        // A DXIL call names its class, which holds an unnamed op against every release at once.
        let module =
            if dialect == "dxil" { module.clone() } else { registry.name_ops(module, reader)? };
        let by_id = matches!(dialect, "spirv" | "dxil");
        let mut needs = Self::default();
        needs.all.extend(module.header().version.map(Need::Version));
        for (op, resolved, _) in module.inspect(reader)?.ops() {
            if resolved.known().is_some_and(OpDef::is_structural) {
                continue;
            }
            // As `Module::load` does, for a writer that was not a release when the module was packed.
            let is_writer = module.header().producer.as_deref() == Some(reader.release());
            let key = OpKey::new(op, by_id && op.id.is_some() || is_writer && op.name.is_none());
            // The name and revision fit, but the operands have changed in a table not yet released.
            let is_outdated = resolved.known().is_none() && key.find(reader).is_some();
            let is_undecoded = op.name.is_some() && (op.raw || is_outdated);
            needs.all.insert(if is_undecoded { Need::Undecoded(key) } else { Need::Op(key) });
        }
        match dialect {
            "spirv" => needs.add_spirv(&module, registry.schema(dialect)?, reader)?,
            "dxil" => needs.add_dxil(&module)?,
            "slang" => {}
            _ => needs.add_operands(&module, registry.schema(dialect)?)?,
        }
        Ok(needs)
    }

    /// An optional operand or an enumerant comes with no new revision. Only where a release differs
    /// from the writer's in such a way does it take the instructions to tell.
    fn add_operands(&mut self, module: &Module, schema: &Schema) -> Result<()> {
        let release = module.header().release.as_deref();
        let mut writer = release.and_then(|name| schema.table(name).ok());
        // The working table may have been another when the module was written.
        if let Some(table) = writer.filter(|_| release == Some(UNRELEASED))
            && !module.is_draft_of(table)?
        {
            writer = None;
        }
        for table in candidates(schema).filter(|table| table.conventions.exact_operands) {
            let view = module.inspect(table)?;
            let is_as_written = |op: &OpDef| {
                let own = writer
                    .and_then(|writer| Some((writer, writer.by_stable_name(op.stable_name())?)));
                op.is_structural() || own.is_some_and(|own| takes_the_same(own, (table, op)))
            };
            if !view.ops().filter_map(|(_, op, _)| op.known()).all(is_as_written) {
                let need = |problem| Need::NotRelease { release: table.release().into(), problem };
                self.all
                    .extend(obstacles::of_operands(schema, table, &view)?.into_iter().map(need));
            }
        }
        Ok(())
    }

    fn add_spirv(&mut self, module: &Module, schema: &Schema, reader: &Table) -> Result<()> {
        let usage = spirv::usage::Usage::of(module, schema, reader)?;
        let enumerant = |(kind, value)| Need::Enumerant { kind, value };
        let nested = |id| Need::Op(OpKey::new(StoredOp::unnamed(id), true));
        let count = |(id, count)| Need::OperandCount { id, count };
        self.all.extend(usage.enumerants.into_iter().map(enumerant));
        self.all.extend(usage.nested_ops.into_iter().map(nested));
        self.all.extend(usage.operand_counts.into_iter().map(count));
        self.extensions = usage.extensions;
        Ok(())
    }

    fn add_dxil(&mut self, module: &Module) -> Result<()> {
        let usage = dxil::usage::Usage::of(module)?;
        let key = |op| OpKey::new(op, true);
        self.all.extend(usage.callees.into_iter().map(|(op, it)| Need::Callee(key(op), it.into())));
        self.all.extend(usage.stages.into_iter().map(|(op, stage)| Need::Stage(key(op), stage)));
        Ok(())
    }

    /// The first release that meets them all, and its place among the [`candidates`].
    pub fn oldest_release<'s>(&self, schema: &'s Schema) -> Option<(usize, &'s Table)> {
        // What one release lacks, the next usually lacks too.
        let mut last_unmet: Option<&Need> = None;
        candidates(schema).enumerate().find(|(_, table)| {
            last_unmet = last_unmet.into_iter().chain(&self.all).find(|need| !need.is_met(table));
            last_unmet.is_none()
        })
    }
}

/// Every table, in the order that a user would reach for them: the stable releases from the oldest,
/// then previews, then the working table.
pub(super) fn candidates(schema: &Schema) -> impl Iterator<Item = &Table> {
    let with_preview = |preview| schema.releases().filter(move |it| it.is_preview() == preview);
    let working = schema.working_index().into_iter().map(|index| schema.table_at(index));
    with_preview(false).chain(with_preview(true)).map(Release::table).chain(working)
}

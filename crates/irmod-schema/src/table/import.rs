//! Adds tables from other files to a schema's history.

use foldhash::HashSet;
use irmod_core::schema::model::Spot;
use irmod_core::schema::{Ids, Schema, Table};
use irmod_core::{Error, ErrorKind, Result};

use super::append::{Appendix, Heading, preamble};
use super::definitions::look_alike;
use super::identify::Identities;
use super::moves::Moves;
use super::pairs::Pairs;
use crate::decisions::{self, Decisions};
use crate::upstream::{Input, source_code};

/// Where an imported table goes in a history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewRelease {
    /// Its name, such as `2026.17`.
    pub name: String,
    /// Its tag upstream, such as `v2026.17`.
    pub tag: Option<String>,
    /// The release that it follows; by default, the newest stable one.
    pub after: Option<String>,
    /// Whether it branches off the stable line.
    pub preview: bool,
}

impl NewRelease {
    /// A stable release that follows the newest one.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), tag: None, after: None, preview: false }
    }
}

/// The TOML of `history` with a table added as a release. With no history, it starts one.
///
/// Breaks are recorded as they are. A new name on an old ID that may be a rename, and that neither
/// evidence nor `decisions` explain, is refused with [`ErrorKind::Incompatible`].
pub fn import(
    upstream: &Input,
    history: Option<&Schema>,
    release: &NewRelease,
    decisions: &Decisions,
) -> Result<String> {
    let mut import = Import::new(history, decisions);
    let undecided = import.add(upstream, release)?;
    if !undecided.is_empty() {
        let message = format!(
            "nothing shows whether these new names on old IDs are renames. Add each line to the \
             decisions file, with `reuse` in place of `rename` if it is a different op:\n{}",
            undecided.join("\n")
        );
        return Err(Error::new(ErrorKind::Incompatible, message).in_file(upstream.name()));
    }
    import.finish()
}

/// Releases on their way into a history. Each but the first follows the one before.
pub(crate) struct Import<'a> {
    history: Option<&'a Schema>,
    dialect: String,
    decisions: &'a Decisions,
    identities: Identities,
    /// The kinds that have irmod's meaning.
    adopted_kinds: HashSet<String>,
    /// The releases so far, and the table of the last.
    added: Option<(Appendix, Table)>,
    last_input: Option<Input>,
}

impl<'a> Import<'a> {
    pub fn new(history: Option<&'a Schema>, decisions: &'a Decisions) -> Self {
        let kinds = history.into_iter().flat_map(|schema| schema.history().kinds.keys());
        Self {
            history,
            dialect: history.map_or("", Schema::dialect).to_owned(),
            decisions,
            identities: Identities::of(history),
            adopted_kinds: kinds.cloned().collect(),
            added: None,
            last_input: None,
        }
    }

    pub fn dialect(&self) -> &str {
        &self.dialect
    }

    /// Adds a release. Each new name on an old ID that nothing explains is taken for a new op, and
    /// the lines that would make renames of them are returned.
    pub fn add(&mut self, input: &Input, release: &NewRelease) -> Result<Vec<String>> {
        let table = importable(input).map_err(|error| error.in_file(input.name()))?;
        if let Some(last) = self.last_input.replace(input.clone()) {
            source_code::comparable(&last, input)?;
        }
        let (mut appendix, base) = match self.added.take() {
            Some(added) => added,
            None => self.start(&table, release)?,
        };
        self.check_fit(input, &base).map_err(|error| error.in_file(input.name()))?;
        let table = self.identities.identify(&table, &base, self.decisions);
        let kinds = table.kinds.keys().filter(|kind| self.adopted_kinds.insert(kind.to_string()));
        let heading = Heading {
            name: &release.name,
            tag: release.tag.as_deref().filter(|tag| *tag != release.name),
            after: release.after.as_ref().map(|_| base.release()),
            preview: release.preview,
            kinds: kinds.map(String::as_str).collect(),
        };
        appendix.add(&heading, &base, &table)?;
        let undecided = self.undecided_renames(input, &base, &table);
        self.added = Some((appendix, table));
        Ok(undecided)
    }

    /// The TOML of the whole history.
    pub fn finish(self) -> Result<String> {
        let text = self.added.map(|(appendix, _)| appendix.finish()).transpose()?;
        Ok(match self.history {
            Some(schema) => schema.source().in_same_style(text.as_deref().unwrap_or(schema.text())),
            None => text.unwrap_or_default(),
        })
    }

    /// What the first release is added to, and the table that it follows.
    fn start(&mut self, table: &Table, release: &NewRelease) -> Result<(Appendix, Table)> {
        let Some(schema) = self.history else {
            self.dialect = table.dialect().to_owned();
            return Ok((Appendix::to(preamble(&self.dialect, table)), Table::empty(&self.dialect)));
        };
        let refusal = if schema.working_index().is_some() {
            "the schema has an `[ops]` table of its own: edit that, then release it".into()
        } else if schema.releases().any(|known| known.name() == release.name) {
            format!("the schema already has a release `{}`", release.name)
        } else {
            let base = schema.table(release.after.as_deref().unwrap_or("latest"))?;
            return Ok((Appendix::to(schema.text().to_owned()), base.clone()));
        };
        Err(Error::invalid(refusal).in_file(&schema.source().name))
    }

    fn check_fit(&self, input: &Input, base: &Table) -> Result<()> {
        let (dialect, table) = (&self.dialect, input.table());
        let lacks_operands = !table.coverage.definitions || !table.without_operands.is_empty();
        // A release that gives none has those of the one before.
        let lacks_versions = base.versions.is_some() && input.module_versions().is_none();
        let refusal = if !input.is_source_code() && table.dialect() != dialect {
            format!("the schema is for {dialect}, but the table is for {}", table.dialect())
        } else if lacks_operands {
            "a history needs operands and flags, and this table lacks them".into()
        } else if lacks_versions && input.is_source_code() {
            "the history has module versions, so irmod.toml must name this table's version \
             constant, and the table must have it"
                .into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(refusal))
    }

    /// The line that would record a rename, for each new op that has the place of a removed one.
    fn undecided_renames(&self, input: &Input, old: &Table, new: &Table) -> Vec<String> {
        // A schema records its renames itself.
        if !input.is_upstream() {
            return Vec::new();
        }
        let pairs = Pairs::by_stable_name(old, new);
        let moves = Moves::of(old, new, &pairs);
        let mut lines = Vec::new();
        for removed in pairs.removed() {
            let id = removed.id().filter(|&id| moves.leaves_in_place(id));
            let Some(heir) = id.and_then(|id| new.by_id(id)) else { continue };
            // Where .irm files hold the stable name, it is worth asking even if the operands differ.
            let may_be_same = !input.is_source_code() || look_alike(removed, heir);
            let is_decided = self.decisions.is_reuse(removed, heir);
            if pairs.predecessor(heir).is_none() && may_be_same && !is_decided {
                lines.push(decisions::line("rename", removed.name(), heir.name()));
            }
        }
        lines
    }
}

/// Whether its dialect has IDs, and it does not give them.
pub(crate) fn lacks_stable_ids(table: &Table) -> bool {
    matches!(table.coverage.ids, Ids::Unknown | Ids::Ordinal)
}

/// The table, with the versions that its constants give.
fn importable(input: &Input) -> Result<Table> {
    let mut table = input.table().clone();
    if let Some(flaw) = table.flaws.first()
        && let Some(location) = table.locate(flaw.at)
    {
        return Err(location.error(&flaw.message));
    }
    if table.ops().is_empty() {
        return Err(Error::invalid("a history holds one table, and `--ops` matches several"));
    }
    if table.conventions.derived {
        return Err(Error::invalid("derived types keep their history with `irmod schema release`"));
    }
    if lacks_stable_ids(&table) {
        return Err(Error::invalid(
            "a history needs stable IDs, and this table comes without them",
        ));
    }
    if let Some(constants) = &input.version_constants {
        table.versions = Some((constants.versions().into_inner().into(), Spot::default()));
        table.conventions.version_bumps = true;
        table.conventions.bump_for_additions = false;
    }
    Ok(table)
}

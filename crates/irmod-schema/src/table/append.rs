//! Writes new `[[release]]` tables at the end of a schema's TOML.

use irmod_core::schema::model::Conventions;
use irmod_core::schema::toml::check_release_name;
use irmod_core::schema::toml::write::{changes, frozen_digest, list, quoted};
use irmod_core::schema::{EnumDef, Enumerant, OpDef, OperandDef, Release};
use irmod_core::{Error, Result, Schema, Table};

/// Makes a release read as a frozen one, before its digest is known.
const BLANK_DIGEST: &str = "frozen = ''\n";

/// The keys of a `[[release]]` that are not its content.
#[derive(Default)]
pub(super) struct Heading<'a> {
    pub name: &'a str,
    pub tag: Option<&'a str>,
    /// The parent, if it is not the newest stable release.
    pub after: Option<&'a str>,
    pub preview: bool,
    /// The kinds that it is the first to use with irmod's meaning.
    pub kinds: Vec<&'a str>,
}

impl Heading<'_> {
    fn to_toml(&self) -> String {
        let mut text = format!("[[release]]\nname = {}\n", quoted(self.name));
        if let Some(tag) = self.tag {
            text += &format!("tag = {}\n", quoted(tag));
        }
        if let Some(parent) = self.after {
            text += &format!("after = {}\n", quoted(parent));
        }
        if self.preview {
            text += "preview = true\n";
        }
        if !self.kinds.is_empty() {
            text += &format!("kinds = {}\n", list(&self.kinds));
        }
        text
    }
}

/// The first lines of a schema that will hold `table`.
pub(super) fn preamble(dialect: &str, table: &Table) -> String {
    let mut text = format!("dialect = {}\n", quoted(dialect));
    let Conventions { exact_operands, version_bumps, bump_for_additions, .. } = table.conventions;
    for (key, holds) in [
        ("exact_operands", exact_operands),
        ("version_bumps", version_bumps),
        ("bump_for_additions", bump_for_additions),
    ] {
        if !holds {
            text += &format!("{key} = false\n");
        }
    }
    text
}

/// Releases for the end of a schema. The schema is parsed twice, however many they are.
pub(super) struct Appendix {
    schema: String,
    headings: Vec<String>,
    /// The releases, before their revisions and digests are known.
    drafts: Vec<String>,
}

impl Appendix {
    pub fn to(schema: String) -> Self {
        Self { schema, headings: Vec::new(), drafts: Vec::new() }
    }

    /// Adds a release that leads from `before`, which is its parent, to `after`.
    pub fn add(&mut self, heading: &Heading<'_>, before: &Table, after: &Table) -> Result<()> {
        check_release_name(heading.name).map_err(Error::invalid)?;
        check_spelling(after)?;
        let heading = heading.to_toml();
        // An upstream table has no revisions. The parser works them out for a release that is not frozen.
        let digest = if after.coverage.stable_names { BLANK_DIGEST } else { "" };
        self.drafts.push(format!("{heading}{digest}{}", changes(before, after)));
        self.headings.push(heading);
        Ok(())
    }

    /// The whole schema, with the new releases frozen.
    pub fn finish(self) -> Result<String> {
        let draft = self.read_back(&self.drafts)?;
        let first = draft.releases().len() - self.headings.len();
        let contents: Vec<_> = draft.releases().skip(first).map(content).collect();
        let with_digests = |digest: &dyn Fn(usize) -> String| -> Vec<String> {
            let releases = self.headings.iter().zip(&contents).zip(first..);
            releases.map(|((head, body), index)| format!("{head}{}{body}", digest(index))).collect()
        };
        let blank = self.read_back(&with_digests(&|_| BLANK_DIGEST.into()))?;
        let digest = |index| format!("frozen = \"{}\"\n", frozen_digest(&blank, index));
        Ok(self.text_with(&with_digests(&digest)))
    }

    fn text_with(&self, releases: &[String]) -> String {
        let mut text = self.schema.trim_end().to_owned() + "\n";
        text.extend(releases.iter().flat_map(|release| ["\n", release]));
        text
    }

    fn read_back(&self, releases: &[String]) -> Result<Schema> {
        Schema::parse(&self.text_with(releases)).map_err(|error| {
            Error::invalid(format_args!("a schema cannot hold this release: {}", error.message()))
        })
    }
}

/// What follows a release's heading and digest.
fn content(release: Release<'_>) -> String {
    let migrated = release.schema.history().migrated_to(release.index);
    let migrated = migrated.map(|ops| format!("migrated = {}\n", list(&ops))).unwrap_or_default();
    let empty = Table::empty(release.schema.dialect());
    migrated + &changes(release.parent().map_or(&empty, Release::table), release.table())
}

/// An upstream table can have an operand, such as one of the kind `A?`, that would read back as
/// another.
fn check_spelling(table: &Table) -> Result<()> {
    let operands = table.ops().iter().flat_map(OpDef::operands);
    let enumerants = table.enumerations().flat_map(EnumDef::enumerants);
    for operand in operands.chain(enumerants.flat_map(Enumerant::parameters)) {
        let read_back = operand.to_string().parse::<OperandDef>();
        if read_back.as_ref() != Ok(operand) {
            let (name, kind) = (operand.name(), operand.kind());
            return Err(Error::invalid(format_args!(
                "a schema cannot hold the operand {name:?} of the kind {kind:?}"
            )));
        }
    }
    Ok(())
}

//! Writes a new `[[release]]` at the end of a schema's TOML.

use irmod_core::schema::toml::check_release_name;
use irmod_core::schema::toml::write::{changes, frozen_digest, list, quoted};
use irmod_core::schema::{EnumDef, Enumerant, OpDef, OperandDef};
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
pub(super) fn preamble(table: &Table) -> String {
    let mut text = format!("dialect = {}\n", quoted(table.dialect()));
    if !table.conventions.exact_operands {
        text += "exact_operands = false\n";
    }
    if !table.conventions.version_bumps {
        text += "version_bumps = false\n";
    }
    text
}

/// `text`, with a release at its end that leads from `before` to `after`.
pub(super) fn append(
    text: &str,
    heading: &Heading<'_>,
    before: &Table,
    after: &Table,
) -> Result<String> {
    check_release_name(heading.name).map_err(Error::invalid)?;
    check_spelling(after)?;
    let text = format!("{}\n\n{}", text.trim_end(), heading.to_toml());
    let read_back = |digest_line: &str, content: &str| {
        Schema::parse(&format!("{text}{digest_line}{content}")).map_err(|error| {
            Error::invalid(format_args!("a schema cannot hold this release: {}", error.message()))
        })
    };
    // An upstream table has no revisions. The parser works them out for a release that is not frozen.
    let has_revisions = after.coverage.stable_names;
    let draft = read_back(if has_revisions { BLANK_DIGEST } else { "" }, &changes(before, after))?;
    let index = draft.releases().len() - 1;

    let mut content = String::new();
    if let Some(ops) = draft.history().migrated_to(index) {
        content += &format!("migrated = {}\n", list(&ops));
    }
    content += &changes(before, draft.table_at(index));
    let digest = frozen_digest(&read_back(BLANK_DIGEST, &content)?, index);
    Ok(format!("{text}frozen = \"{digest}\"\n{content}"))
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

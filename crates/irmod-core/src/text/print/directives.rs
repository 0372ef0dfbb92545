//! The lines that are not instructions.

use std::fmt::Write as _;
use std::io::Write;

use super::labels::Labels;
use super::literals::NamedValues;
use crate::error::Result;
use crate::module::{Attachment, Binding, Label, Module};
use crate::text::seal;
use crate::text::style::Style;
use crate::text::syntax::{push_hex, push_name, push_string};

const HEX_LINE_BYTES: usize = 48;

/// How one op is printed.
pub(super) struct OpStyle<'t> {
    /// No two ops of a module have the same.
    pub name: String,
    /// The name, in quotes if it needs them.
    pub spelling: String,
    /// By operand. The last one repeats.
    pub operands: Vec<Style<'t>>,
}

pub(super) fn header(module: &Module) -> Result<String> {
    let header = module.header();
    let mut out = String::from(".dialect ");
    match header.dialect.contains('@') {
        // Bare, it would be taken for `DIALECT@RELEASE`.
        true => push_string(&mut out, header.dialect.as_bytes()),
        false => push_name(&mut out, &header.dialect),
    }
    out += "\n.begin\n.release ";
    match &header.release {
        Some(release) => push_name(&mut out, release),
        None => out += "none",
    }
    out += "\n.version ";
    out += &header.version.map_or("none".to_owned(), |version| version.to_string());
    for (directive, text) in [("\n.name ", &header.name), ("\n.producer ", &header.producer)] {
        if let Some(text) = text {
            out += directive;
            push_string(&mut out, text.as_bytes());
        }
    }
    for (directive, digest) in [(".native", module.native_digest()), (".seal", seal::of(module)?)] {
        out.extend(digest.map(|digest| format!("\n{directive} {digest}")));
    }
    Ok(out + "\n\n")
}

/// What the names in the instructions stand for, so that reading them needs no schema.
pub(super) fn declarations(
    module: &Module,
    styles: &[OpStyle<'_>],
    labels: &Labels<'_>,
    values: &NamedValues<'_>,
) -> String {
    let mut out = String::from(if labels.has_native_ids() { "\n.native-ids\n" } else { "\n" });
    for ((op, _), style) in module.ops().zip(styles) {
        let mut stable = String::from("stable ");
        push_name(&mut stable, op.name.unwrap_or_default());
        let signature = op.signature.map(|signature| {
            let mut attribute = String::from("signature ");
            push_string(&mut attribute, signature.as_bytes());
            attribute
        });
        let attributes = [
            op.name.is_none().then(|| "unnamed".to_owned()),
            op.name.is_some_and(|name| name != style.name).then_some(stable),
            op.id.map(|id| format!("id {id}")),
            (op.revision != 0).then(|| format!("revision {}", op.revision)),
            op.raw.then(|| "raw".to_owned()),
            signature,
        ];
        let attributes: Vec<_> = attributes.into_iter().flatten().collect();
        let _ = match attributes.is_empty() {
            true => writeln!(out, ".op {}", style.spelling),
            false => writeln!(out, ".op {} [{}]", style.spelling, attributes.join(", ")),
        };
    }
    for (kind, name, value) in values.iter() {
        let _ = writeln!(out, ".value {kind}.{name} {value}");
    }
    out
}

pub(super) fn attachment(attachment: Attachment<'_>, out: &mut dyn Write) -> Result<()> {
    let (directive, name) = match attachment.label() {
        Label::Name(name) => ("\n.attachment ", name.as_bytes()),
        Label::Section(tag) => ("\n.section ", &tag[..]),
    };
    let mut line = String::from(directive);
    push_string(&mut line, name);
    line += if attachment.binding() == Binding::Instructions { " [bound] {\n" } else { " {\n" };
    out.write_all(line.as_bytes())?;

    let mut write = |push: fn(&mut String, &[u8]), piece| {
        line.replace_range(.., "  ");
        push(&mut line, piece);
        line.push('\n');
        out.write_all(line.as_bytes())
    };
    let bytes = attachment.bytes()?;
    let is_text = |text: &str| !text.contains(|c: char| c.is_control() && !c.is_whitespace());
    if str::from_utf8(bytes).is_ok_and(is_text) {
        bytes.split_inclusive(|&byte| byte == b'\n').try_for_each(|it| write(push_string, it))?;
    } else {
        bytes.chunks(HEX_LINE_BYTES).try_for_each(|piece| write(push_hex, piece))?;
    }
    Ok(out.write_all(b"}\n")?)
}

//! The lines that start with a dot.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::lexer::{Lexer, Quoted, Token};
use crate::error::Result;
use crate::module::{AttachmentSlot, Binding, Digest, Header, Label, StoredOp};
use crate::schema::{Schema, Table};
use crate::{format, limits};

const KNOWN: &str = ".dialect, .release, .version, .name, .producer, .native, .seal, .native-ids, \
    .op, .value, .attachment, .section, .begin or .end";

const OP_ATTRIBUTES: &str = "`stable`, `unnamed`, `id`, `revision`, `raw` or `signature`";

pub(super) struct Directives<'a> {
    pub header: Header,
    pub native: Option<Digest>,
    pub seal: Option<Digest>,
    pub sealed_at: usize,
    /// A label that is a number is also the instruction's native ID.
    pub native_ids: bool,
    pub ops: HashMap<Cow<'a, str>, DeclaredOp<'a>>,
    pub values: HashMap<Cow<'a, str>, u64>,
    pub attachments: Vec<AttachmentSlot>,
    /// The text of each directive, in order.
    pub spans: Vec<Range<usize>>,
    labels: BTreeSet<Label>,
    /// Those that can be given only once, and have been.
    given: HashSet<&'a str>,
}

#[derive(Default)]
pub(super) struct DeclaredOp<'a> {
    name: Option<Cow<'a, str>>,
    id: Option<u32>,
    revision: u32,
    raw: bool,
    signature: Option<Cow<'a, str>>,
}

impl DeclaredOp<'_> {
    pub fn stored(&self) -> StoredOp<'_> {
        StoredOp {
            name: self.name.as_deref(),
            id: self.id,
            revision: self.revision,
            raw: self.raw,
            signature: self.signature.as_deref(),
        }
    }
}

impl<'a> Directives<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let mut first = Lexer::new(text, 0)?;
        while first.eat(Token::LineEnd)? {}
        if first.token != Token::Word(".dialect") {
            return Err(first.expected("`.dialect NAME`"));
        }
        let mut directives = Self {
            header: Header::new(""),
            native: None,
            seal: None,
            sealed_at: 0,
            native_ids: false,
            ops: HashMap::default(),
            values: HashMap::default(),
            attachments: Vec::new(),
            spans: Vec::new(),
            labels: BTreeSet::new(),
            given: HashSet::default(),
        };
        let mut at = first.at;
        while at < text.len() {
            let rest = text[at..].trim_ascii_start();
            at = text.len() - rest.len();
            if rest.starts_with('.') {
                let mut lexer = Lexer::new(text, at)?;
                directives.directive(&mut lexer)?;
                directives.spans.push(at..lexer.at);
                at = lexer.at;
                lexer.end_line()?;
            } else {
                at += rest.find('\n').unwrap_or(rest.len());
            }
        }
        if directives.given.contains(".begin") && !directives.given.contains(".end") {
            return Err(
                first.error_at(text.len(), "the text is cut off: it has `.begin` but no `.end`")
            );
        }
        Ok(directives)
    }

    /// Fills in what the text leaves out as a builder would, and gives the table of its release.
    pub fn settle_header<'s>(
        &mut self,
        schema_of: impl Fn(&str) -> Result<&'s Schema>,
    ) -> Result<&'s Table> {
        let schema = schema_of(&self.header.dialect)?;
        let table = schema.table(self.header.release.as_deref().unwrap_or("latest"))?;
        // Printed text says exactly what the module did, even if it has no op to declare.
        let was_printed = !self.ops.is_empty() || self.given.contains(".begin");
        if !self.given.contains(".release") || (self.header.release.is_some() && !was_printed) {
            self.header.release = table.written_release();
        }
        if !self.given.contains(".version") {
            self.header.version = table.written_version();
        }
        Ok(table)
    }

    fn directive(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let start = lexer.clone();
        let Token::Word(keyword) = start.token else { return Err(start.expected(KNOWN)) };
        let repeats = [".op", ".value", ".attachment", ".section"].contains(&keyword);
        if !repeats && !self.given.insert(keyword) {
            return Err(start.error(format_args!("{} is given twice", Quoted(keyword))));
        }
        lexer.advance()?;
        let header = &mut self.header;
        match keyword {
            ".dialect" => {
                if matches!(lexer.token, Token::Word(word) if word.contains('@')) {
                    return Err(
                        lexer.error("give the release on a line of its own: `.release NAME`")
                    );
                }
                header.dialect = lexer.name("a dialect")?.into();
            }
            ".release" | ".version" if lexer.eat(Token::Word("none"))? => {}
            ".release" => header.release = Some(lexer.name("a release")?.into()),
            ".version" => header.version = Some(lexer.number()?),
            ".name" => header.name = Some(lexer.name("a name")?.into()),
            ".producer" => header.producer = Some(lexer.name("a producer")?.into()),
            ".native" => (self.native, self.sealed_at) = (Some(digest(lexer)?), start.at),
            ".seal" => (self.seal, self.sealed_at) = (Some(digest(lexer)?), start.at),
            ".native-ids" => self.native_ids = true,
            ".begin" | ".end" => {}
            ".op" => self.op(lexer)?,
            ".value" => {
                let (at, name) = (lexer.at, lexer.name("a name")?);
                if self.values.insert(name, lexer.number()?).is_some() {
                    return Err(lexer.error_at(at, "this value is declared twice"));
                }
            }
            ".attachment" => {
                let label = Label::Name(lexer.name("a name")?.into());
                self.attachment(label, start.at, lexer)?;
            }
            ".section" => {
                let tag = (*lexer.bytes()?).try_into().ok().filter(|tag| !format::is_own_tag(tag));
                let wrong = || start.error("a section's tag is four bytes that irmod does not use");
                self.attachment(Label::Section(tag.ok_or_else(wrong)?), start.at, lexer)?;
            }
            _ => return Err(start.expected(KNOWN)),
        }
        Ok(())
    }

    fn op(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let (at, spelling) = (lexer.at, lexer.name("an op")?);
        let mut op = DeclaredOp { name: Some(spelling.clone()), ..DeclaredOp::default() };
        lexer.attributes(OP_ATTRIBUTES, |lexer, keyword| {
            match keyword {
                "stable" => op.name = Some(lexer.name("a stable name")?),
                "unnamed" => op.name = None,
                "id" => op.id = Some(lexer.number()?),
                "revision" => op.revision = lexer.number()?,
                "raw" => op.raw = true,
                "signature" => op.signature = Some(signature(lexer)?),
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        op.name.take_if(|name| name.is_empty());
        op.signature.take_if(|signature| signature.is_empty());
        limits::check_op_name(op.name.as_deref().unwrap_or_default())
            .and_then(|()| limits::check_signature(op.signature.as_deref().unwrap_or_default()))
            .map_err(|error| error.at(lexer.place(at)))?;
        if self.ops.insert(spelling, op).is_some() {
            return Err(lexer.error_at(at, "this op is declared twice"));
        }
        limits::check("distinct ops", self.ops.len() as u64, limits::OPS)
            .map_err(|error| error.at(lexer.place(at)))
    }

    fn attachment(&mut self, label: Label, at: usize, lexer: &mut Lexer<'a>) -> Result<()> {
        if matches!(label, Label::Name(_)) && !self.labels.insert(label.clone()) {
            return Err(lexer.error_at(at, format_args!("the {label} is given twice")));
        }
        let mut binding = Binding::Independent;
        lexer.attributes("`bound`", |_, keyword| {
            binding = Binding::Instructions;
            Ok(keyword == "bound")
        })?;
        lexer.expect(Token::Mark(b'{'))?;
        let mut bytes = Vec::new();
        while !lexer.eat(Token::Mark(b'}'))? {
            if !lexer.eat(Token::LineEnd)? {
                bytes.extend_from_slice(&lexer.bytes()?);
            }
        }
        self.attachments.push(AttachmentSlot { label, binding, bytes: Bytes::from(bytes).into() });
        limits::check("attachments", self.attachments.len() as u64, limits::ATTACHMENTS)
            .map_err(|error| error.at(lexer.place(at)))
    }
}

fn signature<'a>(lexer: &mut Lexer<'a>) -> Result<Cow<'a, str>> {
    match lexer.token {
        Token::String(_) => lexer.name("a signature"),
        _ => Err(lexer.expected("a signature in double quotes")),
    }
}

fn digest(lexer: &mut Lexer<'_>) -> Result<Digest> {
    let digest = if let Token::Word(word) = lexer.token { word.parse().ok() } else { None };
    let digest = digest.ok_or_else(|| lexer.expected("64 hexadecimal digits"))?;
    lexer.advance().map(|()| digest)
}

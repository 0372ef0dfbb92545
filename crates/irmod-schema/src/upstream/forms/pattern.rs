//! The text of `--ops`.

use irmod_core::{Error, Result};

/// Globs with commas between them, such as `OP_*,!OP_HALT`. The last may be followed by a macro's
/// arguments, as in `OPCODE(id, name)`.
#[derive(Default)]
pub struct Pattern {
    text: String,
    wanted: Vec<glob::Pattern>,
    unwanted: Vec<glob::Pattern>,
    pub(super) columns: Option<Columns>,
}

/// Which arguments of an X-macro name and number an op.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Columns {
    pub(super) name: usize,
    /// With none, ops are numbered by position.
    pub(super) id: Option<usize>,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |cause: &str| Error::invalid(format_args!("in `--ops {text}`: {cause}"));
        let (globs, arguments) = match text.trim().split_once('(') {
            Some((globs, rest)) => {
                (globs, Some(rest.strip_suffix(')').ok_or_else(|| refuse("expected a last `)`"))?))
            }
            None => (text, None),
        };
        let columns = arguments.map(|it| Columns::parse(it).map_err(refuse)).transpose()?;
        let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
        for glob in globs.split(',').map(str::trim) {
            let (list, glob) = match glob.strip_prefix('!') {
                Some(glob) => (&mut unwanted, glob),
                None => (&mut wanted, glob),
            };
            if glob.is_empty() {
                return Err(refuse("expected a name"));
            }
            list.push(glob::Pattern::new(glob).map_err(|error| refuse(error.msg))?);
        }
        Ok(Self { text: text.into(), wanted, unwanted, columns })
    }

    /// One that wants exactly this name.
    pub fn only(name: &str) -> Self {
        Self::default().or_only(name)
    }

    /// Whether it leaves the choice to irmod.
    pub(super) fn is_open(&self) -> bool {
        self.wanted.is_empty()
    }

    /// This one, with a name for what it wants.
    pub(super) fn or_only(mut self, name: &str) -> Self {
        let glob = glob::Pattern::new(&glob::Pattern::escape(name));
        self.wanted.push(glob.expect("it is escaped"));
        self.text = name.into();
        self
    }

    pub(super) fn wants(&self, name: &str) -> bool {
        self.wanted.iter().any(|it| it.matches(name)) && !self.leaves_out(name)
    }

    pub(super) fn leaves_out(&self, name: &str) -> bool {
        self.unwanted.iter().any(|it| it.matches(name))
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }
}

impl Columns {
    fn parse(arguments: &str) -> Result<Self, &'static str> {
        let words: Vec<_> = arguments.split(',').map(str::trim).collect();
        let count = |word| words.iter().filter(|it| **it == word).count();
        let position = |word| words.iter().position(|it| *it == word);
        let is_valid = count("id") <= 1 && 1 + count("id") + count("_") == words.len();
        match position("name").filter(|_| is_valid) {
            Some(name) => Ok(Self { name, id: position("id") }),
            None => Err("the arguments are one `name`, at most one `id`, and `_` for any other"),
        }
    }

    /// As `--ops` takes them.
    pub(super) fn spelled(self) -> String {
        let word = |column| match column {
            _ if column == self.name => "name",
            _ if Some(column) == self.id => "id",
            _ => "_",
        };
        let words: Vec<_> = (0..=self.name.max(self.id.unwrap_or(0))).map(word).collect();
        format!("({})", words.join(", "))
    }
}

//! One token.

use irmod_core::schema::model::Spot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    Number,
    String,
    /// Any other single character.
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// As written, with a string's quotes.
    pub text: &'a str,
    pub start: usize,
    /// Which of the table's files it is in.
    pub file: u8,
    pub starts_line: bool,
    /// It names a C macro that was being expanded when it was met, and so stays as it is.
    pub is_final: bool,
}

impl<'a> Token<'a> {
    pub fn spot(self) -> Spot {
        Spot::new(self.file, self.start..self.start + self.text.len())
    }

    pub fn is_word(self) -> bool {
        self.kind == Kind::Word
    }

    /// Whether `next` follows it with no space between.
    pub fn touches(self, next: Self) -> bool {
        self.file == next.file && self.start + self.text.len() == next.start
    }

    /// A string's content.
    pub fn unquoted(self) -> &'a str {
        // One of several lines may end with the file, and not with a quote.
        self.text.get(1..self.text.len() - 1).unwrap_or_default()
    }

    pub fn number(self) -> Option<u32> {
        let digits = self.text.trim_end_matches(['u', 'U', 'l', 'L']);
        match digits.get(..2) {
            _ if self.kind != Kind::Number => None,
            Some("0x" | "0X") => u32::from_str_radix(&digits[2..], 16).ok(),
            _ => digits.parse().ok(),
        }
    }

    /// What a message calls it.
    pub fn described(self) -> String {
        match self.kind {
            Kind::End => "the end of the file".into(),
            _ => format!("`{}`", &self.text[..self.text.floor_char_boundary(60)]),
        }
    }
}

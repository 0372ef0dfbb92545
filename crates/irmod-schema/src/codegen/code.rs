//! Writes Rust source.

use std::fmt::Display;

/// Rust source, with indentation.
pub(super) struct Code {
    pub text: String,
    /// The path of the crate that the code calls, such as `::irmod_core`.
    pub runtime: &'static str,
    depth: usize,
}

impl Code {
    pub fn new(runtime: &'static str) -> Self {
        Self { text: String::new(), runtime, depth: 0 }
    }

    pub fn line(&mut self, line: impl Display) {
        self.text += &format!("{:1$}{line}\n", "", 4 * self.depth);
    }

    pub fn block(&mut self, head: impl Display, body: impl FnOnce(&mut Self)) {
        self.enclose(format_args!("{head} {{"), "}", body);
    }

    pub fn enclose(&mut self, head: impl Display, tail: &str, body: impl FnOnce(&mut Self)) {
        self.line(head);
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line(tail);
    }

    /// A byte string literal, over as many lines as it takes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        const WIDTH: usize = 80;
        let mut line = String::from("b\"");
        for &byte in bytes {
            if line.len() >= WIDTH {
                self.line(format_args!("{line}\\"));
                line.clear();
            }
            // Rust drops the spaces at the start of a continued line.
            if byte == b' ' && line.is_empty() {
                line += "\\x20";
            } else {
                line += &byte.escape_ascii().to_string();
            }
        }
        self.line(format_args!("{line}\""));
    }

    /// Starts an item, after an empty line.
    pub fn item(&mut self, doc: &str) {
        if !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
        self.doc(doc);
    }

    pub fn doc(&mut self, doc: &str) {
        match doc.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            true => self.line(format_args!("/// {doc}")),
            false => self.line(format_args!("#[doc = {doc:?}]")),
        }
    }
}

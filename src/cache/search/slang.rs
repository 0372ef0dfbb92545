//! The files that Slang sources and compiled modules ask for.
//!
//! An import is a declaration and not a directive, so macros can spell one. irmod does not expand
//! them: it gives up wherever one could.

use std::collections::BTreeSet;
use std::path::Path;

use bytes::Bytes;

use super::includes::join_lines;
use super::reference::Reference;
use super::slang_tokens::Token::{self, LineEnd, Mark, Text, Word};
use super::slang_tokens::tokens;
use crate::cache::job::Role;
use crate::dialects::slang::Dependencies;
use crate::error::{Error, Result};

const IMPORTS: [&str; 2] = ["import", "__import"];
const INCLUDES: [&str; 2] = ["__include", "implementing"];

/// Which files may stand for the name of a module.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Accepts {
    Sources,
    SourcesOrCompiled,
}

/// Where some tokens stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Code,
    MacroBody,
}

fn keywords() -> impl Iterator<Item = &'static str> {
    IMPORTS.into_iter().chain(INCLUDES).chain(["__FILE__"])
}

/// What all the sources of a compile say about macros, which cross from file to file.
#[derive(Default)]
pub(super) struct Macros {
    defined: BTreeSet<String>,
    /// The words of every module name.
    in_names: BTreeSet<String>,
    has_pasting: bool,
    /// Each word that is part of a keyword, with what it may be an argument of. None stands for
    /// the body of a macro.
    fragments: BTreeSet<(String, Option<String>)>,
}

impl Macros {
    /// Fails if the preprocessor could make an import that the sources do not spell out.
    pub fn check(&self) -> Result<()> {
        if let Some(name) = self.in_names.intersection(&self.defined).next() {
            return Err(Error::unsupported(format_args!(
                "the macro `{name}` is part of an import"
            )));
        }
        let reaches_macro = |callee: &Option<String>| {
            callee.as_ref().is_none_or(|name| self.defined.contains(name))
        };
        let fragments: BTreeSet<_> = self
            .fragments
            .iter()
            .filter(|(_, callee)| reaches_macro(callee))
            .map(|(word, _)| &**word)
            .collect();
        match keywords().find(|keyword| self.has_pasting && is_made_of(keyword, &fragments)) {
            Some(keyword) => {
                Err(Error::unsupported(format_args!("a macro could paste `{keyword}` together")))
            }
            None => Ok(()),
        }
    }

    fn note_fragments(&mut self, tokens: &[Token<'_>], within: Within) {
        // The word before each parenthesis that is still open.
        let mut callees: Vec<Option<&str>> = match within {
            Within::Code => Vec::new(),
            Within::MacroBody => vec![None],
        };
        let mut last_word = None;
        for token in tokens {
            match *token {
                Mark('(') => callees.push(last_word),
                Mark(')') if within == Within::Code => drop(callees.pop()),
                Word(word) => {
                    last_word = Some(word);
                    if is_fragment(word) {
                        self.note_fragment(word, &callees);
                    }
                }
                _ => {}
            }
        }
    }

    fn note_fragment(&mut self, word: &str, callees: &[Option<&str>]) {
        for callee in callees.iter().take(MOST_CALLEES) {
            self.fragments.insert((word.to_owned(), callee.map(str::to_owned)));
        }
        if callees.len() >= MOST_CALLEES {
            self.fragments.insert((word.to_owned(), None));
        }
    }
}

/// Whether `word` is part of a keyword, as `imp` is.
fn is_fragment(word: &str) -> bool {
    keywords().any(|keyword| keyword.len() > word.len() && keyword.contains(word))
}

/// A word within more parentheses than this is taken to be the argument of a macro.
const MOST_CALLEES: usize = 16;

fn is_made_of(word: &str, fragments: &BTreeSet<&str>) -> bool {
    word.is_empty()
        || fragments
            .iter()
            .filter_map(|start| word.strip_prefix(start))
            .any(|rest| is_made_of(rest, fragments))
}

pub(super) fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "slang" || extension == "slangh")
}

/// Fails for a source that Slang converts before it reads it.
pub(super) fn check_readable(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.extension().is_some_and(|extension| extension == "md") {
        return Err(Error::unsupported("irmod does not look for imports in Markdown"));
    }
    if bytes.contains(&0) {
        return Err(Error::unsupported(
            "irmod looks for imports only in UTF-8, and this is UTF-16 or binary",
        ));
    }
    let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    if has("R\"") && (has("\\\n") || has("\\\r")) && has_raw_string(bytes) {
        return Err(Error::unsupported("a continued line may change where its raw string ends"));
    }
    Ok(())
}

fn has_raw_string(bytes: &[u8]) -> bool {
    tokens(&join_lines(bytes)).contains(&Token::RawText)
}

pub(super) fn references_in_source(
    text: &str,
    macros: &mut Macros,
    references: &mut Vec<Reference>,
) -> Result<()> {
    let tokens = tokens(text);
    // A directive stays in the code as its `#`, so that no import is read across one.
    let mut code = Vec::with_capacity(tokens.len());
    for line in tokens.split(|token| *token == LineEnd) {
        match line {
            [Mark('#'), directive @ ..] => {
                read_directive(directive, macros, references)?;
                code.push(Mark('#'));
            }
            // After a comment of several lines, this may be a directive all the same.
            _ if line.contains(&Mark('#')) => {
                return Err(Error::unsupported("a `#` is not at the start of its line"));
            }
            _ => code.extend_from_slice(line),
        }
    }
    macros.note_fragments(&code, Within::Code);
    for (at, token) in code.iter().enumerate() {
        if let Word(keyword) = *token
            && (IMPORTS.contains(&keyword) || INCLUDES.contains(&keyword))
        {
            let name = module_name(&code[at + 1..], macros).ok_or_else(|| unclear(keyword))?;
            let is_import = IMPORTS.contains(&keyword);
            let accepts = if is_import { Accepts::SourcesOrCompiled } else { Accepts::Sources };
            add_module(&name, accepts, references);
        }
    }
    Ok(())
}

fn unclear(keyword: &str) -> Error {
    Error::unsupported(format_args!(
        "irmod cannot tell which file an `{keyword}` names without expanding macros"
    ))
}

fn read_directive(
    directive: &[Token<'_>],
    macros: &mut Macros,
    references: &mut Vec<Reference>,
) -> Result<()> {
    match directive {
        [Word("define"), Word(name), body @ ..] => {
            macros.defined.insert((*name).to_owned());
            macros.has_pasting |= body.windows(2).any(|pair| pair == [Mark('#'); 2]);
            macros.note_fragments(body, Within::MacroBody);
            if let Some(keyword) =
                IMPORTS.into_iter().chain(INCLUDES).find(|keyword| body.contains(&Word(keyword)))
            {
                return Err(unclear(keyword));
            }
        }
        [Word("include"), Text(name), ..] => references.push(((*name).to_owned(), Role::Source)),
        [Word("include"), Mark('<'), rest @ ..] => {
            // Slang joins the tokens, and so drops any space between them.
            let end = rest.iter().position(|token| *token == Mark('>'));
            let spell = |token: &Token<'_>| match *token {
                Word(word) => Some(word.to_owned()),
                Mark(mark) => Some(mark.to_string()),
                _ => None,
            };
            let name = end.and_then(|end| rest[..end].iter().map(spell).collect());
            references.push((name.ok_or_else(|| unclear("#include"))?, Role::Source));
        }
        [Word("include"), ..] => return Err(unclear("#include")),
        // Debug information embeds the file that `#line` names.
        [Word("line"), rest @ ..] => {
            for token in rest {
                match *token {
                    Text(name) if !name.replace(r"\\", "").contains('\\') => {
                        references.push((name.replace(r"\\", r"\"), Role::Data));
                    }
                    Text(_) | Token::RawText => {
                        return Err(Error::unsupported("the name in a `#line` has escapes"));
                    }
                    Word(word) => macros.in_names.extend([word.to_owned()]),
                    _ => {}
                }
            }
            if let [_, Word(number)] = rest {
                references.push(((*number).to_owned(), Role::Data));
            }
        }
        _ => {}
    }
    Ok(())
}

/// The name in `"some/name";` or `some.name;`.
fn module_name(mut tokens: &[Token<'_>], macros: &mut Macros) -> Option<String> {
    if let [Text(name), Mark(';'), ..] = tokens {
        return Some((*name).to_owned());
    }
    let mut words = Vec::new();
    loop {
        let [Word(word), Mark(mark @ ('.' | ';')), rest @ ..] = tokens else { return None };
        // Such as `__FILE__`, which no source defines.
        if word.starts_with("__") {
            return None;
        }
        macros.in_names.insert((*word).to_owned());
        words.push(*word);
        if *mark == ';' {
            return Some(words.join("/"));
        }
        tokens = rest;
    }
}

/// Adds every file that can hold the module `name`.
fn add_module(name: &str, accepts: Accepts, references: &mut Vec<Reference>) {
    let has_extension = name.to_ascii_lowercase().ends_with(".slang") || name.ends_with(".md");
    let mut sources =
        BTreeSet::from([format!("{name}.slang"), format!("{}.slang", name.replace('_', "-"))]);
    sources.extend(has_extension.then(|| name.to_owned()));
    for source in sources {
        if accepts == Accepts::SourcesOrCompiled {
            let plain = source.strip_suffix(".md").unwrap_or(&source);
            let stem = plain.rsplit_once('.').map_or(plain, |(stem, _)| stem);
            references.push((format!("{stem}.slang-module"), Role::Module));
        }
        references.push((format!("{source}.md"), Role::Source));
        references.push((source, Role::Source));
    }
}

/// A compiled module imports others when it is loaded, and its sources are opened if they are there.
pub(super) fn references_in_module(bytes: &Bytes) -> Result<Vec<Reference>> {
    let Dependencies { modules, sources, .. } = Dependencies::of(bytes)?;
    let mut references: Vec<_> = sources.into_iter().map(|path| (path, Role::Data)).collect();
    modules.iter().for_each(|name| add_module(name, Accepts::SourcesOrCompiled, &mut references));
    Ok(references)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources_in(text: &str) -> Result<Vec<String>> {
        let (mut macros, mut references) = (Macros::default(), Vec::new());
        references_in_source(text, &mut macros, &mut references)?;
        macros.check()?;
        let is_plain = |(name, role): &Reference| *role != Role::Module && !name.ends_with(".md");
        Ok(references.into_iter().filter(is_plain).map(|(name, _)| name).collect())
    }

    #[test]
    fn imports_are_found_in_code_and_nowhere_else() {
        let text = "\u{feff}import a; // import no;\n__exported import\n b /* */ . c_d;\n\
            let s = \"\\\"/*\"; let c = '\"'; __include \"e\"; let r = R\"x( )\" /* )x\";\n\
            implementing f; /* import no; */\n# include < g/h .h >\n#line 3 \"i\"";
        let expected =
            ["g/h.h", "i", "a.slang", "b/c-d.slang", "b/c_d.slang", "e.slang", "f.slang"];
        assert_eq!(sources_in(text).unwrap(), expected);
    }

    #[test]
    fn an_import_that_a_macro_could_make_is_refused() {
        for text in [
            "#define M a\nimport M;",
            "import __FILE__;",
            "#line 1 \"a\\x2eh\"",
            "import a.M;\n#define M b",
            "#define I import\nI a;",
            "#define D(k, n) k n;\nD(import, a)",
            "#define H \"a.h\"\n#include H",
            "import\n#if X\na\n#else\nb\n#endif\n;",
            "#define C(a, b) a ## b\nC(imp, ort) a;",
            "#define C(a) a ## ort\n#define D C\nD(\nimp) a;",
        ] {
            assert!(sources_in(text).is_err(), "{text}");
        }
        let innocent =
            "#define C(a, b) a ## b\nimport a; float f(int i, int m, int p, int o, int r, int t);";
        assert_eq!(sources_in(innocent).unwrap(), ["a.slang"]);
    }
}

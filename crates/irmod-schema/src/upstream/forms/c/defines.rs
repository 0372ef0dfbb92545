//! `#define`s as constants.

use std::rc::Rc;

use foldhash::HashMap;

use super::expansion::Stage;
use super::macros::Macro;
use super::preprocessor::Preprocessor;
use crate::upstream::forms::constants::{Constant, ConstantId, Constants, Spelling};
use crate::upstream::forms::files::MAIN;
use crate::upstream::forms::lists::{Form, List, Member};
use crate::upstream::forms::problem::Outcome;
use crate::upstream::tokens::{Kind, Token};

/// What `--ops` calls a file's `#define`s together.
const DEFINES: &str = "#define";

const KEYWORDS: [&str; 9] =
    ["extern", "static", "inline", "const", "void", "struct", "do", "return", "goto"];
const TYPES: [&str; 8] = ["signed", "unsigned", "char", "short", "int", "long", "float", "double"];

pub(super) struct Defines<'a> {
    /// Those of the file that the user named.
    pub list: List<'a>,
    /// For each, the names in its expansion that conditions decide.
    pub uses: HashMap<ConstantId, Vec<&'a str>>,
}

/// Adds each macro that is left at the end of the file and could be a number.
pub(super) fn read<'a>(
    preprocessor: &mut Preprocessor<'a>,
    constants: &mut Constants<'a>,
) -> Outcome<Defines<'a>> {
    let start = preprocessor.files.tokens(MAIN)[0];
    let mut defines =
        Defines { list: List::new(Form::Loose, vec![DEFINES], start), uses: HashMap::default() };
    let mut macros: Vec<Rc<Macro<'a>>> =
        preprocessor.macros.values().filter(|it| could_be_number(it)).cloned().collect();
    macros.sort_by_key(|it| (it.name.file, it.name.start));
    let calls = preprocessor.calls.len();
    for definition in macros {
        let name = definition.name;
        let (spelling, mut used) =
            match preprocessor.expand_with_uses(definition.body, Stage::Constant) {
                Ok((tokens, used)) => {
                    (Spelling::Expression(preprocessor.files.arena.alloc_slice_copy(&tokens)), used)
                }
                Err(problem) if problem.is_limit() => return Err(problem),
                Err(problem) => (Spelling::Unknown(problem), Vec::new()),
            };
        preprocessor.calls.truncate(calls);
        let is_number = !matches!(spelling, Spelling::Expression(it) if it.is_empty() || it.iter().any(is_not_arithmetic));
        let constant = constants.add_global(Constant { name, spelling, list: None, span: 0..0 });
        used.push(name.text);
        defines.uses.insert(constant, used);
        if is_number && name.file == MAIN && !preprocessor.guards.contains(name.text) {
            defines.list.members.push(Member { name: name.text, constant, operands: Vec::new() });
        }
    }
    Ok(defines)
}

fn could_be_number(definition: &Macro<'_>) -> bool {
    let is_only_a_type = definition.body.iter().all(|it| TYPES.contains(&it.text));
    // `#define RED RED` only shows that there is an enumerator of that name.
    let is_itself = definition.body.iter().all(|it| it.text == definition.name.text);
    definition.parameters.is_none()
        && !is_only_a_type
        && !is_itself
        && !definition.body.iter().any(is_not_arithmetic)
}

pub(super) fn is_not_arithmetic(token: &Token<'_>) -> bool {
    match token.kind {
        Kind::String => token.text.starts_with('"'),
        Kind::Word => KEYWORDS.contains(&token.text) || token.text.starts_with("__"),
        _ => ["{", "[", ";", "."].contains(&token.text),
    }
}

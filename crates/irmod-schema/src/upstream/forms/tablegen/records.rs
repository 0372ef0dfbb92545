//! The classes and `def`s of a TableGen file, with their values left as tokens.

use foldhash::HashMap;

use crate::upstream::forms::brackets::Tokens;
use crate::upstream::forms::problem::Problem;
use crate::upstream::tokens::Token;

#[derive(Default)]
pub struct Records<'a> {
    pub(super) classes: HashMap<&'a str, Record<'a>>,
    pub defs: Vec<Record<'a>>,
    /// Each `defvar`.
    pub(super) variables: HashMap<&'a str, Tokens<'a>>,
    pub(super) scopes: Vec<Scope<'a>>,
    /// Drafts have mistakes, so each is noted and reading goes on.
    pub mistakes: Vec<Mistake<'a>>,
    /// The multiclass of each `defm`, if it is in a file that was not found.
    pub(super) unknown_multiclasses: Vec<Token<'a>>,
    pub(super) assumed: Vec<String>,
}

pub struct Record<'a> {
    pub name: Token<'a>,
    pub(super) parameters: Vec<Parameter<'a>>,
    /// Which parameter is the opcode.
    pub(super) opcode: Option<usize>,
    pub(super) parents: Vec<Parent<'a>>,
    pub(super) fields: HashMap<&'a str, Tokens<'a>>,
    pub(super) scope: Option<usize>,
    /// Its first mistake of syntax.
    pub(super) problem: Option<Problem>,
}

pub(super) struct Parameter<'a> {
    pub name: &'a str,
    pub shape: Shape,
    pub default: Option<Tokens<'a>>,
}

pub(super) struct Parent<'a> {
    pub class: &'a str,
    pub arguments: Vec<Argument<'a>>,
}

pub(super) struct Argument<'a> {
    /// The parameter that it is for, if it says.
    pub name: Option<&'a str>,
    pub shape: Shape,
    pub tokens: Tokens<'a>,
}

/// As much of a value or a type as it takes to check template arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Number,
    Text,
    /// A list of records.
    Records,
    /// A list with a number or another list in it.
    OtherList,
    Unknown,
}

/// What a `let ... in`, a `foreach` or the like applies to.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub outer: Option<usize>,
    pub fields: HashMap<&'a str, Tokens<'a>>,
    /// The keyword of this or an outer scope, if its `def`s are only patterns for others.
    pub template: Option<Token<'a>>,
}

pub struct Mistake<'a> {
    /// The `def` that it is in.
    pub def: Option<&'a str>,
    pub at: Token<'a>,
    pub message: String,
}

impl Records<'_> {
    /// The number that a `def` gives for the parameter that its class calls `op` or `opcode`.
    pub fn literal_opcode(&self, def: &Record<'_>) -> Option<u32> {
        def.parents.iter().find_map(|parent| {
            let argument = match (self.classes.get(parent.class), &parent.arguments[..]) {
                (Some(class), given) => given.get(class.opcode?)?,
                (None, [only]) => only,
                (None, _) => return None,
            };
            let [number] = argument.tokens else { return None };
            number.number()
        })
    }

    /// What is wrong with giving a class these arguments, if anything.
    pub(super) fn misuse(&self, Parent { class, arguments }: &Parent<'_>) -> Option<String> {
        let Some(Record { parameters, .. }) = self.classes.get(class) else {
            return Some(format!("no class `{class}` is defined above"));
        };
        if arguments.iter().any(|it| it.name.is_some()) {
            return None;
        }
        let wrong = parameters.iter().zip(arguments).find_map(|(parameter, argument)| {
            let expected = match (parameter.shape, argument.shape) {
                (Shape::Unknown, _) | (_, Shape::Unknown) => return None,
                (Shape::OtherList, Shape::Records) => return None,
                (expected, found) if expected == found => return None,
                (Shape::Number, _) => "a number",
                (Shape::Text, _) => "a string",
                (Shape::Records, _) => "a list of records",
                (Shape::OtherList, _) => "a list",
            };
            Some(format!("`{}` of `{class}` must be {expected}", parameter.name))
        });
        wrong.or_else(|| match parameters.get(arguments.len()..) {
            None => Some(format!(
                "`{class}` takes {} arguments, not {}",
                parameters.len(),
                arguments.len()
            )),
            Some([next, ..]) if next.default.is_none() => {
                Some(format!("`{class}` needs its `{}`", next.name))
            }
            Some(_) => None,
        })
    }
}

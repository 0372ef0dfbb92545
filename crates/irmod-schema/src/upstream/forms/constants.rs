//! The named numbers of a file, each worked out when it is first needed.

use std::ops::Range;

use foldhash::HashMap;

use super::brackets::Tokens;
use super::expression::{Expression, Names};
use super::integer::{Arithmetic, Integer};
use super::problem::{Outcome, Problem};
use crate::upstream::tokens::Token;

/// A constant's place in [`Constants`].
pub(super) type ConstantId = usize;

#[derive(Clone)]
pub(super) enum Spelling<'a> {
    Expression(Tokens<'a>),
    /// An enumerator with no `=`, which is so many steps after one that has, or else after zero.
    Counted {
        from: Option<ConstantId>,
        steps: u32,
    },
    Unknown(Problem),
}

pub(super) struct Constant<'a> {
    pub name: Token<'a>,
    pub spelling: Spelling<'a>,
    /// The list that it is a member of.
    pub list: Option<usize>,
    /// Where it is among the preprocessed tokens of a C file.
    pub span: Range<usize>,
}

pub(super) struct Constants<'a> {
    arithmetic: Arithmetic,
    all: Vec<Constant<'a>>,
    values: Vec<Option<Outcome<Integer>>>,
    /// `None` marks a name that is defined twice.
    global: HashMap<&'a str, Option<ConstantId>>,
    members: HashMap<(usize, &'a str), ConstantId>,
    lists: HashMap<&'a str, usize>,
}

impl<'a> Constants<'a> {
    pub fn new(arithmetic: Arithmetic) -> Self {
        let (all, values, global, members, lists) = Default::default();
        Self { arithmetic, all, values, global, members, lists }
    }

    /// Adds one that is known only within its list, or as `List::name`.
    pub fn add_scoped(&mut self, constant: Constant<'a>) -> ConstantId {
        let id = self.all.len();
        if let Some(list) = constant.list {
            self.members.insert((list, constant.name.text), id);
        }
        self.all.push(constant);
        self.values.push(None);
        id
    }

    /// Adds one that is known everywhere.
    pub fn add_global(&mut self, constant: Constant<'a>) -> ConstantId {
        let id = self.all.len();
        self.global.entry(constant.name.text).and_modify(|it| *it = None).or_insert(Some(id));
        self.add_scoped(constant)
    }

    pub fn name_list(&mut self, name: &'a str, list: usize) {
        self.lists.insert(name, list);
    }

    /// How the next member of an enum is spelled if it has no `=`.
    pub fn after(&self, previous: Option<ConstantId>) -> Spelling<'a> {
        match previous.map(|id| &self.all[id].spelling) {
            None => Spelling::Counted { from: None, steps: 0 },
            Some(&Spelling::Counted { from, steps }) => {
                Spelling::Counted { from, steps: steps + 1 }
            }
            Some(_) => Spelling::Counted { from: previous, steps: 1 },
        }
    }

    pub fn get(&self, id: ConstantId) -> &Constant<'a> {
        &self.all[id]
    }

    /// Those with this name, in any list or none.
    pub fn named(&self, name: &str) -> Vec<ConstantId> {
        (0..self.all.len()).filter(|&id| self.all[id].name.text == name).collect()
    }

    pub fn in_list(&self, list: &str, name: &str) -> Option<ConstantId> {
        self.members.get(&(*self.lists.get(list)?, name)).copied()
    }

    /// Those that have been needed so far.
    pub fn used(&self) -> impl Iterator<Item = (ConstantId, &Constant<'a>)> {
        self.all.iter().enumerate().filter(|&(id, _)| self.values[id].is_some())
    }

    pub fn value(&mut self, id: ConstantId) -> Outcome<i128> {
        Ok(self.value_at_depth(id, 0)?.value)
    }

    /// The value of an expression that is in no list.
    pub fn evaluate(&mut self, tokens: &[Token<'a>], owner: Token<'a>) -> Outcome<i128> {
        let expression = Expression { tokens, owner, arithmetic: self.arithmetic };
        Ok(expression.evaluate(&mut Scope { constants: self, list: None }, 0)?.value)
    }

    fn value_at_depth(&mut self, id: ConstantId, depth: usize) -> Outcome<Integer> {
        if let Some(value) = &self.values[id] {
            return value.clone();
        }
        let (arithmetic, Constant { name, list, .. }) = (self.arithmetic, &self.all[id]);
        let (owner, list) = (*name, *list);
        let circular =
            Problem::new(owner, format_args!("{} is defined by itself", owner.described()));
        self.values[id] = Some(Err(circular));
        let value = match self.all[id].spelling.clone() {
            Spelling::Expression(tokens) => Expression { tokens, owner, arithmetic }
                .evaluate(&mut Scope { constants: self, list }, depth),
            Spelling::Counted { from: None, steps } => Ok(Integer::plain(steps, arithmetic)),
            Spelling::Counted { from: Some(from), steps } => self
                .value_at_depth(from, depth)
                .map(|from| Integer::plain(from.value.saturating_add(steps.into()), arithmetic)),
            Spelling::Unknown(problem) => Err(problem),
        };
        self.values[id] = Some(value.clone());
        value
    }
}

/// The names that can be used in one list, or outside any.
struct Scope<'c, 'a> {
    constants: &'c mut Constants<'a>,
    list: Option<usize>,
}

impl<'a> Names<'a> for Scope<'_, 'a> {
    fn value(&mut self, scope: Option<&'a str>, name: Token<'a>, depth: usize) -> Outcome<Integer> {
        let constants = &mut *self.constants;
        let list = match scope {
            // Only C lets a member name another with no path.
            None if constants.arithmetic == Arithmetic::Exact => None,
            None | Some("Self") => self.list,
            Some(scope) => constants.lists.get(scope).copied(),
        };
        let member = list.and_then(|list| constants.members.get(&(list, name.text)).copied());
        let described = name.described();
        match member.map(Some).or_else(|| constants.global.get(name.text).copied()) {
            Some(Some(id)) => constants.value_at_depth(id, depth),
            Some(None) => {
                Err(Problem::new(name, format_args!("{described} is defined more than once")))
            }
            None => Err(Problem::new(
                name,
                format_args!(
                    "{described} is not defined here: give its value with `-D NAME=VALUE`"
                ),
            )),
        }
    }
}

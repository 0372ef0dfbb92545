//! Enums, dictionaries and runs of constants: lists of names with numbers, in any language.

use std::ops::Range;

use irmod_core::schema::OperandDef;

use super::constants::{ConstantId, Constants, Spelling};
use super::listing::{Candidate, Entry, Listing, id_from};
use super::markers::{self, Role};
use super::pattern::Pattern;
use super::problem::{Outcome, Problem};
use crate::upstream::tokens::Token;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Enum,
    Dictionary,
    /// The `#define`s or the constants of a file, of which some may be ops.
    Loose,
}

#[derive(Clone)]
pub(super) struct List<'a> {
    pub form: Form,
    /// The first is what reports call it. A C enum may have a tag and a `typedef`.
    pub names: Vec<&'a str>,
    pub at: Token<'a>,
    pub members: Vec<Member<'a>>,
    /// Why its members are not known.
    pub problem: Option<Problem>,
    /// Where it is among the preprocessed tokens of a C file.
    pub span: Range<usize>,
    /// What was assumed in finding its members.
    pub assumed: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Member<'a> {
    pub name: &'a str,
    pub constant: ConstantId,
    pub operands: Vec<OperandDef>,
}

impl<'a> List<'a> {
    pub fn new(form: Form, names: Vec<&'a str>, at: Token<'a>) -> Self {
        let (members, assumed) = Default::default();
        Self { form, names, at, members, problem: None, span: 0..0, assumed }
    }

    /// One with no name goes by its first member.
    pub fn name(&self) -> &'a str {
        let first_member = self.members.first().map(|it| it.name);
        self.names.first().copied().or(first_member).unwrap_or_default()
    }

    fn is_wanted(&self, pattern: &Pattern) -> bool {
        let is_left_out = self.names.iter().any(|name| pattern.leaves_out(name));
        let mut names = self.names.iter().copied().chain([self.name()]);
        !is_left_out && names.any(|name| pattern.wants(name))
    }

    fn keeping(&self, keeps: impl Fn(&str) -> bool) -> Self {
        let mut list = self.clone();
        list.members.retain(|member| keeps(member.name));
        list
    }

    /// Its ops, with markers and aliases set apart.
    pub fn listing(&self, constants: &mut Constants<'a>) -> Outcome<Listing<'a>> {
        if let Some(problem) = &self.problem {
            return Err(problem.clone());
        }
        let mut numbered = Vec::new();
        for member in &self.members {
            let value = constants.value(member.constant)?;
            let definition = match constants.get(member.constant).spelling {
                Spelling::Expression(tokens) => tokens,
                _ => &[],
            };
            numbered.push(markers::Numbered {
                name: member.name,
                value,
                same_as: only_name(definition),
                is_computed: definition.iter().any(|it| it.is_word()),
                has_operands: !member.operands.is_empty(),
            });
        }
        let roles = match self.form {
            Form::Dictionary => vec![Role::Op; numbered.len()],
            Form::Enum | Form::Loose => {
                markers::roles(&numbered, self.name(), self.form == Form::Loose)
            }
        };

        let mut entries = Vec::new();
        for ((member, numbered), role) in self.members.iter().zip(&numbered).zip(&roles) {
            let at = constants.get(member.constant).name;
            let id = if *role == Role::Op { Some(id_from(numbered.value, at)?) } else { None };
            entries.push(Entry {
                id,
                operands: member.operands.clone(),
                ..Entry::new(member.name, at)
            });
        }
        let mut left_out = Vec::new();
        for (member, role) in self.members.iter().zip(&roles) {
            match *role {
                Role::Alias { of } => entries[of].aliases.push(member.name),
                Role::Marker => left_out.push(member.name),
                Role::Op => {}
            }
        }
        entries.retain(|entry| entry.id.is_some());
        let mut listing = Listing::new(self.name(), entries);
        listing.assumed = self.assumed.clone();
        listing.assumed.extend(markers::described(&left_out));
        Ok(listing)
    }
}

/// The name, if that is all that an expression is, as in `A`, `(A)` or `Op::A`.
fn only_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let is_only_path = tokens.iter().all(|it| it.is_word() || ["(", ")", ":"].contains(&it.text));
    let last_word = tokens.iter().rfind(|it| it.is_word());
    last_word.filter(|_| is_only_path).map(|it| it.text)
}

/// The lists that could be a file's table.
pub(super) fn candidates<'a>(lists: &[List<'a>], largest_other: usize) -> Vec<Candidate<'a>> {
    let is_loose = |list: &&List<'_>| list.form == Form::Loose;
    let sizes = lists.iter().filter(|it| !is_loose(it)).map(|list| list.members.len());
    let largest = sizes.max().unwrap_or(0).max(largest_other);
    // Nearly every file has a few loose constants beside its table.
    let is_candidate = |list: &&List<'_>| match list.form {
        Form::Loose => list.members.len() > largest.max(1),
        _ => !list.members.is_empty() || list.problem.is_some(),
    };
    let candidate = |list: &List<'a>| Candidate { name: list.name(), ops: list.members.len() };
    lists.iter().filter(is_candidate).map(candidate).collect()
}

/// The lists that the pattern names.
pub(super) fn named<'a>(lists: &[List<'a>], pattern: &Pattern) -> Outcome<Vec<List<'a>>> {
    let mut found: Vec<_> =
        lists.iter().filter(|it| !it.names.is_empty() && it.is_wanted(pattern)).collect();
    if found.iter().any(|it| it.form != Form::Loose) {
        let largest = found.iter().map(|it| it.members.len()).max().unwrap_or(0);
        found.retain(|it| it.form != Form::Loose || it.members.len() == largest);
    }
    if found.is_empty() {
        found.extend(lists.iter().find(|it| it.names.is_empty() && it.name() == pattern.text()));
    }
    merged(found.into_iter().map(|list| list.keeping(|name| !pattern.leaves_out(name))))
}

/// The members that the pattern names, by list.
pub(super) fn with_members_named<'a>(
    lists: &[List<'a>],
    pattern: &Pattern,
) -> Outcome<Vec<List<'a>>> {
    let narrowed = lists.iter().map(|list| list.keeping(|name| pattern.wants(name)));
    merged(narrowed.filter(|list| !list.members.is_empty()))
}

/// Each enum has numbers of its own, but dictionaries that are chosen together share theirs.
fn merged<'a>(lists: impl Iterator<Item = List<'a>>) -> Outcome<Vec<List<'a>>> {
    let mut merged: Vec<List<'a>> = Vec::new();
    let mut names = foldhash::HashSet::default();
    for list in lists {
        if !names.insert(list.name()) {
            let message =
                format!("`{}` is defined twice, so irmod cannot tell which is meant", list.name());
            return Err(Problem::new(list.at, message));
        }
        match merged.last_mut() {
            Some(last) if last.form == Form::Dictionary && list.form == Form::Dictionary => {
                last.members.extend(list.members);
                last.problem = last.problem.take().or(list.problem);
            }
            _ => merged.push(list),
        }
    }
    Ok(merged)
}

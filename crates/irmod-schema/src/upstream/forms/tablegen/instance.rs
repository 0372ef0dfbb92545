//! A `def` with all that it inherits.

use foldhash::HashMap;

use super::records::{Parent, Record, Records};
use crate::upstream::forms::files::Files;
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::Token;

pub(super) type Value<'a> = Vec<Token<'a>>;

/// One class that a `def` derives from, or the `def` itself.
pub(super) struct Layer<'r, 'a> {
    pub name: &'a str,
    /// `None` if it is in a file that was not found.
    pub record: Option<&'r Record<'a>>,
    /// By parameter, or for a class that was not found, by position.
    pub arguments: Vec<Value<'a>>,
    positions: HashMap<&'a str, usize>,
}

pub(super) struct Instance<'r, 'a> {
    records: &'r Records<'a>,
    /// Each after those that it derives from, so the `def` is last.
    pub layers: Vec<Layer<'r, 'a>>,
}

impl<'r, 'a> Instance<'r, 'a> {
    pub fn of(
        def: &'r Record<'a>,
        records: &'r Records<'a>,
        files: &mut Files<'a>,
    ) -> Outcome<Self> {
        let mut instance = Self { records, layers: Vec::new() };
        let layer = Layer {
            name: def.name.text,
            record: Some(def),
            arguments: Vec::new(),
            positions: HashMap::default(),
        };
        instance.add(layer, def.name, 0, files)?;
        Ok(instance)
    }

    fn add(
        &mut self,
        layer: Layer<'r, 'a>,
        at: Token<'a>,
        depth: usize,
        files: &mut Files<'a>,
    ) -> Outcome<()> {
        check_depth(depth, at)?;
        for parent in layer.record.iter().flat_map(|it| &it.parents) {
            let inherited = self.bind(parent, &layer, at, files)?;
            self.add(inherited, at, depth + 1, files)?;
        }
        self.layers.push(layer);
        Ok(())
    }

    /// Gives a class its arguments, which may name the parameters of `user`.
    fn bind(
        &self,
        parent: &Parent<'a>,
        user: &Layer<'r, 'a>,
        at: Token<'a>,
        files: &mut Files<'a>,
    ) -> Outcome<Layer<'r, 'a>> {
        let record = self.records.classes.get(parent.class);
        let parameters = record.map_or(&[][..], |it| &it.parameters);
        files.count_expanded(1 + parameters.len() + parent.arguments.len(), at)?;
        let positions = parameters.iter().map(|it| it.name).zip(0..).collect();
        let mut layer = Layer { name: parent.class, record, arguments: Vec::new(), positions };
        layer.arguments.resize(parameters.len().max(parent.arguments.len()), Vec::new());
        for (position, argument) in parent.arguments.iter().enumerate() {
            let named = argument.name.and_then(|name| layer.positions.get(name).copied());
            layer.arguments[named.unwrap_or(position)] =
                user.substitute(argument.tokens, at, files)?;
        }
        for (position, parameter) in parameters.iter().enumerate() {
            if let Some(default) =
                parameter.default.filter(|_| layer.arguments[position].is_empty())
            {
                layer.arguments[position] = layer.substitute(default, at, files)?;
            }
        }
        Ok(layer)
    }

    pub fn def(&self) -> &'r Record<'a> {
        self.layers.last().and_then(|it| it.record).expect("the def is last")
    }

    pub fn classes(&self) -> &[Layer<'r, 'a>] {
        &self.layers[..self.layers.len() - 1]
    }

    pub fn problem(&self) -> Option<Problem> {
        self.layers.iter().find_map(|it| it.record?.problem.clone())
    }

    /// The value of the first parameter that has one of these names, in any case, with `_` or without.
    pub fn parameter(&self, names: &[&str]) -> Option<&Value<'a>> {
        self.layers.iter().find_map(|layer| {
            let is_it = |name: &str| names.contains(&name.replace('_', "").to_lowercase().as_str());
            Some(&layer.arguments[layer.record?.parameters.iter().position(|it| is_it(it.name))?])
        })
    }

    /// The last value that is given to a field, or else the value of a `defvar`.
    pub fn field(&self, name: &str, files: &mut Files<'a>) -> Outcome<Option<Value<'a>>> {
        for layer in self.layers.iter().rev() {
            let Some(record) = layer.record else { continue };
            let scopes = std::iter::successors(record.scope, |&it| self.records.scopes[it].outer);
            let mut places = std::iter::once(&record.fields)
                .chain(scopes.map(|it| &self.records.scopes[it].fields));
            files.count_expanded(1, record.name)?;
            if let Some(value) = places.find_map(|fields| fields.get(name)) {
                return layer.substitute(value, self.def().name, files).map(Some);
            }
        }
        Ok(self.records.variables.get(name).map(|it| it.to_vec()))
    }
}

impl<'a> Layer<'_, 'a> {
    /// `tokens`, with each parameter's value in its place.
    fn substitute(
        &self,
        tokens: &[Token<'a>],
        at: Token<'a>,
        files: &mut Files<'a>,
    ) -> Outcome<Value<'a>> {
        let mut value = Vec::new();
        let mut previous = "";
        for token in tokens {
            // After these marks, a word is an operand's name, a field or an operator.
            let position =
                self.positions.get(token.text).filter(|_| !["$", ".", "!"].contains(&previous));
            let piece = position.map_or(std::slice::from_ref(token), |&it| &self.arguments[it]);
            files.count_expanded(piece.len(), at)?;
            value.extend(piece);
            previous = token.text;
        }
        Ok(value)
    }
}

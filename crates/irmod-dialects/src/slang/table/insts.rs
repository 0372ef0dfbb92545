//! The hierarchy of instructions in `slang-ir-insts.lua`.

use irmod_core::Result;
use irmod_core::limits;
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::{OperandDef, Quantifier, Source};

use super::lua::{self, Field, Value};

/// Each flag in order, and whether Slang's generator passes it down the hierarchy.
const FLAGS: [(&str, bool); 4] =
    [("global", true), ("hoistable", true), ("parent", true), ("use_other", false)];

/// The leaves of the hierarchy, each named by its path.
pub(super) fn ops(source: &Source, root: &[Field<'_>]) -> Result<Vec<Op>> {
    let mut walk = Walk { source, ops: Vec::new() };
    walk.children(root, "", [false; FLAGS.len()])?;
    Ok(walk.ops)
}

/// What an operand count alone says. A negative one stands for any number.
pub(super) fn unnamed_operands(count: i64) -> Option<Vec<OperandDef>> {
    let operand = |quantifier| OperandDef::new("", None, quantifier);
    match count {
        ..0 => Some(vec![operand(Quantifier::Variadic)]),
        0..=255 => Some(vec![operand(Quantifier::One); count as usize]),
        _ => None,
    }
}

struct Walk<'a> {
    source: &'a Source,
    ops: Vec<Op>,
}

impl Walk<'_> {
    fn children(&mut self, group: &[Field<'_>], prefix: &str, inherited: [bool; 4]) -> Result<()> {
        for item in lua::items(group) {
            let (entry, key, body) = self.entry(item)?;
            let name = format!("{prefix}{key}");
            limits::check_op_name(&name).map_err(|it| self.source.locate(entry.token.start, it))?;
            let own = FLAGS.map(|(flag, _)| lua::get(body, flag).map(is_true));
            if lua::items(body).next().is_some() {
                let passed =
                    std::array::from_fn(|i| inherited[i] || (FLAGS[i].1 && own[i] == Some(true)));
                self.children(body, &(name + "."), passed)?;
                continue;
            }
            let flags = (0..FLAGS.len()).filter(|&i| own[i].unwrap_or(inherited[i]));
            let struct_name = match lua::get(body, "struct_name") {
                Some(field) => self.string(field)?.to_owned(),
                None => pascal_case(key),
            };
            let traits = Traits {
                struct_name: Some(struct_name),
                flags: flags.map(|i| FLAGS[i].0.to_owned()).collect(),
                operands: self.operands(body)?,
                ..Traits::default()
            };
            self.ops.push(Op::new(name, None, entry.token.spot(), traits));
        }
        Ok(())
    }

    /// The parts of `{ name = { ... } }`.
    fn entry<'f, 'a>(
        &self,
        item: &'f Field<'a>,
    ) -> Result<(&'f Field<'a>, &'a str, &'f [Field<'a>])> {
        if let Value::Table(fields) = &item.value
            && let [entry @ Field { key: Some(key), value: Value::Table(body), .. }] = &fields[..]
        {
            return Ok((entry, key, body));
        }
        Err(self
            .source
            .error(item.token.start, "expected one instruction, as `{ name = { ... } }`"))
    }

    fn operands(&self, body: &[Field<'_>]) -> Result<Vec<OperandDef>> {
        if let Some(field) = lua::get(body, "operands") {
            let list = self.table(field)?;
            // One operand may be written without the list around it.
            if lua::items(list).next().is_some_and(|it| matches!(it.value, Value::String(_))) {
                return Ok(vec![self.operand(list)?]);
            }
            return lua::items(list).map(|item| self.operand(self.table(item)?)).collect();
        }
        let Some(field) = lua::get(body, "min_operands") else { return Ok(Vec::new()) };
        let operands = match field.value {
            Value::Number(count) => unnamed_operands(count),
            _ => None,
        };
        operands.ok_or_else(|| self.source.error(field.token.start, "expected a count up to 255"))
    }

    fn operand(&self, fields: &[Field<'_>]) -> Result<OperandDef> {
        let mut words = lua::items(fields).map(|item| self.string(item));
        let (name, kind) = (words.next().transpose()?, words.next().transpose()?);
        let quantifier = match ["variadic", "optional"].map(|key| lua::get(fields, key)) {
            [Some(field), _] if is_true(field) => Quantifier::Variadic,
            [_, Some(field)] if is_true(field) => Quantifier::Optional,
            _ => Quantifier::One,
        };
        Ok(OperandDef::new(name.unwrap_or_default(), kind.filter(|it| *it != "IRInst"), quantifier))
    }

    fn table<'f, 'a>(&self, field: &'f Field<'a>) -> Result<&'f [Field<'a>]> {
        match &field.value {
            Value::Table(fields) => Ok(fields),
            _ => Err(self.source.error(field.token.start, "expected a table")),
        }
    }

    fn string<'a>(&self, field: &Field<'a>) -> Result<&'a str> {
        match field.value {
            Value::String(text) => Ok(text),
            _ => Err(self.source.error(field.token.start, "expected a string")),
        }
    }
}

fn is_true(field: &Field<'_>) -> bool {
    !matches!(field.value, Value::Bool(false))
}

/// The struct name that Slang derives from a mnemonic.
fn pascal_case(name: &str) -> String {
    let mut result = String::with_capacity(name.len());
    let mut upper = true;
    for c in name.chars() {
        if c != '_' {
            result.push(if upper { c.to_ascii_uppercase() } else { c });
        }
        upper = c == '_';
    }
    result
}

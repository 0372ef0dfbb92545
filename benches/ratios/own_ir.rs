//! A dialect of one's own: generated types, the builder, and the text form.

use std::process::{Command, Stdio};

use irmod::{Encoding, Inst, InstId, Module, Operand, SymbolKind};
use serde::Serialize;
use tally_language::v3::ops::{self, Build, DIALECT, Decode, Node};

use crate::corpus::{Corpus, irmod_command};
use crate::formats::visit_all;
use crate::report::{Report, Target};

/// Each statement is ten instructions.
const STATEMENTS: u32 = 10;

/// What a compiler's author would write with serde.
#[derive(Serialize)]
enum Serde {
    Func { name: String, arity: u64, body: Vec<Serde> },
    If { condition: u32, body: Vec<Serde> },
    Call { callee: u32, arguments: Vec<u32> },
    Number(i64),
    Load(u64),
    Store(u64, u32),
    Add(u32, u32),
    Less(u32, u32),
    Scale(u32, i64),
    Print(u32, bool),
    Return(u32),
}

fn with_irmod(names: &[String]) -> Vec<u8> {
    let mut builder = DIALECT.builder();
    for name in names {
        let function = builder.at(None).func(2);
        builder.symbol(name, SymbolKind::Export, function);
        for statement in 0..STATEMENTS {
            let mut at = builder.at(function);
            let (variable, number) = (at.load(0), at.number(statement.into()));
            let sum = at.add(variable, number);
            let scaled = at.scale(sum, 3);
            at.store(1, scaled);
            let condition = at.less(sum, scaled);
            let region = at.if_(condition);
            let mut at = builder.at(region);
            let result = at.call(function, [sum, number]);
            at.print(result, true);
            at.return_(result);
        }
    }
    builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap()
}

fn with_enum(names: &[String]) -> Vec<u8> {
    let mut functions = Vec::new();
    for (name, function) in names.iter().zip((0..).step_by(1 + 10 * STATEMENTS as usize)) {
        let mut body = Vec::new();
        for statement in 0..STATEMENTS {
            let id = function + 1 + 10 * statement;
            body.push(Serde::Load(0));
            body.push(Serde::Number(statement.into()));
            body.push(Serde::Add(id, id + 1));
            body.push(Serde::Scale(id + 2, 3));
            body.push(Serde::Store(1, id + 3));
            body.push(Serde::Less(id + 2, id + 3));
            let call = Serde::Call { callee: function, arguments: vec![id + 2, id + 1] };
            let region = vec![call, Serde::Print(id + 7, true), Serde::Return(id + 7)];
            body.push(Serde::If { condition: id + 5, body: region });
        }
        functions.push(Serde::Func { name: name.clone(), arity: 2, body });
    }
    postcard::to_stdvec(&functions).unwrap()
}

/// Reads an instruction's op and operands, as `formats::visit` does.
#[inline]
fn visit(inst: Inst<'_, ops::Op>) -> u64 {
    let (op, id) = (inst.op(), |id: InstId| id.index() as u64);
    let operands = match inst.decode().unwrap() {
        Node::Add { lhs, rhs }
        | Node::Sub { lhs, rhs }
        | Node::Mul { lhs, rhs }
        | Node::Div { lhs, rhs }
        | Node::Rem { lhs, rhs }
        | Node::Pow { lhs, rhs }
        | Node::Less { lhs, rhs } => id(lhs) + id(rhs),
        Node::If { condition } | Node::ExitUnless { condition } => id(condition),
        Node::Call { callee, arguments } => id(callee) + arguments.map(id).sum::<u64>(),
        Node::Func { arity: number } | Node::Load { slot: number } => number,
        Node::Number { value } => value.cast_unsigned(),
        Node::Scale { value, factor } => id(value).wrapping_add_signed(factor),
        Node::Store { slot, value } => slot + id(value),
        Node::Print { value, newline } => id(value) + u64::from(newline),
        Node::Return { value } => id(value),
        Node::Text { text } => text.len() as u64,
        Node::Loop | Node::Unrecognized(_) => 0,
    };
    operands.wrapping_add(op as u64)
}

/// The same with no generated code: a jump on the op's index, and operands by position.
#[inline]
fn visit_untyped(inst: Inst<'_, irmod::Op<'_>>) -> Option<u64> {
    let (op, mut operands) = (inst.op().known()?.index(), inst.operands());
    let id = |operand: Operand<'_>| Some(operand.target()?.index() as u64);
    let sum = match op {
        0 | 2 | 6 | 9 | 11 | 13 | 17 => id(operands.next()?)? + id(operands.next()?)?,
        1 => operands.by_ref().map(id).sum::<Option<u64>>()?,
        3 | 5 | 14 => id(operands.next()?)?,
        4 | 7 | 10 => operands.next()?.literal()?,
        12 | 15 => id(operands.next()?)?.wrapping_add(operands.next()?.literal()?),
        16 => operands.next()?.literal()? + id(operands.next()?)?,
        18 => operands.next()?.bytes()?.len() as u64,
        _ => 0,
    };
    operands.next().is_none().then_some(sum.wrapping_add(op as u64))
}

pub fn measure(corpus: &Corpus, report: &mut Report) {
    const WALK: &str = "Match on each instruction through generated types";
    const BUILD: &str = "Build and write a module";
    for (input, functions) in [("303 instructions", 3), ("101,000 instructions", 1000)] {
        let names: Vec<_> = (0..functions).map(|index| format!("function{index}")).collect();
        let module = Module::from_bytes(with_irmod(&names)).unwrap();
        let typed = || {
            let view = DIALECT.load(&module).unwrap();
            view.instructions().unwrap().map(visit).fold(0, u64::wrapping_add)
        };
        let untyped = || {
            let view = module.load(DIALECT.table()).unwrap();
            let visit = |inst| visit_untyped(inst).unwrap();
            view.instructions().unwrap().map(visit).fold(0, u64::wrapping_add)
        };
        report.race([WALK, input, "the untyped view"], Target::AtMost(1.1), typed, untyped);
        let labels = [WALK, input, "the same, with no match on the op"];
        report.race(labels, Target::None, typed, || visit_all(&module, DIALECT.table()));
        let (ours, target) = (|| with_irmod(&names), Target::Faster(1.0));
        report.race([BUILD, input, "postcard, an enum"], target, ours, || with_enum(&names));
    }

    let libclc = corpus.libclc();
    let run = |mut command: Command, arguments: &[&str]| {
        command.args(arguments).arg(&libclc.files[0]).stdout(Stdio::null());
        command.status().is_ok_and(|status| status.success())
    };
    if run(Command::new("spirv-dis"), &[]) {
        let dump = || assert!(run(irmod_command(), &["dump"]));
        let labels = ["`irmod dump`", libclc.name, "spirv-dis"];
        report.race(labels, Target::Faster(3.0), dump, || run(Command::new("spirv-dis"), &[]));
    }
}

//! Changing a module through the builder.

use irmod::module::Binding;
use irmod::{Builder, Encoding, InstId, Module, Schema, SymbolKind};
use proptest::prelude::*;

use crate::support::forest::{Forest, SCHEMA, Value, forests};
use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(64))]
    #[test]
    fn an_old_reader_edits_a_known_op_and_the_unknown_ones_stay_whole(mut forest in forests(40)) {
        let old = Schema::parse("dialect = 'forest'\n[ops]\nop1 = {}").unwrap();
        let module = Module::from_bytes(forest.build(false).to_bytes(Encoding::Plain)?)?;
        let (view, mut builder) = (module.load(old.latest())?, module.edit(old.latest())?);
        for inst in view.instructions()?.filter(|inst| inst.op().known().is_some()) {
            builder.inst(inst.id()).operand(99);
            forest.nodes[inst.id().index()].operands.push(Value::Literal(99));
        }
        let saved = builder.finish()?.to_bytes(Encoding::Plain)?;
        assert!(saved == forest.build(false).to_bytes(Encoding::Plain)?);
    }
}

/// `op0 { op1, op2 { op3 } }, op4`, where the last refers to `op3`, which has a symbol.
fn sample() -> (Builder<'static>, [InstId; 5]) {
    let mut builder = Builder::new(SCHEMA.latest());
    let mut ids = Vec::<InstId>::new();
    for (index, parent) in [None, Some(0), Some(0), Some(2), None].into_iter().enumerate() {
        let op = SCHEMA.latest().op(&format!("op{index}")).unwrap();
        ids.push(builder.push(parent.map(|parent: usize| ids[parent]), op).id());
    }
    builder.inst(ids[4]).operand(ids[3]);
    builder.symbol("inner", SymbolKind::Local, ids[3]);
    (builder, ids.try_into().unwrap())
}

fn outline(builder: Builder<'_>) -> String {
    let forest = Forest::of(&builder.finish().unwrap()).unwrap();
    let lines = forest
        .nodes
        .iter()
        .map(|node| format!("{}{}{:?}", ">".repeat(node.depth), node.op, node.operands));
    format!(
        "{} {:?}",
        lines.collect::<Vec<_>>().join(" ").replace("[]", ""),
        forest.symbols.first().map(|it| it.2)
    )
}

#[test]
fn references_and_symbols_follow_instructions_that_move() {
    let (mut builder, ids) = sample();
    builder.move_before(ids[2], ids[0]);
    builder.move_into(ids[4], ids[1]);
    builder.insert_before(ids[3], SCHEMA.latest().op("op9").unwrap());
    assert_eq!(outline(builder), "op2 >op9 >op3 op0 >op1 >>op4[Ref(2)] Some(2)");
}

#[test]
fn removal_takes_descendants_and_symbols_but_not_what_is_in_use() {
    let (mut builder, ids) = sample();
    builder.remove(ids[2]);
    assert_eq!(
        builder.finish().unwrap_err().message(),
        "%4 (`op4`) refers to %3, which is not in the module"
    );

    let (mut builder, ids) = sample();
    builder.remove(ids[2]);
    builder.remove(ids[2]);
    builder.inst(ids[4]).set_operand(0, ids[1]);
    assert_eq!(outline(builder), "op0 >op1 op4[Ref(1)] None");

    let (mut builder, ids) = sample();
    builder.replace_uses(|id| if id == ids[3] { ids[1] } else { id });
    builder.remove(ids[2]);
    assert_eq!(outline(builder), "op0 >op1 op4[Ref(1)] Some(1)");
}

#[test]
#[should_panic = "cannot move inside itself"]
fn an_instruction_cannot_move_inside_itself() {
    let (mut builder, ids) = sample();
    builder.move_into(ids[0], ids[3]);
}

#[test]
fn an_attachment_that_depends_on_the_instructions_blocks_an_edit() {
    let (mut builder, ids) = sample();
    builder.attach("signature", Binding::Instructions, *b"signed");
    let module =
        Module::from_bytes(builder.finish().unwrap().to_bytes(Encoding::Compressed).unwrap())
            .unwrap();
    let edit = || module.edit(SCHEMA.latest()).unwrap();
    assert_eq!(edit().finish().unwrap().digest().unwrap(), module.digest().unwrap());

    let (mut refused, mut allowed) = (edit(), edit());
    refused.remove(ids[1]);
    assert!(
        refused.finish().unwrap_err().message().contains("attachment \"signature\" depends on")
    );
    allowed.remove(ids[1]);
    allowed.detach("signature");
    assert_eq!(allowed.finish().unwrap().len(), 4);
}

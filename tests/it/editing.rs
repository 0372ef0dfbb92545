//! Changing a module through the builder.

use irmod::module::Binding;
use irmod::store::Select;
use irmod::{Builder, Encoding, InstId, Module, Schema, Store, SymbolKind};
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

#[test]
fn another_modules_id_is_refused_wherever_it_is_given() {
    let (other, from_builder) = sample();
    let other = other.finish().unwrap();
    let view = other.load(SCHEMA.latest()).unwrap();
    let last = view.instructions().unwrap().last().unwrap();
    let strays = [
        from_builder[1],
        other.id_at(1).unwrap(),
        last.id(),
        last.operand(0).unwrap().target().unwrap(),
        other.symbol("inner").unwrap().unwrap().target,
    ];
    let references: [fn(&mut Builder<'_>, InstId, InstId); 4] = [
        |builder, own, stray| _ = builder.inst(own).operand(stray),
        |builder, own, stray| _ = builder.inst(own).set_operand(0, stray),
        |builder, own, stray| _ = builder.inst(own).ty(stray),
        |builder, _, stray| builder.replace_uses(|_| stray),
    ];
    let changes: [fn(&mut Builder<'_>, InstId, InstId); 5] = [
        |builder, _, stray| _ = builder.inst(stray),
        |builder, _, stray| builder.remove(stray),
        |builder, own, stray| builder.move_into(own, stray),
        |builder, own, stray| builder.move_before(stray, own),
        |builder, _, stray| builder.symbol("name", SymbolKind::Local, stray),
    ];
    for stray in strays {
        for refer in references {
            let (mut builder, ids) = sample();
            refer(&mut builder, ids[4], stray);
            assert!(builder.finish().unwrap_err().message().contains("of another module"));
        }
        for change in changes {
            let attempt = || {
                let (mut builder, ids) = sample();
                change(&mut builder, ids[0], stray);
            };
            assert!(std::panic::catch_unwind(attempt).is_err());
        }
    }
}

#[test]
fn ids_are_good_in_an_edit_of_the_same_file_or_of_what_was_built_in_order() {
    let (builder, ids) = sample();
    let built = builder.finish().unwrap();
    let mut edit = built.edit(SCHEMA.latest()).unwrap();
    edit.inst(ids[0]).operand(ids[1]);
    edit.finish().unwrap();

    let bytes = built.to_bytes(Encoding::Plain).unwrap();
    let [first, second] = [0, 1].map(|_| Module::from_bytes(bytes.clone()).unwrap());
    let mut edit = second.edit(SCHEMA.latest()).unwrap();
    edit.inst(first.id_at(0).unwrap()).operand(first.id_at(1)).operand(ids[1]);
    edit.finish().unwrap();

    let mut edit = built.edit(SCHEMA.latest()).unwrap();
    edit.inst(ids[0]).operand(first.id_at(1));
    edit.finish().unwrap();
}

#[test]
fn ids_are_good_in_an_edit_of_any_copy_of_the_module() {
    let (builder, ids) = sample();
    let built = builder.finish().unwrap();
    let reread =
        |module: &Module, form| Module::from_bytes(module.to_bytes(form).unwrap()).unwrap();
    let plain = reread(&built, Encoding::Plain);
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder).unwrap();
    store.put("a", &plain).unwrap();
    let copies = [
        ("built", built.clone()),
        ("plain", plain.clone()),
        ("compressed", reread(&built, Encoding::Compressed)),
        ("plain, then compressed", reread(&plain, Encoding::Compressed)),
        ("stored", store.get("a", Select::Latest).unwrap()),
    ];
    for (name, copy) in &copies {
        let from_copies = copies.iter().map(|(name, other)| (*name, other.id_at(1).unwrap()));
        for (source, id) in from_copies.chain([("builder", ids[1])]) {
            let mut edit = copy.edit(SCHEMA.latest()).unwrap();
            edit.inst(ids[0]).operand(id);
            let edited =
                edit.finish().unwrap_or_else(|error| panic!("{source} in {name}: {error}"));
            assert_eq!(Forest::of(&edited).unwrap().nodes[0].operands, [Value::Ref(1)]);
        }
    }
}

#[test]
fn ids_outlast_edits_that_move_nothing() {
    let (builder, ids) = sample();
    let mut module = builder.finish().unwrap();
    let mut added = ids[1];
    for _ in 0..3 {
        let mut edit = module.edit(SCHEMA.latest()).unwrap();
        edit.inst(ids[0]).operand(added);
        added = edit.push(None, SCHEMA.latest().op("op0").unwrap()).id();
        module = edit.finish().unwrap();
    }

    let mut edit = module.edit(SCHEMA.latest()).unwrap();
    edit.insert_before(ids[0], SCHEMA.latest().op("op0").unwrap());
    let mut edit = edit.finish().unwrap().edit(SCHEMA.latest()).unwrap();
    edit.push(None, SCHEMA.latest().op("op0").unwrap()).operand(ids[0]);
    assert!(edit.finish().unwrap_err().message().contains("of another module"));
}

#[test]
fn another_dialects_op_is_refused_even_with_a_name_that_both_have() {
    let other = Schema::parse("dialect = 'other'\n[ops]\nop0 = {}").unwrap();
    let (mut builder, _) = sample();
    builder.push(None, other.latest().op("op0").unwrap());
    let message = "`op0` is an op of other, and this module is forest";
    assert_eq!(builder.finish().unwrap_err().message(), message);
}

#[test]
fn an_edit_that_may_have_outgrown_its_release_no_longer_names_it() {
    let schema = Schema::parse(
        "dialect = 'vm'
         ops = { stop = {}, show = { operands = ['width: int?'] } }
         [[release]]
         name = '1'
         ops = { stop = {}, show = {} }",
    )
    .unwrap();
    let release_after_adding = |op| {
        let module = irmod::text::parse(".dialect vm\n.release 1\nstop", &schema).unwrap();
        let mut builder = module.edit(schema.latest()).unwrap();
        builder.push(None, schema.latest().op(op).unwrap());
        builder.finish().unwrap().header().release.clone()
    };
    assert_eq!(release_after_adding("stop").as_deref(), Some("1"));
    assert_eq!(release_after_adding("show"), None);
}

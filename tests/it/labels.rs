//! Labels that are bound later, and the kind `label`.

use std::sync::LazyLock;

use irmod::{Builder, InstId, Migrator, Module, Schema, text};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let schema = "dialect = 'vm'
        ops.go.operands = ['x: label']
        ops.table.operands = ['x', 'cases: label*']
        ops.first = {}
        ops.second = {}
        migrate_from.1.both = 'hook'
        migrate_from.1.hop.to = 'go'
        [[release]]
        name = '1'
        ops = { hop.operands = ['x'], table.operands = ['x', 'cases*'], both = {} }";
    Schema::parse(
        &irmod::compat::table::release(&Schema::parse(schema).unwrap(), "2", &Default::default())
            .unwrap(),
    )
    .unwrap()
});

fn module(lines: &str) -> Module {
    text::parse(format!(".dialect vm\n{lines}"), &SCHEMA).unwrap()
}

#[track_caller]
fn assert_is(built: &Module, lines: &str) {
    let text = |module| text::Printer::new(module, SCHEMA.latest()).unwrap().to_text().unwrap();
    assert_eq!(text(built), text(&module(lines)));
}

fn builder() -> Builder<'static> {
    Builder::new(SCHEMA.latest())
}

fn push(builder: &mut Builder<'_>, op: &str, operands: &[InstId]) -> InstId {
    builder.push(None, SCHEMA.latest().op(op).unwrap()).operands(operands.iter().copied()).id()
}

fn split(builder: &mut Builder<'_>, id: InstId) -> irmod::Result<()> {
    let ops = builder.table();
    builder.replace(id, |new| {
        new.push(ops.op("first")?);
        new.push(ops.op("second")?);
        Ok(())
    })
}

#[test]
fn a_label_is_used_before_and_after_it_is_bound() {
    let mut builder = builder();
    let [top, end, _unused] = [(); 3].map(|()| builder.label());
    builder.bind_next(top);
    let table = push(&mut builder, "table", &[end, top, end]);
    builder.inst(table).ty(end);
    let last = push(&mut builder, "first", &[]);
    builder.bind(end, last);
    let back = push(&mut builder, "go", &[top]);
    builder.move_before(back, last);
    assert_is(&builder.finish().unwrap(), "%t = table %e, %t, %e : %e\ngo %t\n%e = first");
}

#[test]
fn a_label_with_no_instruction_is_an_error_that_names_its_user() {
    let error = |bind: fn(&mut Builder<'_>, InstId)| {
        let mut builder = builder();
        let label = builder.label();
        push(&mut builder, "go", &[label]);
        bind(&mut builder, label);
        builder.finish().unwrap_err().to_string()
    };
    assert_eq!(error(|_, _| {}), "%0 (`go`) refers to label 0, which was never bound");
    assert!(error(|builder, label| builder.bind_next(label)).ends_with("and none followed"));
    let removed = error(|builder, label| {
        builder.bind_next(label);
        let target = push(builder, "first", &[]);
        builder.remove(target);
    });
    assert_eq!(removed, "%0 (`go`) refers to %1, which is not in the module");
}

#[test]
fn a_label_of_another_builder_is_refused() {
    let (mut own, mut other) = (builder(), builder());
    let [label, stray] = [own.label(), other.label()];
    own.bind_next(label);
    push(&mut own, "go", &[stray]);
    assert!(own.finish().unwrap_err().message().ends_with("of another module or builder"));
}

#[test]
#[should_panic = "label 0 is bound twice"]
fn a_label_is_bound_once() {
    let mut builder = builder();
    let label = builder.label();
    builder.bind_next(label);
    builder.bind_next(label);
}

#[test]
#[should_panic = "label 0 can only be an operand or a type"]
fn a_label_is_no_parent() {
    let mut builder = builder();
    let label = builder.label();
    builder.push(label, &SCHEMA.latest().ops()[0]);
}

#[test]
fn a_label_follows_its_instruction_when_uses_are_replaced() {
    let mut builder = builder();
    let [bound, later] = [builder.label(), builder.label()];
    push(&mut builder, "table", &[bound, later]);
    let [old, new] = ["first", "second"].map(|op| push(&mut builder, op, &[]));
    builder.bind(bound, old);
    builder.replace_uses(|id| [id, new, new][id.index()]);
    builder.bind(later, old);
    assert_is(&builder.finish().unwrap(), "table %b, %a\n%a = first\n%b = second");
}

#[test]
fn the_kind_label_declares_a_jump_with_or_without_a_call() {
    for has_call in [false, true] {
        let mut builder = builder();
        if has_call {
            builder.declare_jumps(&[]).unwrap();
        }
        let label = builder.label();
        push(&mut builder, "table", &[label, label, label]);
        let target = push(&mut builder, "go", &[label]);
        builder.bind(label, target);
        split(&mut builder, target).unwrap();
        assert_is(&builder.finish().unwrap(), "table %b, %a, %a\n%a = first\n%b = second");
    }
}

#[test]
fn a_signature_declares_its_own_jumps() {
    let ops = ".op first\n.op second\n.op If [signature \"test:Value,to:option<label>\"]";
    let old = module(&format!("{ops}\nIf %a, %a\n%a = first"));
    let mut builder = old.edit(SCHEMA.latest()).unwrap();
    split(&mut builder, old.id_at(1).unwrap()).unwrap();
    assert_is(&builder.finish().unwrap(), &format!("{ops}\nIf %b, %a\n%a = first\n%b = second"));
}

#[test]
fn a_label_in_one_release_is_a_jump_in_those_before_it() {
    let migrator =
        Migrator::new(&SCHEMA).up("1", "both", |inst, builder| split(builder, inst.id()));
    let old = module(".release 1\nhop %x\ntable %x, %x\n%x = both");
    let new = migrator.unwrap().migrate(&old, "2").unwrap();
    assert_is(&new, "go %a\ntable %b, %a\n%a = first\n%b = second");
}

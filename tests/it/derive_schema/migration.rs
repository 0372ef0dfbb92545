//! Derived modules under their schema: the commands, steps that are written by hand, and hooks.

use std::fs;

use irmod::{Builder, Inst, Label, Loader, Migrator, Op, Schema, Strictness};
use irmod::{from_bytes, from_module, to_bytes, to_module};
use snapbox::str;

use super::Project;

/// A root, and the instructions of one release.
macro_rules! release {
    ($name:ident $(, version = $version:literal)? { $($variants:tt)* }) => {
        mod $name {
            use irmod::Label;

            #[derive(irmod::Ir, Debug, PartialEq)]
            #[irmod(dialect = "py" $(, version = $version)?)]
            pub struct Code {
                #[irmod(labelled)]
                pub instructions: Vec<Instruction>,
                pub handlers: Vec<Label>,
            }

            #[derive(irmod::Ir, Debug, PartialEq)]
            pub enum Instruction {
                Jump(Label),
                $($variants)*
            }
        }
    };
}

release!(first { Load { slot: u8 }, Increment });
release!(second {
    #[irmod(was = "Load")]
    Fetch { #[irmod(was = "slot")] index: u32 },
    Increment,
    Add,
});
release!(third, version = 1 { Fetch { index: u32, is_checked: bool }, Push(i32), Add });

fn first_code() -> first::Code {
    use first::Instruction::*;
    let instructions = vec![Load { slot: 7 }, Increment, Jump(Label(1)), Jump(Label(4))];
    first::Code { instructions, handlers: vec![Label(1), Label(2)] }
}

fn second_code(index: u32) -> second::Code {
    use second::Instruction::*;
    let instructions = vec![Fetch { index }, Increment, Jump(Label(1)), Jump(Label(4))];
    second::Code { instructions, handlers: vec![Label(1), Label(2)] }
}

fn third_code() -> third::Code {
    use third::Instruction::*;
    let fetch = Fetch { index: 7, is_checked: true };
    let instructions = vec![fetch, Push(1), Add, Jump(Label(1)), Jump(Label(5))];
    third::Code { instructions, handlers: vec![Label(1), Label(3)] }
}

fn two_releases() -> Project {
    let project = Project::of::<first::Code>();
    project.release::<second::Code>("2");
    fs::write(project.path("1.irm"), to_bytes(&first_code()).unwrap()).unwrap();
    fs::write(project.path("2.irm"), to_bytes(&second_code(7)).unwrap()).unwrap();
    fs::write(project.path("wide.irm"), to_bytes(&second_code(256)).unwrap()).unwrap();
    project
}

fn three_releases() -> Project {
    let project = two_releases();
    project.update::<third::Code>().unwrap();
    let steps = "[migrate_from.2]
        'Instruction.Fetch' = { defaults = { is_checked = true } }
        'Instruction.Increment' = 'hook'\n";
    project.edit(|text| text + steps);
    project.release::<third::Code>("3");
    project
}

fn expand_increment(inst: Inst<'_, Op<'_>>, builder: &mut Builder<'_>) -> irmod::Result<()> {
    let ops = builder.table();
    builder.replace(inst.id(), |new| {
        new.push(ops.op("Instruction.Push")?).operand(1);
        new.push(ops.op("Instruction.Add")?);
        Ok(())
    })
}

#[test]
fn the_command_migrates_up_and_down_to_what_the_types_write() {
    let project = two_releases();
    let bytes = |name| fs::read(project.path(name)).unwrap();
    project.run("--schema ops.toml migrate 1.irm --to py@2 -o up.irm").success();
    assert!(bytes("up.irm") == bytes("2.irm"));
    project.run("--schema ops.toml migrate 2.irm --to py@1 -o down.irm").success();
    assert_eq!(from_bytes::<first::Code>(&bytes("down.irm")).unwrap(), first_code());

    let refusal = project.run("--schema ops.toml migrate wide.irm --to py@1 -o lost.irm").code(1);
    refusal.stderr_eq("...\n  `Instruction.Load` has the number 256 as `slot: u8`[..]\n");
}

#[test]
fn the_commands_know_an_op_by_its_name_and_signature() {
    let project = three_releases();
    let run = |arguments: &str| project.run(&format!("--schema ops.toml {arguments}"));
    run("check 1.irm --against py@1").success();
    run("check 2.irm --against py@2").success();
    run("check 1.irm --against py@2").stdout_eq("migrate [..] (oldest release: 1)\n...\n");
    run("check 2.irm --against py@3").code(1).stdout_eq(str![[r#"
rejected     2.irm (oldest release: 2)

Causes:
  [version] module version 0 is outside the 1 to 1 of py@3; only in 1 to 2
  [missing-op] op `Instruction.Increment` is not in py@3; only in 1 to 2
  [operands] op `Instruction.Fetch` has the fields (index:u32), and the reader's has (index:u32,is_checked:bool); only in 2

py@3 accepts 0 of 1 module
the oldest release that accepts it is py@2

"#]]);
    run("info 2.irm").success().stdout_eq(str![[r#"
...
  read as         py@3
  instructions    7
  unrecognized    2

      count     id  op
          2      -  Instruction.Jump(0:label)
          2      -  list
          1      -  Code(instructions:[Instruction],handlers:[label])
          1      -  Instruction.Fetch(index:u32)  [unrecognized; first in 2]
          1      -  Instruction.Increment  [unrecognized; first in 1]

"#]]);

    for module in ["1.irm", "2.irm"] {
        let dump = run(&format!("dump {module}")).success();
        fs::write(project.path("dump.txt"), &dump.get_output().stdout).unwrap();
        run("pack dump.txt -o packed.irm").success();
        let [packed, original] =
            ["packed.irm", module].map(|it| fs::read(project.path(it)).unwrap());
        assert!(packed == original);
    }
}

#[test]
fn steps_and_hooks_lead_across_a_version_and_keep_labels_right() {
    let schema = three_releases().schema();
    let old = to_module(&first_code()).unwrap();
    assert!(from_module::<third::Code>(&old).is_err());
    let lacking = Migrator::new(&schema).migrate(&old, "3").unwrap_err();
    assert!(lacking.message().contains("needs the Rust hook"), "{lacking}");

    let migrator =
        Migrator::new(&schema).up("2", "Instruction.Increment", expand_increment).unwrap();
    let migrated = migrator.migrate(&old, "3").unwrap();
    assert_eq!(migrated.digest().unwrap(), to_module(&third_code()).unwrap().digest().unwrap());

    let loader = Loader::with_hooks(migrator, "3").unwrap().strictness(Strictness::Strict);
    let view = loader.load(&old).unwrap();
    assert_eq!(from_module::<third::Code>(view.module()).unwrap(), third_code());
}

#[test]
fn a_hook_cannot_put_several_values_in_one_field() {
    #[derive(irmod::Ir)]
    #[irmod(dialect = "py")]
    struct Old(first::Instruction);

    #[derive(irmod::Ir)]
    #[irmod(dialect = "py", was = "Old", version = 1)]
    struct New(third::Instruction);

    let project = Project::of::<Old>();
    project.edit(|text| text + "[migrate_from.1]\n'Instruction.Increment' = 'hook'\n");
    project.update::<New>().unwrap();
    let schema = project.schema();
    let migrator =
        Migrator::new(&schema).up("1", "Instruction.Increment", expand_increment).unwrap();
    let old = to_module(&Old(first::Instruction::Increment)).unwrap();
    let error = migrator.migrate(&old, "latest").unwrap_err();
    assert!(error.message().contains("none of its fields holds"), "{error}");
}

#[test]
fn the_ops_of_a_schema_written_by_hand_are_not_mixed_up_with_derived_ones() {
    #[derive(irmod::Ir, Debug)]
    #[irmod(dialect = "py")]
    struct Range {
        #[irmod(default)]
        start: u32,
    }

    let schema = Schema::parse("dialect = 'py'\nops.Range = { operands = ['end: u32'] }").unwrap();
    let mut builder = Builder::new(schema.latest());
    builder.push(None, schema.latest().op("Range").unwrap()).operand(9);
    assert!(from_module::<Range>(&builder.finish().unwrap()).is_err());

    let derived = to_module(&Range { start: 9 }).unwrap();
    assert_eq!(derived.load(schema.latest()).unwrap().unrecognized().count(), 1);
}

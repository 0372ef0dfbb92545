//! Keeping the file, and the history in it.

use std::{env, fs};

use snapbox::cmd::Command;
use snapbox::{assert_data_eq, str};

use super::Project;

mod first {
    #[derive(irmod::Ir)]
    #[irmod(dialect = "py")]
    pub struct Code {
        pub instructions: Vec<Instruction>,
        pub lines: Vec<irmod::Location>,
    }

    #[derive(irmod::Ir)]
    pub enum Instruction {
        Load { slot: u16 },
        Call { packed: u32 },
        Stop,
    }
}

/// A root with other instructions, or with other attributes.
macro_rules! later {
    ($name:ident, $root:ident($($attribute:tt)*), $($items:item)*) => {
        mod $name {
            #[derive(irmod::Ir)]
            #[irmod($($attribute)*)]
            pub struct $root {
                instructions: Vec<Instruction>,
                lines: Vec<irmod::Location>,
            }
            $($items)*
        }
    };
}

later!(second, Code(dialect = "py"),
    #[derive(irmod::Ir)]
    #[irmod(from = Old)]
    enum Instruction {
        Load { #[irmod(was = "slot")] index: u32 },
        Call { count: u8 },
        #[irmod(was = "Stop")]
        Return,
    }
    #[derive(irmod::Ir)]
    enum Old { Call { packed: u32 } }
    impl From<Old> for Instruction {
        fn from(Old::Call { packed }: Old) -> Self {
            Self::Call { count: packed as u8 }
        }
    }
);
later!(
    forgetful,
    Code(dialect = "py"),
    #[derive(irmod::Ir)]
    enum Instruction {
        Load {
            #[irmod(was = "slot")]
            index: u32,
        },
        Call {
            count: u8,
        },
        #[irmod(was = "Stop")]
        Return,
    }
);
later!(
    reusing,
    Code(dialect = "py"),
    #[derive(irmod::Ir)]
    enum Instruction {
        Load { index: u32 },
        Call { count: u8 },
        Return,
        Stop,
    }
);
later!(
    raised,
    Code(dialect = "py", version = 1),
    #[derive(irmod::Ir)]
    enum Instruction {
        Load { slot: u64 },
    }
);
later!(renamed_root, Program(dialect = "py"), use super::first::Instruction;);
later!(root_that_was, Program(dialect = "py", was = "Code"), use super::first::Instruction;);
later!(other_dialect, Code(dialect = "rb"), use super::first::Instruction;);
later!(
    namesakes,
    Code(dialect = "py"),
    #[derive(irmod::Ir)]
    enum Instruction {
        Old(super::first::Instruction),
    }
);

const DIFF: &str = "diff ops.toml@released ops.toml";

#[track_caller]
fn assert_fails(result: irmod::Result<()>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn the_file_follows_the_types_and_keeps_what_was_written_by_hand() {
    let project = Project::new();
    project.update::<first::Code>().unwrap();
    project.run("schema lint ops.toml").success();
    project.edit(|text| text.replace("Stop\" = {}", "Stop\" = { doc = 'Ends.' } # The last."));
    project.run("schema release ops.toml 1").success();

    project.update::<second::Code>().unwrap();
    assert_data_eq!(
        project.text(),
        str![[r##"
# `assert_in_step` keeps this file in step with the Rust types. Commit it.
derived = true
dialect = "py"
module_versions = [0, 0]

[ops]
Code = { operands = ["instructions: [Instruction]", "lines: [Location]"], flags = ["root"] }
"Instruction.Load" = { operands = ["index: u32"] }
"Instruction.Call" = { operands = ["count: u8"] }
Location = { operands = ["line: u32", "column: u32"] }
"Location[]" = { operands = ["line: [u32]", "column: [u32]"] }
list = { operands = ["items: any*"] }
"Instruction.Return" = { doc = 'Ends.', was = ["Instruction.Stop"] } # The last.

[[release]]
name = "1"
kinds = ["[Instruction]", "[Location]", "[u32]", "u16", "u32"]
frozen = "d66fb2593d3a83b3"
module_versions = [0, 0]

[release.ops]
Code = { flags = ["root"], operands = ["instructions: [Instruction]", "lines: [Location]"] }
"Instruction.Load" = { operands = ["slot: u16"] }
"Instruction.Call" = { operands = ["packed: u32"] }
"Instruction.Stop" = {}
Location = { operands = ["line: u32", "column: u32"] }
"Location[]" = { operands = ["line: [u32]", "column: [u32]"] }
list = { operands = ["items: any*"] }

[migrate_from.1]
"Instruction.Load" = { from = { index = "slot" } } # generated ecb2
"Instruction.Call" = "hook" # generated a0eb
"Instruction.Stop" = { to = "Instruction.Return" } # generated b87e

"##]]
    );
    project.run(DIFF).success();
    project.run("schema lint ops.toml").success();
    project.run("schema release ops.toml 2").success();
    project.verify::<second::Code>().unwrap();
}

#[test]
fn a_change_that_is_undone_leaves_no_trace() {
    let project = Project::of::<first::Code>();
    project.update::<second::Code>().unwrap();
    project.update::<first::Code>().unwrap();
    assert!(!project.text().contains("migrate_from"));
    assert_eq!(project.schema().latest().release(), "1");
}

#[test]
fn a_break_takes_its_step_away_unless_that_was_edited() {
    let project = Project::of::<first::Code>();
    project.update::<second::Code>().unwrap();
    assert_data_eq!(
        project.update::<forgetful::Code>().unwrap_err().message(),
        str![[r#"
`Code` no longer reads all released modules:
  py@1: the module's `Instruction.Call` does not fit `Instruction`: it has a field `packed`, which the type lacks
    help: if the field was renamed, give it `#[irmod(was = "OLD")]`; if it is no longer wanted, keep it with `#[irmod(skip)]`
To refuse those modules instead, write `#[irmod(dialect = "py", version = 1)]`.
"#]]
    );
    project.run(DIFF).code(1);
    project.run("schema release ops.toml 2").code(1);

    let by_hand = "{ drop = 'packed', defaults = { count = 0 } }";
    project.update::<second::Code>().unwrap();
    project.edit(|text| text.replace("\"hook\"", by_hand));
    // `from_bytes` takes no steps.
    assert_fails(project.update::<forgetful::Code>(), "Instruction.Call");
    assert!(project.text().contains(by_hand));
}

#[test]
fn every_release_counts() {
    let project = Project::of::<first::Code>();
    project.release::<second::Code>("2");
    assert_fails(project.update::<forgetful::Code>(), "py@1: the module's `Instruction.Call`");
    assert_fails(
        project.update::<reusing::Code>(),
        "`Instruction.Stop` became `Instruction.Return`",
    );
}

#[test]
fn a_waiver_accepts_a_break() {
    let project = Project::of::<first::Code>();
    let waiver = "waive.operands-changed.'Instruction.Call' = 'Never emitted.'";
    fs::write(project.path("irmod.toml"), waiver).unwrap();
    project.update::<forgetful::Code>().unwrap();
    project.run("schema release ops.toml 2").success();
    project.verify::<forgetful::Code>().unwrap();
}

#[test]
fn a_raised_version_declares_a_break_and_cannot_fall() {
    let project = Project::of::<first::Code>();
    project.release::<raised::Code>("2");
    let old = first::Code { instructions: vec![], lines: vec![] };
    let (old, schema) = (irmod::to_module(&old).unwrap(), project.schema());
    assert!(irmod::Loader::new(&schema, "2").unwrap().load(&old).is_err());
    assert!(irmod::Migrator::new(&schema).migrate(&old, "2").is_err());

    assert_fails(project.update::<first::Code>(), "cannot fall");
    project.run(DIFF).code(1);
}

#[test]
fn the_root_and_the_dialect_keep_their_names() {
    let project = Project::of::<first::Code>();
    assert_fails(project.update::<other_dialect::Code>(), "of the dialect `py`");
    assert_fails(project.update::<renamed_root::Program>(), "irmod(was");
    project.run(DIFF).code(1);
    project.release::<root_that_was::Program>("2");
}

#[test]
fn two_types_with_one_name_are_named() {
    let error = Project::new().update::<namesakes::Code>().unwrap_err();
    assert_data_eq!(
        error.message(),
        "[..]`it::derive_schema::file::namesakes::Instruction` and `[..]::first::Instruction`[..]"
    );
}

#[test]
fn a_file_that_is_not_to_be_changed_is_refused() {
    let project = Project::of::<first::Code>();
    project.edit(|text| text.replace("name = \"1\"", "name = \"one\""));
    assert_fails(project.update::<first::Code>(), "release-edited");

    let by_hand = "dialect = 'py'\nops.add = {}\n";
    project.edit(|_| by_hand.to_owned());
    assert_fails(project.update::<first::Code>(), "derived = true");
    assert_eq!(project.text(), by_hand);
}

#[test]
fn line_ends_and_a_byte_order_mark_are_kept() {
    let [plain, windows] = [(); 2].map(|()| Project::of::<first::Code>());
    let in_windows_style = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    windows.edit(in_windows_style);
    windows.verify::<first::Code>().unwrap();

    plain.update::<second::Code>().unwrap();
    windows.update::<second::Code>().unwrap();
    assert_eq!(windows.text(), in_windows_style(plain.text()));
}

/// It runs itself again, so as to set the folder and the environment.
#[test]
fn in_ci_nothing_is_written() {
    const IS_CHILD: &str = "IRMOD_TEST_IS_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        return irmod::assert_in_step::<first::Code>("ops.toml");
    }
    let project = Project::new();
    let run = |ci| {
        let test = Command::new(env::current_exe().unwrap()).arg("in_ci_nothing_is_written");
        test.current_dir(project.path("")).env(IS_CHILD, "1").env("CI", ci).assert()
    };
    let failure = run("true").failure();
    assert!(String::from_utf8_lossy(&failure.get_output().stdout).contains("commit the file"));
    assert!(!project.path("ops.toml").exists());
    run("").success();
    run("true").success();
}

//! Seeded tables, whose numbers must be the ones that real compilers give them.

use std::process::Command;

use super::random::Random;
use super::{Source, source};

const OPS: usize = 400;

impl Random {
    /// Each of `forms` has `@` for a smaller expression, and `$` for a number from 1 to 7.
    fn expression(
        &mut self,
        forms: &[&'static str],
        leaves: &[&'static str],
        depth: usize,
    ) -> String {
        let form = if depth == 0 { self.pick(leaves) } else { self.pick(forms) };
        let piece = |character| match character {
            '@' => self.expression(forms, leaves, depth - 1),
            '$' => (1 + self.below(7)).to_string(),
            other => other.to_string(),
        };
        form.chars().map(piece).collect()
    }
}

/// Compiles `main`, runs it, and gives what it prints.
fn run(table: &Source, compiler: &str, main: &str, arguments: &[&str]) -> String {
    let folder = table.folder.path();
    let compiled = Command::new(compiler)
        .arg(main)
        .args(arguments)
        .args(["-o", "main"])
        .current_dir(folder)
        .output();
    let compiled = compiled.unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    String::from_utf8(Command::new(folder.join("main")).output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs cc"]
fn a_c_compiler_agrees() {
    let forms = [
        "@ + @",
        "@ - @",
        "@ * $",
        "@ / $",
        "@ % $",
        "(((@) & 255) << $)",
        "((@) >> $)",
        "@ | @",
        "@ ^ @",
        "@ & @",
        "~(@)",
        "-(@)",
        "!(@)",
        "(@ < @)",
        "(@ ? @ : @)",
        "(@ && @ || @)",
        "(unsigned char)(@)",
        "(short)(@)",
        "TWICE(@)",
        "SUM(@, @, @)",
    ];
    let leaves = ["$", "0x$F", "0$$", "$u", "$$L", "'$'", "LOOSE", "GLUE($, $)", "BASE"];
    let prelude = "#define LOOSE 1 + 2\n#define TWICE(x) x + x\n#define GLUE(a, b) a##b
        #define REST(a, b) a + b\n#define SUM(a, ...) (a + REST(__VA_ARGS__))\nenum { BASE = 9 };\n";
    for seed in 0..8 {
        let mut random = Random(seed);
        let (mut members, mut prints) = (String::new(), String::new());
        for op in 0..OPS {
            let condition =
                random.expression(&forms[..16], &["$", "$u", "SET", "UNSET", "defined(SET)"], 2);
            let value =
                format!("= ((({}) & 0x3FF) + {})", random.expression(&forms, &leaves, 3), op << 11);
            let value = if random.below(4) == 0 { "" } else { &value };
            members += &format!("#if {condition}\nOP_{op} {value},\n#endif\n");
            prints += &format!("#if {condition}\nprintf(\" OP_{op}=%d\", OP_{op});\n#endif\n");
        }
        let main = format!("#include <stdio.h>\n#include \"ops.h\"\nint main(void) {{\n{prints}}}");
        let table = source("ops.h", &format!("{prelude}enum Op {{\n{members}}};"))
            .with("main.c", &main)
            .ops("Op")
            .define("SET=3");
        assert_eq!(
            table.listing(),
            run(&table, "cc", "main.c", &["-w", "-DSET=3"]).trim(),
            "seed {seed}"
        );
    }
}

#[test]
#[ignore = "needs rustc"]
fn rustc_agrees() {
    let forms = [
        "@ + @",
        "@ - @",
        "@ * $",
        "@ / $",
        "(((@) & 255) << $)",
        "((@) >> $)",
        "@ | @",
        "@ ^ @",
        "-(@)",
        "((@) as u8 as i64)",
    ];
    let leaves = ["$i64", "0x$F_i64", "0$$i64", "0o$$i64", "(b'$' as i64)", "BASE"];
    let mut random = Random(1);
    let (mut variants, mut prints) = (String::new(), String::new());
    for op in 0..OPS {
        let condition = random.expression(
            &["all(@, @)", "any(@, @)", "not(@)"],
            &["set", "unset", "feature = \"$\""],
            2,
        );
        let value =
            format!("= (({}) & 0x3FF) + {}", random.expression(&forms, &leaves, 3), op << 11);
        let value = if random.below(4) == 0 { "" } else { &value };
        variants += &format!("#[cfg({condition})] Op{op} {value},\n");
        prints += &format!("#[cfg({condition})] print!(\" Op{op}={{}}\", Op::Op{op} as i64);\n");
    }
    let text = format!(
        "#[repr(i64)] enum Op {{\n{variants}}}\nconst BASE: i64 = 9;\nfn main() {{\n{prints}}}"
    );
    let table = source("ops.rs", &text).define("set").define("feature=3");
    let arguments = ["-Awarnings", "--cfg", "set", "--cfg", "feature=\"3\""];
    assert_eq!(table.listing(), run(&table, "rustc", "ops.rs", &arguments).trim());
}

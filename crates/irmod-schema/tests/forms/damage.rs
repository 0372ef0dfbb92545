//! Tables with seeded damage: each is refused with its file, or is read and can be kept in a schema.

use irmod_core::Schema;
use irmod_schema::table::{Decisions, NewRelease, import};
use irmod_schema::upstream::Constant;

use super::random::Random;
use super::{brief, python, source, tablegen, x_macros};

const ROUNDS: u64 = 200;

const ENUM: &str = "#define V(a, ...) (a ## 1 + __VA_OPT__(#a) __VA_ARGS__ 2)\nconst int BASE{V(0)};
    typedef enum : int { A = BASE, FIRST_B, B [[x]] = FIRST_B,\n#if !defined(X) ? 1 : 0\nC = (char)'c',\n#endif\nCOUNT } Op;";
const LIST: &str = "#define M(V) V(\"b\", 0x2)\n#define L(V) V(\"a\", 0x1) M(V)\n#define E(n, i) O##i = i,\nenum { L(E) };";
const RUST: &str = "const BASE: u8 = b'a' as u8; #[derive(Serialize)]
    pub enum Op<'a> { A, #[cfg(not(x = \"y\"))] B { r: &'a str } = BASE, r#C(M<a::K, u8>), Count }";

const PIECES: [&str; 32] = [
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    ",",
    "#",
    "##",
    "\n#",
    "\n",
    "\\\n",
    "\"",
    "'",
    "\"\"",
    "=",
    ":",
    "::",
    "$",
    "!",
    "...",
    "é",
    "-",
    "0",
    "0xFFFFFFFF",
    "/*",
    "[{",
    "enum ",
    "def ",
    "\n#define ",
];

fn damaged(text: &str, random: &mut Random) -> String {
    let mut pieces: Vec<_> =
        text.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_').collect();
    for _ in 0..=random.below(3) {
        let [at, other] = [(); 2].map(|()| random.below(pieces.len()));
        match random.below(5) {
            0 => pieces[at] = "",
            1 => pieces[at] = pieces[other],
            2 => pieces.insert(at, pieces[other]),
            3 if random.below(4) == 0 => pieces.truncate(at + 1),
            _ => pieces.insert(at, random.pick(&PIECES)),
        }
    }
    pieces.concat()
}

#[test]
fn a_damaged_table_is_refused_or_read() {
    let mut read = 0;
    for (name, text, ops) in [
        ("a.h", ENUM, None),
        ("a.h", LIST, None),
        ("a.h", x_macros::NESTED, None),
        ("a.h", x_macros::BY_POSITION, Some("DEF")),
        ("a.rs", RUST, None),
        ("a.py", python::TWO, Some("*opmap")),
        ("a.td", tablegen::VERSIONED, None),
    ] {
        let mut table = source(name, text);
        table.selection.ops = ops.map(str::to_owned);
        for seed in 0..ROUNDS {
            let text = damaged(text, &mut Random(seed));
            table = table.with(name, &text);
            let opened = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                (Constant::read(table.path(), "BASE", &[]), table.open())
            }));
            let input = match opened.expect(&text).1 {
                Ok(input) => input,
                Err(error) => {
                    assert!(error.file().is_some(), "{error} in {text}");
                    continue;
                }
            };
            let Ok(kept) = import(&input, None, &NewRelease::new("1"), &Decisions::default())
            else {
                continue;
            };
            let schema = Schema::parse(&kept)
                .unwrap_or_else(|error| panic!("{error} in {kept} from {text}"));
            let [mut before, mut after] = [input.table(), schema.latest()]
                .map(|it| Vec::from_iter(it.ops().iter().map(brief)));
            before.sort();
            after.sort();
            assert_eq!(before, after, "{text}");
            read += 1;
        }
    }
    assert!(read > ROUNDS, "only {read} were read");
}

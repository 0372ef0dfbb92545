use irmod_core::Ir;

#[derive(Ir)]
#[irmod(dialet = "py")]
struct Misspelled;

#[derive(Ir)]
#[irmod(dialect = py)]
struct Unquoted;

#[derive(Ir)]
#[irmod(dialect)]
struct NoValue;

#[derive(Ir)]
#[irmod(dialect = "my vm")]
struct Spaced;

#[derive(Ir)]
#[irmod(dialect = "a", dialect = "b")]
struct Twice;

#[derive(Ir)]
#[irmod(version = 2)]
struct NotARoot;

#[derive(Ir)]
#[irmod(dialect = "py", version = -1)]
struct Negative;

#[derive(Ir)]
#[irmod(from = "Old")]
struct Quoted;

#[derive(Ir)]
#[irmod(from = Itself)]
struct Itself {}

#[derive(Ir)]
union Bits {
    integer: u32,
    float: f32,
}

fn main() {}

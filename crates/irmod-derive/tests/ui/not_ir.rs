use irmod_core::Ir;

struct Register(u8);

#[derive(Ir)]
struct Struct {
    time: std::time::Duration,
}

#[derive(Ir)]
enum Enum {
    Call { arguments: Vec<Register> },
}

#[derive(Ir)]
struct Newtype(Register);

#[derive(Ir)]
struct Borrowed<'a> {
    words: &'a [u32],
}

fn main() {}

use irmod_core::{Ir, Label};

#[derive(Ir)]
struct Bytes {
    #[irmod(labelled)]
    code: Vec<u8>,
    entry: Label,
}

fn main() {}

use irmod_core::{Ir, Unknown};

#[derive(Ir)]
enum Skipped {
    #[irmod(skip)]
    Nop,
}

#[derive(Ir)]
enum HoldsNothing {
    #[irmod(unknown)]
    Unknown,
}

#[derive(Ir)]
enum TwoUnknown {
    #[irmod(unknown)]
    First(Unknown),
    #[irmod(unknown)]
    Second(Unknown),
}

#[derive(Ir)]
enum RenamedUnknown {
    #[irmod(unknown, was = "Other")]
    Unknown(Unknown),
}

#[derive(Ir)]
enum Clash {
    Plus,
    #[irmod(was = "Plus")]
    Add,
}

#[derive(Ir)]
enum Qualified {
    #[irmod(was = "Op::Plus")]
    Add,
}

#[derive(Ir)]
enum Unmarked {
    Unknown(irmod_core::Unknown),
}

fn main() {}

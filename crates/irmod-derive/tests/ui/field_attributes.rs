use irmod_core::{Ir, Location};

#[derive(Ir)]
struct Renamed {
    #[irmod(rename = "b")]
    a: u8,
}

#[derive(Ir)]
struct TwoRoles(#[irmod(skip, serde)] u8);

#[derive(Ir)]
struct FlagWithValue(#[irmod(skip = true)] u8);

#[derive(Ir)]
struct Clash {
    a: u8,
    #[irmod(was = "a")]
    b: u8,
}

#[derive(Ir)]
enum LabelledVariant {
    Block(#[irmod(labelled)] Vec<()>),
}

#[derive(Ir)]
struct TwoLists(#[irmod(labelled)] Vec<()>, #[irmod(labelled)] Vec<()>);

#[derive(Ir)]
struct DefaultLocation(#[irmod(location, default)] Location);

#[derive(Ir)]
struct NoFeature(#[irmod(serde)] std::time::Duration);

#[derive(Ir)]
struct Static {
    names: Vec<&'static str>,
}

fn main() {}

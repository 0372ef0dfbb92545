use irmod_core::Ir;

struct Cache;

#[derive(Ir)]
struct NoDefault {
    #[irmod(skip)]
    cache: Cache,
}

#[derive(Ir)]
struct WrongDefault {
    #[irmod(default = "main")]
    name: String,
}

#[derive(Ir)]
struct NotALocation {
    #[irmod(location)]
    line: u32,
}

#[derive(Ir)]
enum NotUnknown {
    #[irmod(unknown)]
    Unknown(u32),
}

#[derive(Ir)]
struct Old;

#[derive(Ir)]
#[irmod(from = Old)]
struct NoConversion;

fn main() {}

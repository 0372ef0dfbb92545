#[derive(irmod_core::Ir)]
struct Code;

fn main() {
    let bytes = irmod_core::to_bytes(&Code).unwrap();
    let _: Code = irmod_core::from_bytes(&bytes).unwrap();
}

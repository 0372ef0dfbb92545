fn main() {
    irmod_schema::codegen::build("ops.toml");
}

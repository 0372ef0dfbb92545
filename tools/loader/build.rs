fn main() {
    let folder = if cfg!(feature = "migrating") { "migrating" } else { "plain" };
    irmod_schema::codegen::build(format!("{folder}/ops.toml"));
}

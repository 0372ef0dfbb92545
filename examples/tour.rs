//! irmod's main job, on a module that a real `slangc` wrote: pack it, store it, load it under a
//! newer and an older release, get the original back, and compare two releases.

use std::io::{self, Write};
use std::path::Path;

use irmod::compat::table::{Decisions, diff};
use irmod::dialects::upstream::Input;
use irmod::store::Select;
use irmod::{Registry, Result, Store};

const MODULE: &str = "compat-fixtures/slang/2026.4.1/tiles.slang-module";

fn main() -> Result<()> {
    tour(&mut io::stdout())
}

pub(crate) fn tour(out: &mut impl Write) -> Result<()> {
    let registry = Registry::new();
    let original = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(MODULE))?;
    let folder = tempfile::tempdir()?;
    let store = Store::open(folder.path())?;

    let put = store.put("tiles", &registry.read(original.clone())?)?;
    let module = store.get("tiles", Select::Latest)?;
    writeln!(
        out,
        "stored tiles@{}: {} instructions from Slang 2026.4.1",
        put.version.number,
        module.len()
    )?;

    for release in ["slang@2026.4.1", "slang@2026.14.1", "slang@2025.21.1"] {
        let view = registry.load(&module, release)?;
        let mut instructions = view.instructions()?;
        let add = instructions.find(|inst| inst.stored_op().name == Some("constexprAdd"));
        let add = add.expect("the module adds two constants");
        match add.op().known().and_then(|op| op.id()) {
            Some(id) => writeln!(out, "{release} reads constexprAdd as its op {id}")?,
            None => writeln!(
                out,
                "{release} reads it as Unrecognized, with its {} operands",
                add.operands().len()
            )?,
        }
    }
    writeln!(out, "unpacks to the same bytes: {}", registry.to_native(&module)? == original)?;

    let [old, new] = ["slang@2026.4.1", "slang@2026.14.1"].map(|name| Input::open(name, &registry));
    let report = diff(&old?, &new?, &Decisions::default())?;
    Ok(writeln!(out, "{}", report.summary())?)
}

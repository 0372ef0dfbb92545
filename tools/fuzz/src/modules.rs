//! A module file of any kind, through everything that takes a module.

use std::sync::LazyLock;

use irmod::compat::check::{Checker, Target};
use irmod::compat::module::Differ;
use irmod::{Encoding, Migrator, Module, Operand, Table};

use crate::{REGISTRY, repository, seeds, split};

/// Parts an old shader from a new one.
pub const SEPARATOR: &[u8] = b"<=>=";

/// What an input is compared with.
static OTHERS: LazyLock<Vec<Module>> = LazyLock::new(seeds::modules);

static PROFILE: LazyLock<Target> = LazyLock::new(|| {
    let path = repository("compat-fixtures/devices/phones.json");
    Target::read(&REGISTRY, path, Some("VP_GAME_new")).unwrap()
});

/// Reads an `.irm` or the text form.
pub fn file(input: &[u8]) {
    if let Ok(module) = REGISTRY.read(input.to_vec()) {
        consume(&module);
    }
}

/// Reads the text form, which never gives an unsound module.
pub fn text(input: &[u8]) {
    if let Ok(module) = REGISTRY.read(input.to_vec()) {
        REGISTRY.verify(&reread(&module, Encoding::Plain)).unwrap();
        consume(&module);
    }
}

/// Reads a native file, which is refused or else comes back byte for byte.
pub fn native(input: &[u8]) {
    match REGISTRY.read(input.to_vec()) {
        Ok(module) => {
            if module.native_digest().is_some() {
                let stored = reread(&module, Encoding::Plain);
                REGISTRY.verify(&stored).unwrap();
                assert!(REGISTRY.to_native(&stored).unwrap() == input);
            }
            consume(&module);
        }
        Err(error) => assert!(error.place().is_some(), "{error}"),
    }
}

/// Reads the interfaces of two native files and compares them. No shader breaks its own host.
pub fn interfaces(input: &[u8]) {
    let read = |file: &&[u8]| REGISTRY.read(file.to_vec()).ok();
    let shaders: Vec<_> = split(input, SEPARATOR).iter().take(2).filter_map(read).collect();
    let gate = Differ::new(&REGISTRY).only_breaking(true);
    for old in &shaders {
        let _ =
            REGISTRY.interface(old).map(|it| (it.to_string(), serde_json::to_vec(&it).unwrap()));
        for new in &shaders {
            let Ok(findings) = gate.diff(old, new) else { continue };
            assert!(findings.is_empty() || !std::ptr::eq(old, new), "{findings:?}");
        }
    }
}

/// None of these may panic, even on a module that turns out to be unsound.
pub fn consume(module: &Module) {
    let no_ops = Table::empty(&module.header().dialect);
    let table = REGISTRY.default_table(module).unwrap_or(&no_ops);
    walk(module, table);
    let _ = REGISTRY.summarize(module, None).map(|it| serde_json::to_vec(&it).unwrap());
    let _ = irmod::validate(module, table);
    print(module);
    judge(module);
    edit(module, table);
    if let Some(other) = OTHERS.iter().find(|it| it.header().dialect == module.header().dialect) {
        differences(other, module);
    }
    if REGISTRY.verify(module).is_ok() {
        round_trips(module);
        assert!(differences(module, module).is_none_or(|count| count == 0));
    } else {
        let _ = REGISTRY.to_native(module);
        let _ = module.to_bytes(Encoding::Compressed);
        differences(module, module);
    }
}

fn walk(module: &Module, table: &Table) {
    let view = module.resolve_ops(table).unwrap();
    for symbol in module.symbols().unwrap_or_default() {
        let _ =
            view.symbol(symbol.name).map(|it| (it.descendants().count(), it.children().count()));
    }
    for inst in view.instructions().into_iter().flatten() {
        for target in inst.operands().filter_map(Operand::target).chain(inst.ty()) {
            view.get(target).expect("a reference that was handed out leads somewhere");
        }
    }
}

fn print(module: &Module) {
    let Ok(printer) = REGISTRY.printer(module, None) else { return };
    let _ = printer.data().map(|data| serde_json::to_vec(&data));
    for symbol in module.symbols().unwrap_or_default().iter().take(2) {
        let _ = printer.write_symbol(symbol.name, &mut std::io::sink());
        let _ = printer.symbol_data(symbol.name).map(|data| serde_json::to_vec(&data));
    }
}

/// Checks and migrates for the oldest release and the newest.
fn judge(module: &Module) {
    let Ok(schema) = REGISTRY.schema(&module.header().dialect) else { return };
    for release in [schema.releases().next().unwrap().name(), "latest"] {
        let checker = Checker::new(&REGISTRY, &format!("{}@{release}", schema.dialect())).unwrap();
        let _ = checker.check(module);
        let _ = checker.with_target(*PROFILE).and_then(|checker| checker.check(module));
        if let Ok(migrated) = Migrator::new(schema).migrate(module, release) {
            let _ = REGISTRY.to_native(&migrated);
        }
    }
}

/// Removes the last instruction, and exports what is left.
fn edit(module: &Module, table: &Table) {
    let Ok(mut builder) = module.edit(table) else { return };
    let view = module.resolve_ops(table).unwrap();
    // With no change, `finish` would give back the module itself, sound or not.
    let Some(last) = view.instructions().unwrap().last() else { return };
    builder.remove(last.id());
    if let Ok(edited) = builder.finish() {
        reread(&edited, Encoding::Plain).verify().unwrap();
        let _ = REGISTRY.to_native(&edited).and_then(|native| REGISTRY.read(native));
        differences(module, &edited);
    }
}

/// How many there are, if the modules can be compared. Half of all inputs ignore debug information.
fn differences(old: &Module, new: &Module) -> Option<usize> {
    let ignore_debug = new.digest().ok()?.as_bytes()[0] % 2 == 0;
    let found = Differ::new(&REGISTRY).ignore_debug(ignore_debug).diff(old, new);
    found.ok().map(|findings| findings.len())
}

fn round_trips(module: &Module) {
    let expected = content(module);
    for encoding in [Encoding::Plain, Encoding::Compressed] {
        let again = reread(module, encoding);
        again.verify().unwrap();
        assert_eq!(content(&again), expected, "through {encoding:?}");
        assert_eq!(again.digest().unwrap(), module.digest().unwrap(), "through {encoding:?}");
    }
    if let Ok(printer) = REGISTRY.printer(module, None) {
        let text = printer.to_text().unwrap();
        let again = REGISTRY.read(text.clone()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(again.digest().unwrap(), module.digest().unwrap(), "through\n{text}");
    }
}

fn reread(module: &Module, encoding: Encoding) -> Module {
    Module::from_bytes(module.to_bytes(encoding).unwrap()).unwrap()
}

/// A hash of all that can be read from a module.
fn content(module: &Module) -> u64 {
    use std::hash::{DefaultHasher, Hash, Hasher};
    let (no_ops, mut hash) = (Table::empty(&module.header().dialect), DefaultHasher::new());
    format!("{:?}", module.header()).hash(&mut hash);
    for inst in module.load(&no_ops).unwrap().instructions().unwrap() {
        let op = inst.stored_op();
        (op.name, op.id, op.revision, op.raw, inst.descendants().count()).hash(&mut hash);
        (inst.ty(), inst.native_id(), inst.location()).hash(&mut hash);
        inst.operands().for_each(|it| (it.target(), it.literal(), it.bytes()).hash(&mut hash));
    }
    for symbol in module.symbols().unwrap() {
        (symbol.name, symbol.kind as u8, symbol.target).hash(&mut hash);
    }
    for attachment in module.attachments() {
        (attachment.name(), attachment.binding() as u8, attachment.bytes().unwrap())
            .hash(&mut hash);
    }
    hash.finish()
}

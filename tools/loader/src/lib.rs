//! Evaluates a module. As wasm, it exports that to `run.mjs`.

use std::sync::Mutex;

use ops::{DIALECT, Decode, Node};

irmod_core::include_ops!("ops");

/// The value of the last instruction.
pub fn evaluate(file: Vec<u8>) -> irmod_core::Result<i64> {
    let view = DIALECT.load_whole(&irmod_core::Module::from_bytes(file)?)?;
    let mut values = Vec::new();
    for inst in view.instructions()? {
        values.push(match inst.decode()? {
            Node::Number { value } => value,
            Node::Add { lhs, rhs } => values[lhs.index()] + values[rhs.index()],
            Node::Unrecognized(_) => unreachable!("the load refuses these"),
        });
    }
    Ok(values.pop().unwrap_or(0))
}

static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Adds a byte to the file.
#[unsafe(no_mangle)]
extern "C" fn push_byte(byte: u8) {
    INPUT.lock().unwrap().push(byte);
}

/// Evaluates the file, or gives -1 if it is refused.
#[unsafe(no_mangle)]
extern "C" fn evaluate_input() -> i64 {
    evaluate(std::mem::take(&mut INPUT.lock().unwrap())).unwrap_or(-1)
}

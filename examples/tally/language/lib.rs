//! What the releases share. Each of `v1`, `v2` and `v3` adds its schema, and the two functions
//! that know its ops.

mod compiler;
mod machine;
pub mod v1;
pub mod v2;
pub mod v3;

pub use compiler::compile;
use irmod::store::{Key, Store};
use irmod::{Builder, Inst, InstId, Module, OpEnum};
use irmod_core::Dialect;
pub use machine::run;
use machine::{Flow, Frame};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub trait Release {
    type Op: OpEnum;

    fn dialect() -> &'static Dialect<Self::Op>;

    /// Adds the instructions for an action, if this release has it.
    fn emit(
        builder: &mut Builder<'_>,
        parent: Option<InstId>,
        action: Action<'_>,
    ) -> Option<InstId>;

    /// Runs one instruction.
    fn step<'a>(inst: Inst<'a, Self::Op>, frame: &mut Frame<'a, '_, Self>) -> Result<Flow>;
}

/// What the compiler asks of a release.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    Function {
        arity: u64,
    },
    If(InstId),
    Loop,
    ExitUnless(InstId),
    Return(InstId),
    Call(InstId, &'a [InstId]),
    Number(i64),
    Load(u64),
    Store(u64, InstId),
    Binary(InstId, &'a str, InstId),
    Negate(InstId),
    /// A product with a number.
    Scale(InstId, i64),
    Print {
        value: InstId,
        newline: bool,
    },
    Text(&'a str),
    Trace(InstId),
}

/// Compiles a source only if the store has no module for it from this release.
pub fn compile_cached<R: Release>(source: &str, store: &Store) -> Result<Module> {
    let key = Key::new(R::dialect().table().to_string()).with(source);
    store.get_or_insert_with(key, || compile::<R>(source))
}

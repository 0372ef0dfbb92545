//! One op of a table.

use std::sync::{Arc, LazyLock};

use super::model::{Availability, Op, OperandDef, Spot, Traits, VersionRange, is_positional};

/// One op of a [`Table`](super::Table).
#[derive(Clone, Debug)]
pub struct OpDef {
    pub(super) index: usize,
    pub(crate) dialect: Arc<str>,
    /// What a module holds of its operands, if it is of a derived type.
    pub(crate) signature: Option<Arc<str>>,
    #[doc(hidden)]
    pub op: Arc<Op>,
}

/// The ops that every table has and none lists, for native formats whose own ops give no structure.
static STRUCTURAL: LazyLock<[OpDef; 2]> = LazyLock::new(|| {
    let op = |name| Op::new(name, None, Spot::default(), Traits::default()).into();
    ["irmod.function", "irmod.type"].map(|name| OpDef {
        index: usize::MAX,
        dialect: "".into(),
        signature: None,
        op: op(name),
    })
});

impl OpDef {
    #[doc(hidden)]
    pub fn function() -> &'static Self {
        &STRUCTURAL[0]
    }

    #[doc(hidden)]
    pub fn ty() -> &'static Self {
        &STRUCTURAL[1]
    }

    #[cold]
    pub(super) fn structural(stable_name: &str) -> Option<&'static Self> {
        STRUCTURAL.iter().find(|op| op.stable_name() == stable_name)
    }

    /// Whether it is `irmod.function` or `irmod.type`, which hold the functions and overloads of a
    /// DXIL module. Every table resolves these two, and none lists them.
    pub fn is_structural(&self) -> bool {
        self.index == usize::MAX
    }

    /// Its position in [`Table::ops`](super::Table::ops). That of a
    /// [structural](Self::is_structural) op is past the end.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The first name that it had, which is the one that files hold.
    #[inline]
    pub fn stable_name(&self) -> &str {
        &self.op.stable_name
    }

    /// Its name in this release.
    #[inline]
    pub fn name(&self) -> &str {
        self.op.name()
    }

    /// Its number in the dialect's native format, if there is one.
    #[inline]
    pub fn id(&self) -> Option<u32> {
        self.op.id
    }

    /// How many times its operands have changed meaning.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.op.revision
    }

    /// Its operands, in order.
    pub fn operands(&self) -> &[OperandDef] {
        &self.op.traits.operands
    }

    /// Why an operand's position does not say which operand it is, if it does not.
    #[doc(hidden)]
    pub fn operand_disorder(&self) -> Option<String> {
        (!is_positional(self.operands())).then(|| {
            format!(
                "the operands of `{}` must be the required ones, then any with `?`, then at most \
                 one with `*`",
                self.name()
            )
        })
    }

    /// The kind of its result, if the table gives one.
    pub fn result(&self) -> Option<&str> {
        self.op.traits.result.as_deref()
    }

    /// The other names that this release gives it.
    pub fn aliases(&self) -> &[String] {
        &self.op.traits.aliases
    }

    /// The names that earlier releases gave it, oldest first.
    pub fn former_names(&self) -> &[String] {
        &self.op.traits.former_names
    }

    /// The name of its type in the compiler's source.
    pub fn struct_name(&self) -> Option<&str> {
        self.op.traits.struct_name.as_deref()
    }

    /// Its class, such as `Terminator.Branch`. By default that is its name up to the last dot.
    pub fn class(&self) -> Option<&str> {
        self.op.class()
    }

    /// Its class, and each that this is nested in.
    #[doc(hidden)]
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.op.classes()
    }

    /// Whether its class is `class`, or is nested in it.
    pub fn is_in_class(&self, class: &str) -> bool {
        self.classes().any(|own| own == class)
    }

    /// Its flags, sorted. In DXIL, these are the function attribute, `wave` and `gradient`.
    pub fn flags(&self) -> &[String] {
        &self.op.traits.flags
    }

    /// The ops or classes that may contain it. Empty means any.
    pub fn parents(&self) -> &[String] {
        &self.op.traits.parents
    }

    /// For each of its overloaded types, the types allowed, such as `f32` or `vec<f32>`.
    pub fn overloads(&self) -> &[Vec<String>] {
        &self.op.traits.overloads
    }

    /// The shader stages that may use it, sorted. Empty means all.
    pub fn stages(&self) -> &[String] {
        &self.op.traits.stages
    }

    /// The SPIR-V versions or shader models that may use it.
    pub fn availability(&self) -> &Availability {
        &self.op.traits.availability
    }

    /// The versions of the dialect that write it, if the table gives them.
    pub fn version_range(&self) -> Option<VersionRange> {
        self.op.traits.version_range
    }

    /// What the schema's author wrote about it.
    pub fn doc(&self) -> Option<&str> {
        self.op.traits.doc.as_deref()
    }
}

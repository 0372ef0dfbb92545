//! A field that stays in its module until it is used.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::describe::{Class, Kind};
use super::label::LabelledList;
use super::plan::Source;
use super::reader::{Origin, Reader, Scope};
use super::writer::Writer;
use super::{FromIr, Ir};
use crate::error::Result;
use crate::module::{BLOCK_LEN, Entry, InstId, Operand};
use crate::threads;

/// A field that is read, and checked, when it is first used. Until then it keeps its module open.
///
/// It is stored exactly as a `T` is, so a field can become lazy at any time.
///
/// ```
/// use irmod_core::{Ir, Lazy};
///
/// #[derive(Ir)]
/// #[irmod(dialect = "calc")]
/// struct Library {
///     functions: Vec<Lazy<Vec<String>>>,
/// }
///
/// let functions = vec![Lazy::new(vec!["push".into()]), Lazy::new(vec!["add".into()])];
/// let library: Library = irmod_core::from_bytes(&irmod_core::to_bytes(&Library { functions })?)?;
/// assert_eq!(library.functions[1].get()?, &["add"]);
/// assert!(!library.functions[0].is_loaded());
/// # Ok::<(), irmod_core::Error>(())
/// ```
pub struct Lazy<T> {
    /// Boxed, so that a field which is never used takes little room, and so that `T` can hold this.
    value: OnceLock<Box<T>>,
    stored: Option<Arc<Stored<T>>>,
}

struct Stored<T> {
    source: Arc<Source>,
    /// The position of the instruction that has the field.
    owner: u32,
    scope: Scope,
    /// How deep the field is, since the limit on nesting is on the whole value.
    levels: u64,
    labelled: Option<LabelledList>,
    operand: Kept,
    read: for<'m> fn(Operand<'m>, &mut Reader<'static, 'm>) -> Result<T>,
}

enum Kept {
    Child(u32),
    Bytes(Bytes),
}

impl<T> Lazy<T> {
    /// A field that has its value already.
    pub fn new(value: T) -> Self {
        Self { value: Box::new(value).into(), stored: None }
    }

    /// The value. The first call reads it, and fails if the module is damaged there or does not fit
    /// the type.
    #[inline]
    pub fn get(&self) -> Result<&T> {
        let stored = || self.stored.as_ref().expect("a field has a value, or a module");
        threads::try_get_or_race(&self.value, || stored().read().map(Box::new)).map(Box::as_ref)
    }

    /// Like [`get`](Self::get), to change the value.
    pub fn get_mut(&mut self) -> Result<&mut T> {
        self.get()?;
        self.stored = None;
        Ok(self.value.get_mut().expect("it has been read"))
    }

    /// Like [`get`](Self::get), to take the value.
    pub fn into_inner(self) -> Result<T> {
        self.get()?;
        Ok(*self.value.into_inner().expect("it has been read"))
    }

    /// Whether the value has been read, or was given.
    pub fn is_loaded(&self) -> bool {
        self.value.get().is_some()
    }
}

impl<T> Stored<T> {
    fn read(&self) -> Result<T> {
        let (operand, position) = match &self.operand {
            Kept::Child(position) => (Operand::Ref(InstId::at(*position)), *position),
            Kept::Bytes(bytes) => (Operand::Bytes(bytes), self.scope.start - 1),
        };
        let read = || {
            let mut reader = Reader::new(&self.source, Origin::Nowhere, self.scope, position)?;
            reader.depth.return_to(self.levels);
            reader.labelled = self.labelled.clone();
            (self.read)(operand, &mut reader).map_err(|error| match self.field_name() {
                Some(name) if !reader.failure.names_its_field => error.context(name),
                _ => error,
            })
        };
        read().map_err(|error| self.source.module.blame(error))
    }

    /// As the module has it, since the type is no longer at hand. None for an element of a list.
    fn field_name(&self) -> Option<String> {
        let module = &self.source.module;
        let block = module.block(self.owner as usize / BLOCK_LEN).ok()?;
        let op = module.op_list().get(block.op(self.owner % BLOCK_LEN as u32));
        let field = op.signature?.split(',').nth(self.scope.slot.operand?.into())?;
        let name = field.split(':').next()?.escape_debug();
        Some(format!("in the field `{name}` of `{op}`"))
    }
}

impl<T: Ir> Ir for Lazy<T> {
    const KIND: &'static Kind = T::KIND;
    const CLASS: Class = T::CLASS;

    fn write_operand(&self, writer: &mut Writer) {
        match self.get() {
            Ok(value) => value.write_operand(writer),
            Err(error) => writer.fail(error),
        }
    }

    fn has_child(&self) -> bool {
        self.value.get().is_some_and(|value| value.has_child())
    }

    fn write_child(&self, writer: &mut Writer) -> Result<()> {
        self.get()?.write_child(writer)
    }

    /// A number is never left in the module.
    fn number(&self) -> u64 {
        self.value.get().map_or(u64::MAX, |value| value.number())
    }
}

impl<'a, T: for<'b> FromIr<'b>> FromIr<'a> for Lazy<T> {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        let mut scope = reader.scope;
        let operand = match operand {
            Operand::Ref(target) if !T::KIND.is_label() => {
                let (_, outer) = reader.enter(operand)?;
                reader.spend_descendants()?;
                (scope.start, scope.end) = (target.position(), reader.scope.end);
                reader.leave(outer);
                Kept::Child(target.position())
            }
            Operand::Bytes(bytes) if !bytes.is_empty() && !T::CLASS.is_number() => {
                let block = reader.source.module.block((scope.start as usize - 1) / BLOCK_LEN)?;
                Kept::Bytes(block.share(bytes))
            }
            _ => return T::read(operand, reader).map(Self::new),
        };
        let stored = Stored {
            source: reader.source.clone(),
            owner: reader.scope.start - 1,
            scope,
            levels: reader.depth.levels(),
            labelled: reader.labelled.clone(),
            operand,
            read: |it, reader| T::read(it, reader),
        };
        Ok(Self { value: OnceLock::new(), stored: Some(stored.into()) })
    }

    fn read_columns<'m>(list: Entry<'m>, reader: &mut Reader<'a, 'm>) -> Result<Vec<Self>> {
        Ok(T::read_columns(list, reader)?.into_iter().map(Self::new).collect())
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Default> Default for Lazy<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Clone> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), stored: self.stored.clone() }
    }
}

/// Reads both. One that cannot be read is equal only to its own clones.
impl<T: PartialEq> PartialEq for Lazy<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self.get(), other.get()) {
            (Ok(own), Ok(other)) => own == other,
            _ => self
                .stored
                .as_ref()
                .zip(other.stored.as_ref())
                .is_some_and(|(a, b)| Arc::ptr_eq(a, b)),
        }
    }
}

impl<T: Eq> Eq for Lazy<T> {}

/// Reads the value.
impl<T: Hash> Hash for Lazy<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get().ok().hash(state);
    }
}

/// Does not read the value.
impl<T: fmt::Debug> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value.get() {
            Some(value) => f.debug_tuple("Lazy").field(value).finish(),
            None => f.write_str("Lazy(..)"),
        }
    }
}

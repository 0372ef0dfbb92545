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
    stored: Option<Stored<T>>,
}

struct Stored<T> {
    /// The elements of a list share one.
    context: Arc<Context<T>>,
    /// The positions of the value's instructions. It has none if its operand is bytes.
    start: u32,
    end: u32,
}

/// What is needed to go on reading at a field.
struct Context<T> {
    source: Arc<Source>,
    /// That of the instruction that has the field.
    scope: Scope,
    /// How deep the field is, since the limit on nesting is on the whole value.
    levels: u64,
    labelled: Option<LabelledList>,
    bytes: Option<Bytes>,
    read: for<'m> fn(Operand<'m>, &mut Reader<'static, 'm>) -> Result<T>,
}

impl<T> Lazy<T> {
    /// A field that has its value already.
    pub fn new(value: T) -> Self {
        Self { value: Box::new(value).into(), stored: None }
    }

    fn unread(stored: Stored<T>) -> Self {
        Self { value: OnceLock::new(), stored: Some(stored) }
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
        let Self { ref context, start, end } = *self;
        let (operand, position, scope) = match &context.bytes {
            None => (Operand::Ref(InstId::at(start)), start, Scope { start, end, ..context.scope }),
            Some(bytes) => (Operand::Bytes(bytes), context.owner(), context.scope),
        };
        let read = || {
            let mut reader = Reader::new(&context.source, Origin::Nowhere, scope, position)?;
            reader.depth.return_to(context.levels);
            reader.labelled = context.labelled.clone();
            (context.read)(operand, &mut reader).map_err(|error| match context.field_name() {
                Some(name) if !reader.failure.names_its_field => error.context(name),
                _ => error,
            })
        };
        read().map_err(|error| context.source.module.blame(error))
    }

    fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.context, &other.context) && self.start == other.start
    }
}

impl<T> Clone for Stored<T> {
    fn clone(&self) -> Self {
        Self { context: self.context.clone(), ..*self }
    }
}

impl<T> Context<T> {
    fn new(reader: &Reader<'_, '_>, bytes: Option<Bytes>) -> Arc<Self>
    where
        T: for<'a> FromIr<'a>,
    {
        Arc::new(Self {
            source: reader.source.clone(),
            scope: reader.scope,
            levels: reader.depth.levels(),
            labelled: reader.labelled.clone(),
            bytes,
            read: |it, reader| T::read(it, reader),
        })
    }

    /// The position of the instruction that has the field.
    fn owner(&self) -> u32 {
        self.scope.start - 1
    }

    /// As the module has it, since the type is no longer at hand. None for an element of a list.
    fn field_name(&self) -> Option<String> {
        let module = &self.source.module;
        let block = module.block(self.owner() as usize / BLOCK_LEN).ok()?;
        let op = module.op_list().get(block.op(self.owner() % BLOCK_LEN as u32));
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
        match operand {
            Operand::Ref(target) if !T::KIND.is_label() => {
                let (start, end) = (target.position(), reader.skip(operand)?);
                Ok(Self::unread(Stored { context: Context::new(reader, None), start, end }))
            }
            Operand::Bytes(bytes) if !bytes.is_empty() && !T::CLASS.is_number() => {
                let owner = reader.scope.start as usize - 1;
                let bytes = reader.source.module.block(owner / BLOCK_LEN)?.share(bytes);
                let context = Context::new(reader, Some(bytes));
                Ok(Self::unread(Stored { context, start: 0, end: 0 }))
            }
            _ => T::read(operand, reader).map(Self::new),
        }
    }

    fn read_children(values: &mut Vec<Self>, reader: &mut Reader<'a, '_>) -> Result<()> {
        let context = Context::new(reader, None);
        let mut start = reader.scope.start;
        while start < reader.scope.end {
            let end = reader.skip(Operand::Ref(InstId::at(start)))?;
            values.push(Self::unread(Stored { context: context.clone(), start, end }));
            start = end;
        }
        Ok(())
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
                .is_some_and(|(a, b)| a.is_clone_of(b)),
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

//! `irmod.Instruction`, and what a module's instructions share.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use irmod::{Inst, InstId, Op, Operand, View};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::errors::Result;
use crate::records::{self, Object, record};

/// A module as one release reads it.
pub struct Reading {
    pub view: View<()>,
    /// By [`Inst::op_index`].
    ops: Vec<ReadOp>,
}

struct ReadOp {
    name: Option<Py<PyString>>,
    recognized: bool,
    reader_opcode: Option<u32>,
}

impl Reading {
    pub fn new(py: Python<'_>, view: View<Op<'_>>) -> Self {
        let ops = view.ops().map(|(stored, op, _)| {
            let known = op.known();
            let name = known.map(|known| known.name()).or(stored.name);
            ReadOp {
                name: name.map(|name| PyString::new(py, name).unbind()),
                recognized: known.is_some(),
                reader_opcode: known.and_then(|known| known.id()),
            }
        });
        Self { ops: ops.collect(), view: view.map_ops(drop) }
    }

    pub fn op_uses<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        records::each(py, self.view.ops().zip(&self.ops), |py, ((stored, (), count), op)| {
            record!(
                py,
                OpUse {
                    name: &op.name,
                    recognized: op.recognized,
                    opcode: stored.id,
                    reader_opcode: op.reader_opcode,
                    count: count,
                }
            )
        })
    }

    pub fn object<'py>(self: &Arc<Self>, py: Python<'py>, id: InstId) -> Object<'py> {
        self.instruction(id).into_bound_py_any(py)
    }

    pub fn tuple<'py>(
        self: &Arc<Self>,
        py: Python<'py>,
        ids: impl Iterator<Item = InstId>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        records::each(py, ids, |py, id| self.object(py, id))
    }

    fn instruction(self: &Arc<Self>, id: InstId) -> Instruction {
        Instruction { reading: self.clone(), id }
    }
}

/// One instruction of a `Module`. It is read in place, and keeps its module alive.
///
/// Two are equal if they are the same instruction of the same `Module`.
#[pyclass(module = "irmod", frozen, eq, hash)]
pub struct Instruction {
    reading: Arc<Reading>,
    id: InstId,
}

#[pymethods]
impl Instruction {
    /// Its place in the module.
    #[getter]
    fn index(&self) -> usize {
        self.id.index()
    }

    /// The reader's name for its op, or else the stored one. None if the file has only a number.
    #[getter]
    fn op(&self) -> Result<&Option<Py<PyString>>> {
        Ok(&self.read_op()?.name)
    }

    /// Whether the reader has its op. If not, all else about the instruction reads as usual.
    #[getter]
    fn recognized(&self) -> Result<bool> {
        Ok(self.read_op()?.recognized)
    }

    /// The op's number in the writer's native format.
    #[getter]
    fn opcode(&self) -> Result<Option<u32>> {
        Ok(self.inst()?.stored_op().id)
    }

    /// The op's number in the reader's native format.
    #[getter]
    fn reader_opcode(&self) -> Result<Option<u32>> {
        Ok(self.read_op()?.reader_opcode)
    }

    /// Each is an `Instruction`, None for a reference to nothing, an `int` for a number or its bits, or
    /// `bytes` for a string or a blob.
    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        Ok(records::each(py, self.inst()?.operands(), |py, operand| match operand {
            Operand::Ref(target) => self.reading.object(py, target),
            Operand::Null => Ok(py.None().into_bound(py)),
            Operand::Literal(number) => number.into_bound_py_any(py),
            Operand::Bytes(bytes) => bytes.into_bound_py_any(py),
        })?)
    }

    /// The instruction that is this one's type.
    #[getter(r#type)]
    fn ty(&self) -> Result<Option<Self>> {
        Ok(self.inst()?.ty().map(|ty| self.reading.instruction(ty)))
    }

    /// The instructions directly within this one, such as a function's blocks.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        Ok(self.reading.tuple(py, self.inst()?.children().map(Inst::id))?)
    }

    /// The children, their children and so on, in order.
    fn descendants(&self) -> Result<Instructions> {
        let first = self.id.index() + 1;
        Ok(Instructions::new(self.reading.clone(), first..first + self.inst()?.descendants().len()))
    }

    /// The number that the native file gave it, such as a SPIR-V result id.
    #[getter]
    fn native_id(&self) -> Result<Option<NonZeroU32>> {
        Ok(self.inst()?.native_id())
    }

    /// The source location, in the dialect's own terms. With a `column`, it is the line.
    #[getter]
    fn location(&self) -> Result<Option<u32>> {
        Ok(self.inst()?.location())
    }

    /// The column in the source.
    #[getter]
    fn column(&self) -> Result<Option<u32>> {
        Ok(self.inst()?.source_column())
    }

    fn __repr__(&self, py: Python<'_>) -> Result<String> {
        let op = match &self.read_op()?.name {
            Some(name) => name.bind(py).to_string(),
            None => self.inst()?.stored_op().to_string(),
        };
        Ok(format!("<irmod.Instruction {}: {}>", self.index(), op.escape_debug()))
    }
}

impl Instruction {
    /// It fails if a block that has not been read before is damaged.
    #[inline]
    fn inst(&self) -> irmod::Result<Inst<'_, ()>> {
        self.reading.view.get(self.id)
    }

    #[inline]
    fn read_op(&self) -> irmod::Result<&ReadOp> {
        Ok(&self.reading.ops[self.inst()?.op_index()])
    }
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.reading, &other.reading) && self.index() == other.index()
    }
}

impl Hash for Instruction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.reading), self.index()).hash(state);
    }
}

/// An iterator over instructions.
#[pyclass(module = "irmod._native")]
pub struct Instructions {
    reading: Arc<Reading>,
    indices: Range<usize>,
}

impl Instructions {
    pub fn new(reading: Arc<Reading>, indices: Range<usize>) -> Self {
        Self { reading, indices }
    }
}

#[pymethods]
impl Instructions {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self) -> Option<Instruction> {
        let id = self.reading.view.module().id_at(self.indices.next()?)?;
        Some(self.reading.instruction(id))
    }

    fn __length_hint__(&self) -> usize {
        self.indices.len()
    }
}

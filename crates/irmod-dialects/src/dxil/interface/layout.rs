//! The layout of a buffer, from its LLVM type and the annotations of that type.

use foldhash::HashMap;
use irmod_core::{Result, limits};

use crate::dxil::llvm::Program;
use crate::dxil::node::Node;
use crate::dxil::records::ty;
use crate::interface::{Length, MatrixOrder, Member, Scalar, ScalarClass, Struct, Type};

// The tags in the annotation of a field.
const MATRIX: u32 = 2;
const CBUFFER_OFFSET: u32 = 3;
const FIELD_NAME: u32 = 6;
const COMPONENT_TYPE: u32 = 7;
const BIT_FIELDS: u32 = 11;
const BIT_FIELD_WIDTH: u32 = 12;

/// The bytes in a row of a cbuffer.
const ROW: u32 = 16;

/// How members are placed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Packing {
    /// At the offsets that annotations give, with each element of an array in a new row.
    Rows,
    /// One after another, each aligned as its scalars are. So it is in a structured buffer.
    Tight,
}

/// A type, with the bytes that it takes and is aligned to.
#[derive(Clone)]
pub(super) struct Measured {
    pub ty: Type,
    size: u32,
    alignment: u32,
}

pub(super) struct Layouts<'a> {
    program: &'a Program<'a>,
    /// By LLVM type: its size in a cbuffer, and then a node for each field.
    annotations: HashMap<u64, Node<'a>>,
    known: HashMap<(u64, Packing), Measured>,
}

impl<'a> Layouts<'a> {
    pub fn new(program: &'a Program<'a>) -> Result<Self> {
        const OF_STRUCTS: u32 = 0;
        let mut annotations = HashMap::default();
        for node in Node::named(program, "dx.typeAnnotations") {
            if node.get(0).number() == Some(OF_STRUCTS) {
                for [value, annotation] in node.list()?[1..].as_chunks().0 {
                    annotations.extend(value.value_type().map(|ty| (ty, *annotation)));
                }
            }
        }
        Ok(Self { program, annotations, known: HashMap::default() })
    }

    pub fn has_annotations(&self) -> bool {
        !self.annotations.is_empty()
    }

    /// The annotation of one field of a structure.
    pub fn field(&self, structure: u64, index: usize) -> Option<Node<'a>> {
        Some(self.annotations.get(&structure)?.get(index + 1))
    }

    /// The types of a structure's fields.
    pub fn fields(&self, id: u64) -> Option<&'a [u64]> {
        let record = self.program.ty(id)?;
        record.fields.get(1..).filter(|_| matches!(record.code, ty::STRUCT | ty::NAMED_STRUCT))
    }

    /// What is behind pointers and in arrays.
    pub fn innermost(&self, mut id: u64) -> u64 {
        for _ in 0..limits::SYNTAX_DEPTH {
            match self.program.ty(id).map(|record| (record.code, record.fields)) {
                Some((ty::POINTER, &[inner, ..]) | (ty::ARRAY, &[_, inner])) => id = inner,
                _ => break,
            }
        }
        id
    }

    /// `field` is the annotation of the field that has this type. Structures go into `structs`.
    pub fn read(
        &mut self,
        id: u64,
        field: Option<Node<'a>>,
        packing: Packing,
        structs: &mut Vec<Struct>,
    ) -> Result<Measured> {
        Reader { layouts: self, packing, structs }.read(id, field, 0)
    }

    /// LLVM has the size of a scalar, and only the annotation has its sign.
    pub fn vector(&self, id: u64, field: Option<Node<'_>>) -> Option<(Scalar, u32)> {
        let program = self.program;
        let (element, components) = match program.ty(id)? {
            vector if vector.code == ty::VECTOR => {
                (program.ty(*vector.fields.get(1)?)?, vector.fields[0] as u32)
            }
            scalar => (scalar, 1),
        };
        let (class, bits) = match (element.code, element.fields) {
            (ty::HALF, _) => (ScalarClass::Float, 16),
            (ty::FLOAT, _) => (ScalarClass::Float, 32),
            (ty::DOUBLE, _) => (ScalarClass::Float, 64),
            (ty::INTEGER, &[bits]) => (ScalarClass::Int, bits as u32),
            _ => return None,
        };
        let annotated = field.and_then(|it| component_type(it.tagged(COMPONENT_TYPE)?.number()?));
        Some((Scalar { class: annotated.map_or(class, |it| it.class), bits }, components))
    }

    fn name(&self, id: u64) -> &'a [u8] {
        let mut name = self.program.types.get(id as usize).map_or(&[][..], |ty| &ty.name);
        for prefix in ["hostlayout.", "dx.alignment.legacy.", "struct.", "class."] {
            name = name.strip_prefix(prefix.as_bytes()).unwrap_or(name);
        }
        name
    }
}

struct Reader<'l, 'a> {
    layouts: &'l mut Layouts<'a>,
    packing: Packing,
    structs: &'l mut Vec<Struct>,
}

impl<'a> Reader<'_, 'a> {
    fn read(&mut self, id: u64, field: Option<Node<'a>>, depth: u64) -> Result<Measured> {
        limits::check("levels of nesting in a type", depth, limits::SYNTAX_DEPTH)?;
        let program = self.layouts.program;
        program.count_copy(size_of::<Member>())?;
        if let Some(matrix) = field.and_then(|field| self.matrix(id, field)) {
            return Ok(matrix);
        }
        if let Some((scalar, components)) = self.layouts.vector(id, field) {
            let alignment = (scalar.bits / 8).max(1);
            let ty = match field.and_then(|field| field.tagged(BIT_FIELDS)) {
                Some(parts) => bit_fields(scalar, parts)?,
                None => Type::vector(scalar, components),
            };
            return Ok(Measured { ty, size: alignment.saturating_mul(components), alignment });
        }
        if let Some((ty::ARRAY, &[length, element])) = program.ty(id).map(|it| (it.code, it.fields))
        {
            let element = self.read(element, field, depth + 1)?;
            let stride = self.stride(element.size);
            let size = span(length as u32, stride, element.size);
            let (length, alignment) = (Length::Fixed(length), element.alignment);
            let ty = Type::Array { element: element.ty.into(), length, stride: Some(stride) };
            return Ok(Measured { ty, size, alignment });
        }
        match self.layouts.fields(id) {
            Some(fields) => self.structure(id, fields, depth),
            None => {
                let ty = Type::Other { description: program.type_text(id) };
                Ok(Measured { ty, size: 0, alignment: 1 })
            }
        }
    }

    fn structure(&mut self, id: u64, fields: &[u64], depth: u64) -> Result<Measured> {
        if let Some(known) = self.layouts.known.get(&(id, self.packing)) {
            return Ok(known.clone());
        }
        let (mut members, mut end, mut alignment) = (Vec::new(), 0, 1);
        for (position, &field_type) in fields.iter().enumerate() {
            let field = self.layouts.field(id, position);
            let member = self.read(field_type, field, depth + 1)?;
            let offset = match self.packing {
                Packing::Rows => field.and_then(|it| it.tagged(CBUFFER_OFFSET)?.number()),
                Packing::Tight => Some(round_up(end, member.alignment)),
            };
            end = end.max(offset.unwrap_or(0).saturating_add(member.size));
            alignment = alignment.max(member.alignment);
            let name = field.and_then(|it| it.tagged(FIELD_NAME)).map(Node::text).transpose()?;
            members.push(Member { name: name.flatten(), offset, ty: member.ty });
        }
        let size = if self.packing == Packing::Tight { round_up(end, alignment) } else { end };
        let measured = Measured { ty: Type::Struct { index: self.structs.len() }, size, alignment };
        let name = crate::interface::name_from(self.layouts.name(id));
        self.structs.push(Struct { name, members });
        self.layouts.known.insert((id, self.packing), measured.clone());
        Ok(measured)
    }

    /// In LLVM a matrix is an array of vectors, bare or in a structure of its own.
    fn matrix(&self, mut id: u64, field: Node<'_>) -> Option<Measured> {
        const ROW_MAJOR: u32 = 1;
        let shape = field.tagged(MATRIX)?;
        if self.layouts.name(id).starts_with(b"matrix.") {
            id = *self.layouts.fields(id)?.first()?;
        }
        let array = self.layouts.program.ty(id).filter(|it| it.code == ty::ARRAY)?;
        let (scalar, _) = self.layouts.vector(*array.fields.get(1)?, Some(field))?;
        let (rows, columns) = (shape.get(0).number()?, shape.get(1).number()?);
        let (order, vectors, components) = match shape.get(2).number()? {
            ROW_MAJOR => (MatrixOrder::RowMajor, rows, columns),
            _ => (MatrixOrder::ColumnMajor, columns, rows),
        };
        let alignment = (scalar.bits / 8).max(1);
        let vector_size = alignment.saturating_mul(components);
        let stride = self.stride(vector_size);
        let ty = Type::Matrix { scalar, rows, columns, order: Some(order), stride: Some(stride) };
        Some(Measured { ty, size: span(vectors, stride, vector_size), alignment })
    }

    fn stride(&self, size: u32) -> u32 {
        match self.packing {
            Packing::Rows => round_up(size, ROW),
            Packing::Tight => size,
        }
    }
}

/// The bytes that `count` elements take. The last has no padding after it.
fn span(count: u32, stride: u32, size: u32) -> u32 {
    count.checked_sub(1).map_or(0, |others| others.saturating_mul(stride).saturating_add(size))
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

/// Such as `uint:3:5`.
fn bit_fields(scalar: Scalar, parts: Node<'_>) -> Result<Type> {
    let mut description = scalar.to_string();
    for width in parts.list()?.iter().filter_map(|it| it.tagged(BIT_FIELD_WIDTH)?.number()) {
        description += &format!(":{width}");
    }
    Ok(Type::Other { description })
}

/// By `DXIL::ComponentType`. A shader reads a normalized number as a float.
pub(super) fn component_type(number: u32) -> Option<Scalar> {
    let (class, bits) = match number {
        1 => (ScalarClass::Bool, 32),
        2 => (ScalarClass::Int, 16),
        3 => (ScalarClass::Uint, 16),
        4 => (ScalarClass::Int, 32),
        5 | 17 | 18 => (ScalarClass::Uint, 32),
        6 => (ScalarClass::Int, 64),
        7 => (ScalarClass::Uint, 64),
        8 | 11 | 12 => (ScalarClass::Float, 16),
        9 | 13 | 14 => (ScalarClass::Float, 32),
        10 | 15 | 16 => (ScalarClass::Float, 64),
        _ => return None,
    };
    Some(Scalar { class, bits })
}

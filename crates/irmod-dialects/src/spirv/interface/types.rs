//! SPIR-V's types in the model, with the layout that their decorations give.

use foldhash::HashMap;
use irmod_core::comparison::{Node, follow};
use irmod_core::module::{InstId, Operand};
use irmod_core::{Result, limits};

use super::constants::{Constants, scalar};
use super::declarations::{Declarations, Target, opcode, targets, whole, word};
use super::numbers::{decoration, op};
use crate::interface::{Length, MatrixOrder, Member, Struct, StructId, Type};

pub(super) struct Types<'d, 'a> {
    pub declarations: &'d Declarations<'a>,
    pub constants: Constants,
    /// The structures that have been referred to. Their members are read last, since a structure
    /// may point to itself.
    structs: Vec<Node<'a>>,
    index_of: HashMap<InstId, StructId>,
}

impl<'d, 'a> Types<'d, 'a> {
    pub fn new(declarations: &'d Declarations<'a>, constants: Constants) -> Self {
        Self { declarations, constants, structs: Vec::new(), index_of: HashMap::default() }
    }

    pub fn read(&mut self, ty: Option<Node<'a>>) -> Result<Type> {
        self.nested(ty, None, 0)
    }

    /// The layout of a matrix is given on the `member` that holds it.
    fn nested(&mut self, ty: Option<Node<'a>>, member: Option<Target>, depth: u64) -> Result<Type> {
        limits::check("levels of nesting in a type", depth, limits::SYNTAX_DEPTH)?;
        self.declarations.count_copy(size_of::<Type>())?;
        let Some(ty) = ty else { return Ok(Type::Other { description: "undefined".to_owned() }) };
        let stride = self.declarations.value(whole(ty), decoration::ARRAY_STRIDE);
        Ok(match opcode(ty) {
            op::TYPE_ARRAY | op::TYPE_RUNTIME_ARRAY => {
                let element = self.nested(follow(ty, 0), member, depth + 1)?.into();
                Type::Array { element, length: self.array_length(ty), stride }
            }
            op::TYPE_POINTER => Type::Pointer {
                target: self.nested(follow(ty, 1), None, depth + 1)?.into(),
                stride,
            },
            op::TYPE_STRUCT => {
                let index = *self.index_of.entry(ty.id()).or_insert_with(|| {
                    self.structs.push(ty);
                    self.structs.len() - 1
                });
                Type::Struct { index }
            }
            _ => self.numeric(ty, member).unwrap_or_else(|| other(ty)),
        })
    }

    pub fn array_length(&self, array: Node<'_>) -> Length {
        match opcode(array) {
            op::TYPE_ARRAY => self.constants.length(follow(array, 1)),
            _ => Length::Unbounded,
        }
    }

    fn numeric(&self, ty: Node<'_>, member: Option<Target>) -> Option<Type> {
        let vector = |ty: Node<'_>| Some((scalar(follow(ty, 0)?)?, word(ty, 1)?));
        match opcode(ty) {
            op::TYPE_VECTOR => vector(ty).map(|(scalar, len)| Type::vector(scalar, len)),
            op::TYPE_MATRIX => {
                let (scalar, rows) = vector(follow(ty, 0)?)?;
                let value = |decoration| self.declarations.value(member?, decoration);
                let stride = value(decoration::MATRIX_STRIDE);
                let order = match (value(decoration::ROW_MAJOR), value(decoration::COL_MAJOR)) {
                    (Some(_), _) => Some(MatrixOrder::RowMajor),
                    (None, given) => given.or(stride).map(|_| MatrixOrder::ColumnMajor),
                };
                Some(Type::Matrix { scalar, rows, columns: word(ty, 1)?, order, stride })
            }
            _ => scalar(ty).map(|scalar| Type::Scalar { scalar }),
        }
    }

    /// Every structure that the types so far lead to.
    pub fn into_structs(mut self) -> Result<Vec<Struct>> {
        let declarations = self.declarations;
        let mut structs = Vec::new();
        while let Some(&ty) = self.structs.get(structs.len()) {
            let mut members = Vec::new();
            for (member_type, index) in targets(ty).zip(0..) {
                let member = (ty.id(), Some(index));
                members.push(Member {
                    name: declarations.name(member)?,
                    offset: declarations.value(member, decoration::OFFSET),
                    ty: self.nested(member_type, Some(member), 0)?,
                });
            }
            structs.push(Struct { name: declarations.name(whole(ty))?, members });
        }
        Ok(structs)
    }
}

/// By its op and the first of its numbers. The words of an unknown op may be ids, which mean nothing.
fn other(ty: Node<'_>) -> Type {
    let op = ty.stored_op();
    let mut description = op.to_string();
    for number in ty.operands().take(8).filter_map(Operand::literal).filter(|_| !op.raw) {
        description += &format!(" {number}");
    }
    Type::Other { description }
}

//! What comparing two modules has to know of Slang.

use std::collections::BTreeMap;

use bytes::Bytes;
use irmod_core::Result;
use irmod_core::comparison::{
    Comparison, Leniency, Node, Notes, Part, Role, Signature, TypePart, follow,
};
use irmod_core::module::{Binding, InstId, Module, StoredOp, Symbol};
use irmod_core::schema::OpDef;

use super::fossil::{self, Ir};
use super::riff::{Riff, Tag};
use super::{archive, container, ids, import};

const GENERIC: &str = "GlobalValueWithCode.GlobalValueWithParams.generic";

const AST: &str = "AST";
const LAYOUTS: &str = "target layouts";
const DIGEST: &str = "source digest";
const PATHS: &str = "source paths";
const LOCATIONS: &str = "source locations";

/// What to call the chunks under each of these.
const PARTS: [(&Tag, &str); 7] = [
    (&container::AST_TAG, AST),
    (b"arry", LAYOUTS),
    (b"SHA1", DIGEST),
    (b"fdep", PATHS),
    (b"Sdeb", LOCATIONS),
    (b"epts", "entry points"),
    (&archive::HEADER_TAG, "archive compression"),
];

/// The data chunks of one part, each with its tag.
type Chunks = Vec<(Tag, Bytes)>;

pub(super) struct Slang;

impl Comparison for Slang {
    fn role(&self, op: StoredOp<'_>, known: Option<&OpDef>) -> Role {
        let name = op.name.unwrap_or_default();
        let is_hoistable = known.is_some_and(|op| op.flags().iter().any(|it| it == "hoistable"));
        Role {
            is_debug: op.id == Some(ids::NAME_HINT)
                || name.strip_prefix("Decoration.").unwrap_or(name).starts_with("Debug"),
            is_value: is_hoistable || name.starts_with("Constant."),
            ..Role::default()
        }
    }

    fn name<'a>(&self, inst: Node<'a>) -> Option<(InstId, &'a [u8])> {
        let hint = decoration(inst, ids::NAME_HINT)?;
        Some((inst.id(), follow(hint, 0)?.operand(0)?.bytes()?))
    }

    fn has_declarations(&self) -> bool {
        true
    }

    fn signatures<'a>(
        &self,
        inst: Node<'a>,
        _: Symbol<'_>,
        _: Notes<'a, '_>,
    ) -> Vec<Signature<'a>> {
        let may_be_type =
            inst.stored_op().name.is_some_and(|it| it == GENERIC || it.starts_with("Type."));
        let is_type = may_be_type && self.type_part(inst) == TypePart::Whole;
        let mut signature = vec![inst.ty().into(), is_type.then(|| inst.id()).into()];
        signature.extend(decoration(inst, ids::ENTRY_POINT).and_then(|entry| entry.operand(0)));
        vec![signature]
    }

    fn has_module_root(&self) -> bool {
        true
    }

    fn is_visible(&self, inst: Node<'_>) -> bool {
        decoration(inst, ids::PUBLIC).is_some()
    }

    fn type_part(&self, inst: Node<'_>) -> TypePart {
        let is_code = |inst: Node<'_>| {
            inst.stored_op().id == Some(ids::FUNC) || inst.stored_op().name == Some("witness_table")
        };
        match inst.stored_op().name {
            _ if is_decoration(&inst) => TypePart::Nothing,
            Some(GENERIC) if inst.descendants().any(is_code) => TypePart::Name,
            _ if is_code(inst) => TypePart::Name,
            _ => TypePart::Whole,
        }
    }

    fn attachments(&self) -> &'static [&'static str] {
        &[container::CONTAINER, container::AST, archive::ATTACHMENT]
    }

    fn compare_attachments(
        &self,
        [old, new]: [&Module; 2],
        leniency: Leniency,
    ) -> Result<Vec<Part>> {
        let mut parts = BTreeMap::<_, [Chunks; 2]>::new();
        for (side, module) in [old, new].into_iter().enumerate() {
            for (path, bytes) in chunks(module).map_err(|error| module.blame(error))? {
                let known = PARTS.iter().find(|(tag, _)| path.contains(tag));
                let name = known.map_or(container::CONTAINER, |&(_, name)| name);
                parts.entry(name).or_default()[side].push((path[path.len() - 1], bytes));
            }
        }
        let mut found = Vec::new();
        for (name, [old, new]) in parts.into_iter().filter(|(_, [old, new])| old != new) {
            match (name, &old[..], &new[..]) {
                // The digest covers the compiler's version, and the source with its comments.
                (DIGEST, ..) if !leniency.same_writer => {}
                (DIGEST | PATHS | LOCATIONS, ..) if leniency.ignore_debug => {}
                (AST, [(_, old)], [(_, new)]) if fossil::is_same_ast([old, new], leniency) => {}
                // Default arguments and aliases are only in the AST, so a doubt is a difference.
                (AST, ..) if !leniency.same_writer => {
                    found.push(Part::Differs(
                        "AST, or the way that the two releases lay it out,".into(),
                    ));
                }
                (LAYOUTS, ..) if let Some(pairs) = layouts(&old, &new) => {
                    found.extend(pairs.into_iter().map(|pair| Part::Nested(name.into(), pair)));
                }
                _ => found.push(Part::Differs(name.into())),
            }
        }
        Ok(found)
    }
}

fn is_decoration(inst: &Node<'_>) -> bool {
    inst.stored_op().name.is_some_and(|name| name.starts_with("Decoration."))
}

fn decoration(inst: Node<'_>, id: u32) -> Option<Node<'_>> {
    inst.children().take_while(is_decoration).find(|child| child.stored_op().id == Some(id))
}

/// The data chunks of a module's file apart from its IR, each with the tags that lead to it.
fn chunks(module: &Module) -> Result<Vec<(Vec<Tag>, Bytes)>> {
    let mut chunks = Vec::new();
    if let Some(attachment) = module.attachment(archive::ATTACHMENT) {
        let file = attachment.shared_bytes()?;
        let riff = Riff::parse(file)?;
        chunks.extend(
            riff.leaves().into_iter().filter(|(path, _)| !path.ends_with(&[archive::ENTRY_TAG])),
        );
        if attachment.binding() == Binding::Instructions {
            let (inner, _) = archive::unwrap(file, riff)?;
            let mut inner = Riff::parse(&inner)?;
            if let Some((ir, _)) = container::blob(&mut inner, &container::IR_TAG) {
                ir.clear();
            }
            chunks.extend(inner.leaves());
        }
    }
    if let Some(attachment) = module.attachment(container::CONTAINER) {
        chunks.extend(Riff::parse(attachment.shared_bytes()?)?.leaves());
    }
    if let Some(ast) = module.attachment(container::AST) {
        chunks.push((vec![container::AST_TAG], ast.shared_bytes()?.clone()));
    }
    chunks.retain(|(_, bytes)| !bytes.is_empty());
    Ok(chunks)
}

/// Each target's layouts, which are IR, on both sides.
fn layouts(old: &Chunks, new: &Chunks) -> Option<Vec<[Module; 2]>> {
    if old.len() != new.len() {
        return None;
    }
    let module = |(_, blob): &(Tag, Bytes)| {
        let ir = Ir::read(blob, 0).ok()?;
        import::import_ir(&ir, super::schema()).ok()?.into_module().ok()
    };
    old.iter().zip(new).map(|(old, new)| Some([module(old)?, module(new)?])).collect()
}

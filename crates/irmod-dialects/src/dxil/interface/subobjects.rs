//! The subobjects of a library. The compiler takes them out of the program, so only the container's
//! runtime data has them.

use std::collections::BTreeMap;

use irmod_core::{Digest, Error, Result};

use crate::dxil::container::{Container, Span};
use crate::dxil::llvm::Program;
use crate::interface::{Subobject, SubobjectKind};

const RUNTIME_DATA: &[u8; 4] = b"RDAT";
const VERSION: usize = 0x10;
const WHAT: &str = "the runtime data";

// The kinds of its sections.
const STRINGS: usize = 1;
const LISTS: usize = 2;
const BYTES: usize = 5;
const SUBOBJECTS: usize = 6;

// The kinds of its subobjects, by `DXIL::SubobjectKind`.
const STATE_OBJECT_CONFIG: usize = 0;
const GLOBAL_ROOT_SIGNATURE: usize = 1;
const LOCAL_ROOT_SIGNATURE: usize = 2;
const ASSOCIATION: usize = 8;
const SHADER_CONFIG: usize = 9;
const PIPELINE_CONFIG: usize = 10;
const HIT_GROUP: usize = 11;
const PIPELINE_CONFIG_WITH_FLAGS: usize = 12;

/// The offset of a string or a list that is left out.
const ABSENT: usize = u32::MAX as usize;

/// Each association is folded into the subobject that it is about.
pub(super) fn read(container: &Container<'_>, program: &Program<'_>) -> Result<Vec<Subobject>> {
    let Some(part) = container.part(RUNTIME_DATA) else { return Ok(Vec::new()) };
    // Before validator 1.3 it had no version, and no subobjects.
    if word(part, 0)? != VERSION {
        return Ok(Vec::new());
    }
    let data = RuntimeData { sections: sections_of(part)?, part, program };
    let Some(&table) = data.sections.get(&SUBOBJECTS) else { return Ok(Vec::new()) };

    let (count, stride) = (word(table, 0)?, word(table, 1)?);
    let mut rest = table.slice(8, count.saturating_mul(stride), WHAT)?;
    let mut found = BTreeMap::new();
    let mut associations = Vec::new();
    for _ in 0..count {
        let record = rest.slice(0, stride, WHAT)?;
        rest = rest.slice(stride, rest.bytes.len() - stride, WHAT)?;
        if word(record, 0)? == ASSOCIATION {
            associations.push((data.string(word(record, 2)?)?, data.exports(word(record, 3)?)?));
        } else {
            let subobject = data.subobject(record)?;
            found.insert(subobject.name.clone(), subobject);
        }
    }
    for (name, exports) in associations {
        let external = || subobject(name.clone(), SubobjectKind::External, "elsewhere".into());
        found.entry(name.clone()).or_insert_with(external).applies_to.extend(exports);
    }
    for Subobject { kind, applies_to, .. } in found.values_mut() {
        if applies_to.is_empty() && *kind != SubobjectKind::HitGroup {
            applies_to.push(Subobject::ANY_OTHER.into());
        }
        applies_to.sort_unstable();
        applies_to.dedup();
    }
    Ok(found.into_values().collect())
}

/// How an interface shows a root signature.
pub(super) fn short_hash(root_signature: &[u8]) -> String {
    Digest::of(root_signature).to_string()[..16].to_owned()
}

fn subobject(name: String, kind: SubobjectKind, value: String) -> Subobject {
    Subobject { name, kind, value, applies_to: Vec::new() }
}

fn word(span: Span<'_>, index: usize) -> Result<usize> {
    span.number(index.saturating_mul(4), WHAT)
}

/// By their kinds.
fn sections_of(part: Span<'_>) -> Result<BTreeMap<usize, Span<'_>>> {
    let mut sections = BTreeMap::new();
    for index in 0..word(part, 1)? {
        let start = word(part, 2 + index)?;
        let header = part.slice(start, 8, WHAT)?;
        sections.insert(word(header, 0)?, part.slice(start + 8, word(header, 1)?, WHAT)?);
    }
    Ok(sections)
}

struct RuntimeData<'a> {
    part: Span<'a>,
    sections: BTreeMap<usize, Span<'a>>,
    /// It counts what is copied, since any number of records can refer to one string.
    program: &'a Program<'a>,
}

impl<'a> RuntimeData<'a> {
    /// A record is a kind, a name, and up to four words that depend on the kind.
    fn subobject(&self, record: Span<'_>) -> Result<Subobject> {
        use SubobjectKind::{Configuration, GlobalRootSignature, HitGroup, LocalRootSignature};
        let field = |index: usize| word(record, 2 + index);
        let root_signature = || -> Result<String> {
            let bytes = self.section(BYTES).slice(field(0)?, field(1)?, WHAT)?.bytes;
            self.program.count_copy(bytes.len())?;
            Ok(short_hash(bytes))
        };
        let depth = |flags| Ok::<_, Error>(format!("recursion {}, flags {flags:#x}", field(0)?));
        let (kind, value) = match word(record, 0)? {
            GLOBAL_ROOT_SIGNATURE => (GlobalRootSignature, root_signature()?),
            LOCAL_ROOT_SIGNATURE => (LocalRootSignature, root_signature()?),
            HIT_GROUP => (HitGroup, self.hit_group(record)?),
            STATE_OBJECT_CONFIG => (Configuration, format!("flags {:#x}", field(0)?)),
            SHADER_CONFIG => {
                (Configuration, format!("payload {} bytes, attributes {}", field(0)?, field(1)?))
            }
            PIPELINE_CONFIG => (Configuration, depth(0)?),
            PIPELINE_CONFIG_WITH_FLAGS => (Configuration, depth(field(1)?)?),
            kind => {
                let cause = format_args!("{WHAT} has a subobject of the unknown kind {kind}");
                return Err(Error::unsupported(cause).at_offset(record.offset));
            }
        };
        Ok(subobject(self.string(word(record, 1)?)?, kind, value))
    }

    fn hit_group(&self, record: Span<'_>) -> Result<String> {
        let mut text = if word(record, 2)? == 0 { "triangles" } else { "procedural" }.to_owned();
        for (stage, index) in [("any hit", 3), ("closest hit", 4), ("intersection", 5)] {
            let shader = self.string(word(record, index)?)?;
            if !shader.is_empty() {
                text += &format!(", {stage} {shader}");
            }
        }
        Ok(text)
    }

    /// A list is its length, and then the offset of each name. An empty one makes a default.
    fn exports(&self, start: usize) -> Result<Vec<String>> {
        let lists = self.section(LISTS);
        let count = if start == ABSENT { 0 } else { word(lists, start)? };
        if count == 0 {
            return Ok(vec![Subobject::ANY_OTHER.into()]);
        }
        (1..=count).map(|index| self.string(word(lists, start + index)?)).collect()
    }

    fn string(&self, start: usize) -> Result<String> {
        if start == ABSENT {
            return Ok(String::new());
        }
        let strings = self.section(STRINGS);
        let rest = strings.slice(start, strings.bytes.len().saturating_sub(start), WHAT)?.bytes;
        let text = rest.split(|&byte| byte == 0).next().unwrap_or_default();
        self.program.count_copy(size_of::<String>() + text.len())?;
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    /// One that is missing is empty.
    fn section(&self, kind: usize) -> Span<'a> {
        self.sections.get(&kind).copied().unwrap_or(Span { bytes: &[], ..self.part })
    }
}

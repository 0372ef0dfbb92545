//! A small module around any one instruction.

use irmod::schema::{Availability, EnumDef, Enumerant, OpDef, OperandDef, Quantifier, Table};

// The ids of the module.
const VOID: u32 = 1;
const FUNCTION_TYPE: u32 = 2;
const UINT: u32 = 3;
const CONSTANT: u32 = 4;
const FUNCTION: u32 = 5;
const LABEL: u32 = 6;
const SET: u32 = 7;
const RESULT: u32 = 8;
const BOUND: u32 = 9;

/// `spirv-val` judges versions, extensions and capabilities in one pass over the instructions,
/// before it looks at their types. A last instruction with an id out of bounds ends the run there,
/// with this message, which shows that all before it got through.
pub const GOT_THROUGH: &str = "must be less than the ID bound";

/// Where the instruction goes: before the one of the frame at this index, or in its place.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Before(usize),
    Instead(usize),
}

/// One instruction, with what the grammar says of all that is in it.
#[derive(Clone, Default)]
pub struct Sample<'t> {
    /// The op or named value that it is there for.
    pub name: String,
    /// The opcode, then the operands.
    pub words: Vec<u32>,
    /// Each with whether it is of a capability.
    pub parts: Vec<(&'t Availability, bool)>,
    pub import: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declared<'t> {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<&'t str>,
}

pub fn text(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn frame() -> Vec<Vec<u32>> {
    vec![
        // `OpMemoryModel`, three types and a constant, then a function that only returns.
        vec![14, 0, 0],
        vec![19, VOID],
        vec![33, FUNCTION_TYPE, VOID],
        vec![21, UINT, 32, 0],
        vec![43, UINT, CONSTANT, 0],
        vec![54, VOID, FUNCTION, 0, FUNCTION_TYPE],
        vec![248, LABEL],
        vec![253],
        vec![56],
    ]
}

impl<'t> Sample<'t> {
    /// `wanted` leads through kinds and their values to the one that it is for, if it is for one.
    pub fn new(table: &'t Table, op: &'t OpDef, wanted: &[(&'t EnumDef, &'t Enumerant)]) -> Self {
        let name = wanted.last().map(|(kind, it)| format!("{}.{}", kind.kind(), it.name()));
        let mut this = Self {
            name: name.unwrap_or(op.name().into()),
            words: vec![op.id().unwrap()],
            parts: vec![(op.availability(), false)],
            import: None,
        };
        this.add(table, op.operands(), wanted);
        this
    }

    /// An `OpExtInst`, as yet with no operands of its own.
    pub fn extended(import: &'static str, number: u32) -> Self {
        let (name, words) = (format!("{import}.{number}"), vec![12, UINT, RESULT, SET, number]);
        Self { name, words, parts: Vec::new(), import: Some(import) }
    }

    pub fn add(
        &mut self,
        table: &'t Table,
        listed: &[OperandDef],
        mut wanted: &[(&'t EnumDef, &'t Enumerant)],
    ) {
        for operand in listed {
            // An old `spirv-val` wants at least one of a list of numbers.
            let is_list_of_numbers =
                operand.quantifier() == Quantifier::Variadic && operand.kind() == "LiteralInteger";
            if operand.quantifier() != Quantifier::One && wanted.is_empty() && !is_list_of_numbers {
                break;
            }
            let (kind, enumerant, inner) = match (wanted, table.enumeration(operand.kind())) {
                ([(kind, it), inner @ ..], _) if kind.kind() == operand.kind() => {
                    wanted = &[];
                    (*kind, *it, inner)
                }
                (_, Some(kind)) => (kind, &kind.enumerants()[0], &[][..]),
                (_, None) => {
                    self.words.push(match operand.kind() {
                        "IdResultType" => UINT,
                        "IdResult" => RESULT,
                        "LiteralString" => 0x61,
                        // `OpIAdd`, of the constant and itself.
                        "LiteralSpecConstantOpInteger" => {
                            return self.words.extend([128, CONSTANT, CONSTANT]);
                        }
                        kind if kind.starts_with("Id") => CONSTANT,
                        _ => 32,
                    });
                    continue;
                }
            };
            self.words.push(enumerant.value());
            self.parts.push((enumerant.availability(), kind.kind() == "Capability"));
            self.add(table, enumerant.parameters(), inner);
        }
    }

    /// The places to try, the likeliest first.
    pub fn places(&self) -> Vec<Place> {
        use Place::{Before, Instead};
        let own = frame().iter().position(|words| words[0] == self.words[0]).map(Instead);
        let usual = [Before(7), Before(5), Before(1), Instead(7), Before(0), Before(6)];
        usual.into_iter().chain(own).collect()
    }

    /// With the capabilities that it needs: first with no extension, then with each that would do.
    pub fn declarations(&self, table: &'t Table) -> Vec<Declared<'t>> {
        let all = table.enumeration("Capability").unwrap().enumerants();
        let mut sources: Vec<_> = self.parts.iter().map(|(it, _)| &it.extensions).collect();
        let mut capabilities = Vec::new();
        for (part, _) in self.parts.iter().filter(|(_, is_capability)| !is_capability) {
            let Some(name) = part.capabilities.first() else { continue };
            let capability = all.iter().find(|it| it.name() == name || it.aliases().contains(name));
            capabilities.extend(capability.map(Enumerant::value));
            sources.extend(capability.map(|it| &it.availability().extensions));
        }
        let most = sources.iter().map(|it| it.len()).max().unwrap_or(0);
        let with = |choice: usize| {
            let chosen = sources.iter().filter_map(|it| it.get(choice).or(it.first()));
            chosen.map(String::as_str).collect()
        };
        let choices = [Vec::new()].into_iter().chain((0..most).map(with));
        choices
            .map(|extensions| Declared { capabilities: capabilities.clone(), extensions })
            .collect()
    }

    pub fn module(&self, place: Place, minor: u32, declared: &Declared<'_>) -> Vec<u8> {
        let mut body = frame();
        // A memory model needs `Shader` or `Kernel`, which must not hide that the sample does too.
        let needs_kernel =
            |(it, _): &(&Availability, _)| it.capabilities.contains(&"Kernel".into());
        let (capability, model) = if self.parts.iter().any(needs_kernel) { (1, 0) } else { (6, 2) };
        body[0][2] = model;
        let mut head = [vec![vec![17, capability]], preamble(declared)].concat();
        head.extend(self.import.map(|name| [vec![11, SET], text(name)].concat()));
        match place {
            // Capabilities come before extensions.
            Place::Before(0) if self.is_capability() => {
                head.insert(1 + declared.capabilities.len(), self.words.clone())
            }
            Place::Before(index) => body.insert(index, self.words.clone()),
            Place::Instead(index) => {
                let mut words = self.words.clone();
                // The frame goes on to use its own ids.
                for (word, &own) in words.iter_mut().zip(&body[index]).skip(1) {
                    if [RESULT, CONSTANT, UINT].contains(word) && index > 0 && own != 0 {
                        *word = own;
                    }
                }
                body[index] = words;
            }
        }
        body.push(vec![54, VOID, BOUND, 0, FUNCTION_TYPE]);
        body.extend([vec![248, BOUND + 1], vec![253], vec![56]]);
        encode(minor, head.into_iter().chain(body))
    }

    fn is_capability(&self) -> bool {
        self.parts.iter().any(|(_, is_capability)| *is_capability)
    }
}

/// A module that is valid if its declarations are.
pub fn whole_module(minor: u32, declared: &Declared<'_>, import: Option<&str>) -> Vec<u8> {
    let shader_with_linkage = [vec![17, 1], vec![17, 5]];
    let import = import.map(|name| [vec![11, SET], text(name)].concat());
    let head = shader_with_linkage.into_iter().chain(preamble(declared)).chain(import);
    encode(minor, head.chain(frame()))
}

fn preamble(declared: &Declared<'_>) -> Vec<Vec<u32>> {
    let capabilities = declared.capabilities.iter().map(|&value| vec![17, value]);
    let extensions = declared.extensions.iter().map(|name| [vec![10], text(name)].concat());
    capabilities.chain(extensions).collect()
}

fn encode(minor: u32, instructions: impl Iterator<Item = Vec<u32>>) -> Vec<u8> {
    let mut words = vec![0x0723_0203, 0x0001_0000 | minor << 8, 0, BOUND, 0];
    for mut instruction in instructions {
        instruction[0] |= (instruction.len() as u32) << 16;
        words.extend(instruction);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

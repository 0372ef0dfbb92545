//! Operand kinds whose values have names.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::lazy::Lazy;
use super::op::{Availability, Spot, Traits};
use super::operand::OperandDef;

/// An operand kind whose values have names, such as SPIR-V's `StorageClass`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct EnumDef {
    kind: String,
    bits: bool,
    enumerants: Lazy<Vec<Enumerant>>,
}

/// One named value of an [`EnumDef`].
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Enumerant {
    name: String,
    value: u32,
    parameters: Vec<OperandDef>,
    /// The aliases and the availability, which reading a module does not need.
    rest: Lazy<(Vec<String>, Availability)>,
    pub(crate) at: Spot,
}

impl EnumDef {
    pub(crate) fn new(kind: &str, bits: bool, mut enumerants: Vec<Enumerant>) -> Self {
        enumerants.sort_by(|a, b| (a.value, &a.name).cmp(&(b.value, &b.name)));
        Self { kind: kind.into(), bits, enumerants: enumerants.into() }
    }

    /// The operand kind that it defines.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Whether an operand is a set of its values, one for each bit.
    pub fn is_bits(&self) -> bool {
        self.bits
    }

    /// Every named value, in rising order.
    pub fn enumerants(&self) -> &[Enumerant] {
        &self.enumerants
    }

    /// If a name has moved to another number since `old`: the old and the new number of each value
    /// that both have.
    pub(crate) fn renumbering(&self, old: &Self) -> Option<Vec<[u32; 2]>> {
        let [before, after] = [old, self].map(|kind| {
            HashMap::from_iter(kind.enumerants().iter().map(|it| (it.name(), it.value)))
        });
        let successor = |old: &Enumerant| {
            let renamed = self.enumerant(old.value).filter(|new| !before.contains_key(new.name()));
            Some([old.value, after.get(old.name()).copied().or(renamed.map(Enumerant::value))?])
        };
        let pairs: Vec<_> = old.enumerants().iter().filter_map(successor).collect();
        pairs.iter().any(|[old, new]| old != new).then_some(pairs)
    }

    /// The enumerant with this value; in a set of bits, with this one bit.
    pub fn enumerant(&self, value: u32) -> Option<&Enumerant> {
        let all = self.enumerants();
        all.get(all.partition_point(|other| other.value < value)).filter(|it| it.value == value)
    }
}

impl Enumerant {
    /// Of `traits`, an enumerant has the aliases, the availability, and operands as its parameters.
    pub(crate) fn new(name: String, value: u32, traits: Traits, at: Spot) -> Self {
        let rest = (traits.aliases, traits.availability).into();
        Self { name, value, parameters: traits.operands, rest, at }
    }

    /// The current name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number that a module holds.
    pub fn value(&self) -> u32 {
        self.value
    }

    /// Its other names.
    pub fn aliases(&self) -> &[String] {
        &self.rest.0
    }

    /// The operands that follow it.
    pub fn parameters(&self) -> &[OperandDef] {
        &self.parameters
    }

    /// Which modules may use it.
    pub fn availability(&self) -> &Availability {
        &self.rest.1
    }
}

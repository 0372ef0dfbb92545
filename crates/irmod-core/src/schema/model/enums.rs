//! Operand kinds whose values have names.

#[cfg(feature = "toml")]
use foldhash::HashMap;

#[cfg(feature = "toml")]
use super::fit::Fit;
use super::lazy::Lazy;
use super::op::{Availability, Spot, Traits};
use super::operand::OperandDef;
use super::packed::pack_fields;

/// An operand kind whose values have names, such as SPIR-V's `StorageClass`.
#[derive(Debug)]
pub struct EnumDef {
    kind: String,
    bits: bool,
    // Reading a module needs no more of most kinds than these two, and so need not decode them.
    is_empty: bool,
    has_parameters: bool,
    enumerants: Lazy<Vec<Enumerant>>,
    /// Those that earlier releases had, and that a module at today's revisions may still hold.
    pub(crate) retired: Lazy<Vec<Enumerant>>,
}

/// One named value of an [`EnumDef`].
#[derive(Clone, Debug, Hash)]
pub struct Enumerant {
    name: String,
    value: u32,
    parameters: Vec<OperandDef>,
    /// The aliases and the availability, which reading a module does not need.
    rest: Lazy<(Vec<String>, Availability)>,
    #[doc(hidden)]
    pub at: Spot,
}

impl EnumDef {
    #[doc(hidden)]
    pub fn new(kind: &str, bits: bool, mut enumerants: Vec<Enumerant>) -> Self {
        enumerants.sort_by(|a, b| (a.value, &a.name).cmp(&(b.value, &b.name)));
        Self {
            kind: kind.into(),
            bits,
            is_empty: enumerants.is_empty(),
            has_parameters: enumerants.iter().any(|it| !it.parameters.is_empty()),
            enumerants: enumerants.into(),
            retired: Vec::new().into(),
        }
    }

    /// This definition as the successor of `old`.
    #[cfg(feature = "toml")]
    pub(crate) fn following(mut self, old: &Self) -> Self {
        if self.renumbering(old).is_none() {
            let held = old.enumerants().iter().chain(old.retired.iter());
            let gone = held.filter(|it| self.enumerant(it.value).is_none());
            self.retired = Vec::from_iter(gone.cloned()).into();
        }
        self
    }

    /// The operand kind that it defines.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Whether an operand is a set of its values, one for each bit.
    pub fn is_bits(&self) -> bool {
        self.bits
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Whether some of its values bring more operands with them.
    #[doc(hidden)]
    pub fn has_parameters(&self) -> bool {
        self.has_parameters
    }

    /// Every named value, in rising order.
    pub fn enumerants(&self) -> &[Enumerant] {
        &self.enumerants
    }

    /// If a number that a module of `old` can hold would now be misread: the old and the new number
    /// of each value that both have. Only a name or an alias shows that two values are the same.
    #[cfg(feature = "toml")]
    pub(crate) fn renumbering(&self, old: &Self) -> Option<Vec<[u32; 2]>> {
        if self.bits != old.bits && !(old.is_empty && old.retired.is_empty()) {
            return Some(Vec::new());
        }
        let by_name: HashMap<_, _> = self
            .enumerants()
            .iter()
            .flat_map(|it| it.names().map(move |name| (name, it)))
            .collect();
        let successor = |old: &Enumerant| {
            let new = old.names().find_map(|name| by_name.get(name))?;
            (Fit::of_parameters(&old.parameters, &new.parameters) != Fit::Broken)
                .then_some(new.value)
        };
        let is_misread = |old: &Enumerant| match successor(old) {
            Some(value) => value != old.value,
            None => self.enumerant(old.value).is_some(),
        };
        let pairs = old.enumerants().iter().filter_map(|old| Some([old.value, successor(old)?]));
        old.enumerants().iter().chain(old.retired.iter()).any(is_misread).then(|| pairs.collect())
    }

    /// The values that an operand holds: itself, or in a set of bits each of its bits from the lowest.
    #[doc(hidden)]
    pub fn parts(&self, operand: u32) -> impl Iterator<Item = u32> + Clone + use<> {
        let mask = if self.bits { operand } else { 0 };
        let bits = (0..u32::BITS - mask.leading_zeros()).map(move |bit| mask & 1 << bit);
        bits.filter(|&bit| bit != 0).chain((!self.bits).then_some(operand))
    }

    /// The enumerant for one of the [`parts`](Self::parts). A name may stand for several bits.
    pub(crate) fn named(&self, part: u32) -> Option<&Enumerant> {
        let has_bit = |it: &&Enumerant| self.bits && it.value & part != 0;
        self.enumerant(part).or_else(|| self.enumerants().iter().find(has_bit))
    }

    /// The enumerant with this value; in a set of bits, with this one bit.
    pub fn enumerant(&self, value: u32) -> Option<&Enumerant> {
        let all = self.enumerants();
        all.get(all.partition_point(|other| other.value < value)).filter(|it| it.value == value)
    }
}

impl Enumerant {
    /// Of `traits`, an enumerant has the aliases, the availability, and operands as its parameters.
    #[doc(hidden)]
    pub fn new(name: String, value: u32, traits: Traits, at: Spot) -> Self {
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

    /// Its name, and then its aliases.
    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.name()].into_iter().chain(self.aliases().iter().map(String::as_str))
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

pack_fields!(EnumDef { kind, bits, is_empty, has_parameters, enumerants, retired });
pack_fields!(Enumerant { name, value, parameters, rest, at });

//! Where each id of a file is mentioned, and so which ids must be kept in slots.

use foldhash::HashMap;

use super::content::{Contents, Scope};
use super::listing::{Listing, Section};

/// A temporary is named as a recent value if fewer ids than this have come since.
const NEAR_TEMPORARY: u32 = 20;
/// How many of an id's mentions are taken as clues.
const MOST_CLUES: usize = 8;

// How much a clue counts, if only one id of the file has it.
const GLOBAL_CONTENT_WEIGHT: u32 = 4096;
const CONTENT_WEIGHT: u32 = 256;
const SURROUNDINGS_WEIGHT: u32 = 128;

/// The order in which a file's instructions are coded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// For a file whose ids rise in the order of their first mention, as after `spirv-opt --compact-ids`.
    AsInFile,
    /// For one whose ids rise in the order in which a compiler came to need things.
    GlobalsFirst,
}

impl Order {
    fn for_file(listing: &Listing) -> Self {
        let mut is_seen = vec![false; listing.id_count];
        let (mut previous, mut count, mut out_of_turn) = (0, 0, 0);
        for inst in 0..listing.first_function {
            for (_, id) in listing.ids(listing.operands(inst)) {
                if !std::mem::replace(&mut is_seen[id], true) {
                    count += 1;
                    out_of_turn += usize::from(id != previous + 1);
                    previous = id;
                }
            }
        }
        if 4 * out_of_turn < count { Self::AsInFile } else { Self::GlobalsFirst }
    }

    pub fn sections(self, listing: &Listing) -> [std::ops::Range<usize>; 3] {
        let preamble = 0..listing.first_global;
        let globals = listing.first_global..listing.first_function;
        let functions = listing.first_function..listing.len();
        match self {
            Self::AsInFile => [preamble, globals, functions],
            Self::GlobalsFirst => [globals, preamble, functions],
        }
    }
}

/// Something by which an id may be recognised in another file.
#[derive(Clone, Copy)]
pub(super) struct Clue {
    pub hash: u64,
    pub weight: u32,
}

/// An id that needs a slot.
pub(super) struct Kept {
    pub id: usize,
    pub scope: Scope,
    /// The first and the last instruction that need the slot, in the order of coding.
    pub life: (u32, u32),
    pub content: u64,
    pub clues: Vec<Clue>,
}

/// How a word names its id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// It makes the id, or finds it in its slot.
    Usual,
    Recent,
    /// By how much it is above the last that was so named. Such are the temporaries that have a name
    /// or a decoration, which would otherwise all need slots at once.
    Counted,
}

pub(super) struct Mentions {
    pub order: Order,
    /// For each word that is an id.
    pub namings: Vec<Naming>,
    /// In the order of first mention.
    pub kept: Vec<Kept>,
}

/// What is known of an id so far.
struct Seen {
    kept: Kept,
    needs_slot: bool,
}

impl Mentions {
    pub fn of(listing: &Listing) -> Self {
        let contents = Contents::of(listing);
        let order = Order::for_file(listing);
        let mut namings = vec![Naming::Usual; listing.words.len()];
        let mut seen: Vec<Seen> = Vec::new();
        let mut places: Vec<Option<u32>> = vec![None; listing.id_count];
        for (inst, time) in order.sections(listing).into_iter().flatten().zip(0..) {
            let operands = listing.operands(inst);
            let section = listing.section(inst);
            for (at, id) in listing.ids(operands.clone()) {
                let definition = contents.by_id[id];
                let (scope, content) = (definition.scope, definition.hash);
                if section == Section::Preamble && scope == Scope::Temporary {
                    namings[at] = Naming::Counted;
                    continue;
                }
                let place = if let Some(place) = places[id] {
                    let ids_since = seen.len() as u32 - 1 - place;
                    if is_near_enough(scope, section, ids_since) {
                        namings[at] = Naming::Recent;
                        continue;
                    }
                    seen[place as usize].needs_slot = true;
                    place as usize
                } else {
                    places[id] = Some(seen.len() as u32);
                    let kept = Kept { id, scope, life: (time, time), content, clues: Vec::new() };
                    seen.push(Seen { kept, needs_slot: false });
                    seen.len() - 1
                };
                let kept = &mut seen[place].kept;
                kept.life.1 = if scope == Scope::Temporary { time } else { u32::MAX };
                if section == Section::Functions && kept.clues.len() < MOST_CLUES {
                    let hash = contents.surroundings(inst, at - operands.start);
                    kept.clues.push(Clue { hash, weight: SURROUNDINGS_WEIGHT });
                }
            }
        }
        let needed = seen.into_iter().filter(|seen| seen.needs_slot);
        let mut kept: Vec<_> = needed.map(|seen| seen.kept).collect();
        weigh_clues(&mut kept);
        Self { order, namings, kept }
    }
}

fn is_near_enough(scope: Scope, section: Section, ids_since: u32) -> bool {
    match scope {
        Scope::Temporary => section == Section::Functions && ids_since < NEAR_TEMPORARY,
        Scope::Variable => false,
        Scope::Global => section == Section::Globals && ids_since == 0,
    }
}

/// Adds each id's content to its clues, and divides a clue's weight among the ids that have it.
fn weigh_clues(all: &mut [Kept]) {
    let mut counts: HashMap<u64, u32> = HashMap::default();
    for kept in all.iter_mut() {
        let is_global = kept.scope == Scope::Global;
        let weight = if is_global { GLOBAL_CONTENT_WEIGHT } else { CONTENT_WEIGHT };
        kept.clues.push(Clue { hash: kept.content, weight });
        kept.clues.iter().for_each(|clue| *counts.entry(clue.hash).or_default() += 1);
    }
    for clue in all.iter_mut().flat_map(|kept| &mut kept.clues) {
        clue.weight = clue.weight / counts[&clue.hash] + 1;
    }
}

//! Tells ops from the other names in an enum: markers such as `OP_COUNT`, and aliases.
//!
//! An op that is taken for a marker goes unchecked, so a name alone is never enough: a marker also
//! shares its number with an op, or comes after them all, or is spelled unlike them.

use foldhash::{HashMap, HashSet};
use heck::ToShoutySnakeCase;

/// Words that count ops, or say where they end.
const TOTALS: [&str; 11] = [
    "COUNT", "NUM", "NUMBER", "MAX", "MAXIMUM", "LAST", "TOTAL", "LIMIT", "SENTINEL", "SIZE", "CNT",
];
/// Words that say where a run of ops starts.
const STARTS: [&str; 3] = ["FIRST", "MIN", "HAVE"];
/// Words that markers have, but that ops often have too.
const HINTS: [&str; 8] = ["BEGIN", "START", "END", "BASE", "MASK", "VERSION", "MAGIC", "INVALID"];
/// Words that only say what is counted.
const FILLERS: [&str; 17] = [
    "K",
    "N",
    "OF",
    "OP",
    "OPCODE",
    "CODE",
    "BYTECODE",
    "BC",
    "INST",
    "INSN",
    "INSTR",
    "INSTRUCTION",
    "VALUE",
    "KIND",
    "TYPE",
    "ID",
    "ENUM",
];

pub(super) struct Numbered<'a> {
    pub name: &'a str,
    pub value: i128,
    /// The name that it is defined as, if that is all of its definition.
    pub same_as: Option<&'a str>,
    /// Whether its definition names anything.
    pub is_computed: bool,
    pub has_operands: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Op,
    Marker,
    /// Another name for the member at this index, which is an op.
    Alias {
        of: usize,
    },
}

/// How much a name sounds like a marker's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    None,
    Slight,
    Strong,
}

/// The role of each member of a list. `is_loose` says that they are a file's `#define`s or constants.
pub(super) fn roles(members: &[Numbered<'_>], list_name: &str, is_loose: bool) -> Vec<Role> {
    let names: Vec<_> = members.iter().map(|it| words(it.name)).collect();
    let prefix = usual_prefix(&names);
    let own_words = |index: usize| names[index].strip_prefix(prefix).unwrap_or(&names[index]);
    let likeness = |index: usize| match members[index].has_operands {
        true => Likeness::None,
        false => likeness(own_words(index)),
    };
    let mut roles = vec![Role::Op; members.len()];

    let mut by_value = HashMap::<i128, Vec<usize>>::default();
    for (index, member) in members.iter().enumerate() {
        let is_odd_one_out = is_loose && !names[index].starts_with(prefix);
        if likeness(index) > Likeness::None && (is_odd_one_out || member.value < 0) {
            roles[index] = Role::Marker;
        } else {
            by_value.entry(member.value).or_default().push(index);
        }
    }
    for sharers in by_value.values().filter(|it| it.len() > 1) {
        let has_own_value = |index: usize| members[index].same_as.is_none();
        let plainest = sharers.iter().copied().min_by_key(|&it| (likeness(it), !has_own_value(it)));
        let op = plainest.expect("there are several");
        let sharing: HashSet<_> = sharers.iter().map(|&it| members[it].name).collect();
        for &index in sharers.iter().filter(|&&it| it != op) {
            // `END_FOR` may share its number with a constant that is no op at all.
            let is_plainly_marker =
                members[index].is_computed || leads_with_marker(own_words(index));
            if likeness(index) > likeness(op) && is_plainly_marker {
                roles[index] = Role::Marker;
            } else if members[index].same_as.is_some_and(|it| sharing.contains(it)) {
                roles[index] = Role::Alias { of: op };
            }
        }
    }

    let context: HashSet<_> = words(list_name).into_iter().chain(prefix.iter().cloned()).collect();
    let mut highest_first: Vec<_> =
        (0..members.len()).filter(|&it| roles[it] == Role::Op).collect();
    highest_first.sort_by_key(|&index| std::cmp::Reverse(members[index].value));
    let ops: HashSet<_> = highest_first.iter().map(|&index| own_words(index)).collect();
    let is_final_marker = |index: usize| {
        likeness(index) > Likeness::None
            && is_total(own_words(index), &context)
            && !has_opposite(own_words(index), &ops)
    };
    let mut marker_above = None;
    for index in highest_first.into_iter().take_while(|&index| is_final_marker(index)) {
        // In `OP_SIZE, OP_COUNT`, the count takes in the name before it.
        if marker_above == Some(members[index].value.saturating_add(1)) {
            break;
        }
        marker_above = Some(members[index].value);
        roles[index] = Role::Marker;
    }
    for index in 0..roles.len() {
        if matches!(roles[index], Role::Alias { of } if roles[of] == Role::Marker) {
            roles[index] = Role::Marker;
        }
    }
    roles
}

/// What a report says of the markers that were left out.
pub(super) fn described(markers: &[&str]) -> Option<String> {
    let names = super::wording::some_names(markers.iter().copied());
    match markers.len() {
        0 => None,
        1 => Some(format!("{names} is a marker, and no op")),
        _ => Some(format!("{names} are markers, and no ops")),
    }
}

/// `["K", "NUM", "OPS"]` for `kNumOps`.
fn words(name: &str) -> Vec<String> {
    name.to_shouty_snake_case().split('_').map(str::to_owned).collect()
}

/// The words that most of the names start with.
fn usual_prefix(names: &[Vec<String>]) -> &[String] {
    let mut prefix: &[String] = &[];
    // No real prefix is longer, and the bound keeps this linear.
    for length in 1..=4 {
        let mut counts = HashMap::<&[String], usize>::default();
        for name in names.iter().filter(|name| name.len() > length) {
            *counts.entry(&name[..length]).or_default() += 1;
        }
        match counts.into_iter().find(|&(_, count)| count > 1 && 2 * count > names.len()) {
            Some((longer, _)) => prefix = longer,
            None => break,
        }
    }
    prefix
}

fn likeness(words: &[String]) -> Likeness {
    let has_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    if has_any(&TOTALS) || has_any(&STARTS) {
        Likeness::Strong
    } else if has_any(&HINTS) {
        Likeness::Slight
    } else {
        Likeness::None
    }
}

/// `FIRST_JUMP` or `BC_VERSION`, but not `END_FOR` or `GET_LAST`.
fn leads_with_marker(words: &[String]) -> bool {
    let own: Vec<_> =
        words.iter().filter(|word| !FILLERS.contains(&singular(word))).cloned().collect();
    own.len() == 1 || likeness(&own[..own.len().min(1)]) == Likeness::Strong
}

fn singular(word: &str) -> &str {
    word.strip_suffix('S').unwrap_or(word)
}

/// Whether the words say only "how many ops": `NUM_OPCODES` or `OPS_END`, but not `POP_COUNT` or `END`.
fn is_total(words: &[String], context: &HashSet<String>) -> bool {
    let is_filler = |word: &String| {
        FILLERS.contains(&singular(word))
            || context.contains(singular(word))
            || context.contains(word)
    };
    let is_total =
        |word: &String| TOTALS.contains(&word.as_str()) || (word == "END" && words.len() > 1);
    words.iter().any(is_total) && words.iter().all(|word| is_total(word) || is_filler(word))
}

/// Whether it is a `MAX` or a `LAST` whose `MIN` or `FIRST` is there too, as with arithmetic ops.
fn has_opposite(words: &[String], ops: &HashSet<&[String]>) -> bool {
    let opposite = |word: &String| match word.as_str() {
        "MAX" => "MIN".to_owned(),
        "LAST" => "FIRST".to_owned(),
        _ => word.clone(),
    };
    let opposite: Vec<_> = words.iter().map(opposite).collect();
    opposite != words && ops.contains(&opposite[..])
}

//! Python dictionaries.

use super::{NONE, Source, source};

fn python(text: &str) -> Source {
    source("ops.py", text)
}

pub const TWO: &str = "\"\"\"Ops.\nhidden = {'A': 1}\n\"\"\"
groups = {'LOAD': ['LOAD_FAST']}
BASE = 100
_fast_opmap = {'LOAD_FAST': BASE + 7 // 2}
opmap: dict[str, int] = {
    'NOP': 0,  # it's nothing
    \"LOAD\": 0x10,
}
opmap['LATE'] = 3
def name_of(op):
    return {v: k for k, v in opmap.items()}[op] if opmap['NOP'] == 0 else None
";

#[test]
fn dictionaries_that_are_chosen_together_share_their_numbers() {
    assert_eq!(
        python(TWO).refusal(),
        "say with `--ops` which holds the ops: `opmap` (3) and `_fast_opmap` (1)"
    );
    assert_eq!(python(TWO).ops("opmap").listing(), "NOP=0 LOAD=16 LATE=3");
    let both = python(TWO).ops("*opmap");
    assert_eq!(both.listing(), "LOAD_FAST=103 NOP=0 LOAD=16 LATE=3");
    assert_eq!(both.errors_to("opmap = {'LOAD_FAST': 103, 'NOP': 0, 'LOAD': 16, 'LATE': 3}"), NONE);
}

#[test]
fn a_dictionary_has_several_spellings() {
    for text in [
        "ops = dict(A=1, B=2)",
        "ops = frozendict({'A': 1, 'B': 2})",
        "ops = {1: 'A', 2: 'B'}",
        "A = 1\nB = A + 1",
    ] {
        assert_eq!(python(text).listing(), "A=1 B=2");
    }
}

#[test]
fn what_only_running_would_show_is_refused() {
    for change in [
        "ops.update(more)",
        "del ops['A']",
        "if x:\n    ops['B'] = 2",
        "ops |= more",
        "ops[name] = 2",
        "ops = other()",
    ] {
        let refusal = python(&format!("ops = {{'A': 1}}\n{change}")).refusal();
        assert!(refusal.contains("code changes `ops` here"), "{change}: {refusal}");
    }
    assert!(
        python("ops = {'A': 1, **more}")
            .refusal()
            .starts_with("1:16: expected a name and a number")
    );
    assert!(python("ops = {'A': 1, 'B': next_id()}").refusal().contains("runs no function"));
    assert!(python("ops = {'A': -7 // 2}").refusal().contains("no sure value"));
}

//! Names that are part of the format, so that a small shader need not spell its ops.
//!
//! They are those of SPIR-V's core opcodes. They mean nothing by themselves: an op of any dialect
//! that has such a name and ID is stored this way. The list can change only with the format's version.

/// Line `n`, from 0, is the name for the ID `n`, or is empty.
const LINES: &str = include_str!("preset_names.txt");
pub(crate) const COUNT: usize = 404;

/// Where each line starts, and where the last ends. Offsets need no relocation at start-up.
const STARTS: [u16; COUNT + 1] = {
    let mut starts = [0; COUNT + 1];
    let (mut at, mut line) = (0, 0);
    while at < LINES.len() {
        assert!(LINES.as_bytes()[at] != b'\r', "the list must be checked out with LF line ends");
        if LINES.as_bytes()[at] == b'\n' {
            line += 1;
            starts[line] = at as u16 + 1;
        }
        at += 1;
    }
    assert!(line == COUNT);
    starts
};

#[inline]
pub(crate) fn get(id: u32) -> Option<&'static str> {
    let &[start, next] = STARTS.get(id as usize..)?.first_chunk()?;
    Some(&LINES[usize::from(start)..usize::from(next) - 1]).filter(|name| !name.is_empty())
}

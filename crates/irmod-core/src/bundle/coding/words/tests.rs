use super::*;
use crate::wire::Reader;

/// The example in `docs/bundle-coding.md`.
#[rustfmt::skip]
const PATTERNS: &[u8] = &[
    4,
    0x05, 0x00, 0xfc, 0xfc, 0x00, 0x00, 0x00,
    0xba, 0x01, 0x41, 0x00, 0xf4, 0x02, 0x80,
    0xc3, 0x01, 0x01, 0xf4, 0x02, 0xf5, 0xf4,
    0x31, 0x80, 0xf6,
];
#[rustfmt::skip]
const CODE: &[u8] = &[
    15, 4, 1,
    0, 0x03, 0x02, 0x23, 0x07, 0x00, 0x00, 0x01, 0x00,
    1, 9,
    2, 1, 9, 4,
    3, 0, b'v', 0,
];

fn decoded(patterns: &[u8], code: &[u8]) -> crate::Result<Vec<u32>> {
    let patterns = Patterns::read(&mut Reader(patterns))?;
    let file = decode(&patterns, &[code, &[0xff; PADDING_BYTES]].concat(), code.len())?;
    Ok(file.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[test]
fn the_documented_example_decodes() {
    let header = [0x0723_0203, 0x0001_0000, 0, 4, 0];
    let type_float = [3 << 16 | 22, 1, 32];
    let type_vector = [4 << 16 | 23, 3, 1, 4];
    let name = [3 << 16 | 5, 3, u32::from(b'v')];
    let expected = [&header[..], &type_float, &type_vector, &name].concat();
    assert_eq!(decoded(PATTERNS, CODE).unwrap(), expected);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let with_sizes = |sizes: [u64; 3]| {
        let mut code = Vec::new();
        sizes.into_iter().for_each(|size| crate::wire::put_number(&mut code, size));
        decoded(PATTERNS, &[&code, &CODE[3..]].concat()).unwrap_err().kind()
    };
    assert_eq!(with_sizes([15, crate::limits::CODED_IDS + 1, 1]), crate::ErrorKind::Limit);
    assert_eq!(with_sizes([15, 4, crate::limits::CODED_SLOTS + 1]), crate::ErrorKind::Limit);
    assert_eq!(with_sizes([u32::MAX.into(), 4, 1]), crate::ErrorKind::Malformed);
}

/// A pattern of any meaning, whose numbers tend to be small enough for a step to be taken.
fn random_pattern(dice: &mut fastrand::Rng, out: &mut Vec<u8>) {
    let (word_count, action) = (dice.u8(..7), dice.u8(..8));
    let turn = dice.u8(..12).saturating_sub(9);
    let extras = [0, 0, flag::KEEPS, flag::HAS_STRING][dice.usize(..4)];
    out.extend([dice.u8(..3) << 3 | word_count, extras | turn << flag::TURN_SHIFT | action]);
    let has = [turn != 0, (1..=5).contains(&action), extras == flag::KEEPS];
    for _ in 0..word_count + has.map(u8::from).iter().sum::<u8>() {
        let forms = [0, 1, 15, 59, form::ONE_BYTE, form::TWO_BYTES, form::FOUR_BYTES];
        out.push(forms[dice.usize(..forms.len())] << form::SHIFT | dice.u8(..3));
    }
}

#[test]
fn any_steps_give_a_file_of_the_stated_length_or_an_error() {
    let mut dice = fastrand::Rng::with_seed(1);
    let mut files = 0;
    for _ in 0..60_000 {
        let mut patterns = vec![8];
        (0..8).for_each(|_| random_pattern(&mut dice, &mut patterns));
        let word_count = dice.u8(..30);
        let mut code = vec![word_count, dice.u8(..128), dice.u8(..2)];
        for _ in 0..dice.usize(..16) {
            match dice.u8(..20) {
                0 => code.push(dice.u8(..)),
                1 => {
                    code.push(code::SPELLED_OUT as u8);
                    random_pattern(&mut dice, &mut code);
                }
                _ => code.push(dice.u8(..8)),
            }
        }
        if let Ok(file) = decoded(&patterns, &code) {
            assert_eq!(file.len(), word_count.into());
            files += 1;
        }
    }
    assert!(files > 20, "{files}");
}

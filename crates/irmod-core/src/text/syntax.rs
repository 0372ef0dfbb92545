//! The spellings that the printer and the parser share.

use std::fmt::Write;

use crate::module::SymbolKind;

/// By the order of [`SymbolKind::ALL`].
const SYMBOL_KINDS: [&str; 4] = ["entry-point", "export", "import", "local"];

pub(super) fn symbol_keyword(kind: SymbolKind) -> &'static str {
    SYMBOL_KINDS[kind as usize]
}

pub(super) fn symbol_kind(keyword: &str) -> Option<SymbolKind> {
    SymbolKind::ALL.into_iter().find(|&kind| symbol_keyword(kind) == keyword)
}

/// Whether a byte can be part of a name or a number that is not in quotes.
#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    const WORD: [bool; 256] = {
        let mut word = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            word[byte] = byte > 0x20 && byte != 0x7f;
            byte += 1;
        }
        let mut punctuation: &[u8] = b",;:=[]{}\"%|";
        while let [first, rest @ ..] = punctuation {
            (word[*first as usize], punctuation) = (false, rest);
        }
        word
    };
    WORD[byte as usize]
}

/// Whether the printer can leave the quotes off a name.
pub(super) fn is_plain_word(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && name.is_ascii()
        && name.bytes().all(is_word_byte)
        && name != "none"
}

/// A name, in quotes if it needs them.
pub(super) fn push_name(out: &mut String, name: &str) {
    if is_plain_word(name) { out.push_str(name) } else { push_string(out, name.as_bytes()) }
}

/// Any bytes in quotes, with all that would not show as itself escaped.
pub(super) fn push_string(out: &mut String, bytes: &[u8]) {
    out.push('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ' '..='~' if character != '"' && character != '\\' => out.push(character),
                _ => out.extend(character.escape_debug()),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02x}");
        }
    }
    out.push('"');
}

pub(super) fn push_hex(out: &mut String, bytes: &[u8]) {
    out.push_str("x\"");
    push_hex_digits(out, bytes);
    out.push('"');
}

pub(super) fn push_hex_digits(out: &mut String, bytes: &[u8]) {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value & 15)]);
    out.extend(bytes.iter().flat_map(|&byte| [digit(byte >> 4), digit(byte)]));
}

pub(super) fn hex_bytes(digits: &str) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_bytes().as_chunks() else { return None };
    pairs.iter().map(hex_byte).collect()
}

#[inline]
pub(super) fn hex_byte(pair: &[u8; 2]) -> Option<u8> {
    let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
    Some((high? << 4 | low?) as u8)
}

#[inline]
pub(super) fn push_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}

/// The bits that a number stands for. The error is what was expected.
pub(super) fn number(word: &str) -> Result<u64, &'static str> {
    let (negative, magnitude) = word.strip_prefix('-').map_or((false, word), |rest| (true, rest));
    let (digits, radix) = magnitude.strip_prefix("0x").map_or((magnitude, 10), |hex| (hex, 16));
    if digits.chars().all(|digit| digit.is_digit(radix)) {
        let too_large = "a number that fits 64 bits";
        return match u64::from_str_radix(digits, radix).map_err(|_| too_large)? {
            value if !negative => Ok(value),
            value if value <= i64::MIN.unsigned_abs() => Ok(value.wrapping_neg()),
            _ => Err(too_large),
        };
    }
    let float = match word.strip_suffix("f32") {
        Some(word) => word.parse().map(|it: f32| (it.is_finite(), it.to_bits().into())),
        None => word.parse().map(|it: f64| (it.is_finite(), it.to_bits())),
    };
    match float {
        Ok((true, bits)) => Ok(bits),
        Ok((false, _)) => Err("a finite number, or its bits in hexadecimal"),
        Err(_) => Err("a number such as 7, -7, 0x1f, 1.5 or 1.5f32"),
    }
}

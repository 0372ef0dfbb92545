//! Checking short strings, which are nearly always ASCII.

#![allow(unsafe_code)]

/// Like [`str::from_utf8`], which takes three times as long for a name of a few letters.
#[inline(always)]
pub(crate) fn as_str(bytes: &[u8]) -> Option<&str> {
    if is_ascii(bytes) {
        // SAFETY: ASCII is UTF-8.
        return Some(unsafe { str::from_utf8_unchecked(bytes) });
    }
    str::from_utf8(bytes).ok()
}

/// Two words that may overlap cover most names, with no loop whose end must be guessed.
#[inline(always)]
fn is_ascii(bytes: &[u8]) -> bool {
    let bits = match bytes.len() {
        4..8 => both_ends::<4>(bytes),
        8..=16 => both_ends::<8>(bytes),
        _ => return bytes.is_ascii(),
    };
    bits & 0x8080_8080_8080_8080 == 0
}

/// The bits of the first `N` bytes and of the last.
#[inline(always)]
fn both_ends<const N: usize>(bytes: &[u8]) -> u64 {
    let word = |end: &[u8]| {
        let mut word = [0; 8];
        word[..N].copy_from_slice(end);
        u64::from_le_bytes(word)
    };
    word(&bytes[..N]) | word(&bytes[bytes.len() - N..])
}

#[test]
fn a_stray_byte_is_found_anywhere() {
    for len in 0..40 {
        let ascii = vec![0x7f; len];
        assert_eq!(as_str(&ascii).map(str::as_bytes), Some(&ascii[..]));
        for at in 0..len {
            let mut bytes = ascii.clone();
            bytes[at] = 0x80;
            assert_eq!(as_str(&bytes), None, "byte {at} of {len}");
        }
    }
    assert_eq!(as_str("größe".as_bytes()), Some("größe"));
}

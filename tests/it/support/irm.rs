//! A second reader and writer of the `.irm` container, made from `docs/format.md` alone.

use twox_hash::XxHash3_64;

// The forms.
pub const PLAIN: u8 = 0;
pub const COMPRESSED: u8 = 1;
pub const PRESET: u8 = 2;

// The first byte of a section in the compressed form.
pub const STORED: u8 = 0;
pub const ZSTD: u8 = 1;

/// Added to the form if the head is the whole file.
const WHOLE: u8 = 128;
const TABLE: usize = 29;

#[derive(Clone)]
pub struct Container {
    pub form: u8,
    pub sections: Vec<Vec<u8>>,
}

impl Container {
    pub fn of(file: &[u8]) -> Self {
        assert_eq!(file[..12], *b"\x89IRM\r\n\x1a\n\x02\0\0\0");
        let sections = places(file).into_iter().map(|place| file[place].to_vec()).collect();
        let form = file[28] & !WHOLE;
        assert!([PLAIN, COMPRESSED, PRESET].contains(&form));
        Self { form, sections }
    }

    /// With no zstd in the compressed form's sections, so that changes to them reach the structure.
    pub fn decompressed(mut self) -> Self {
        for section in &mut self.sections {
            if self.form == COMPRESSED && section[0] == ZSTD {
                *section = [vec![STORED], zstd::decode_all(&section[1..]).unwrap()].concat();
            }
        }
        self
    }

    /// A file with these sections and the right checksums.
    pub fn assemble(&self) -> Vec<u8> {
        let count = self.sections.len();
        let is_whole = self.sections.iter().map(Vec::len).sum::<usize>() <= 16384;
        let checksums = TABLE + 4 * count;
        let mut file = vec![0; checksums + if is_whole { 0 } else { 8 * (count - 1) }];
        put(&mut file, 0, b"\x89IRM\r\n\x1a\n\x02\0\0\0");
        put_word(&mut file, 24, count);
        file[28] = self.form + if is_whole { WHOLE } else { 0 };
        for (index, section) in self.sections.iter().enumerate() {
            let start = file.len();
            let end = start + section.len();
            file.extend(section);
            file.resize(padded(end), 0);
            put_word(&mut file, TABLE + 4 * index, end);
            if is_whole || index == 0 {
                put_word(&mut file, 12, padded(end));
            } else {
                let checksum = XxHash3_64::oneshot(&file[start..]);
                put(&mut file, checksums + 8 * (index - 1), &checksum.to_le_bytes());
            }
        }
        mend_head(&mut file);
        file
    }
}

/// Where each section is, without its padding.
pub fn places(file: &[u8]) -> Vec<std::ops::Range<usize>> {
    let count = word(file, 24);
    let checksums = if file[28] & WHOLE == 0 { count - 1 } else { 0 };
    let mut start = TABLE + 4 * count + 8 * checksums;
    let mut places = Vec::new();
    for index in 0..count {
        let end = word(file, TABLE + 4 * index);
        places.push(start..end);
        start = padded(end);
    }
    places
}

/// Puts the head's checksum right, if the file is as long as it says that its head is.
pub fn mend_head(file: &mut [u8]) {
    if file.len() >= 24
        && let Some(head) = file.get(24..word(file, 12))
    {
        let checksum = XxHash3_64::oneshot(head);
        put(file, 16, &checksum.to_le_bytes());
    }
}

fn padded(end: usize) -> usize {
    end.next_multiple_of(8).max(56)
}

pub fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

pub fn put_word(bytes: &mut [u8], at: usize, value: usize) {
    put(bytes, at, &u32::try_from(value).unwrap().to_le_bytes());
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

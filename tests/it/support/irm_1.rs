//! A second reader and writer of the version-1 container, made from `docs/format-1.md` alone.

pub const REQUIRED: u32 = 1;
pub const BOUND: u32 = 2;
pub const ZSTD: u32 = 4;

#[derive(Clone)]
pub struct Section {
    pub tag: [u8; 4],
    pub flags: u32,
    pub bytes: Vec<u8>,
    /// Where it was in the file that it came from.
    pub offset: usize,
}

impl Section {
    pub fn new(tag: &[u8; 4], flags: u32, bytes: Vec<u8>) -> Self {
        Self { tag: *tag, flags, bytes, offset: 0 }
    }
}

pub fn sections(file: &[u8]) -> Vec<Section> {
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap());
    let section = |index: u32| {
        let at = 56 + 24 * index as usize;
        let (offset, len) = (word(at + 8) as usize, word(at + 16) as usize);
        let bytes = file[offset..offset + len].to_vec();
        Section { tag: word(at).to_le_bytes(), flags: word(at + 4), bytes, offset }
    };
    (0..word(44)).map(section).collect()
}

/// The sections with no compression, so that changes to them reach the structure.
pub fn decompressed_sections(file: &[u8]) -> Vec<Section> {
    let mut sections = sections(file);
    for section in sections.iter_mut().filter(|section| section.flags & !3 == ZSTD) {
        section.bytes = zstd::decode_all(&section.bytes[..]).unwrap();
        section.flags &= !ZSTD;
    }
    sections
}

/// A file with these sections and the right hashes.
pub fn assemble(sections: &[Section]) -> Vec<u8> {
    let padded = |section: &Section| {
        let mut bytes = section.bytes.clone();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    };
    let bodies: Vec<_> = sections.iter().map(padded).collect();
    let in_head = if bodies.concat().len() <= 16384 { sections.len() } else { 1 };
    let mut offset = 56 + 24 * sections.len() + 32 * (sections.len() - in_head);
    let head_len = offset + bodies[..in_head].concat().len();
    let mut file = [&b"\x89IRM\r\n\x1a\n\x01\0\0\0"[..], &[0; 32]].concat();
    for field in [sections.len(), in_head, head_len] {
        file.extend((field as u32).to_le_bytes());
    }
    for (section, body) in sections.iter().zip(&bodies) {
        file.extend(section.tag);
        file.extend(section.flags.to_le_bytes());
        file.extend((offset as u64).to_le_bytes());
        file.extend((section.bytes.len() as u64).to_le_bytes());
        offset += body.len();
    }
    bodies[in_head..].iter().for_each(|body| file.extend(blake3::hash(body).as_bytes()));
    file.extend(bodies.concat());
    mend_head(&mut file);
    file
}

/// Puts the root hash right, if the file is as long as it says that its head is.
pub fn mend_head(file: &mut [u8]) {
    if let Some(head_len) = file.get(52..56)
        && let Some(head) = file.get(44..u32::from_le_bytes(head_len.try_into().unwrap()) as usize)
    {
        let root = blake3::hash(head);
        file[12..44].copy_from_slice(root.as_bytes());
    }
}

pub fn root_hash(file: &[u8]) -> &[u8] {
    &file[12..44]
}

//! Taking a bundle apart and putting it together, as `docs/bundle-layout.md` says.

use twox_hash::XxHash3_64;

use super::numbers;

/// The kind of a page, a history, a node or a delta.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub const OTHER: u8 = 2;

#[derive(Clone)]
pub struct Pieces {
    /// Each with its kind.
    pub parts: Vec<(u8, Vec<u8>)>,
    /// From the fingerprint on.
    pub head: Vec<u8>,
}

impl Pieces {
    pub fn of(bundle: &[u8]) -> Self {
        let (rest, trailer) = bundle.split_last_chunk::<12>().unwrap();
        let head = &rest[rest.len() - little_endian(&trailer[..4])..];
        let ((count, table, end_width, kind_width), head): ((usize, usize, u8, u8), _) =
            postcard::take_from_bytes(head).unwrap();
        let (end_width, kind_width) = (usize::from(end_width), usize::from(kind_width));
        let mut parts = Vec::new();
        let mut start = 12;
        for row in bundle[table..].chunks(end_width + kind_width + 4).take(count) {
            let end = little_endian(&row[..end_width]);
            let kind = little_endian(&row[end_width..][..kind_width]);
            parts.push((kind.try_into().unwrap(), bundle[start..end].to_vec()));
            start = end;
        }
        Self { parts, head: head.to_vec() }
    }

    /// With every checksum right.
    pub fn assemble(&self) -> Vec<u8> {
        let (mut bundle, mut table) = (b"\x89IRB\r\n\x1a\n\x02\0\0\0".to_vec(), Vec::new());
        for ((kind, bytes), number) in self.parts.iter().zip(0_u64..) {
            bundle.extend(bytes);
            let checksum = XxHash3_64::oneshot_with_seed(number << 32 ^ u64::from(*kind), bytes);
            table.extend((bundle.len() as u32).to_le_bytes());
            table.push(*kind);
            table.extend((checksum as u32).to_le_bytes());
        }
        let start = numbers(&[self.parts.len() as u64, bundle.len() as u64, 4, 1]);
        let head = [&start[..], &self.head].concat();
        let (len, checksum) = (head.len() as u32, XxHash3_64::oneshot(&head));
        [bundle, table, head, len.to_le_bytes().into(), checksum.to_le_bytes().into()].concat()
    }

    /// Every bundle that differs in one byte of its head, of a kind, or of a part. Of a part that
    /// starts with a zstd frame, or with one as a string, the frame's content is changed.
    pub fn variants(&self) -> impl Iterator<Item = Vec<u8>> {
        let of_head = changed(&self.head).map(|head| Self { head, ..self.clone() });
        let of_parts = self.parts.iter().enumerate().flat_map(move |(index, (kind, bytes))| {
            let kinds = (0..5).map(|kind| (kind, bytes.clone()));
            let parts = changed_within(bytes).into_iter().map(|bytes| (*kind, bytes));
            kinds.chain(parts).map(move |part| {
                let mut pieces = self.clone();
                pieces.parts[index] = part;
                pieces
            })
        });
        of_head.chain(of_parts).map(|pieces| pieces.assemble())
    }
}

fn changed_within(part: &[u8]) -> Vec<Vec<u8>> {
    let compress = |content: Vec<u8>| zstd::bulk::compress(&content, 1).unwrap();
    if let Ok(content) = zstd::decode_all(part) {
        return changed(&content).map(compress).collect();
    }
    let mut variants: Vec<_> = changed(part).collect();
    if let Ok((frame, rest)) = postcard::take_from_bytes::<&[u8]>(part)
        && let Ok(content) = zstd::decode_all(frame)
    {
        let with_rest = |frame: Vec<u8>| [&postcard::to_stdvec(&frame).unwrap(), rest].concat();
        variants.extend(changed(&content).map(compress).map(with_rest));
    }
    variants
}

fn changed(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> + use<> {
    let bytes = bytes.to_vec();
    (0..bytes.len()).map(move |at| {
        let mut bytes = bytes.clone();
        bytes[at] = [bytes[at].wrapping_add(1), 0, 0xff][at % 3];
        bytes
    })
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

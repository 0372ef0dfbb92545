//! Writing an IR blob exactly as Slang does.

use irmod_core::Result;
use irmod_core::limits;
use irmod_core::module::{Header, InstId};

use super::counts::Counts;
use super::{ARRAY_COUNT, Array, MAGIC, MODULE_TABLE, MODULE_VERSION, layout, pointer};
use super::{ROOT_COMPILER, ROOT_LEN, ROOT_MODULE, ROOT_POINTER, SERIALIZATION_VERSION};

/// A blob that is laid out in full, and whose arrays are filled in order.
pub(in super::super) struct IrWriter {
    blob: Vec<u8>,
    /// Where each array's next element goes.
    cursors: [usize; ARRAY_COUNT],
    child_counts: usize,
    next_location: usize,
}

impl IrWriter {
    pub fn new(header: &Header, counts: Counts) -> Result<Self> {
        let size: usize = Array::ALL.iter().map(|&array| counts.of(array) * array.stride()).sum();
        let size = size + 4 * counts.locations + 1024;
        limits::check("bytes of Slang IR", size as u64, i32::MAX as u64)?;
        let mut blob = Vec::with_capacity(size);
        blob.extend_from_slice(MAGIC);
        blob.resize(ROOT_POINTER + 4, 0);
        let mut writer =
            Self { blob, cursors: [0; ARRAY_COUNT], child_counts: 0, next_location: 0 };

        let root = writer.object(ROOT_POINTER, Some(0), 8, ROOT_LEN);
        writer.put(root, SERIALIZATION_VERSION.to_le_bytes());
        let has_compiler = writer.string(root + ROOT_COMPILER, header.producer.as_deref());
        let module = writer.object(root + ROOT_MODULE, None, 8, MODULE_TABLE + 4 * ARRAY_COUNT);
        writer.put(module + MODULE_VERSION, header.version.unwrap_or(0).to_le_bytes());
        let has_name = writer.string(module, header.name.as_deref());
        for array in Array::ALL.into_iter().filter(|&array| counts.of(array) > 0) {
            if array == Array::Locations {
                writer.next_location = writer.blob.len();
                writer.blob.resize(writer.next_location + 4 * counts.locations, 0);
            }
            let (field, count) = (module + array.field(), counts.of(array));
            writer.cursors[array as usize] =
                writer.object(field, Some(count), array.alignment(), count * array.stride());
        }
        writer.child_counts = writer.cursors[Array::ChildCounts as usize];
        let strings = layout::Strings { has_compiler, has_name };
        let layout = layout::append(&mut writer.blob, strings, &counts);
        writer.put(root - 4, pointer(root - 4, layout));
        Ok(writer)
    }

    /// Starts an instruction. Its type and then its operands follow as references.
    #[inline]
    pub fn instruction(&mut self, id: u32, operands: u32, location: Option<u32>) {
        self.push(Array::Headers, (u64::from(operands) << 32 | u64::from(id)).to_le_bytes());
        let mut to_location = [0; 4];
        if let Some(location) = location {
            self.put(self.next_location, location.to_le_bytes());
            to_location = pointer(self.cursors[Array::Locations as usize], self.next_location);
            self.next_location += 4;
        }
        self.push(Array::Locations, to_location);
    }

    #[inline]
    pub fn set_child_count(&mut self, position: u32, count: u32) {
        self.put(self.child_counts + 8 * position as usize, u64::from(count).to_le_bytes());
    }

    #[inline]
    pub fn reference(&mut self, target: Option<InstId>) {
        self.push(
            Array::References,
            target.map_or(-1, |id| i64::from(id.position())).to_le_bytes(),
        );
    }

    pub fn literals(&mut self, literals: &[u8]) {
        self.push(Array::Literals, literals);
    }

    /// `lengths` are 64-bit numbers that add up to the length of `bytes`.
    pub fn strings(&mut self, lengths: &[u8], bytes: &[u8]) {
        self.push(Array::StringLengths, lengths);
        self.push(Array::StringBytes, bytes);
    }

    pub fn finish(self) -> Vec<u8> {
        self.blob
    }

    /// Appends a zeroed object, with a count before it if given, and points to it from `field`.
    fn object(
        &mut self,
        field: usize,
        prefix: Option<usize>,
        alignment: usize,
        len: usize,
    ) -> usize {
        let start = (self.blob.len() + prefix.map_or(0, |_| 4)).next_multiple_of(alignment);
        self.blob.resize(start + len, 0);
        if let Some(prefix) = prefix {
            self.put(start - 4, (prefix as u32).to_le_bytes());
        }
        self.put(field, pointer(field, start));
        start
    }

    /// Whether there was a string to append.
    fn string(&mut self, field: usize, text: Option<&str>) -> bool {
        let Some(text) = text.filter(|text| !text.is_empty()) else { return false };
        let start = self.object(field, Some(text.len()), 4, text.len() + 1);
        self.put(start, text);
        true
    }

    #[inline(always)]
    fn put(&mut self, at: usize, bytes: impl AsRef<[u8]>) {
        self.blob[at..][..bytes.as_ref().len()].copy_from_slice(bytes.as_ref());
    }

    #[inline(always)]
    fn push(&mut self, array: Array, bytes: impl AsRef<[u8]>) {
        let at = self.cursors[array as usize];
        self.cursors[array as usize] += bytes.as_ref().len();
        self.put(at, bytes);
    }
}

//! LLVM's bitstream: nested blocks of records, each a code and a list of numbers.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use irmod_core::limits;
use irmod_core::{Error, Result};

use super::container::Span;

const MAGIC: &[u8] = b"BC\xc0\xde";

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;

// How an abbreviation encodes a field that is no literal.
const ENCODING_FIXED: u64 = 1;
const ENCODING_VARIABLE: u64 = 2;
const ENCODING_ARRAY: u64 = 3;
const ENCODING_CHAR6: u64 = 4;
const ENCODING_BLOB: u64 = 5;

/// The block that defines abbreviations for others, and its record that says for which.
const BLOCK_INFO: u64 = 0;
const SET_BLOCK: u64 = 1;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The first block of a stream.
pub(super) struct Stream {
    pub root: Block,
    /// In bytes.
    pub len: usize,
    /// Of all records, one after another.
    numbers: Vec<u64>,
}

pub(super) struct Block {
    pub id: u64,
    pub entries: Vec<Entry>,
}

pub(super) enum Entry {
    Block(Block),
    Record { numbers: Range<usize>, offset: usize },
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub code: u64,
    pub fields: &'a [u64],
    /// In the file.
    pub offset: usize,
}

#[derive(Clone, Copy)]
enum Field {
    Scalar(Scalar),
    Array(Scalar),
    Blob,
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
}

type Abbreviation = Rc<[Field]>;

struct Reader<'a> {
    input: Span<'a>,
    /// In bits.
    position: u64,
    numbers: Vec<u64>,
    inherited: HashMap<u64, Vec<Abbreviation>>,
}

impl Stream {
    pub fn parse(input: Span<'_>) -> Result<Self> {
        let numbers = Vec::with_capacity(input.bytes.len());
        let mut reader = Reader { input, position: 0, numbers, inherited: HashMap::default() };
        if !input.bytes.starts_with(MAGIC) {
            return Err(reader.error("it does not start as LLVM bitcode does"));
        }
        reader.position = 32;
        if reader.fixed(2)? != ENTER_BLOCK {
            return Err(reader.error("it does not start with a block"));
        }
        Ok(Self { root: reader.block(1)?, len: input.bytes.len(), numbers: reader.numbers })
    }

    pub fn record(&self, entry: &Entry) -> Option<Record<'_>> {
        let Entry::Record { numbers, offset } = entry else { return None };
        let (&code, fields) = self.numbers[numbers.clone()].split_first()?;
        Some(Record { code, fields, offset: *offset })
    }

    /// A block's own records.
    pub fn records<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = Record<'a>> {
        block.entries.iter().filter_map(|entry| self.record(entry))
    }
}

impl Record<'_> {
    pub fn field(&self, index: usize) -> Result<u64> {
        self.fields.get(index).copied().ok_or_else(|| self.error("a record is too short"))
    }

    /// The fields from `start` on, as the bytes of a string.
    pub fn text(&self, start: usize) -> Vec<u8> {
        self.fields.iter().skip(start).map(|&byte| byte as u8).collect()
    }

    pub fn error(&self, problem: &str) -> Error {
        damaged(problem, self.offset)
    }
}

#[cold]
fn damaged(problem: &str, offset: usize) -> Error {
    Error::malformed(format_args!("the bitcode is damaged: {problem}")).at_offset(offset)
}

impl Reader<'_> {
    fn block(&mut self, depth: u64) -> Result<Block> {
        limits::check("levels of nesting", depth, limits::SYNTAX_DEPTH)
            .map_err(|error| error.at_offset(self.offset()))?;
        let (id, width) = (self.variable(8)?, self.variable(4)?);
        if !(2..=32).contains(&width) {
            return Err(self.error("a block's codes have an impossible width"));
        }
        self.align();
        let end = 32 * self.fixed(32)? + self.position;
        // The block info may grow while this block is open, but this block does not see that.
        let inherited = self.inherited.get(&id).map_or(0, Vec::len);
        let mut own = Vec::new();
        let mut entries = Vec::new();
        // In the block info: the block that the next abbreviations are for.
        let mut described = None;
        loop {
            let (start, offset) = (self.numbers.len(), self.offset());
            match self.fixed(width as u32)? {
                END_BLOCK => break,
                ENTER_BLOCK => entries.push(Entry::Block(self.block(depth + 1)?)),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    match described {
                        Some(id) => self.inherited.entry(id).or_default().push(abbreviation),
                        None => own.push(abbreviation),
                    }
                }
                code => {
                    let index = code.checked_sub(UNABBREVIATED + 1).map(|index| index as usize);
                    match index {
                        None => self.unabbreviated()?,
                        Some(index) if index < inherited => {
                            self.abbreviated(&self.inherited[&id][index].clone())?;
                        }
                        Some(index) => match own.get(index - inherited) {
                            Some(abbreviation) => self.abbreviated(abbreviation)?,
                            None => return Err(self.error("an abbreviation is not defined")),
                        },
                    }
                    if let (BLOCK_INFO, &[SET_BLOCK, block, ..]) = (id, &self.numbers[start..]) {
                        described = Some(block);
                    }
                    entries.push(Entry::Record { numbers: start..self.numbers.len(), offset });
                }
            }
        }
        self.align();
        if self.position != end {
            return Err(self.error("a block does not end where its header says"));
        }
        Ok(Block { id, entries })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let mut fields = Vec::new();
        let mut in_array = false;
        for _ in 0..self.variable(5)? {
            let scalar = match self.fixed(1)? {
                1 => Scalar::Literal(self.variable(8)?),
                _ => match self.fixed(3)? {
                    encoding @ (ENCODING_FIXED | ENCODING_VARIABLE) => {
                        match (encoding, self.variable(5)?) {
                            // As for a type's index in a module with one type.
                            (_, 0) => Scalar::Literal(0),
                            (ENCODING_FIXED, width @ ..=32) => Scalar::Fixed(width as u32),
                            (_, width @ 2..=32) => Scalar::Variable(width as u32),
                            _ => return Err(self.error("a field has an impossible width")),
                        }
                    }
                    ENCODING_ARRAY if !in_array => {
                        in_array = true;
                        continue;
                    }
                    ENCODING_CHAR6 => Scalar::Char6,
                    ENCODING_BLOB if !in_array => {
                        fields.push(Field::Blob);
                        continue;
                    }
                    _ => return Err(self.error("a field has an unknown encoding")),
                },
            };
            let is_element = std::mem::take(&mut in_array);
            fields.push(if is_element { Field::Array(scalar) } else { Field::Scalar(scalar) });
        }
        match (fields.first(), in_array) {
            (Some(Field::Scalar(_)), false) => Ok(fields.into()),
            _ => Err(self.error("an abbreviation is incomplete")),
        }
    }

    fn unabbreviated(&mut self) -> Result<()> {
        self.scalars(Scalar::Variable(6), 1)?;
        let count = self.variable(6)?;
        self.scalars(Scalar::Variable(6), count)
    }

    fn abbreviated(&mut self, fields: &[Field]) -> Result<()> {
        for &field in fields {
            match field {
                Field::Scalar(scalar) => self.scalars(scalar, 1)?,
                Field::Array(scalar) => {
                    let count = self.variable(6)?;
                    self.scalars(scalar, count)?;
                }
                Field::Blob => {
                    let count = self.variable(6)?;
                    self.align();
                    self.scalars(Scalar::Fixed(8), count)?;
                    self.align();
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn scalars(&mut self, scalar: Scalar, count: u64) -> Result<()> {
        // A literal takes no bits, so the input's end alone would not bound the count.
        let limit = limits::BITCODE_NUMBERS_PER_BYTE * self.input.bytes.len() as u64;
        limits::check(
            "numbers in the bitcode",
            count.saturating_add(self.numbers.len() as u64),
            limit,
        )
        .map_err(|error| error.at_offset(self.offset()))?;
        for _ in 0..count {
            let number = match scalar {
                Scalar::Literal(number) => number,
                Scalar::Fixed(width) => self.fixed(width)?,
                Scalar::Variable(width) => self.variable(width)?,
                Scalar::Char6 => CHAR6[self.fixed(6)? as usize].into(),
            };
            self.numbers.push(number);
        }
        Ok(())
    }

    /// Up to 32 bits.
    #[inline]
    fn fixed(&mut self, width: u32) -> Result<u64> {
        let end = self.position + u64::from(width);
        if end > 8 * self.input.bytes.len() as u64 {
            return Err(self.error("it ends too soon"));
        }
        let rest = &self.input.bytes[(self.position / 8) as usize..];
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let bits = word >> (self.position % 8) & ((1 << width) - 1);
        self.position = end;
        Ok(bits)
    }

    /// Chunks of `width` bits, in which the highest says that another follows.
    #[inline]
    fn variable(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let (mut number, mut shift) = (0, 0);
        while shift < u64::BITS {
            let chunk = self.fixed(width)?;
            number |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(number);
            }
            shift += width - 1;
        }
        Err(self.error("a number has more than 64 bits"))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn offset(&self) -> usize {
        self.input.offset + (self.position / 8) as usize
    }

    fn error(&self, problem: &str) -> Error {
        damaged(problem, self.offset())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use irmod_core::ErrorKind;

    /// A stream of one block with 4-bit codes, from pairs of a value and its width.
    fn parse(body: &[(u64, u32)]) -> Result<Stream> {
        fn pack(fields: &[(u64, u32)]) -> Vec<u8> {
            let bits = |&(value, width): &(u64, u32)| (0..width).map(move |bit| value >> bit & 1);
            let mut bits: Vec<_> = fields.iter().flat_map(bits).collect();
            bits.resize(bits.len().next_multiple_of(32), 0);
            bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |a, &b| a << 1 | b as u8)).collect()
        }
        let body = pack(&[body, &[(END_BLOCK, 4)]].concat());
        let header = pack(&[(ENTER_BLOCK, 2), (8, 8), (4, 4)]);
        let bytes = [MAGIC, &header, &(body.len() as u32 / 4).to_le_bytes(), &body].concat();
        Stream::parse(Span { bytes: &bytes, offset: 0 })
    }

    const CODE_7: [(u64, u32); 2] = [(1, 1), (7, 8)];
    const ARRAY: [(u64, u32); 2] = [(0, 1), (3, 3)];
    const FIXED_0: [(u64, u32); 3] = [(0, 1), (1, 3), (0, 5)];
    const VARIABLE_0: [(u64, u32); 3] = [(0, 1), (2, 3), (0, 5)];

    #[test]
    fn fields_of_width_zero_read_as_zero() {
        let define = [(DEFINE_ABBREVIATION, 4), (5, 5)];
        let body =
            [&define[..], &CODE_7, &FIXED_0, &VARIABLE_0, &ARRAY, &FIXED_0, &[(4, 4), (3, 6)]];
        let stream = parse(&body.concat()).unwrap();
        let record = stream.records(&stream.root).next().unwrap();
        assert_eq!((record.code, record.fields), (7, &[0; 5][..]));
    }

    #[test]
    fn a_long_array_of_no_bits_is_refused() {
        let define = [(DEFINE_ABBREVIATION, 4), (3, 5)];
        let body = [&define[..], &CODE_7, &ARRAY, &FIXED_0, &[(4, 4)], &[(63, 6); 7], &[(1, 6)]];
        assert_eq!(parse(&body.concat()).err().unwrap().kind(), ErrorKind::Limit);
    }
}

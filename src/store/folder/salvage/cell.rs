//! One cell of a SQLite page, and the values in it.

use std::borrow::Cow;

use super::image::Image;
use super::log::{PAGE_BYTES, number_at};

const PAGE_NUMBER_BYTES: usize = 4;

/// The most of a record that stays in its page, and the least if some overflows.
const MOST_IN_TABLE: usize = PAGE_BYTES - 35;
const MOST_IN_INDEX: usize = (PAGE_BYTES - 12) * 64 / 255 - 23;
const LEAST_IN_PAGE: usize = (PAGE_BYTES - 12) * 32 / 255 - 23;

/// The kinds of page, by their first byte. A table `WITHOUT ROWID` is laid out as an index.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    IndexInterior = 2,
    TableInterior = 5,
    IndexLeaf = 10,
    TableLeaf = 13,
}

impl Kind {
    pub const ALL: [Self; 4] =
        [Self::IndexLeaf, Self::TableLeaf, Self::IndexInterior, Self::TableInterior];

    pub fn is_interior(self) -> bool {
        matches!(self, Self::IndexInterior | Self::TableInterior)
    }
}

pub struct Cell<'a> {
    /// The bytes that it takes in its page.
    pub len: usize,
    /// Zero in an index.
    pub row_id: i64,
    /// None in the interior of a table, which only points to other pages.
    pub record: Option<Cow<'a, [u8]>>,
}

impl<'a> Cell<'a> {
    /// The cell at the start of `bytes`.
    pub fn parse(bytes: &'a [u8], kind: Kind, image: &Image) -> Option<Self> {
        let mut rest = bytes.get(if kind.is_interior() { PAGE_NUMBER_BYTES } else { 0 }..)?;
        let first = take_varint(&mut rest)?;
        let (row_id, record) = match kind {
            Kind::TableInterior => (first, None),
            Kind::TableLeaf => {
                let row_id = take_varint(&mut rest)?;
                (row_id, Some(take_record(&mut rest, first, MOST_IN_TABLE, image)?))
            }
            _ => (0, Some(take_record(&mut rest, first, MOST_IN_INDEX, image)?)),
        };
        Some(Self { len: bytes.len() - rest.len(), row_id: row_id as i64, record })
    }
}

fn take_record<'a>(
    rest: &mut &'a [u8],
    len: u64,
    most_in_page: usize,
    image: &Image,
) -> Option<Cow<'a, [u8]>> {
    let len = usize::try_from(len).ok().filter(|len| len / PAGE_BYTES < image.pages.len())?;
    if len <= most_in_page {
        return rest.split_off(..len).map(Cow::Borrowed);
    }
    let to_fill_pages = LEAST_IN_PAGE + (len - LEAST_IN_PAGE) % (PAGE_BYTES - PAGE_NUMBER_BYTES);
    let in_page = if to_fill_pages <= most_in_page { to_fill_pages } else { LEAST_IN_PAGE };
    let mut record = rest.split_off(..in_page)?.to_vec();
    let mut next = number_at(rest.split_off(..PAGE_NUMBER_BYTES)?, 0);
    while record.len() < len {
        let (link, content) = image.page(next)?.split_at(PAGE_NUMBER_BYTES);
        record.extend_from_slice(&content[..content.len().min(len - record.len())]);
        next = number_at(link, 0);
    }
    Some(record.into())
}

/// Seven bits a byte, highest first, and all eight of a ninth.
fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *rest.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*rest.split_off_first()?))
}

/// The kinds of value that an index holds.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

/// The values of a record, if their types account for every byte of it.
pub fn values(record: &[u8]) -> Option<Vec<Value<'_>>> {
    let mut after_len = record;
    let header_len = usize::try_from(take_varint(&mut after_len)?).ok()?;
    let (header, mut body) = record.split_at_checked(header_len)?;
    let mut types = header.get(record.len() - after_len.len()..)?;
    let mut values = Vec::new();
    while !types.is_empty() {
        values.push(take_value(&mut body, take_varint(&mut types)?)?);
    }
    body.is_empty().then_some(values)
}

fn take_value<'a>(body: &mut &'a [u8], serial_type: u64) -> Option<Value<'a>> {
    let mut take = |len: u64| body.split_off(..usize::try_from(len).ok()?);
    let integer = |bytes: &[u8]| {
        let sign = i64::from(bytes[0] as i8 >> 7);
        Value::Int(bytes.iter().fold(sign, |value, &byte| value << 8 | i64::from(byte)))
    };
    Some(match serial_type {
        0 => Value::Null,
        1..=4 => integer(take(serial_type)?),
        5 => integer(take(6)?),
        6 => integer(take(8)?),
        8 => Value::Int(0),
        9 => Value::Int(1),
        7 | 10 | 11 => return None,
        _ if serial_type.is_multiple_of(2) => Value::Blob(take((serial_type - 12) / 2)?),
        _ => Value::Text(str::from_utf8(take((serial_type - 13) / 2)?).ok()?),
    })
}

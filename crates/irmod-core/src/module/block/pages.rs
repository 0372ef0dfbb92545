//! Keeps values to two bytes in a module with more instructions than that can count.
//!
//! One block refers to few parts of its module. So a value's high byte can choose one of the block's
//! *pages* of 256 numbers, and its low byte a number in that page.

use super::Stored;

const PAGE_BITS: u32 = 8;
const MOST_PAGES: usize = 256;

/// By a stored value's second byte, what to add to it.
#[derive(Clone)]
pub(super) struct Pages([u32; MOST_PAGES]);

impl Pages {
    /// For a block whose values are stored as they are.
    pub const NONE: &Self = &Self([0; MOST_PAGES]);

    /// None unless the pages rise, and are not too many.
    pub fn new(pages: impl Iterator<Item = u64>) -> Option<Box<Self>> {
        let mut steps = Box::new(Self([0; MOST_PAGES]));
        let mut least = 0;
        let mut count = 0;
        for page in pages {
            if page < least || page >= 1 << (30 - PAGE_BITS) {
                return None;
            }
            *steps.0.get_mut(count)? = ((page - count as u64) << PAGE_BITS) as u32;
            least = page + 1;
            count += 1;
        }
        // So that a larger stored value is always a larger value.
        let last = *steps.0[..count].last()?;
        steps.0[count..].fill(last);
        Some(steps)
    }

    #[inline(always)]
    pub fn value(&self, stored: &Stored) -> u32 {
        u32::from(u16::from_le_bytes(*stored)) + self.0[usize::from(stored[1])]
    }
}

/// Rewrites `values`, none of which is above `bits`, as two bytes each, and gives their pages. Does
/// nothing if those are too many.
pub(super) fn divide(values: &mut [u32], bits: u32) -> Option<Vec<u32>> {
    let page_of = |value: u32| (value >> PAGE_BITS) as usize;
    let mut pages = Vec::with_capacity(MOST_PAGES);
    // First whether each page is used, and then its place among those that are.
    let mut places = vec![0u8; page_of(bits) + 1];
    for &value in values.iter() {
        let is_used = &mut places[page_of(value)];
        if *is_used == 0 {
            std::hint::cold_path();
            if pages.len() == MOST_PAGES {
                return None;
            }
            *is_used = 1;
            let page = value >> PAGE_BITS;
            pages.insert(pages.partition_point(|&lower| lower < page), page);
        }
    }
    for (place, &page) in pages.iter().enumerate() {
        places[page as usize] = place as u8;
    }
    for value in values {
        *value = u32::from(places[page_of(*value)]) << PAGE_BITS | *value & 0xff;
    }
    Some(pages)
}

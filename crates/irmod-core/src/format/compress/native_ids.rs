//! Predicting native IDs. Compilers hand them out in order, but emit globals ahead of the code
//! that made them, so the best guess is the next ID that has not been seen.

/// How many seen IDs a prediction steps over, at most.
const MAX_SKIP: usize = 64;

pub(super) struct NativeIds {
    previous: u32,
    /// IDs beyond this count as never seen.
    seen: Vec<bool>,
}

impl NativeIds {
    pub fn new(instructions: usize) -> Self {
        Self { previous: 0, seen: vec![false; 2 * instructions] }
    }

    #[inline]
    pub fn predict(&self) -> u32 {
        let next = self.previous.wrapping_add(1);
        let ahead = self.seen.get(next as usize..).unwrap_or_default();
        next + ahead.iter().take(MAX_SKIP).take_while(|&&seen| seen).count() as u32
    }

    #[inline]
    pub fn record(&mut self, id: u32) {
        self.previous = id;
        if let Some(seen) = self.seen.get_mut(id as usize) {
            *seen = true;
        }
    }

    /// Records `id`, and returns what had been predicted in its place.
    pub fn advance(&mut self, id: u32) -> u32 {
        let predicted = self.predict();
        self.record(id);
        predicted
    }
}

//! Reaching a view's instructions. Each way checks the blocks that it leads to.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::{BLOCK_LEN, Children, Inst, InstId, Instructions, View};
use crate::error::{Error, ErrorKind, Result};
use crate::threads;

impl<O: Copy> View<O> {
    /// Every instruction, in preorder. Checks all blocks first.
    pub fn instructions(&self) -> Result<Instructions<'_, O>> {
        self.module.touch_blocks(0..self.module.block_count())?;
        Ok(Instructions::new(self, 0..self.module.0.len))
    }

    /// Runs `job` on every instruction, a run of a few thousand at a time and on several threads, and gives
    /// the results in order. Checks all blocks first.
    ///
    /// ```
    /// # let schema = irmod_core::Schema::parse("dialect = 'calc'\nops.add = {}")?;
    /// # let module = irmod_core::text::parse(".dialect calc\nadd 1, 2", &schema)?;
    /// # let view = module.load(schema.latest())?;
    /// let counts = view.map_runs(|run| run.map(|inst| inst.operands().len()).sum::<usize>())?;
    /// let operands: usize = counts.iter().sum();
    /// # assert_eq!(operands, view.instructions()?.flat_map(|inst| inst.operands()).count());
    /// # Ok::<(), irmod_core::Error>(())
    /// ```
    pub fn map_runs<'a, T: Send>(
        &'a self,
        job: impl Fn(Instructions<'a, O>) -> T + Sync,
    ) -> Result<Vec<T>>
    where
        O: Sync,
    {
        let count = self.module.block_count();
        // Alone, because the first block of a compressed module decodes them all.
        self.module.touch_blocks(0..count.min(1))?;
        let start = |block: usize| (block * BLOCK_LEN).min(self.module.len()) as u32;
        let are_all_checked = AtomicBool::new(false);
        // The checks and then the runs are one list of tasks, since starting threads costs as much
        // as the checks do.
        let results = threads::try_map(2 * count, |task| {
            let Some(block) = task.checked_sub(count) else {
                return self.module.block(task).map(|_| None);
            };
            if !are_all_checked.load(Acquire) {
                self.module.touch_blocks(0..count)?;
                are_all_checked.store(true, Release);
            }
            let all = Instructions::new(self, 0..self.module.0.len);
            Ok(Some(job(all.part(start(block)..start(block + 1)))))
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// The instructions that have no parent. Checks all blocks first.
    pub fn roots(&self) -> Result<Children<'_, O>> {
        self.module.touch_blocks(0..self.module.block_count())?;
        Ok(Children::new(self, 0..self.module.0.len))
    }

    /// One instruction. Checks only the blocks that hold it and its descendants.
    #[inline]
    pub fn get(&self, id: InstId) -> Result<Inst<'_, O>> {
        if id.index() >= self.module.len() {
            return Err(self.not_found(format_args!("instruction {}", id.index())));
        }
        let first = id.index() / BLOCK_LEN;
        let inst = Inst::new(self, self.module.block(first)?, id.position(), self.module.0.len);
        let last = (inst.end() as usize - 1) / BLOCK_LEN;
        if last > first {
            self.module.touch_blocks(first + 1..last + 1)?;
        }
        Ok(inst)
    }

    /// The instruction that a symbol names. Reads one shard of the index, and that instruction
    /// with its descendants. Fails with [`ErrorKind::NotFound`] if there is no such symbol.
    pub fn symbol(&self, name: impl AsRef<[u8]>) -> Result<Inst<'_, O>> {
        let name = name.as_ref();
        match self.module.symbol(name)? {
            Some(symbol) => self.get(symbol.target),
            None => Err(self.not_found(format_args!("symbol {:?}", String::from_utf8_lossy(name)))),
        }
    }

    /// Every instruction that has this name, in order. There is at least one.
    #[cfg(feature = "text")]
    pub(crate) fn all_named(&self, name: &[u8]) -> Result<Vec<Inst<'_, O>>> {
        self.symbol(name)?;
        let mut targets = self.module.targets_of(name)?;
        targets.sort_unstable();
        targets.dedup();
        targets.into_iter().map(|target| self.get(target)).collect()
    }

    /// The instructions at a range of positions. No walk from one of them leaves that range.
    #[cfg(feature = "text")]
    pub(crate) fn span(&self, range: std::ops::Range<u32>) -> Result<Instructions<'_, O>> {
        let blocks = range.start as usize / BLOCK_LEN..(range.end as usize).div_ceil(BLOCK_LEN);
        self.module.touch_blocks(blocks)?;
        Ok(Instructions::new(self, range))
    }

    #[cold]
    fn not_found(&self, what: fmt::Arguments<'_>) -> Error {
        self.module.blame(Error::new(ErrorKind::NotFound, format_args!("the module has no {what}")))
    }
}

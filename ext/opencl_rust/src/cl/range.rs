//! The index space of a launch.

use super::geometry::Triple;
use super::queue::{Slots, enqueue};
use super::{Raw, Result};
use std::fmt;

#[derive(Clone, Copy)]
pub struct Range {
    /// 1 to 3.
    pub rank: usize,
    pub global: Triple,
    pub local: Option<Triple>,
    pub offset: Option<Triple>,
    /// Whether to use `clEnqueueTask`, as platforms before 2.0 do for one work-item.
    pub task: bool,
}

impl Range {
    pub fn line(global: usize, local: Option<usize>) -> Self {
        Self {
            rank: 1,
            global: [global, 1, 1],
            local: local.map(|size| [size, 1, 1]),
            offset: None,
            task: false,
        }
    }

    /// Refuses what drivers would divide by or wrap round.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        let product = |sizes: Triple| sizes.into_iter().try_fold(1usize, usize::checked_mul);
        if product(self.global).is_none_or(|items| items > isize::MAX as usize) {
            refuse!(INVALID_GLOBAL_WORK_SIZE, "{self}: the global size is too large");
        }
        if self.local.is_some_and(|local| product(local).is_none_or(|items| items == 0)) {
            refuse!(INVALID_WORK_GROUP_SIZE, "{self}: the local size is 0 or too large");
        }
        if self
            .offset
            .is_some_and(|at| (0..3).any(|axis| at[axis].checked_add(self.global[axis]).is_none()))
        {
            refuse!(INVALID_GLOBAL_OFFSET, "{self}: the offset is too large");
        }
        Ok(())
    }

    /// The offset, global size and local size, as C takes them.
    #[inline(always)]
    pub fn pointers(&self) -> [*const usize; 3] {
        [self.offset.as_ref(), Some(&self.global), self.local.as_ref()]
            .map(|sizes| sizes.map_or(std::ptr::null(), |sizes| sizes.as_ptr()))
    }

    #[inline(always)]
    pub fn enqueue(&self, kernel: Raw, slots: &Slots) -> Result<()> {
        if self.task {
            return enqueue!(slots, clEnqueueTask(kernel));
        }
        let [offset, global, local] = self.pointers();
        enqueue!(slots, clEnqueueNDRangeKernel(kernel, self.rank as u32, offset, global, local))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "global size {:?}", &self.global[..self.rank])?;
        for (name, sizes) in [("local size", self.local), ("offset", self.offset)] {
            if let Some(sizes) = sizes {
                write!(f, ", {name} {:?}", &sizes[..self.rank])?;
            }
        }
        Ok(())
    }
}

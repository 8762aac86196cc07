//! The NDRange of a launch: its global size, local size and offset.

use crate::cl::base::{Result, refuse};
use crate::cl::memory::Triple;
use crate::tables::errors::{
    CL_INVALID_GLOBAL_OFFSET, CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_WORK_GROUP_SIZE,
};
use std::fmt;
use std::ptr::null;

#[derive(Clone, Copy)]
pub struct Range {
    /// The number of dimensions, from 1 to 3.
    pub rank: usize,
    pub global: Triple,
    pub local: Option<Triple>,
    pub offset: Option<Triple>,
    /// Whether to use `clEnqueueTask`, as platforms before 2.0 do for one work-item.
    pub is_task: bool,
}

/// The address of three sizes for C, or NULL.
#[inline]
pub(in crate::cl) fn c_sizes(sizes: &Option<Triple>) -> *const usize {
    sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr())
}

impl Range {
    /// A range of one dimension.
    pub fn line(global: usize, local: Option<usize>) -> Self {
        Self {
            rank: 1,
            global: [global, 1, 1],
            local: local.map(|size| [size, 1, 1]),
            offset: None,
            is_task: false,
        }
    }

    /// Rejects sizes that would make a driver divide by zero or overflow.
    #[inline]
    pub fn check(&self) -> Result<()> {
        let product = |sizes: Triple| sizes.into_iter().try_fold(1usize, usize::checked_mul);
        if product(self.global).is_none_or(|items| items > isize::MAX as usize) {
            refuse!(CL_INVALID_GLOBAL_WORK_SIZE, "{self}: the global size is too large");
        }
        if self.local.is_some_and(|local| product(local).is_none_or(|items| items == 0)) {
            refuse!(CL_INVALID_WORK_GROUP_SIZE, "{self}: the local size is 0 or too large");
        }
        let overflows = |offset: Triple| {
            (0..3).any(|axis| offset[axis].checked_add(self.global[axis]).is_none())
        };
        if self.offset.is_some_and(overflows) {
            refuse!(CL_INVALID_GLOBAL_OFFSET, "{self}: the offset is too large");
        }
        Ok(())
    }

    /// The `work_dim` argument, capped at 3 so that the driver never reads past the size arrays.
    #[inline]
    pub(in crate::cl) fn c_rank(&self) -> u32 {
        self.rank.min(3) as u32
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "global size {:?}", &self.global[..self.rank])?;
        if let Some(local) = self.local {
            write!(f, ", local size {:?}", &local[..self.rank])?;
        }
        if let Some(offset) = self.offset {
            write!(f, ", offset {:?}", &offset[..self.rank])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(range: Range) -> Option<i32> {
        range.check().err().map(|error| error.code())
    }

    #[test]
    fn refuses_sizes_that_wrap_or_divide_by_zero() {
        let line = Range::line(8, Some(2));
        assert_eq!(code(line), None);
        assert_eq!(code(Range { global: [1 << 31; 3], ..line }), Some(CL_INVALID_GLOBAL_WORK_SIZE));
        assert_eq!(code(Range::line(8, Some(0))), Some(CL_INVALID_WORK_GROUP_SIZE));
        assert_eq!(
            code(Range { offset: Some([usize::MAX, 0, 0]), ..line }),
            Some(CL_INVALID_GLOBAL_OFFSET)
        );
    }
}

//! Shapes, and how they broadcast.

use crate::compute::model::Checked;
use crate::compute::model::fault::fault;
use smallvec::SmallVec;
use std::ops::Range;

pub type Shape = SmallVec<[usize; 4]>;

pub const MOST_AXES: usize = 32;

/// A shape or strides with these items. `SmallVec` would call `memcpy` for them, and each operation makes several copies.
#[inline]
pub fn copy<T: Copy + Default>(items: &[T]) -> SmallVec<[T; 4]> {
    if items.len() > 4 {
        return SmallVec::from_slice(items);
    }
    let inline = std::array::from_fn(|index| items.get(index).copied().unwrap_or_default());
    SmallVec::from_buf_and_len(inline, items.len())
}

/// The number of elements. A shape too large to count gives `usize::MAX`, which no device holds.
#[inline]
pub fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, length| size.saturating_mul(*length))
}

/// Refuses a shape that no array can have.
pub fn check(shape: &[usize]) -> Checked<()> {
    if !(1..=MOST_AXES).contains(&shape.len()) {
        fault!(Argument, "a shape has 1 to {MOST_AXES} axes, not {}", shape.len());
    }
    let mut lengths = shape.iter().filter(|length| **length > 0);
    let is_countable = lengths.try_fold(1usize, |size, length| size.checked_mul(*length)).is_some();
    if shape.contains(&0) && !is_countable {
        fault!(Argument, "the shape {shape:?} is too large to address");
    }
    Ok(())
}

/// Aligns two shapes at their last axes, where each pair must be equal or hold a 1.
pub fn broadcast(one: &[usize], other: &[usize]) -> Checked<Shape> {
    let (longer, shorter) = if one.len() < other.len() { (other, one) } else { (one, other) };
    let mut joined = copy(longer);
    for (length, given) in joined.iter_mut().rev().zip(shorter.iter().rev()) {
        if *length == 1 {
            *length = *given;
        } else if *given != 1 && given != length {
            fault!(Argument, "the shapes {one:?} and {other:?} do not match");
        }
    }
    Ok(joined)
}

/// Refuses a shape that does not broadcast to `target`.
pub fn must_stretch(shape: &[usize], target: &[usize]) -> Checked<()> {
    if broadcast(shape, target)?[..] != *target {
        fault!(Argument, "the shapes {shape:?} and {target:?} do not match");
    }
    Ok(())
}

/// An axis that counts from the end if it is negative.
pub fn axis(axis: i128, shape: &[usize]) -> Checked<usize> {
    let rank = shape.len() as i128;
    if !(-rank..rank).contains(&axis) {
        fault!(Argument, "axis {axis} is out of range for the shape {shape:?}");
    }
    Ok(axis.rem_euclid(rank) as usize)
}

/// The order of `rank` axes that puts those `listed` last.
pub fn order_ending_in(listed: &[usize], rank: usize) -> Vec<usize> {
    (0..rank).filter(|axis| !listed.contains(axis)).chain(listed.iter().copied()).collect()
}

/// A shape as `(outer, length, inner)`, for work along the middle one.
#[derive(Clone, Copy)]
pub struct Extent {
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

impl Extent {
    /// For work along neighbouring `axes`.
    pub fn along(shape: &[usize], axes: Range<usize>) -> Self {
        Self {
            outer: size(&shape[..axes.start]),
            inner: size(&shape[axes.end..]),
            length: size(&shape[axes]),
        }
    }

    /// How many times the middle axis is walked.
    pub fn lanes(self) -> usize {
        self.outer * self.inner
    }

    /// Whether neighbouring elements lie in different lanes.
    pub fn is_across(self) -> bool {
        self.inner > 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_broadcast_from_their_last_axes() {
        assert_eq!(broadcast(&[2, 1, 3], &[4, 1]), Ok(Shape::from_slice(&[2, 4, 3])));
        assert_eq!(broadcast(&[1], &[5, 0]), Ok(Shape::from_slice(&[5, 0])));
        assert!(broadcast(&[0], &[2]).is_err());
        assert!(must_stretch(&[3], &[1]).is_err());
    }
}

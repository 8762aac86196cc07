//! Shapes, and how they broadcast.

use crate::compute::model::Checked;
use crate::compute::model::fault::fault;
use smallvec::SmallVec;
use std::ops::Range;

pub type Shape = SmallVec<[usize; 4]>;

pub const MAX_AXES: usize = 32;

/// Copies a shape or strides. `SmallVec`'s own copy calls `memcpy`, and each operation on arrays makes several copies.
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

/// Fails for a shape that no array can have: no axes, too many, or an empty shape whose other lengths overflow.
pub fn check(shape: &[usize]) -> Checked<()> {
    if !(1..=MAX_AXES).contains(&shape.len()) {
        fault!(Argument, "a shape has 1 to {MAX_AXES} axes, not {}", shape.len());
    }
    let mut lengths = shape.iter().filter(|length| **length > 0);
    let is_countable = lengths.try_fold(1usize, |size, length| size.checked_mul(*length)).is_some();
    if shape.contains(&0) && !is_countable {
        fault!(Argument, "the shape {shape:?} is too large to address");
    }
    Ok(())
}

/// The shape that two shapes broadcast to, by NumPy's rule: they are aligned at their last axes, and each pair of
/// lengths must be equal or include a 1.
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

/// Fails unless `shape` broadcasts to exactly `target`.
pub fn must_broadcast_to(shape: &[usize], target: &[usize]) -> Checked<()> {
    if broadcast(shape, target)?[..] != *target {
        fault!(Argument, "the shapes {shape:?} and {target:?} do not match");
    }
    Ok(())
}

/// Resolves the number of an axis of `shape`, where a negative number counts from the last axis.
pub fn axis(axis: i128, shape: &[usize]) -> Checked<usize> {
    let rank = shape.len() as i128;
    if !(-rank..rank).contains(&axis) {
        fault!(Argument, "axis {axis} is out of range for the shape {shape:?}");
    }
    Ok(axis.rem_euclid(rank) as usize)
}

/// The permutation of `rank` axes that moves the `listed` axes to the end.
pub fn order_ending_in(listed: &[usize], rank: usize) -> Vec<usize> {
    (0..rank).filter(|axis| !listed.contains(axis)).chain(listed.iter().copied()).collect()
}

/// A shape collapsed to three axes, `[outer, length, inner]`, for a reduction, scan or sort along the middle axis.
///
/// A lane is the `length` elements with the same outer and inner index. They lie `inner` apart.
#[derive(Clone, Copy)]
pub struct Extent {
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

impl Extent {
    /// Collapses `shape` for work along the consecutive `axes`.
    pub fn along(shape: &[usize], axes: Range<usize>) -> Self {
        Self {
            outer: size(&shape[..axes.start]),
            inner: size(&shape[axes.end..]),
            length: size(&shape[axes]),
        }
    }

    /// The number of lanes.
    pub fn lanes(self) -> usize {
        self.outer * self.inner
    }

    /// Whether lanes are strided, so that neighbours in memory belong to different lanes.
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
        assert!(must_broadcast_to(&[3], &[1]).is_err());
    }
}

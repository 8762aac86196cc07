//! Shapes, and how they broadcast.

use super::prelude::*;

pub type Shape = smallvec::SmallVec<[usize; 4]>;

pub const MOST_AXES: usize = 32;

/// The number of elements. A shape too large to count gives `usize::MAX`, which no device holds.
pub fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, extent| size.saturating_mul(*extent))
}

pub fn extent(given: Value, name: &str) -> Result<usize> {
    if !given.is_kind_of(ruby().class_integer()) {
        raise!(exception_type_error, "{name} must be an Integer, not {}", values::describe(given));
    }
    match usize::try_from(values::integer(given, name)?) {
        Ok(extent) => Ok(extent),
        Err(_) => raise!(exception_arg_error, "{name} is negative: {}", given.inspect()),
    }
}

/// Reads a size, or an Array of sizes.
pub fn read(given: Value) -> Result<Shape> {
    checked(values::leaves(given, |each| extent(each, "a size in a shape"))?.into())
}

pub fn checked(shape: Shape) -> Result<Shape> {
    if !(1..=MOST_AXES).contains(&shape.len()) {
        raise!(exception_arg_error, "a shape has 1 to {MOST_AXES} axes, not {}", shape.len());
    }
    if shape
        .iter()
        .filter(|extent| **extent > 0)
        .try_fold(1usize, |size, extent| size.checked_mul(*extent))
        .is_none()
        && shape.contains(&0)
    {
        raise!(exception_arg_error, "the shape {shape:?} is too large to address");
    }
    Ok(shape)
}

/// The elements between neighbours along each axis.
pub fn strides(shape: &[usize]) -> Shape {
    (0..shape.len()).map(|axis| size(&shape[axis + 1..])).collect()
}

/// Aligns two shapes at their last axes, where each pair must be equal or hold a 1.
pub fn broadcast(one: &[usize], other: &[usize]) -> Result<Shape> {
    let rank = one.len().max(other.len());
    let at = |shape: &[usize], axis: usize| {
        (axis + shape.len()).checked_sub(rank).map_or(1, |own| shape[own])
    };
    let join = |axis| match (at(one, axis), at(other, axis)) {
        (extent, 1) | (1, extent) => Ok(extent),
        (extent, same) if extent == same => Ok(extent),
        _ => raise!(exception_arg_error, "the shapes {one:?} and {other:?} do not match"),
    };
    (0..rank).map(join).collect()
}

/// The strides that walk an array of `shape` as if it had the broadcast shape `target`.
pub fn stretched(shape: &[usize], target: &[usize]) -> Shape {
    let own = shape
        .iter()
        .zip(strides(shape))
        .map(|(extent, stride)| if *extent == 1 { 0 } else { stride });
    std::iter::repeat_n(0, target.len() - shape.len()).chain(own).collect()
}

/// Reads an axis, which counts from the end if it is negative.
pub fn axis(given: Value, shape: &[usize]) -> Result<usize> {
    let (axis, rank) = (values::integer(given, "an axis")?, shape.len() as i128);
    if !(-rank..rank).contains(&axis) {
        raise!(exception_arg_error, "axis {axis} is out of range for the shape {shape:?}");
    }
    Ok(axis.rem_euclid(rank) as usize)
}

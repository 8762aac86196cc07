//! Resizing and bilinear sampling of pictures: arrays whose first two axes are rows and columns. Any further axes, such
//! as channels, are carried along.

mod resample;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};

/// The limit of a picture's height and width. Positions are computed exactly, in integers that must hold the product of
/// two lengths.
pub const MAX_SIDE: usize = 1 << 30;

/// Returns a picture's height and width. `method` is the name for the error message.
pub fn sides(array: &Array, method: &str) -> Result<[usize; 2]> {
    match array.shape() {
        [rows @ (1..), columns @ (1..), ..] => Ok([*rows, *columns]),
        shape => fault!(
            Argument,
            "{method} takes a picture of at least one row and one column, not the shape {shape:?}"
        ),
    }
}

/// Resizes a picture to `size` (height and width), one axis at a time. No side of the picture or of `size` may exceed
/// [`MAX_SIDE`].
pub fn resize(picture: &Array, size: [usize; 2]) -> Result<Array> {
    let old = sides(picture, "resize")?;
    if old == size {
        return picture.as_floats()?.cast_half_like(picture)?.duplicate();
    }
    // The axis that grows least is resized first, so that the intermediate is no larger than the picture or the result.
    let width_grows_less = (size[1] as u64 * old[0] as u64) < size[0] as u64 * old[1] as u64;
    let axes = if width_grows_less { [1, 0] } else { [0, 1] };
    let mut changed = axes.into_iter().filter(|axis| old[*axis] != size[*axis]);
    changed
        .try_fold(picture.clone(), |pixels, axis| resample::along(&pixels, axis, size[axis]))?
        .cast_half_like(picture)
}

/// Samples the picture at fractional `rows` and `columns`, by bilinear interpolation. Coordinates outside the picture
/// are clamped to its edge.
pub fn sample(picture: &Array, rows: &Array, columns: &Array) -> Result<Array> {
    let [height, width] = sides(picture, "sample")?;
    let pixels = picture.reshape(&[&[height * width], &picture.shape()[2..]].concat())?;
    let (down, across) =
        (Neighbours::of(picture, rows, height)?, Neighbours::of(picture, columns, width)?);
    let found = down.blend(|row| {
        across.blend(|column| pixels.take_clamped(&row.times(width)?.plus(column)?, 0)?.as_floats())
    })?;
    found.cast(picture.float_type())?.cast_half_like(picture)
}

/// The two pixels on either side of each coordinate along one axis, and the interpolation weight of the second.
struct Neighbours {
    before: Array,
    after: Array,
    weight: Array,
}

impl Neighbours {
    fn of(picture: &Array, coordinates: &Array, length: usize) -> Result<Self> {
        dtype::must_be_real("sample", coordinates.dtype())?;
        let coordinates = if picture.float_type().part() == DType::Double {
            coordinates.widened()?
        } else {
            coordinates.as_floats()?
        };
        let coordinates = coordinates.clamp(0, length - 1)?;
        let before = coordinates.cast(DType::Long)?.minimum(length - 1)?;
        let weight =
            coordinates.minus(coordinates.floor()?)?.with_trailing_axes(picture.rank() - 2);
        Ok(Self { after: before.plus(1)?.minimum(length - 1)?, before, weight })
    }

    /// Interpolates linearly between the values that `at` returns for the two neighbours.
    fn blend(&self, at: impl Fn(&Array) -> Result<Array>) -> Result<Array> {
        at(&self.before)?.lerp(&at(&self.after)?, &self.weight, &self.weight.subtracted_from(1)?)
    }
}

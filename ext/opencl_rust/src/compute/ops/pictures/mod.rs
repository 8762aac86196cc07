//! Arrays whose first two axes are the rows and the columns of a picture.

mod resample;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};

/// Positions are counted exactly, in integers that hold the product of two lengths.
pub const LONGEST_SIDE: usize = 1 << 30;

/// The rows and the columns of a picture.
pub fn sides(array: &Array, method: &str) -> Result<[usize; 2]> {
    match array.shape() {
        [rows @ (1..), columns @ (1..), ..] => Ok([*rows, *columns]),
        shape => fault!(
            Argument,
            "{method} takes a picture of at least one row and one column, not the shape {shape:?}"
        ),
    }
}

/// No side of the picture or of the `size` is longer than [`LONGEST_SIDE`].
pub fn resize(picture: &Array, size: [usize; 2]) -> Result<Array> {
    let old = sides(picture, "resize")?;
    if old == size {
        return picture.as_floats()?.as_precise_as(picture)?.duplicate();
    }
    // The axis that grows least comes first, so that nothing is larger than the picture or the result.
    let grows_less_across = (size[1] as u64 * old[0] as u64) < size[0] as u64 * old[1] as u64;
    let axes = if grows_less_across { [1, 0] } else { [0, 1] };
    let mut changed = axes.into_iter().filter(|axis| old[*axis] != size[*axis]);
    changed
        .try_fold(picture.clone(), |pixels, axis| resample::along(&pixels, axis, size[axis]))?
        .as_precise_as(picture)
}

/// The picture at these `rows` and `columns`, which may lie between its own.
pub fn sample(picture: &Array, rows: &Array, columns: &Array) -> Result<Array> {
    let [height, width] = sides(picture, "sample")?;
    let pixels = picture.reshape(&[&[height * width], &picture.shape()[2..]].concat())?;
    let (down, across) =
        (Neighbours::of(picture, rows, height)?, Neighbours::of(picture, columns, width)?);
    let found = down.blend(|row| {
        across.blend(|column| pixels.pick(&row.times(width)?.plus(column)?, 0)?.as_floats())
    })?;
    found.cast(picture.float_type())?.as_precise_as(picture)
}

/// The pixels before and after some places on one axis, and the share of the second.
struct Neighbours {
    before: Array,
    after: Array,
    share: Array,
}

impl Neighbours {
    fn of(picture: &Array, places: &Array, length: usize) -> Result<Self> {
        dtype::must_be_real("sample", places.dtype())?;
        let places = if picture.float_type().part() == DType::Double {
            places.widened()?
        } else {
            places.as_floats()?
        };
        let places = places.clamp(0, length - 1)?;
        let before = places.cast(DType::Long)?.minimum(length - 1)?;
        let share = places.minus(places.floor()?)?.with_trailing_axes(picture.rank() - 2);
        Ok(Self { after: before.plus(1)?.minimum(length - 1)?, before, share })
    }

    fn blend(&self, at: impl Fn(&Array) -> Result<Array>) -> Result<Array> {
        at(&self.before)?.towards(&at(&self.after)?, &self.share, &self.share.taken_from(1)?)
    }
}

//! Pooling over the last two axes: the sliding windows that `avg_pool2d` averages, and the argmax of each window, from
//! which `max_pool2d` gathers.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Layout, Operation, dtype};

/// The index of the largest element of a window. `$0` is the buffer of the pictures, `$1` their offset, and `$2` the
/// start of the window's picture. `$3` to `$8` are the other parameters of the function in `window_argmax.cl`.
static WINDOW_ARGMAX: Operation = Operation::new(
    "max_pool",
    "$2 + opencl_rust_window_argmax_$W($0 + $1 + $2, $3, $4, $5, $6, $7, $8)",
)
.helper(include_str!("window_argmax.cl"))
.costly();

/// The options of pooling. Each pair is `[rows, columns]`.
#[derive(Clone, Copy)]
pub struct PoolOptions {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
}

impl PoolOptions {
    /// Returns the number of windows down and across each picture. Fails if the padding is too large or no window fits.
    pub fn window_counts(self, pictures: &Array, method: &str) -> Result<[usize; 2]> {
        let Self { size, stride, padding } = self;
        if (0..2).any(|dimension| 2 * padding[dimension] > size[dimension]) {
            fault!(
                Argument,
                "{method} takes a padding of at most half the size {size:?}, not {padding:?}"
            );
        }
        let count = |dimension: usize, length: usize| {
            Some(
                (length + 2 * padding[dimension])
                    .checked_sub(size[dimension])
                    .filter(|_| length > 0)?
                    / stride[dimension]
                    + 1,
            )
        };
        if let [.., height, width] = pictures.shape()[..]
            && let (Some(down), Some(across)) = (count(0, height), count(1, width))
        {
            return Ok([down, across]);
        }
        fault!(
            Argument,
            "a window of {size:?} does not fit the last two axes of the shape {:?} with padding: {padding:?}",
            pictures.shape()
        )
    }

    /// Whether neighbouring windows share elements.
    pub fn overlaps(self) -> bool {
        (0..2).any(|dimension| self.stride[dimension] < self.size[dimension])
    }
}

/// A sliding-window view of row-major pictures of this `shape`. It has the axes of the result, and then the rows and
/// the columns of a window. `counts` is the number of windows down and across.
pub fn windows(shape: &[usize], pool: PoolOptions, counts: [usize; 2]) -> Layout {
    let mut layout = Layout::dense(shape);
    for (dimension, axis) in (shape.len() - 2..shape.len()).enumerate() {
        layout.push_axis(pool.size[dimension], layout.strides[axis]);
        layout.shape[axis] = counts[dimension];
        layout.strides[axis] *=
            if counts[dimension] > 1 { pool.stride[dimension] as isize } else { 0 };
    }
    layout
}

/// For each window, the flat index in `pictures` of its first largest element, or of a NaN. `pictures` must be dense.
pub fn argmax_indices(pictures: &Array, pool: PoolOptions) -> Result<Array> {
    dtype::must_be_real("max_pool2d", pictures.dtype())?;
    let counts = pool.window_counts(pictures, "max_pool2d")?;
    let engine = &pictures.engine;
    let work =
        if pictures.is_mask() { DType::UChar } else { dtype::compute_type(pictures.dtype()) };
    let table = pictures.cast(work)?.elements()?;
    let row_axis = pictures.rank() - 2;
    let mut starts = Layout::dense(pictures.shape());
    starts.shape[row_axis..].copy_from_slice(&counts);
    starts.strides[row_axis..].fill(0);
    // The row or the column where each window begins. A negative offset wraps around, which layouts allow.
    let corner = |dimension: usize| {
        let mut layout = Layout::coordinate(&starts.shape, row_axis + dimension);
        layout.strides[row_axis + dimension] = pool.stride[dimension] as isize;
        Term::Iota(Layout { offset: pool.padding[dimension].wrapping_neg(), ..layout })
    };
    let long = |number: usize| Term::integer(DType::Long, number as i128);
    // A `Table` operand is a pointer to the elements. An `Iota` gives each window the index that its layout yields.
    let operands = [
        Term::Table(table.clone()),
        long(table.layout.offset)?,
        Term::Iota(starts.clone()),
        corner(0),
        corner(1),
        long(pool.size[0])?,
        long(pool.size[1])?,
        long(pictures.length(-2))?,
        long(pictures.length(-1))?,
    ];
    defer(
        engine,
        apply(
            engine,
            &WINDOW_ARGMAX,
            Types { work, result: dtype::index_type(pictures.size()) },
            operands,
        )?,
    )
}

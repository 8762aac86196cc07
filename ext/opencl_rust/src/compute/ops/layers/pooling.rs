//! The windows of `max_pool2d` and `avg_pool2d`, over the last two axes.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Layout, Operation, dtype};

/// The index of the largest element of a window, among the elements of table `$0` from `$1` on. See `largest.cl`.
static LARGEST: Operation =
    Operation::new("max_pool", "$2 + opencl_rust_largest_$W($0 + $1 + $2, $3, $4, $5, $6, $7, $8)")
        .helper(include_str!("largest.cl"))
        .costly();

/// The options of pooling. Each pair is for the rows and the columns.
#[derive(Clone, Copy)]
pub struct Pool {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
}

impl Pool {
    /// The windows down and across each picture. It refuses pictures that have none.
    pub fn counts(self, pictures: &Array, method: &str) -> Result<[usize; 2]> {
        let Self { size, stride, padding } = self;
        if (0..2).any(|side| 2 * padding[side] > size[side]) {
            fault!(
                Argument,
                "{method} takes a padding of at most half the size {size:?}, not {padding:?}"
            );
        }
        let count = |side: usize, length: usize| {
            Some(
                (length + 2 * padding[side]).checked_sub(size[side]).filter(|_| length > 0)?
                    / stride[side]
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

    pub fn overlaps(self) -> bool {
        (0..2).any(|side| self.stride[side] < self.size[side])
    }
}

/// The windows of row-major pictures of this `shape`: the axes of the result, and then the rows and columns of a window.
pub fn windows(shape: &[usize], pool: Pool, counts: [usize; 2]) -> Layout {
    let mut layout = Layout::dense(shape);
    for (side, axis) in (shape.len() - 2..shape.len()).enumerate() {
        layout.push_axis(pool.size[side], layout.strides[axis]);
        layout.shape[axis] = counts[side];
        layout.strides[axis] *= if counts[side] > 1 { pool.stride[side] as isize } else { 0 };
    }
    layout
}

/// For each window, the row-major index of its first largest element, or of a NaN. The pictures are dense.
pub fn addresses_of_largest(pictures: &Array, pool: Pool) -> Result<Array> {
    dtype::must_be_real("max_pool2d", pictures.dtype())?;
    let counts = pool.counts(pictures, "max_pool2d")?;
    let engine = &pictures.engine;
    let work = if pictures.is_mask() { DType::UChar } else { dtype::computed(pictures.dtype()) };
    let table = pictures.cast(work)?.elements()?;
    let first_side = pictures.rank() - 2;
    let mut starts = Layout::dense(pictures.shape());
    starts.shape[first_side..].copy_from_slice(&counts);
    starts.strides[first_side..].fill(0);
    // The row or the column where each window begins. One below 0 wraps, as layouts allow.
    let corner = |side: usize| {
        let mut layout = Layout::coordinate(&starts.shape, first_side + side);
        layout.strides[first_side + side] = pool.stride[side] as isize;
        Term::Iota(Layout { offset: pool.padding[side].wrapping_neg(), ..layout })
    };
    let long = |number: usize| Term::integer(DType::Long, number as i128);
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
        apply(engine, &LARGEST, Types { work, result: dtype::index(pictures.size()) }, operands)?,
    )
}

//! `concatenate`. A few small pieces become a map that chooses among them, and fuses. Others are copied into place,
//! the small and the narrow ones together.

use crate::compute::arrays::{Array, Dense, Elements, Engine, Term, apply, entries, map};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Extent, Layout, Operation, Shape, shape};
use crate::compute::ops::elementwise::guard::Guard;
use crate::compute::ops::operand::{self, Operand, convert};
use crate::compute::ops::shapes::copy_pieces;
use crate::compute::programs::launcher::lost;

/// Element `$1` of table `$0` if index `$2` lies inside a piece of length `$3`, and else 0.
static IN_PIECE: Operation = Operation::new("", "(ulong)$2 < $3 ? $0[$1] : ($W)0");
static IN_PIECE_OF_HALVES: Operation =
    Operation::new("", "(ulong)$2 < $3 ? vload_half($1, $0) : 0");
/// `$b` where index `$0` lies before the piece `$c`, and else that.
static JOIN: Operation = Operation::new("concatenate", "$0 < 0 ? $b : $c");

/// Each element of a fused join looks at every piece, and none is moved as a vector. That pays only while a launch costs
/// more than the elements do: up to so many, in the GPU shape and in the CPU shape.
const MOST_FUSED_PIECES: usize = 4;
const MOST_FUSED_ON_A_GPU: usize = 1 << 18;
const MOST_FUSED_ON_A_CPU: usize = 1 << 13;

/// A piece of more elements takes longer than a launch of its own.
const MAX_COPIED_TOGETHER: usize = 1 << 21;
/// That is, unless its part of each row has fewer bytes than a line of a cache.
const CACHE_LINE: usize = 64;

/// The arrays along a new `axis`, which may come after their last.
pub fn stack(arrays: &[Array], axis: usize) -> Result<Array> {
    let with_new_axis = |array: &Array| {
        if array.shape() != arrays[0].shape() {
            fault!(
                Argument,
                "the shapes {:?} and {:?} do not match: stack takes one",
                arrays[0].shape(),
                array.shape()
            );
        }
        let mut layout = array.layout.clone();
        layout.shape.insert(axis, 1);
        layout.strides.insert(axis, 0);
        shape::check(&layout.shape)?;
        Ok(array.view(layout))
    };
    let pieces = arrays.iter().map(with_new_axis).collect::<Result<Vec<_>>>()?;
    pieces.split_first().map_or_else(lost, |(first, others)| concatenate(first, others, axis))
}

/// The arrays one after the other along `axis`, which `first` has.
pub fn concatenate(first: &Array, others: &[Array], axis: usize) -> Result<Array> {
    let engine = &first.engine;
    let shape = joined_shape(first, others, axis)?;
    let pieces = || std::iter::once(first).chain(others);
    let operands: Vec<_> = pieces().cloned().map(Operand::Array).collect();
    let dtype = operand::holding_all(engine, &Vec::from_iter(&operands));
    let mut guard = Guard::new(engine);
    operands.iter().try_for_each(|piece| guard.common_type(piece, dtype))?;
    let placed = pieces().filter(|piece| piece.shape()[axis] > 0).scan(0usize, |end, piece| {
        let start = std::mem::replace(end, end.saturating_add(piece.shape()[axis]));
        Some(Piece { array: piece, axis, start, whole: &shape })
    });
    if is_worth_fusing(engine, operands.len(), shape::size(&shape)) {
        let mut joined = None;
        for piece in placed {
            let values = convert(engine, piece.at_joined_indices(piece.array.elements()?)?, dtype)?;
            joined = Some(match joined {
                Some(earlier) => apply(engine, &JOIN, dtype, [piece.index(), earlier, values])?,
                None => values,
            });
        }
        return guard.defer(joined.map_or_else(lost, Ok)?);
    }
    let out = Dense::new(engine, &shape, dtype)?;
    let extent = Extent::along(&shape, axis..axis + 1);
    let (mut together, mut alone): (Vec<_>, Vec<_>) =
        placed.partition(|piece| piece.is_quicker_with_others(extent, dtype));
    if together.len() < 2 {
        alone.append(&mut together);
    }
    for Piece { array, start, .. } in alone {
        let part = out.elements.layout.narrowed(axis, start, array.shape()[axis]);
        map::write(
            engine,
            &convert(engine, array.term()?, dtype)?,
            &out.block,
            &part,
            "concatenate",
        )?;
    }
    let dense = together.into_iter().map(|Piece { array, start, .. }| {
        let (column, width) = (start * extent.inner, array.shape()[axis] * extent.inner);
        Ok(copy_pieces::Piece { source: array.dense()?, column, width })
    });
    copy_pieces::copy(engine, &dense.collect::<Result<Vec<_>>>()?, &out, extent)?;
    guard.pass(Array::new(engine, out))
}

fn joined_shape(first: &Array, others: &[Array], axis: usize) -> Result<Shape> {
    let mut shape = Shape::from_slice(first.shape());
    for other in others {
        let mut pairs = first.shape().iter().zip(other.shape()).enumerate();
        let is_alike = pairs.all(|(each, (one, other))| each == axis || one == other);
        if !is_alike || other.shape().len() != shape.len() {
            fault!(
                Argument,
                "the shapes {:?} and {:?} do not match: only axis {axis} may differ",
                first.shape(),
                other.shape()
            );
        }
        shape[axis] = shape[axis].saturating_add(other.shape()[axis]);
    }
    Ok(shape)
}

/// A CPU builds kernels slowly and launches them quickly, so there only the loop of a scope wins the build back.
fn is_worth_fusing(engine: &Engine, pieces: usize, size: usize) -> bool {
    let most = if engine.is_serial() { MOST_FUSED_ON_A_CPU } else { MOST_FUSED_ON_A_GPU };
    pieces <= MOST_FUSED_PIECES
        && (1..=most).contains(&size)
        && engine.may_defer()
        && (!engine.is_serial() || engine.is_in_a_scope())
}

/// An array that lies from `start` on along the `axis` of a result with the shape `whole`.
struct Piece<'a> {
    array: &'a Array,
    axis: usize,
    start: usize,
    whole: &'a [usize],
}

impl Piece<'_> {
    /// Whether it should share a launch with other pieces of a result of this `extent` and `dtype`. Pending work is better
    /// done by a map that writes in place, unless that would write a few bytes of each row.
    fn is_quicker_with_others(&self, extent: Extent, dtype: DType) -> bool {
        let array = self.array;
        let is_narrow =
            extent.outer > 1 && array.shape()[self.axis] * extent.inner * dtype.size() < CACHE_LINE;
        let is_small = array.size() <= MAX_COPIED_TOGETHER;
        let pays = if is_small { !array.is_pending() } else { is_narrow };
        pays && array.dtype() == dtype && array.size() > 0 && array.layout.is_dense()
    }

    /// Gives each element of the result its index in the piece. One below 0 wraps, as layouts allow.
    fn index(&self) -> Term {
        Term::Iota(Layout {
            offset: self.start.wrapping_neg(),
            ..Layout::coordinate(self.whole, self.axis)
        })
    }

    /// `elements`, which have the shape of the piece, for each element of the result that lies in it.
    fn at_joined_indices(&self, elements: Elements) -> Result<Term> {
        let engine = &self.array.engine;
        if let Some((formula, types, operands)) = entries::unfold(engine, &elements) {
            let moved = operands.into_iter().map(|operand| match operand {
                Term::Elements(elements) => self.at_joined_indices(elements),
                number => Ok(number),
            });
            let moved = moved.collect::<Result<Vec<_>>>()?;
            return entries::apply_over(engine, self.whole, formula, types, &moved);
        }
        let dtype = elements.dtype;
        let mut addresses = Layout { shape: self.whole.into(), ..elements.layout.clone() };
        addresses.advance(self.start.wrapping_neg(), addresses.strides[self.axis]);
        let length = Term::count(self.array.shape()[self.axis])?;
        let operation = if dtype == DType::Half { &IN_PIECE_OF_HALVES } else { &IN_PIECE };
        apply(
            engine,
            operation,
            dtype,
            [Term::Table(elements), Term::Iota(addresses), self.index(), length],
        )
    }
}

//! `concatenate` and `stack`.
//!
//! A few small pieces become a deferred map that chooses among them by index, and so fuses with other work. Otherwise
//! the pieces are copied into a new array: small or narrow pieces by one shared launch, and each of the others by a
//! map.

use crate::compute::arrays::{Array, Dense, Elements, Engine, Term, apply, map, pending_ops};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Extent, Layout, Operation, Shape, shape};
use crate::compute::ops::elementwise::guard::Guard;
use crate::compute::ops::operand::{self, Operand, convert};
use crate::compute::ops::shapes::copy_pieces;
use crate::compute::programs::launcher::broken_plan;

/// Element `$1` of the buffer `$0` if the index `$2` lies inside a piece of length `$3`, and otherwise 0.
static IN_PIECE: Operation = Operation::new("", "(ulong)$2 < $3 ? $0[$1] : ($W)0");
static IN_PIECE_OF_HALVES: Operation =
    Operation::new("", "(ulong)$2 < $3 ? vload_half($1, $0) : 0");
/// The earlier pieces' value `$b` where `$0`, the index within this piece, is negative, and otherwise this piece's
/// value `$c`.
static JOIN: Operation = Operation::new("concatenate", "$0 < 0 ? $b : $c");

/// Limits of a fused concatenation: its pieces, and its elements in the GPU variant and in the CPU variant. Each
/// element tests every piece, and none is moved as a vector, so fusing pays only while a launch costs more than the
/// elements do.
const MAX_FUSED_PIECES: usize = 4;
const MAX_FUSED_ON_GPU: usize = 1 << 18;
const MAX_FUSED_ON_CPU: usize = 1 << 13;

/// A piece with more elements than this takes longer than a launch, and so is copied separately.
const MAX_COPIED_TOGETHER: usize = 1 << 21;
/// The exception is a piece that has fewer bytes than a cache line in each row of the result.
const CACHE_LINE: usize = 64;

/// NumPy's `stack`: joins arrays of one shape along a new `axis`, which may come after their last.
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
    pieces
        .split_first()
        .map_or_else(broken_plan, |(first, others)| concatenate(first, others, axis))
}

/// Joins `first` and the `others` along `axis`, which must be an axis of `first`.
pub fn concatenate(first: &Array, others: &[Array], axis: usize) -> Result<Array> {
    let engine = &first.engine;
    let shape = joined_shape(first, others, axis)?;
    let pieces = || std::iter::once(first).chain(others);
    let operands: Vec<_> = pieces().cloned().map(Operand::Array).collect();
    let dtype = operand::common_type(engine, &Vec::from_iter(&operands));
    let mut guard = Guard::new(engine);
    operands.iter().try_for_each(|piece| guard.check_promotion(piece, dtype))?;
    let placed = pieces().filter(|piece| piece.shape()[axis] > 0).scan(0usize, |end, piece| {
        let start = std::mem::replace(end, end.saturating_add(piece.shape()[axis]));
        Some(PlacedPiece { array: piece, axis, start, result_shape: &shape })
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
        return guard.defer(joined.map_or_else(broken_plan, Ok)?);
    }
    let out = Dense::new(engine, &shape, dtype)?;
    let extent = Extent::along(&shape, axis..axis + 1);
    let (mut together, mut alone): (Vec<_>, Vec<_>) =
        placed.partition(|piece| piece.is_quicker_with_others(extent, dtype));
    if together.len() < 2 {
        alone.append(&mut together);
    }
    for PlacedPiece { array, start, .. } in alone {
        let part = out.elements.layout.narrowed(axis, start, array.shape()[axis]);
        map::write(
            engine,
            &convert(engine, array.term()?, dtype)?,
            &out.block,
            &part,
            "concatenate",
        )?;
    }
    let dense = together.into_iter().map(|PlacedPiece { array, start, .. }| {
        let (column, width) = (start * extent.inner, array.shape()[axis] * extent.inner);
        Ok(copy_pieces::DensePiece { source: array.dense()?, column, width })
    });
    copy_pieces::copy(engine, &dense.collect::<Result<Vec<_>>>()?, &out, extent)?;
    guard.attach_to(Array::new(engine, out))
}

/// Returns the shape of the result, and raises unless the pieces agree on every axis but `axis`.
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

/// Whether a concatenation should be a deferred map. A CPU builds kernels slowly and launches them quickly, so there a
/// fused kernel repays its build only in a scope, which is likely to be a loop's body.
fn is_worth_fusing(engine: &Engine, pieces: usize, size: usize) -> bool {
    let max_size = if engine.is_cpu_variant() { MAX_FUSED_ON_CPU } else { MAX_FUSED_ON_GPU };
    pieces <= MAX_FUSED_PIECES
        && (1..=max_size).contains(&size)
        && engine.may_defer()
        && (!engine.is_cpu_variant() || engine.is_in_a_scope())
}

/// An input array, which begins at the index `start` along the `axis` of the result.
struct PlacedPiece<'a> {
    array: &'a Array,
    axis: usize,
    start: usize,
    result_shape: &'a [usize],
}

impl PlacedPiece<'_> {
    /// Whether the piece should share a launch with other pieces of a result with this `extent` and `dtype`. A small
    /// piece that is pending does better with a map, which computes it straight into place. A large piece shares the
    /// launch only if it would write a few bytes of each row.
    fn is_quicker_with_others(&self, extent: Extent, dtype: DType) -> bool {
        let array = self.array;
        let is_narrow =
            extent.outer > 1 && array.shape()[self.axis] * extent.inner * dtype.size() < CACHE_LINE;
        let is_small = array.size() <= MAX_COPIED_TOGETHER;
        let pays = if is_small { !array.is_pending() } else { is_narrow };
        pays && array.dtype() == dtype && array.size() > 0 && array.layout.is_dense()
    }

    /// Returns, for each element of the result, its index along the axis within this piece. That is negative before the
    /// piece: the offset wraps around, as layouts allow.
    fn index(&self) -> Term {
        Term::Iota(Layout {
            offset: self.start.wrapping_neg(),
            ..Layout::coordinate(self.result_shape, self.axis)
        })
    }

    /// Returns a term with the result's shape that equals `elements` inside the piece, and is of no use outside it.
    /// `elements` have the piece's shape. If they are a short pending map, that map is redone over its operands.
    fn at_joined_indices(&self, elements: Elements) -> Result<Term> {
        let engine = &self.array.engine;
        if let Some((formula, types, operands)) = pending_ops::unfold(engine, &elements) {
            let moved = operands.into_iter().map(|operand| match operand {
                Term::Elements(elements) => self.at_joined_indices(elements),
                number => Ok(number),
            });
            let moved = moved.collect::<Result<Vec<_>>>()?;
            return pending_ops::apply_over(engine, self.result_shape, formula, types, &moved);
        }
        let dtype = elements.dtype;
        let mut addresses = Layout { shape: self.result_shape.into(), ..elements.layout.clone() };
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

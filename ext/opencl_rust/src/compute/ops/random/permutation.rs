//! Random permutations, as the argsort of random 64-bit keys. Such keys are almost never equal, so all orders are
//! equally likely.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::{DType, Layout, Operation, dtype};
use crate::compute::ops::indexing::assign;
use crate::compute::ops::random::RandomStream;
use crate::compute::ops::sort::{SortOutput, sort};

const KEYS: &str = concat!(include_str!("philox.cl"), include_str!("permutation.cl"));

/// The upper 32 bits of the key of index `$0`, for a stream with the first block `$1` and the seed `$2`.
static UPPER_HALF: Operation =
    Operation::new("random_keys", "opencl_rust_key($1 + $0, $2) >> 32").helper(KEYS).costly();
/// The final position of entry `$2` of the `$1` half-sorted indices in `$0`. `$3` and `$4` are the first block and the
/// seed.
static BREAK_TIES: Operation =
    Operation::new("random_order", "opencl_rust_break_ties_$W($0, $1, $2, $3, $4)")
        .helper(KEYS)
        .costly();

/// From this many indices on, it is quicker to sort by half of each key and then break the ties than to sort by whole
/// keys.
const MIN_COUNT_FOR_HALF_KEYS: usize = 1 << 12;

/// Returns the integers from 0 to `count - 1` in a random order.
pub fn permutation(stream: &RandomStream, count: usize) -> Result<Array> {
    let engine = &stream.engine;
    if count < MIN_COUNT_FOR_HALF_KEYS {
        return sort(
            &stream.integers([0, u64::MAX.into()], &[count], None)?,
            None,
            SortOutput::Indices,
        );
    }
    let size = stream.checked_size(&[count], DType::ULong)?;
    let [first, seed] = [stream.take_blocks(size), stream.seed]
        .map(|bits| Term::integer(DType::ULong, bits.into()));
    let (first, seed, indices) = (first?, seed?, Term::Iota(Layout::dense(&[count])));
    let work = dtype::index_type(count);
    let halves = apply(
        engine,
        &UPPER_HALF,
        Types { work, result: DType::UInt },
        [indices.clone(), first.clone(), seed.clone()],
    )?;
    let order = sort(&defer(engine, halves)?, None, SortOutput::Indices)?;
    let operands = [Term::Table(order.elements()?), Term::count(count)?, indices, first, seed];
    let positions = apply(engine, &BREAK_TIES, Types { work, result: DType::Long }, operands)?;
    Ok(assign::scatter_into_new(&order, &defer(engine, positions)?)?.holding_indices_below(count))
}

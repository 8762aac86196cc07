//! Permutations: the order that sorts random keys of 64 bits. Those are hardly ever equal, so every order is as likely as
//! another.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::{DType, Layout, Operation, dtype};
use crate::compute::ops::indexing::assign;
use crate::compute::ops::random::Stream;
use crate::compute::ops::sort::{Wanted, sort};

const KEYS: &str = concat!(include_str!("philox.cl"), include_str!("permutation.cl"));

/// The upper half of the key of index `$0`, for a stream at block `$1` with the seed `$2`.
static UPPER_HALF: Operation =
    Operation::new("random_keys", "opencl_rust_key($1 + $0, $2) >> 32").helper(KEYS).costly();
static SETTLED: Operation =
    Operation::new("random_order", "opencl_rust_settled_$W($0, $1, $2, $3, $4)")
        .helper(KEYS)
        .costly();

/// From so many indices on, sorting half of each key and settling the ties is quicker than sorting all of it.
const WORTH_HALVING: usize = 1 << 12;

pub fn permutation(stream: &Stream, count: usize) -> Result<Array> {
    let engine = &stream.engine;
    if count < WORTH_HALVING {
        return sort(
            &stream.integers([0, u64::MAX.into()], &[count], None)?,
            None,
            Wanted::Indices,
        );
    }
    let size = stream.size_of(&[count], DType::ULong)?;
    let [first, seed] = [stream.take_blocks(size), stream.seed]
        .map(|bits| Term::integer(DType::ULong, bits.into()));
    let (first, seed, indices) = (first?, seed?, Term::Iota(Layout::dense(&[count])));
    let work = dtype::index(count);
    let halves = apply(
        engine,
        &UPPER_HALF,
        Types { work, result: DType::UInt },
        [indices.clone(), first.clone(), seed.clone()],
    )?;
    let order = sort(&defer(engine, halves)?, None, Wanted::Indices)?;
    let operands = [Term::Table(order.elements()?), Term::count(count)?, indices, first, seed];
    let places = apply(engine, &SETTLED, Types { work, result: DType::Long }, operands)?;
    Ok(assign::placed(&order, &defer(engine, places)?)?.holding_indices_below(count))
}

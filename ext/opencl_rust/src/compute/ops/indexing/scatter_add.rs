//! Adds values at indices that may repeat: `scatter_add` (NumPy's `add.at`) and `bincount`.
//!
//! Where there are many values for each sum, the sums are privatized: work-items add into several copies, and a
//! reduction then adds up the copies. On a GPU that cuts the contention of atomic additions. On a CPU each work-item
//! has a copy to itself, and needs no atomics.
//!
//! ```text
//! indices  0 2 0 | 2 2 1      copy 0:  4 0 2
//! values   1 2 3 | 4 5 6      copy 1:  0 6 9      sums:  4 6 11
//! ```
//!
//! An *address* is the index of an element in its buffer. An addition at a negative address is skipped.

use crate::cl::base::{Number, refuse};
use crate::compute::arrays::{Array, Engine, Term, apply, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::methods::ADD;
use crate::compute::model::reduction::{MAX, SUM};
use crate::compute::model::{DType, Layout, Operation, dtype, shape};
use crate::compute::ops::histogram::{self, Bins};
use crate::compute::ops::indexing::assign::WriteTarget;
use crate::compute::ops::indexing::{AdvancedIndex, IndexList};
use crate::compute::ops::operand::{self, Operand, convert};
use crate::compute::ops::reduce::{self, Axes, Reduced};
use crate::tables::errors::CL_INVALID_OPERATION;
use std::rc::Rc;

/// Moves the address `$0` into the work-item's copy of the sums. A copy has `$1` elements, and there are `$2` copies, a
/// power of two.
static ADDRESS_IN_COPY: Operation =
    Operation::new("", "$0 < 0 ? $0 : $0 + (get_global_id(0) & ($2 - 1)) * $1").pinned();
/// Adds `$c` to element `$1` of the buffer `$0`, unless that address is negative. No other work-item may use the
/// element.
static ADD_NON_ATOMIC: Operation =
    Operation::new("", "$1 >= 0 && ($0[$1] = ($U)$0[$1] + ($U)$c, 0)").pinned();
/// [`ADD_NON_ATOMIC`] for elements that other work-items may be adding to.
static ADD_ATOMIC: Operation = Operation::new("", "$1 >= 0 && (opencl_rust_add_$U($0 + $1, $c), 0)")
    .complex(
        "$1 >= 0 && (opencl_rust_add_$P($0 + $1, $c.x), opencl_rust_add_$P((global $P *)($0 + $1) + 1, $c.y), 0)",
    )
    .helper(include_str!("atomic.cl"))
    .pinned();
/// The sum of the integer `$a` and the float `$1`, truncated towards 0. The integer is never rounded to a float.
static ADD_FLOAT: Operation =
    Operation::new("", "opencl_rust_add_truncated_$W($a, convert_ulong_sat(fabs($1)), $1 < 0, ($1 > trunc($1)) - ($1 < trunc($1)))")
        .helper(include_str!("add_truncated.cl"));
/// The label `$0` as an address, or -1 unless it is from 0 to `$1 - 1`. Even a checked label may since have been
/// changed by another queue.
static LABEL_ADDRESS: Operation = Operation::new("", "(ulong)$0 < $1 ? (long)$0 : -1L");

/// The number of copies is limited so that each of their elements gets at least this many values on average.
const MIN_VALUES_PER_SUM: usize = 8;
/// On a GPU, the copies together have at most this many elements, so that they fit the cache.
const MAX_COPIED_ELEMENTS: usize = 1 << 20;

/// Returns how many copies of `size` sums to use for `count` values: a power of two.
fn copy_count(engine: &Engine, size: usize, count: usize) -> usize {
    let max = if engine.is_cpu_variant() {
        engine.compiler.grid.groups_to_fill(count)
    } else {
        MAX_COPIED_ELEMENTS / size
    };
    1 << max.min(count / size / MIN_VALUES_PER_SUM).max(1).ilog2()
}

/// Whether a scatter can add doubles, given that the device has them. The GPU variant needs 64-bit atomics for that.
fn can_add_doubles(engine: &Engine) -> bool {
    engine.is_cpu_variant() || engine.queue.device.has_extension("cl_khr_int64_base_atomics")
}

/// Launches the kernel that adds `values` at `addresses` in `table`, which holds `copies` copies of the sums.
fn add(engine: &Engine, table: Term, addresses: Term, values: Term, copies: usize) -> Result<()> {
    let work = table.dtype();
    let device = &engine.queue.device;
    let is_private = engine.is_cpu_variant();
    if work.part() == DType::Double && !can_add_doubles(engine) {
        refuse!(
            CL_INVALID_OPERATION,
            "{} cannot add up :{} by indices, since it has no 64-bit atomics; use :float",
            device.name,
            work.name()
        );
    }
    let operation = if is_private { &ADD_NON_ATOMIC } else { &ADD_ATOMIC };
    let types = Types { work, result: DType::Int };
    let additions = apply(engine, operation, types, [table, addresses, values])?;
    map::visit(engine, &additions, "scatter_add", is_private.then_some(copies))
}

/// Returns `size` sums of the type `work`, each of the `values` that have its index.
fn sum_by_index(
    engine: &Rc<Engine>,
    size: usize,
    indices: Term,
    values: Term,
    work: DType,
) -> Result<Array> {
    let copies = copy_count(engine, size, shape::size(indices.shape()));
    let sums = map::evaluate(engine, &Term::integer(work, 0)?, &[copies, size], "fill")?;
    let operands = [indices, Term::count(size)?, Term::count(copies)?];
    let addresses = apply(engine, &ADDRESS_IN_COPY, DType::Long, operands)?;
    add(engine, Term::Table(sums.elements.clone()), addresses, values, copies)?;
    if copies > 1
        && let Reduced::Array(totals) =
            reduce::reduce(engine, &SUM, sums.term(), Axes { listed: vec![0], are_kept: false })?
    {
        return Ok(totals);
    }
    Ok(Array::new(engine, sums.part(0, &[size])))
}

/// Returns `size` sums, each of the float `values` that have its address. The addresses come from the library, so one
/// out of range is skipped and does not raise.
pub fn sums_at(addresses: &Array, values: &Array, size: usize) -> Result<Array> {
    let (engine, dtype) = (&values.engine, values.dtype());
    // In the CPU variant one work-item adds millions of values, and a single-precision sum would soon stop growing.
    let has_long_sums =
        engine.is_cpu_variant() && values.size() / size.max(1) >= MIN_VALUES_PER_SUM;
    let work = if has_long_sums { engine.widest(dtype) } else { dtype::compute_type(dtype) };
    let addresses =
        apply(engine, &LABEL_ADDRESS, DType::Long, [addresses.term()?, Term::count(size)?])?;
    sum_by_index(engine, size, addresses, values.term()?, work)?.cast(dtype)
}

/// Adds `values` to the rows of `array` that `indices` select. It may wait, to check the indices.
pub fn scatter_add(array: &Array, indices: IndexList, values: &Operand) -> Result<()> {
    let engine = &array.engine;
    let dtype = array.dtype();
    let target = WriteTarget::new(array)?;
    let count = indices.size().saturating_mul(shape::size(&array.shape()[1..]));
    let addend = addend_type(engine, dtype, values)?;
    // The direct way adds into the array itself. No device has atomics for elements of fewer than 32 bits.
    let is_direct = count == 0
        || array.size() == 0
        || (dtype.size() >= 4 && addend == dtype && copy_count(engine, array.size(), count) == 1);
    let layout = if is_direct { array.layout.clone() } else { Layout::dense(array.shape()) };
    target.with_addresses(AdvancedIndex::along(&layout, 0, indices), |addresses| {
        let values =
            target.value_for(&addresses, values, if is_direct { dtype } else { addend })?;
        if is_direct {
            return add(engine, target.table(), addresses, values, 1);
        }
        // In the CPU variant one work-item adds millions of values, and a single-precision sum would soon stop growing.
        let work = if addend.is_float() && engine.is_cpu_variant() {
            engine.widest(addend)
        } else {
            dtype::compute_type(dtype::wrapping_type(addend))
        };
        let sums =
            sum_by_index(engine, array.size(), addresses, values, work)?.view(layout.clone());
        let totals = if addend.is_float() && dtype::is_wide_integer(dtype) {
            apply(engine, &ADD_FLOAT, dtype, [target.operand(array)?, sums.term()?])?
        } else {
            apply(engine, &ADD.operation, work, [target.operand(array)?, sums.term()?])?
        };
        target.write(convert(engine, totals, dtype)?, "scatter_add")
    })
}

/// Returns the type in which `values` are added to an array of `dtype`. If either type is a float, converting each
/// value to `dtype` first could lose the sum: 0.5 and 0.5 would add nothing to an integer. Likewise -1 would not clear
/// a mask.
fn addend_type(engine: &Engine, dtype: DType, values: &Operand) -> Result<DType> {
    let Some(given) = values.array().map(Array::dtype) else { return Ok(dtype) };
    operand::must_be_convertible(given, dtype)?;
    if dtype == DType::Bool && dtype::is_signed(given) && !given.is_float() {
        return Ok(DType::Long);
    }
    if dtype::can_hold(dtype, given) || !(dtype.is_float() || given.is_float()) {
        return Ok(dtype);
    }
    let common = dtype::compute_type(dtype::upcast(dtype, given));
    Ok(if can_add_doubles(engine) { engine.keeping_digits(common, [dtype, given]) } else { common })
}

/// NumPy's `bincount`: returns, for each integer from 0 on, how many `labels` equal it, or the sum of their `weights`.
/// The result has at least `min_size` elements. It may wait, to find the largest label.
pub fn bincount(labels: &Array, weights: Option<&Array>, min_size: usize) -> Result<Array> {
    let engine = &labels.engine;
    if labels.dtype().is_float() && labels.size() > 0 {
        fault!(
            Type,
            "bincount takes integers, not :{}; histogram takes floats",
            labels.dtype().name()
        );
    }
    if let Some(weights) = weights.filter(|weights| weights.shape() != labels.shape()) {
        fault!(
            Argument,
            "the shapes {:?} and {:?} do not match: each label has one weight",
            labels.shape(),
            weights.shape()
        );
    }
    // If the labels are known to lie below `min_size`, there is no need to wait for their maximum.
    let is_size_known = labels.elements()?.value.lies_below(min_size);
    let size = if is_size_known { min_size } else { bin_count(labels)?.max(min_size) };
    let dtype = weights.map_or(DType::Long, |weights| dtype::sum_type(weights.dtype()));
    engine.array_bytes(&[size], dtype)?;
    if labels.size() == 0 {
        return Ok(Array::new(
            engine,
            map::evaluate(engine, &Term::integer(dtype, 0)?, &[size], "fill")?,
        ));
    }
    let bins = Bins {
        count: size,
        low: Number::Int(0),
        high: Number::Int(size as i128),
        is_closed: false,
    };
    if weights.is_none()
        && size <= histogram::MAX_COUNT
        && let Some(counts) = histogram::histogram(labels, &bins)?
    {
        return Ok(counts);
    }
    let indices = apply(engine, &LABEL_ADDRESS, DType::Long, [labels.term()?, Term::count(size)?])?;
    let values = weights.map_or(Ok(Term::integer(dtype, 1)?), Array::term)?;
    let is_widened = can_add_doubles(engine);
    let work = if dtype.is_float() && is_widened {
        engine.widest(dtype)
    } else {
        dtype::compute_type(dtype)
    };
    let sums = sum_by_index(engine, size, indices, values, work)?.dense()?;
    Ok(Array::new(engine, operand::converted(engine, sums, dtype)?))
}

/// Returns one more than the largest label, and raises for a negative label. It waits.
fn bin_count(labels: &Array) -> Result<usize> {
    if labels.size() == 0 {
        return Ok(0);
    }
    let engine = &labels.engine;
    let dtype = labels.dtype();
    // Read as unsigned, a negative label exceeds every valid label, so one maximum finds both.
    let unsigned =
        convert(engine, Term::Elements(labels.computed()?), dtype::unsigned(dtype.size()))?;
    let largest =
        reduce::whole::reduce(engine, &MAX, unsigned)?.and_then(Number::whole).unwrap_or(0);
    if dtype.limits().is_some_and(|(_, max)| largest > max) {
        let label = largest - (1 << (8 * dtype.size()));
        fault!(Argument, "bincount takes no negative labels, and one is {label}");
    }
    Ok(usize::try_from(largest + 1).unwrap_or(usize::MAX))
}

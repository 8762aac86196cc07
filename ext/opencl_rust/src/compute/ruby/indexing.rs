//! Indexing a DeviceArray: `[]`, `[]=`, `take`, `take_along`, `where`, `select` and the scatters.
//!
//! Each Ruby index is read into an `Index`, and `ops::indexing` turns those into a selection:
//!
//! ```text
//! x[1, 2..]     Single, Run    a view, which shares the elements of x
//! x[[2, 0]]     List           a gather, which gives a copy
//! x[x > 0]      List           the elements where the mask is set, also a copy
//! ```
//!
//! Such a copy refuses writes, since they would not reach `x`.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::gradients::Variable;
use crate::compute::model::Layout;
use crate::compute::model::{Bounds, DType};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::indexing::AdvancedIndex;
use crate::compute::ops::indexing::gather::IndexMode;
use crate::compute::ops::indexing::{
    self, Index, IndexList, Selection, assign, gather, scatter_add, scatter_extreme,
};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::order::scatter;
use crate::compute::ops::scan::select;
use crate::compute::ruby::lists::NestedList;
use crate::compute::ruby::wrapper::{NoGrad, try_array};
use crate::compute::ruby::writable::{self, view_of};
use crate::compute::ruby::{download, read, upload};
use crate::vm::base::{id, raise};
use crate::vm::values::{self, optional, to_ruby};
use crate::vm::{self, Result, methods, natives, ruby};
use magnus::prelude::*;
use magnus::{RArray, RClass, Range, Symbol, Value};

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "[]" => get / any,
        "[]=" => set / any,
        "scatter_add" => scatter_add_rows / 2,
        "scatter_min" => scatter_min_rows / 2,
        "scatter_max" => scatter_max_rows / 2,
    );
    natives!(
        "take" => take / 3,
        "take_along" => take_along / 3,
        "take_unchecked" => take_unchecked / 3,
        "take_along_unchecked" => take_along_unchecked / 3,
        "where" => indices_where_set / 1,
        "select" => select_by_mask / 2,
    );
    Ok(())
}

fn read_indices_of(array: &Array, indices: &[Value]) -> Result<Vec<Index>> {
    indices.iter().map(|index| read_index(array, *index)).collect()
}

/// The elements of `array` that these Ruby indices select.
fn read_selection(array: &Array, indices: &[Value]) -> Result<Selection> {
    Ok(indexing::select(&array.layout, read_indices_of(array, indices)?)?)
}

/// Reads one index. A list of indices that has to be uploaded goes to the device of `array`.
fn read_index(array: &Array, index: Value) -> Result<Index> {
    if values::is_integer(index) {
        return values::integer(index, "an index").map(Index::Single);
    }
    if let Some(range) = Range::from_value(index) {
        let (first, last, excludes_last) = values::range_parts(range);
        return read_bounds(first, last, excludes_last, 1).map(Index::Run);
    }
    match read::try_bool(index) {
        Some(true) => return Ok(Index::Whole),
        Some(false) => raise!(
            exception_index_error,
            "false is no index. ! and == give true or false: for a mask, use ~mask or x.eq(y). The axes that are \
             left are :rest, as in x[:rest, 0]"
        ),
        None => {}
    }
    let named = |name: &[u8]| match name {
        b"new" => Some(Index::NewAxis),
        b"rest" => Some(Index::Rest),
        _ => None,
    };
    if let Some(index) = Symbol::from_value(index).and_then(|name| values::with_name(name, named)) {
        return Ok(index);
    }
    let sequence: RClass = ruby().class_enumerator().const_get(id!("ArithmeticSequence"))?;
    if index.is_kind_of(sequence) {
        return read_sequence(index).map(Index::Run);
    }
    if try_array(index)?.is_some() || upload::is_host_array(index)? {
        return read_list(array, index).map(Index::List);
    }
    raise!(
        exception_type_error,
        "an index is an Integer, a Range with or without a step, true, :rest, :new, an array of integers or a mask, not {}",
        values::describe(index)
    )
}

fn read_bounds(first: Value, last: Value, excludes_last: bool, step: i128) -> Result<Bounds> {
    let read = |end| optional(end, |end| values::integer(end, "an index"));
    Ok(Bounds { first: read(first)?, last: read(last)?, excludes_last, step })
}

/// Reads an `Enumerator::ArithmeticSequence`, such as `(0..) % 2` or `9.step(0, -1)`.
fn read_sequence(sequence: Value) -> Result<Bounds> {
    let step: Value = sequence.funcall(id!("step"), ())?;
    if !values::is_integer(step) {
        raise!(
            exception_type_error,
            "the step of an index must be an Integer, not {}",
            values::describe(step)
        );
    }
    let step = values::integer(step, "the step of an index")?;
    if step == 0 {
        raise!(exception_arg_error, "the step of an index cannot be 0");
    }
    let first = sequence.funcall(id!("begin"), ())?;
    let last = sequence.funcall(id!("end"), ())?;
    read_bounds(first, last, sequence.funcall(id!("exclude_end?"), ())?, step)
}

/// Reads a list of indices or a mask. A Ruby Array of Integers stays on the host, and anything else is uploaded if it
/// is not on the device yet.
fn read_list(array: &Array, list: Value) -> Result<IndexList> {
    let nested = RArray::from_value(list).map(NestedList::new).transpose()?;
    let Some(nested) = nested.filter(|nested| !nested.is_mask) else {
        let list = upload::array_operand(&array.engine, list, "expected an array of indices")?;
        return Ok(if list.is_mask() { IndexList::Mask(list) } else { IndexList::OnDevice(list) });
    };
    array.engine.array_bytes(&nested.shape, DType::Long)?;
    let mut indices = Vec::new();
    nested.each_number(|number| match number {
        Number::Int(index) => {
            indices.push(index);
            Ok(())
        }
        other => raise!(exception_type_error, "indices must be integers, not {}", to_ruby(other)),
    })?;
    Ok(IndexList::OnHost { shape: nested.shape, indices })
}

/// `[](*indices)`
fn get(this: Value, indices: &[Value]) -> Result<Value> {
    let receiver = Variable::try_convert(this)?;
    if receiver.is_tracked() {
        return get_tracked(&receiver, indices).map(to_ruby);
    }
    let array = receiver.array;
    match read_selection(&array, indices)? {
        Selection::View(layout) if layout.shape.is_empty() => download::to_a(array.view(layout)),
        Selection::View(layout) => view_of(this, array.view(layout)),
        Selection::Masked(mask) => {
            Ok(select::select(&array, &mask).map(Array::refusing_writes).map(to_ruby)?)
        }
        Selection::AdvancedIndex(listed) => Ok(gather::gather(&array, listed, IndexMode::Raise)
            .map(Array::refusing_writes)
            .map(to_ruby)?),
    }
}

/// `[]` of a tracked array. A single element stays on the device as an array of the shape `[1]`, since a Ruby number
/// could not be tracked.
fn get_tracked(receiver: &Variable, indices: &[Value]) -> Result<Variable> {
    Ok(
        match indexing::select(
            &Layout::dense(receiver.shape()),
            read_indices_of(&receiver.array, indices)?,
        )? {
            Selection::View(Layout { offset, shape, .. }) if shape.is_empty() => {
                receiver.view(Layout { offset, ..Layout::dense(&[1]) })?
            }
            Selection::View(layout) => receiver.view(layout)?,
            Selection::Masked(mask) => receiver.select(&mask)?,
            Selection::AdvancedIndex(listed) => receiver.gather(listed, IndexMode::Raise)?,
        },
    )
}

/// `[]=(*indices, value)`
fn set(this: Value, args: &[Value]) -> Result<()> {
    let array = writable::target(this)?;
    let Some((value, indices)) = args.split_last() else {
        raise!(exception_arg_error, "wrong number of arguments (given 0, expected 1+)");
    };
    let selection = read_selection(&array, indices)?;
    Ok(assign::assign(&array, selection, &read_value(&array, *value)?)?)
}

/// Reads the value that is to be written into `array`. A Ruby Array is uploaded in the type of `array`.
fn read_value(array: &Array, value: Value) -> Result<Operand> {
    match read::try_bool(value) {
        Some(truth) if array.is_mask() => Ok(Operand::Number(Number::Int(truth.into()))),
        _ if RArray::from_value(value).is_some() => {
            upload::array(&array.engine, value, Some(array.dtype())).map(Operand::Array)
        }
        _ => upload::operand(&array.engine, value, DType::Float),
    }
}

/// `scatter_add(indices, values)`
fn scatter_add_rows(this: Value, indices: Value, values: Value) -> Result<Value> {
    let array = writable::target(this)?;
    scatter_add::scatter_add(&array, read_list(&array, indices)?, &read_value(&array, values)?)?;
    Ok(this)
}

/// `scatter_min(indices, values)`
fn scatter_min_rows(this: Value, indices: Value, values: Value) -> Result<Value> {
    scatter_extreme_rows(this, indices, values, false)
}

/// `scatter_max(indices, values)`
fn scatter_max_rows(this: Value, indices: Value, values: Value) -> Result<Value> {
    scatter_extreme_rows(this, indices, values, true)
}

/// Replaces each indexed row by its elementwise maximum (if `is_largest`) or minimum with the values.
fn scatter_extreme_rows(
    this: Value,
    indices: Value,
    values: Value,
    is_largest: bool,
) -> Result<Value> {
    let array = writable::target(this)?;
    let candidates = match read_value(&array, values)? {
        Operand::Number(number) => creation::full(&array.engine, &[1], number, array.dtype())?,
        Operand::Array(values) | Operand::Floats(values) => {
            scatter_extreme::convert_values(&array, &values, is_largest)?
        }
    };
    scatter::scatter(&array, &read_list(&array, indices)?, &candidates, is_largest)?;
    Ok(this)
}

fn read_indices(array: &Array, indices: Value) -> Result<Array> {
    let error_message = "take needs an array of indices, not a number";
    upload::array_operand(&array.engine, indices, error_message)
}

/// `take(indices, axis:)`
fn take(receiver: Variable, indices: Value, axis: Value) -> Result<Variable> {
    take_with_trust(&receiver, read_indices(&receiver.array, indices)?, axis, IndexMode::Raise)
}

/// [`take`] for indices that the library has computed, which need no bounds check.
fn take_unchecked(receiver: Variable, indices: Array, axis: Value) -> Result<Variable> {
    take_with_trust(&receiver, indices, axis, IndexMode::Clamp)
}

/// Gathers along `axis`, or from the flattened array if that is nil. `trust` tells whether the indices may go
/// unchecked.
fn take_with_trust(
    receiver: &Variable,
    indices: Array,
    axis: Value,
    trust: IndexMode,
) -> Result<Variable> {
    let axis = read::optional_axis(axis, receiver.shape())?;
    if !receiver.is_tracked() {
        return Ok(gather::take(&receiver.array, indices, axis, trust)?.into());
    }
    let source = if axis.is_some() { receiver.clone() } else { receiver.flat()? };
    let listed = AdvancedIndex::along(
        &Layout::dense(source.shape()),
        axis.unwrap_or(0),
        IndexList::OnDevice(indices),
    );
    Ok(source.gather(listed, trust)?)
}

/// `take_along(indices, axis:)`
fn take_along(receiver: Variable, indices: Value, axis: Value) -> Result<Variable> {
    Ok(receiver.take_along(
        read_indices(&receiver.array, indices)?,
        read::axis(axis, receiver.shape())?,
        IndexMode::Raise,
    )?)
}

/// [`take_along`] for indices that the library has computed, which need no bounds check.
fn take_along_unchecked(receiver: Variable, indices: Array, axis: Value) -> Result<Variable> {
    Ok(receiver.take_along(indices, read::axis(axis, receiver.shape())?, IndexMode::Clamp)?)
}

/// `mask.where`: the indices at which a mask of one axis is set.
fn indices_where_set(NoGrad(mask): NoGrad) -> Result<Array> {
    if mask.shape().len() > 1 {
        raise!(
            exception_arg_error,
            "where of the shape {:?} would give flat places, and as an index those name rows. Use x[mask], \
             or mask.flatten.where for x.take",
            mask.shape()
        );
    }
    Ok(select::nonzero_indices(&mask)?)
}

/// `select(mask)`
fn select_by_mask(receiver: Variable, mask: Value) -> Result<Variable> {
    let error_message = "select takes a mask, such as x > 0, not a number";
    Ok(receiver.select(&upload::array_operand(&receiver.array.engine, mask, error_message)?)?)
}

//! Defines `OpenCL::DeviceArray`, with its attributes, access to its memory, `reshape` and `transpose`.

use crate::api::handles;
use crate::cl::base::refuse;
use crate::cl::memory::Span;
use crate::cl::program::launch::WIDEST_ALIGNMENT;
use crate::compute::arrays::{Array, ArrayHandle, HandleKey, export};
use crate::compute::gradients::Variable;
use crate::compute::model::{Shape, shape};
use crate::compute::ops::shapes;
use crate::compute::ruby::read;
use crate::compute::ruby::wrapper::{NoGrad, handle_of};
use crate::compute::ruby::writable::view_of;
use crate::runtime::{Usage, memory, objects};
use crate::tables::errors::{CL_INVALID_OPERATION, CL_MISALIGNED_SUB_BUFFER_OFFSET};
use crate::vm::base::{id, raise};
use crate::vm::{Result, methods, natives, object, ruby, values};
use magnus::prelude::*;
use magnus::{Fixnum, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(object::define::<ArrayHandle>("DeviceArray")?;
        "type" => element_type / 0,
        "shape" => lengths / 0,
        "size" => size / 0,
        "bytesize" => bytesize / 0,
        "mask?" => is_mask / 0,
        "compute" => compute / 0,
        "detach" => detach / 0,
        "buffer" => buffer / 0,
        "reshape" => reshape / any,
        "transpose" => transpose / any,
        "release" => release / 0,
        "_copy" => copy / 1,
    );
    natives!(
        "released?" => is_released / 1,
        "version" => version / 1,
    );
    Ok(())
}

fn element_type(NoGrad(array): NoGrad) -> Value {
    ruby().to_symbol(array.dtype().name()).as_value()
}

fn lengths(NoGrad(array): NoGrad) -> Result<Value> {
    values::array(array.shape().iter().copied(), Ok)
}

fn size(NoGrad(array): NoGrad) -> usize {
    array.size()
}

fn bytesize(NoGrad(array): NoGrad) -> usize {
    array.size() * array.dtype().size()
}

fn is_mask(NoGrad(array): NoGrad) -> bool {
    array.is_mask()
}

/// A number that changes whenever the array's elements may have changed.
fn version(array: Array) -> u64 {
    array.version()
}

/// An untracked snapshot of the array.
fn detach(NoGrad(array): NoGrad) -> Result<Array> {
    Ok(array.snapshot()?)
}

/// `compute`: enqueues the deferred work behind the array, without waiting for it. Returns the array.
fn compute(this: Value) -> Result<Value> {
    let NoGrad(array) = NoGrad::try_convert(this)?;
    array.compute()?;
    array.engine.start()?;
    Ok(this)
}

/// `buffer`: exports the array's memory as a classic Buffer. Nothing can stop a write to a Buffer, so a frozen array
/// exports a copy.
fn buffer(this: Value) -> Result<Value> {
    let array = Array::try_convert(this)?;
    if !array.layout.is_dense() && !this.is_frozen() {
        refuse!(
            CL_INVALID_OPERATION,
            "this view's elements do not lie side by side, so no Buffer holds them. Pass the view itself, or its dup"
        );
    }
    let export = if this.is_frozen() { export::export_copy } else { export::export };
    let Span { mem, offset, size, .. } = export(&array, Usage::Writes)?.span;
    if size == mem.size || size == 0 {
        return Ok(objects::wrap_mem(mem));
    }
    // Some drivers report a larger alignment than any type needs, and do not enforce it. A driver that does enforce it
    // refuses the sub-buffer itself.
    if !offset.is_multiple_of(mem.alignment().min(WIDEST_ALIGNMENT)) {
        refuse!(
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "this view begins at byte {offset}, and a Buffer can begin only at a multiple of {}. Pass the view \
             itself, or its dup",
            mem.alignment()
        );
    }
    Ok(objects::wrap_mem(Arc::new(memory::retrying(|| mem.sub_buffer(0, offset, size))?)))
}

/// `reshape(*lengths)`. One length may be -1, nil or true, and is then inferred. If the result has to be a copy, it
/// refuses writes, since they would not reach the original.
fn reshape(this: Value, args: &[Value]) -> Result<Value> {
    let receiver = Variable::try_convert(this)?;
    let array = &receiver.array;
    let read_length = |length: Value| {
        let is_inferred = length.is_nil()
            || values::is_true(length)
            || Fixnum::from_value(length).is_some_and(|number| number.to_i64() == -1);
        if is_inferred { Ok(None) } else { read::count(length, "a size in a shape").map(Some) }
    };
    let args = ruby().ary_new_from_values(args);
    let given = values::leaves(args.as_value(), read_length)?;
    let known: Shape = given.iter().flatten().copied().collect();
    let inferred_length = array.size() / shape::size(&known).max(1);
    let shape: Shape = given.iter().map(|length| length.unwrap_or(inferred_length)).collect();
    shape::check(&shape)?;
    if shape::size(&shape) != array.size() || known.len() + 1 < given.len() {
        let asked: Value = args.funcall(id!("flatten"), ())?;
        raise!(
            exception_arg_error,
            "the shape {} does not hold the {} elements of {:?}",
            asked.inspect(),
            array.size(),
            array.shape()
        );
    }
    let reshaped = shapes::reshape(array, &shape)?;
    let is_copy = !reshaped.shares_storage_with(array);
    view_of(
        this,
        receiver.record_reshape(if is_copy { reshaped.refusing_writes() } else { reshaped })?,
    )
}

/// `transpose(*axes)`
fn transpose(this: Value, args: &[Value]) -> Result<Value> {
    let receiver = Variable::try_convert(this)?;
    let order = read::axis_list(ruby().ary_new_from_values(args).as_value(), receiver.shape())?;
    view_of(this, receiver.permute(&shapes::order_of_axes(&receiver.array, order)?)?)
}

/// `release`: gives up the array's memory at once. Its views and deferred results keep the memory that they need.
fn release(this: Value) {
    handle_of(this).inspect(|handle| handle.release());
}

fn is_released(this: Value) -> bool {
    handle_of(this).and_then(HandleKey::array).is_none()
}

/// Fills the empty object that `dup` or `clone` has allocated with a copy of `original`.
fn copy(this: Value, original: Variable) -> Result<()> {
    handles::must_be_empty::<ArrayHandle>(this)?;
    object::replace(this, Some(ArrayHandle::from(original.duplicate()?)));
    Ok(())
}

//! The native half of `DeviceArray#save` and `Compute#load_array`. Ruby reads and writes the bytes.

use crate::cl::scalar::Scalar;
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::model::npy::{self, Header};
use crate::compute::ops::{elementwise, view};
use crate::compute::ruby::upload;
use crate::runtime::objects::This;
use crate::vm;
use crate::vm::base::{Result, id, ruby};
use crate::vm::define::methods;
use crate::vm::values;
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "_npy_header" => header / 0);
    methods!(vm::class("Compute")?; "_read_npy" => read / 1);
    Ok(())
}

fn header(array: Array) -> Result<Value> {
    Ok(values::binary(&npy::write_header(array.shape(), array.scalar())))
}

/// Reads one array through an `NpyReader`.
fn read(This(engine): This<Engine>, reader: Value) -> Result<Array> {
    let read_all = |count: u128, part: &str| -> Result<Value> {
        reader.funcall(id!("read_all"), (ruby().integer_from_u128(count), part))
    };
    let mut bytes = values::bytes(reader.funcall(id!("read"), (npy::PREAMBLE,))?, "what was read")?;
    let rest = npy::header_length(&bytes)? - npy::PREAMBLE;
    bytes.extend(values::bytes(read_all(rest as u128, "header")?, "what was read")?);
    let Header { mut shape, scalar, is_fortran, is_swapped } = Header::read(&bytes)?;
    let size = shape
        .iter()
        .fold(scalar.size() as u128, |size, length| size.saturating_mul(*length as u128));
    let _: Value =
        reader.funcall(id!("must_hold"), (ruby().integer_from_u128(size), "elements"))?;
    engine.room(&shape, scalar)?;
    let mut elements = read_all(size, "elements")?;
    if is_swapped {
        let mut bytes = values::bytes(elements, "what was read")?;
        bytes.chunks_exact_mut(scalar.part().size()).for_each(<[u8]>::reverse);
        elements = values::binary(&bytes);
    }
    if is_fortran {
        shape.reverse();
    }
    let mut array = upload::from_memory(&engine, elements, Some(&shape), scalar)?;
    if scalar == Scalar::Bool {
        // A file may have any byte for true.
        array = elementwise::astype(&array, scalar)?;
    }
    if is_fortran { view::transpose(&array, Vec::new()) } else { Ok(array) }
}

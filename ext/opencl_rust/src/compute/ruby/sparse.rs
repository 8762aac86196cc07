//! The native half of `OpenCL::SparseMatrix`, which keeps its parts as DeviceArrays.

use crate::compute::arrays::{Array, Engine};
use crate::compute::gradients::Variable;
use crate::compute::ops::sparse::{self, Compressed, Entries};
use crate::compute::ruby::upload;
use crate::vm::{Local, Result, natives, values};
use magnus::{Range, TryConvert, Value};

pub fn init() -> Result<()> {
    natives!("compress" => compress / 3, "sparse_dot" => dot / 4);
    Ok(())
}

/// From the rows, the columns and the values of the entries, it gives their starts, columns, values and levels.
fn compress(
    Local(engine): Local<Engine>,
    (rows, columns, values): (Value, Value, Value),
    shape: (usize, usize),
) -> Result<(Array, Array, Array, Value)> {
    let read = |list: Value| match Range::from_value(list) {
        Some(_) => upload::array(&engine, list, None),
        None => upload::array_operand(&engine, list, "expected an array, not a number"),
    };
    let Compressed { starts, entries, levels } =
        sparse::compress([read(rows)?, read(columns)?, read(values)?], shape.into())?;
    Ok((starts, entries.columns, entries.values, values::array(levels, Ok)?))
}

fn dot(
    shape: (usize, usize),
    levels: Value,
    (starts, columns, values): (Array, Array, Array),
    other: Value,
) -> Result<Variable> {
    let (other, types) = upload::variable_beside(&values, other, "dot")?;
    let levels = values::leaves(levels, Array::try_convert)?;
    let entries = Entries { columns: columns.clone(), values: values.clone() };
    let exact = sparse::dot(shape.into(), &levels, entries, &other.array, types)?;
    Ok(other.after_sparse(exact, [starts, columns, values])?)
}

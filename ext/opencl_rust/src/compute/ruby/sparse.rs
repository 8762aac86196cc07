//! The native part of `OpenCL::SparseMatrix`, which keeps a matrix in CSR form as several DeviceArrays.

use crate::compute::arrays::{Array, Engine};
use crate::compute::gradients::Variable;
use crate::compute::ops::sparse::{self, CsrEntries, CsrMatrix};
use crate::compute::ruby::upload;
use crate::vm::{Local, Result, natives, values};
use magnus::{Range, TryConvert, Value};

pub fn init() -> Result<()> {
    natives!("to_csr" => to_csr / 3, "sparse_dot" => dot / 4);
    Ok(())
}

/// Converts entries in coordinate form (rows, columns and values) to CSR. Returns the row starts, the columns, the
/// values, and the levels by which a product splits long rows into short runs.
fn to_csr(
    Local(engine): Local<Engine>,
    (rows, columns, values): (Value, Value, Value),
    shape: (usize, usize),
) -> Result<(Array, Array, Array, Value)> {
    let read = |list: Value| match Range::from_value(list) {
        Some(_) => upload::array(&engine, list, None),
        None => upload::array_operand(&engine, list, "expected an array, not a number"),
    };
    let CsrMatrix { starts, entries, levels } =
        sparse::csr_from_coo([read(rows)?, read(columns)?, read(values)?], shape.into())?;
    Ok((starts, entries.columns, entries.values, values::array(levels, Ok)?))
}

/// `SparseMatrix#dot(other)`. Only the dense operand can have a gradient.
fn dot(
    shape: (usize, usize),
    levels: Value,
    (starts, columns, values): (Array, Array, Array),
    other: Value,
) -> Result<Variable> {
    let (other, types) = upload::variable_and_product_types(&values, other, "dot")?;
    let levels = values::leaves(levels, Array::try_convert)?;
    let entries = CsrEntries { columns: columns.clone(), values: values.clone() };
    let forward = sparse::dot(shape.into(), &levels, entries, &other.array, types)?;
    Ok(other.record_sparse_dot(forward, [starts, columns, values])?)
}

//! The methods of DeviceArray for linear algebra: products, solvers and decompositions.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::gradients::Variable;
use crate::compute::ops::linalg::{decompositions, determinants, pseudo_inverse, systems};
use crate::compute::ops::matmul;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
use crate::vm::values::to_ruby;
use crate::vm::{self, Result, methods, natives, values};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "dot" => dot / 1,
        "outer" => outer / 1,
        "solve" => solve / 1,
        "lstsq" => lstsq / 1,
        "inv" => inverse / 0,
        "det" => determinant / 0,
        "slogdet" => log_determinant / 0,
        "cholesky" => cholesky / 0,
        "qr" => qr / 0,
        "eigh" => eigh / 0,
        "svd" => svd / 0,
    );
    natives!("pinv" => pinv / 2);
    Ok(())
}

/// Defines methods that take no argument and have no gradient, each as a call of a function of `ops`.
macro_rules! untracked_unary_methods {
    ($($name:ident -> $result:ty = $work:path;)+) => {$(
        fn $name(array: Array) -> Result<$result> {
            Ok($work(&array)?)
        }
    )+};
}

untracked_unary_methods! {
    qr -> (Array, Array) = decompositions::qr;
    eigh -> (Array, Array) = decompositions::eigh;
    svd -> (Array, Array, Array) = decompositions::svd;
}

fn inverse(matrix: Variable) -> Result<Variable> {
    Ok(matrix.inverse()?)
}

fn cholesky(matrix: Variable) -> Result<Variable> {
    Ok(matrix.cholesky()?)
}

/// The matrix as the determinant functions are to get it. The determinant of a single matrix would be a Ruby number,
/// which cannot be tracked, so a tracked matrix becomes a batch of one.
fn batched_if_tracked(matrix: &Variable) -> Array {
    let array = &matrix.array;
    if matrix.is_tracked() && array.rank() == 2 { array.expand_dims(0) } else { array.clone() }
}

fn determinant(matrix: Variable) -> Result<Value> {
    Ok(match determinants::determinant(&batched_if_tracked(&matrix))? {
        Reduced::Array(forward) => to_ruby(matrix.determinant(forward)?),
        number => to_ruby(number),
    })
}

fn log_determinant(matrix: Variable) -> Result<(Reduced, Value)> {
    Ok(match determinants::log_determinant(&batched_if_tracked(&matrix))? {
        (sign, Reduced::Array(forward)) => (sign, to_ruby(matrix.log_determinant(forward)?)),
        (sign, number) => (sign, to_ruby(number)),
    })
}

fn dot(left: Variable, right: Value) -> Result<Value> {
    let (right, types) = upload::variable_and_product_types(&left.array, right, "dot")?;
    if left.is_tracked() || right.is_tracked() {
        return Ok(to_ruby(left.dot_as(&right, types)?));
    }
    Ok(to_ruby(matmul::dot_in_pieces(&left.array, &right.array, types)?))
}

fn outer(left: Variable, right: Value) -> Result<Variable> {
    let (right, types) = upload::variable_and_product_types(&left.array, right, "outer")?;
    let products = left.flat()?.expand_dims(1)?.times(right.flat()?)?;
    Ok(if types.result.is_float() { products.cast(types.result)? } else { products })
}

fn solve(matrix: Variable, rhs: Value) -> Result<Variable> {
    let (rhs, types) = upload::variable_and_product_types(&matrix.array, rhs, "solve")?;
    Ok(matrix.solve(&rhs, types.result)?)
}

fn lstsq(matrix: Array, rhs: Value) -> Result<Array> {
    let (rhs, types) = upload::array_and_product_types(&matrix, rhs, "lstsq")?;
    Ok(systems::lstsq(&matrix, &rhs, types.result)?)
}

/// `pinv(rtol:)`: the Moore-Penrose pseudo-inverse.
fn pinv(matrix: Array, rtol: Value) -> Result<Array> {
    let cutoff = values::optional(rtol, |rtol| match read::try_number(rtol)? {
        None | Some(Number::Complex(..)) => {
            raise!(exception_type_error, "rtol: must be a real number, not {}", rtol.inspect())
        }
        Some(number) if number.to_f64() >= 0.0 => Ok(number.to_f64()),
        Some(_) => raise!(exception_arg_error, "rtol: must be 0 or more, not {rtol}"),
    })?;
    Ok(pseudo_inverse::pseudo_inverse(&matrix, cutoff)?)
}

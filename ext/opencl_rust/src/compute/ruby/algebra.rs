//! DeviceArray's products, solvers and decompositions.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::ops::linalg::{decompositions, determinants, pseudo_inverse, systems};
use crate::compute::ops::matmul;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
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

/// Defines methods that take no argument, each by the function that does its work.
macro_rules! of_one_array {
    ($($name:ident -> $result:ty = $work:path;)+) => {$(
        fn $name(array: Array) -> Result<$result> {
            Ok($work(&array)?)
        }
    )+};
}

of_one_array! {
    inverse -> Array = systems::inverse;
    cholesky -> Array = systems::cholesky;
    determinant -> Reduced = determinants::determinant;
    log_determinant -> (Reduced, Reduced) = determinants::log_determinant;
    qr -> (Array, Array) = decompositions::qr;
    eigh -> (Array, Array) = decompositions::eigh;
    svd -> (Array, Array, Array) = decompositions::svd;
}

fn dot(left: Array, right: Value) -> Result<Reduced> {
    let (right, types) = upload::factor_beside(&left, right, "dot")?;
    Ok(matmul::dot_in_pieces(&left, &right, types)?)
}

fn outer(left: Array, right: Value) -> Result<Array> {
    let (right, types) = upload::factor_beside(&left, right, "outer")?;
    let products = left.flat()?.expand_dims(1).times(right.flat()?)?;
    Ok(if types.result.is_float() { products.cast(types.result)? } else { products })
}

fn solve(matrix: Array, sides: Value) -> Result<Array> {
    let (sides, types) = upload::factor_beside(&matrix, sides, "solve")?;
    Ok(systems::solve(&matrix, &sides, types.result)?)
}

fn lstsq(matrix: Array, sides: Value) -> Result<Array> {
    let (sides, types) = upload::factor_beside(&matrix, sides, "lstsq")?;
    Ok(systems::lstsq(&matrix, &sides, types.result)?)
}

/// `pinv(rtol:)`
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

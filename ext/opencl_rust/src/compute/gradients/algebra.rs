//! The rules of products, solvers and determinants. Giles, 2008, derives most of them.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Backward, Gradients, Variable, record, record_all};
use crate::compute::graph::Types;
use crate::compute::model::{DType, shape};
use crate::compute::ops::linalg::systems;
use crate::compute::ops::matmul;
use crate::compute::ops::notation::arange;
use crate::compute::ops::sort::search::search;

impl Variable {
    /// The product of matrices.
    pub fn dot(&self, other: &Self) -> Result<Self> {
        self.dot_as(other, matmul::types_for(&self.array, &(&other.array).into()))
    }

    /// A vector on the left is one row, and on the right one column. Two vectors give an array of one.
    pub fn dot_as(&self, other: &Self, types: Types) -> Result<Self> {
        let (is_row, is_column) = (self.array.rank() == 1, other.array.rank() == 1);
        if is_row || is_column {
            let shape = matmul::result_shape(self.shape(), other.shape())?;
            let left = if is_row { self.expand_dims(0)? } else { self.clone() };
            let right = if is_column { other.expand_dims(1)? } else { other.clone() };
            return left.dot_as(&right, types)?.reshape(if shape.is_empty() {
                &[1]
            } else {
                &shape
            });
        }
        let result = matmul::dot_in_pieces(&self.array, &other.array, types)?.into_array()?;
        record(&[self, other], result, |back, input| {
            let (left, right, upstream) = (&back.inputs[0], &back.inputs[1], back.upstream);
            match input {
                0 => upstream.dot(&right.transposed()?),
                // One matrix that serves a whole batch gets one product, and not one for each to be added up.
                _ if right.array.rank() == 2 => {
                    left.stacked_rows()?.transposed()?.dot(&upstream.stacked_rows()?)
                }
                _ => left.transposed()?.dot(upstream),
            }
            .map(Some)
        })
    }

    /// One matrix, of the rows of all.
    fn stacked_rows(&self) -> Result<Self> {
        let rows = shape::size(&self.shape()[..self.array.rank() - 1]);
        self.reshape(&[rows, self.array.length(-1)])
    }

    /// `result` is the type of a product of the two.
    pub fn solve(&self, sides: &Self, result: DType) -> Result<Self> {
        let solution = systems::solve(&self.array, &sides.array, result)?;
        record_all(&[self, sides], solution, move |back| {
            let is_vector = back.inputs[1].array.rank() == 1;
            let as_columns =
                |array: &Self| if is_vector { array.expand_dims(-1) } else { Ok(array.clone()) };
            let of_sides =
                back.inputs[0].transposed()?.solve(&as_columns(back.upstream)?, result)?;
            let of_matrix = || of_sides.dot(&as_columns(back.result)?.transposed()?)?.negated();
            let of_matrix = back.wants(0).then(of_matrix).transpose()?;
            let of_sides =
                if is_vector { of_sides.reshape(back.result.shape())? } else { of_sides };
            Ok(Gradients::from_iter([of_matrix, Some(of_sides)]))
        })
    }

    pub fn inverse(&self) -> Result<Self> {
        self.then(systems::inverse(&self.array)?, |back| {
            let transposed = back.result.transposed()?;
            transposed.dot(back.upstream)?.dot(&transposed)?.negated()
        })
    }

    /// `exact` has the logarithm of the size of each determinant, in the shape of the batch.
    pub fn log_determinant(&self, exact: Array) -> Result<Self> {
        self.then(exact, |back| through_log_determinant(back, back.upstream))
    }

    pub fn determinant(&self, exact: Array) -> Result<Self> {
        self.then(exact, |back| through_log_determinant(back, &back.upstream.times(back.result)?))
    }

    /// The gradient is symmetric, as the matrix is taken to be. This is Murray's form, 2016.
    pub fn cholesky(&self) -> Result<Self> {
        self.then(systems::cholesky(&self.array)?, |back| {
            let (upper, dtype) = (back.result.transposed()?, back.result.array.dtype());
            let product = upper.dot(&back.upstream.triangle(0, true)?)?;
            let mirrored =
                product.triangle(0, true)?.plus(product.triangle(-1, true)?.transposed()?)?;
            upper.solve(&upper.solve(&mirrored, dtype)?.transposed()?, dtype)?.times(0.5)
        })
    }

    /// For the `exact` product of a sparse matrix with this vector or matrix. The entries of row `i` lie from
    /// `starts[i]` on among its `columns` and `values`.
    pub fn after_sparse(
        &self,
        exact: Array,
        [starts, columns, values]: [Array; 3],
    ) -> Result<Self> {
        if !self.is_tracked() || values.size() == 0 {
            return Ok(exact.into());
        }
        let [starts, columns, values] =
            [starts.snapshot()?, columns.snapshot()?, values.snapshot()?];
        self.then(exact, move |back| {
            let engine = &values.engine;
            let rows =
                search(&starts.slice(0, 1..starts.size()), &arange(engine, values.size())?, true)?;
            let width = shape::size(&back.inputs[0].shape()[1..]);
            let addresses = |lines: &Array| {
                lines.cast(DType::Long)?.expand_dims(1).times(width)?.plus(arange(engine, width)?)
            };
            let products = back.upstream.at(addresses(&rows)?)?.times(values.expand_dims(1))?;
            products.summed_at(&addresses(&columns)?, back.inputs[0].shape())
        })
    }
}

/// The slope of the logarithm is the transposed inverse, so a singular matrix raises.
fn through_log_determinant(back: &Backward, upstream: &Variable) -> Result<Variable> {
    upstream.expand_dims(-1)?.expand_dims(-1)?.times(back.inputs[0].inverse()?.transposed()?)
}

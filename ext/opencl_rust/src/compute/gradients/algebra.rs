//! The gradient rules of matrix products, solvers and determinants. Most are derived in Giles, "An extended collection
//! of matrix derivative results for forward and reverse mode algorithmic differentiation", 2008.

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
    /// The matrix product, as NumPy's `matmul`.
    pub fn dot(&self, other: &Self) -> Result<Self> {
        self.dot_as(other, matmul::types_for(&self.array, &(&other.array).into()))
    }

    /// The matrix product, summed and returned in these `types`. A vector on the left counts as one row, and a vector
    /// on the right as one column. The product of two vectors has the shape `[1]`.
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
                // A matrix that is shared by a whole batch gets its gradient from a single product, which is cheaper
                // than a product for each matrix of the batch and then their sum.
                _ if right.array.rank() == 2 => {
                    left.flatten_batch()?.transposed()?.dot(&upstream.flatten_batch()?)
                }
                _ => left.transposed()?.dot(upstream),
            }
            .map(Some)
        })
    }

    /// Reshapes a batch of matrices to a single matrix that has all their rows.
    fn flatten_batch(&self) -> Result<Self> {
        let rows = shape::size(&self.shape()[..self.array.rank() - 1]);
        self.reshape(&[rows, self.array.length(-1)])
    }

    /// Solves `self · x = rhs` for `x`, which gets the type `result`.
    ///
    /// With `g` as the gradient of `x`, the gradient of `rhs` is `solve(selfᵀ, g)`, and that of the matrix is
    /// `-rhs_gradient · xᵀ`.
    pub fn solve(&self, rhs: &Self, result: DType) -> Result<Self> {
        let solution = systems::solve(&self.array, &rhs.array, result)?;
        record_all(&[self, rhs], solution, move |back| {
            let is_vector = back.inputs[1].array.rank() == 1;
            let as_columns =
                |array: &Self| if is_vector { array.expand_dims(-1) } else { Ok(array.clone()) };
            let rhs_gradient =
                back.inputs[0].transposed()?.solve(&as_columns(back.upstream)?, result)?;
            let matrix_gradient =
                || rhs_gradient.dot(&as_columns(back.result)?.transposed()?)?.negated();
            let matrix_gradient = back.needs_gradient(0).then(matrix_gradient).transpose()?;
            let rhs_gradient =
                if is_vector { rhs_gradient.reshape(back.result.shape())? } else { rhs_gradient };
            Ok(Gradients::from_iter([matrix_gradient, Some(rhs_gradient)]))
        })
    }

    /// The inverse `y` of each matrix. The gradient is `-yᵀ · g · yᵀ`.
    pub fn inverse(&self) -> Result<Self> {
        self.with_gradient(systems::inverse(&self.array)?, |back| {
            let transposed = back.result.transposed()?;
            transposed.dot(back.upstream)?.dot(&transposed)?.negated()
        })
    }

    /// Records the gradient of `forward`, which holds `log(abs(det))` of each matrix, in the shape of the batch.
    pub fn log_determinant(&self, forward: Array) -> Result<Self> {
        self.with_gradient(forward, |back| log_determinant_gradient(back, back.upstream))
    }

    /// Records the gradient of `forward`, which holds the determinant of each matrix, in the shape of the batch.
    pub fn determinant(&self, forward: Array) -> Result<Self> {
        self.with_gradient(forward, |back| {
            log_determinant_gradient(back, &back.upstream.times(back.result)?)
        })
    }

    /// The lower Cholesky factor. The input is taken to be symmetric, so its gradient is symmetric too. The rule is
    /// from Murray, "Differentiation of the Cholesky decomposition", 2016.
    pub fn cholesky(&self) -> Result<Self> {
        self.with_gradient(systems::cholesky(&self.array)?, |back| {
            let (upper, dtype) = (back.result.transposed()?, back.result.array.dtype());
            let product = upper.dot(&back.upstream.triangle(0, true)?)?;
            let symmetric =
                product.triangle(0, true)?.plus(product.triangle(-1, true)?.transposed()?)?;
            upper.solve(&upper.solve(&symmetric, dtype)?.transposed()?, dtype)?.times(0.5)
        })
    }

    /// Records the gradient of `forward`, the product of a sparse matrix with this dense vector or matrix. The sparse
    /// matrix is a constant in CSR form: the entries of row `i` begin at `starts[i]` in `columns` and `values`.
    ///
    /// The gradient is the transposed sparse matrix times the upstream gradient, computed as a gather and a
    /// scatter-add.
    pub fn record_sparse_dot(
        &self,
        forward: Array,
        [starts, columns, values]: [Array; 3],
    ) -> Result<Self> {
        if !self.is_tracked() || values.size() == 0 {
            return Ok(forward.into());
        }
        let [starts, columns, values] =
            [starts.snapshot()?, columns.snapshot()?, values.snapshot()?];
        self.with_gradient(forward, move |back| {
            let engine = &values.engine;
            let rows =
                search(&starts.slice(0, 1..starts.size()), &arange(engine, values.size())?, true)?;
            let width = shape::size(&back.inputs[0].shape()[1..]);
            let addresses = |row_indices: &Array| {
                row_indices
                    .cast(DType::Long)?
                    .expand_dims(1)
                    .times(width)?
                    .plus(arange(engine, width)?)
            };
            let products =
                back.upstream.take_flat(addresses(&rows)?)?.times(values.expand_dims(1))?;
            products.scatter_sum(&addresses(&columns)?, back.inputs[0].shape())
        })
    }
}

/// The gradient of the matrix, given the `upstream` gradient of `log(abs(det))`. The derivative is the transposed
/// inverse, so a singular matrix raises.
fn log_determinant_gradient(back: &Backward, upstream: &Variable) -> Result<Variable> {
    upstream.expand_dims(-1)?.expand_dims(-1)?.times(back.inputs[0].inverse()?.transposed()?)
}

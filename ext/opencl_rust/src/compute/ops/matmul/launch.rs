//! The description of a matrix product, and what the launches of all product kernels share: split-K, kernel keys and
//! arguments. `matmul.cl` is the C counterpart.
//!
//! K is the length that is summed over. Split-K cuts it into ranges that are multiplied independently, which gives a
//! small result enough parallel work and keeps each sum short:
//!
//! ```text
//! [64, 4096] x [4096, 64] in 4 splits:  partials[s] = left[:, range s] x right[range s, :]    (1024 of K each)
//!                                       out = partials[0] + ... + partials[3]                 (sum_splits.cl)
//! ```

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matrix::{self, Matrix, NUMBER, STRIDES};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{LaunchArgs, Launcher, stage::Stage, uint_arg, ulong_arg};

parameters!(
    /// The shape of a product's result, and how the result is stored.
    PRODUCT_SHAPE: struct ProductShape {
        rows: ulong,
        columns: ulong,
        /// The length of the inner batch axis.
        inners: ulong,
        /// The number of matrices: the product of both batch axes.
        batches: ulong,
        /// Whether the product is subtracted from the output, rather than written over it.
        subtracts: uint,
    }
);

template!(pub MATMUL = "matmul.cl"; includes: &[&NUMBER, &STRIDES, &PRODUCT_SHAPE]);
template!(SUM_SPLITS = "sum_splits.cl"; includes: &[&MATMUL]);

/// Each split of K begins at a multiple of this, which keeps vectors aligned.
const SPLIT_ALIGNMENT: usize = 32;
/// One work-item adds up all splits of an element, so more splits than this would gain no speed.
const MAX_SPLITS: usize = 512;
/// With strides below this, every offset within a tile fits 32 bits.
const INT_STRIDE_LIMIT: usize = 1 << 21;

/// The most terms that one running sum should take, which bounds its rounding error. A term is a product in the direct
/// kernel, and the sum of a K-tile in the packed kernel.
pub const MAX_SUM_TERMS: usize = 1 << 10;
/// The same limit, in products, for the GPU's tiled kernels, where a split costs more.
pub const MAX_TILE_TERMS: usize = 1 << 13;

/// A batched matrix product: `out = left * right`, or with `subtracts`, `out -= left * right`. The operands have the
/// same type and batch, and do not overlap `out`.
#[derive(Clone, Copy)]
pub struct Matmul<'a> {
    pub left: Matrix<'a>,
    pub right: Matrix<'a>,
    /// The result. Its rows or its columns must be contiguous.
    pub out: Matrix<'a>,
    pub subtracts: bool,
    /// An elementwise map over `out`, fused into the launch that writes `out`. With an epilogue, `out` must be dense.
    pub epilogue: Option<&'a Stage>,
}

/// A product as one launch computes it: each split of K is written to a result matrix of its own.
pub struct SplitK<'a> {
    pub matmul: Matmul<'a>,
    /// The length of K in one split.
    pub split: usize,
}

impl Matmul<'_> {
    /// The same product as `out^T = right^T left^T`.
    pub(super) fn transposed(self) -> Self {
        Self {
            left: self.right.transposed(),
            right: self.left.transposed(),
            out: self.out.transposed(),
            ..self
        }
    }

    /// The length that is summed over.
    pub(super) fn k(&self) -> usize {
        self.left.columns.length
    }

    /// The number of tiles of `rows` by `columns` that cover the result, for one split of K.
    pub(super) fn tiles(&self, rows: usize, columns: usize) -> usize {
        self.out.batches()
            * self.out.rows.length.div_ceil(rows)
            * self.out.columns.length.div_ceil(columns)
    }

    /// Cuts K into about `wanted` splits, calls `launch` to multiply them, and adds up the partial products if there
    /// are several. Splits are kept to about `max_split`, so that no running sum grows far beyond its terms.
    pub(super) fn with_split_k(
        self,
        launcher: &Launcher,
        wanted: usize,
        max_split: usize,
        launch: impl FnOnce(SplitK) -> Result<()>,
    ) -> Result<()> {
        let split = self.k().div_ceil(wanted.clamp(1, MAX_SPLITS));
        // A split may be as long as the result's shorter side, so that the partial products take no more memory than
        // the operands.
        let [.., rows, columns] = self.out.lengths();
        let split = split.min(max_split.max(rows.min(columns)));
        let split =
            split.min(launcher.compiler.grid.max_loop_length).next_multiple_of(SPLIT_ALIGNMENT);
        let splits = self.k().div_ceil(split);
        if splits == 1 {
            return launch(SplitK { matmul: self, split });
        }
        let lengths = self.out.lengths();
        let size = lengths.iter().product();
        let sums = matrix::sum_type(self.left.dtype);
        let partials = launcher.scratch(&[splits, size], sums)?;
        let out = Matrix::row_major(partials.as_ref(), sums, lengths);
        launch(SplitK { matmul: Matmul { out, subtracts: false, epilogue: None, ..self }, split })?;

        let mut key = matrix::key(&SUM_SPLITS, "array_product_join", sums);
        self.define_target(&mut key);
        let compiled = launcher.compiler.compile(key)?;
        let mut args = self.target_args();
        args.extend([partials.arg(), uint_arg(splits)]);
        launcher.run(&compiled, "", compiled.grid.groups_to_cover(size), &args)
    }

    /// Adds to `key` what the C struct `Target` depends on: the result's type and the epilogue.
    fn define_target(&self, key: &mut KernelKey) {
        key.define_flag("GIVES_HALF", self.out.dtype == DType::Half);
        key.stages.extend(self.epilogue.map(|stage| stage.key.clone()));
    }

    /// The kernel arguments for the C struct `Target`.
    fn target_args(&self) -> LaunchArgs {
        let [_, inners, rows, columns] = self.out.lengths();
        let (batches, subtracts) = (self.out.batches(), self.subtracts.into());
        let mut args = LaunchArgs::new();
        self.out.bind(&mut args);
        ProductShape { rows, columns, inners, batches, subtracts }.bind(&mut args);
        args.extend(self.epilogue.iter().flat_map(|stage| stage.args.iter().cloned()));
        args
    }
}

impl SplitK<'_> {
    /// The number of splits.
    pub fn splits(&self) -> usize {
        self.matmul.k().div_ceil(self.split)
    }

    /// A kernel key with the macros that `matmul.cl` needs.
    pub fn key(&self, template: &'static Template, name: &'static str) -> KernelKey {
        let Matmul { left, right, .. } = self.matmul;
        let mut key = matrix::key(template, name, left.dtype);
        self.matmul.define_target(&mut key);
        key.define_flag("LEFT_IS_CONJUGATE", left.is_conjugate);
        key.define_flag("RIGHT_IS_CONJUGATE", right.is_conjugate);
        key
    }

    /// Like [`Self::key`], for a kernel that copies K-tiles of both operands to local memory. The macro `PLACE` is the
    /// integer type of an offset within a tile.
    pub fn key_for_k_tiles(&self, template: &'static Template, name: &'static str) -> KernelKey {
        let Matmul { left, right, .. } = self.matmul;
        let axes = [left.rows, left.columns, right.rows, right.columns];
        let fit_int = axes.iter().all(|axis| axis.stride.unsigned_abs() < INT_STRIDE_LIMIT);
        let mut key = self.key(template, name);
        key.define("PLACE", if fit_int { "int" } else { "long" });
        key.define_flag("LEFT_IS_K_CONTIGUOUS", left.is_row_major());
        key.define_flag("RIGHT_IS_K_CONTIGUOUS", !right.is_row_major());
        key
    }

    /// The kernel arguments for the C struct `Product`.
    pub fn args(&self) -> LaunchArgs {
        let mut args = self.matmul.target_args();
        self.matmul.left.bind(&mut args);
        self.matmul.right.transposed().bind(&mut args);
        args.extend([self.matmul.k(), self.split].map(ulong_arg));
        args
    }
}

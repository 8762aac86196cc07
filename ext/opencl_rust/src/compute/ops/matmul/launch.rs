//! A product, and what the launches of its kernels share: `matmul.cl`.

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matrix::{self, Matrix, NUMBER, STRIDES};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Args, Launcher, stage::Stage, uint_arg, ulong_arg};

parameters!(
    /// The results of a product.
    SHAPE: struct Shape {
        rows: ulong,
        columns: ulong,
        /// The length of the inner batch, and that of both.
        inners: ulong,
        batches: ulong,
        /// Whether they are taken from what the target holds.
        subtracts: uint,
    }
);

template!(pub MATMUL = "matmul.cl"; includes: &[&NUMBER, &STRIDES, &SHAPE]);
template!(JOIN = "join.cl"; includes: &[&MATMUL]);

/// Each split of K begins at a multiple of this, which keeps vectors aligned.
const SPLIT_STEP: usize = 32;
/// One work-item adds up the splits of an element, so more would gain no speed.
const MAX_SPLITS: usize = 512;
/// No tile is so long that an index in it passes 32 bits with a stride below this.
const SHORT_STRIDE: usize = 1 << 21;

/// The terms that one sum takes in order: in a lane of a thin product, and in a tile, where a split costs more.
pub const LANE_TERMS: usize = 1 << 10;
pub const TILE_TERMS: usize = 1 << 13;

/// `out = left * right`, or `out -= left * right`. The sides have the same type and batch, and lie apart from `out`.
#[derive(Clone, Copy)]
pub struct Matmul<'a> {
    pub left: Matrix<'a>,
    pub right: Matrix<'a>,
    /// Its rows or its columns are contiguous.
    pub out: Matrix<'a>,
    pub subtracts: bool,
    /// A map over `out`, which is then dense. It follows in the launch that writes that.
    pub epilogue: Option<&'a Stage>,
}

/// A product as one launch computes it: each `split` of K goes to a matrix of its own.
pub struct SplitK<'a> {
    pub matmul: Matmul<'a>,
    pub split: usize,
}

impl Matmul<'_> {
    pub(super) fn transposed(self) -> Self {
        Self {
            left: self.right.transposed(),
            right: self.left.transposed(),
            out: self.out.transposed(),
            ..self
        }
    }

    pub(super) fn k(&self) -> usize {
        self.left.columns.length
    }

    /// The tiles of one split of K.
    pub(super) fn tiles(&self, rows: usize, columns: usize) -> usize {
        self.out.batches()
            * self.out.rows.length.div_ceil(rows)
            * self.out.columns.length.div_ceil(columns)
    }

    /// Cuts K into about `wanted` splits, has `launch` multiply them, and adds up their products. A split is
    /// at most `longest`, so that no sum grows far past its terms.
    pub(super) fn in_splits(
        self,
        launcher: &Launcher,
        wanted: usize,
        longest: usize,
        launch: impl FnOnce(SplitK) -> Result<()>,
    ) -> Result<()> {
        let split = self.k().div_ceil(wanted.clamp(1, MAX_SPLITS));
        // The splits' products take no more memory than the operands do.
        let [.., rows, columns] = self.out.lengths();
        let split = split.min(longest.max(rows.min(columns)));
        let split = split.min(launcher.compiler.grid.longest_loop).next_multiple_of(SPLIT_STEP);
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

        let mut key = matrix::key(&JOIN, "array_product_join", sums);
        self.define_target(&mut key);
        let compiled = launcher.compiler.compile(key)?;
        let mut args = self.target_args();
        args.extend([partials.arg(), uint_arg(splits)]);
        launcher.run(&compiled, "", compiled.grid.groups_to_cover(size), &args)
    }

    fn define_target(&self, key: &mut KernelKey) {
        key.define_flag("GIVES_HALF", self.out.dtype == DType::Half);
        key.stages.extend(self.epilogue.map(|stage| stage.key.clone()));
    }

    /// The arguments for a `Target`.
    fn target_args(&self) -> Args {
        let [_, inners, rows, columns] = self.out.lengths();
        let (batches, subtracts) = (self.out.batches(), self.subtracts.into());
        let mut args = Args::new();
        self.out.bind(&mut args);
        Shape { rows, columns, inners, batches, subtracts }.bind(&mut args);
        args.extend(self.epilogue.iter().flat_map(|stage| stage.args.iter().cloned()));
        args
    }
}

impl SplitK<'_> {
    pub fn splits(&self) -> usize {
        self.matmul.k().div_ceil(self.split)
    }

    pub fn key(&self, template: &'static Template, name: &'static str) -> KernelKey {
        let Matmul { left, right, .. } = self.matmul;
        let mut key = matrix::key(template, name, left.dtype);
        self.matmul.define_target(&mut key);
        key.define_flag("LEFT_IS_CONJUGATE", left.is_conjugate);
        key.define_flag("RIGHT_IS_CONJUGATE", right.is_conjugate);
        key
    }

    /// [`Self::key`] for a kernel that copies K-tiles of both sides to local memory.
    pub fn key_for_k_tiles(&self, template: &'static Template, name: &'static str) -> KernelKey {
        let Matmul { left, right, .. } = self.matmul;
        let axes = [left.rows, left.columns, right.rows, right.columns];
        let are_short = axes.iter().all(|axis| axis.stride.unsigned_abs() < SHORT_STRIDE);
        let mut key = self.key(template, name);
        key.define("PLACE", if are_short { "int" } else { "long" });
        key.define_flag("LEFT_IS_K_CONTIGUOUS", left.is_row_major());
        key.define_flag("RIGHT_IS_K_CONTIGUOUS", !right.is_row_major());
        key
    }

    /// The arguments for a `Product`.
    pub fn args(&self) -> Args {
        let mut args = self.matmul.target_args();
        self.matmul.left.bind(&mut args);
        self.matmul.right.transposed().bind(&mut args);
        args.extend([self.matmul.k(), self.split].map(ulong_arg));
        args
    }
}

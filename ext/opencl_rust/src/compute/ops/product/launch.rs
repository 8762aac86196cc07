//! A product, and what the launches of its kernels share: `kernels/algebra/product.cl`.

use crate::cl::base::scalar::Scalar;
use crate::cl::program::arg::Args;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, int_arg, long_arg};
use crate::compute::ops::matrix::{self, Matrix};
use crate::vm::base::Result;

/// Each share of a depth begins at a multiple of this, which keeps vectors aligned.
const SHARE_STEP: usize = 32;
/// One work-item adds up the shares of an element, so more would gain no speed.
const MOST_SHARES: usize = 512;
/// No tile is so long that a place in it passes 32 bits with a stride below this.
const SHORT_STRIDE: usize = 1 << 21;

/// The terms that one sum takes in order: in a lane of a thin product, and in a tile, where a share costs more.
pub const LANE_TERMS: usize = 1 << 10;
pub const TILE_TERMS: usize = 1 << 13;

/// `out = left * right`, or `out -= left * right`. The sides have the same type and batch, and lie apart from `out`.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub left: Matrix<'a>,
    pub right: Matrix<'a>,
    /// Its rows or its columns are contiguous.
    pub out: Matrix<'a>,
    pub subtracts: bool,
}

/// A product as one launch computes it: each `share` of the depth goes to a matrix of its own.
pub struct Launch<'a> {
    pub product: Product<'a>,
    pub share: usize,
}

impl Product<'_> {
    pub(super) fn transposed(self) -> Self {
        Self {
            left: self.right.transposed(),
            right: self.left.transposed(),
            out: self.out.transposed(),
            ..self
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.left.columns.length
    }

    /// The tiles of one share of the depth.
    pub(super) fn tiles(&self, rows: usize, columns: usize) -> usize {
        self.out.batches()
            * self.out.rows.length.div_ceil(rows)
            * self.out.columns.length.div_ceil(columns)
    }

    /// Cuts the depth into about `wanted` shares, has `launch` multiply them, and adds up their products. A share is
    /// at most `longest`, so that no sum grows far past its terms.
    pub(super) fn in_shares(
        self,
        engine: &Engine,
        wanted: usize,
        longest: usize,
        launch: impl FnOnce(Launch) -> Result<()>,
    ) -> Result<()> {
        let share = self.depth().div_ceil(wanted.clamp(1, MOST_SHARES));
        // The shares' products take no more memory than the operands do.
        let [.., rows, columns] = self.out.lengths();
        let share = share.min(longest.max(rows.min(columns)));
        let share = share.min(engine.compiler.grid.longest_loop).next_multiple_of(SHARE_STEP);
        let shares = self.depth().div_ceil(share);
        if shares == 1 {
            return launch(Launch { product: self, share });
        }
        let lengths = self.out.lengths();
        let sums = matrix::sum_type(self.left.scalar);
        let partials = Dense::new(engine, &[shares, lengths.iter().product()], sums)?;
        let out = Matrix::of_dense(&partials, lengths);
        launch(Launch { product: Product { out, subtracts: false, ..self }, share })?;

        let mut recipe = matrix::recipe(Template::ProductJoin, "array_product_join", sums);
        recipe.define_flag("GIVES_HALF", self.out.scalar == Scalar::Half);
        let built = engine.compiler.built(recipe)?;
        let mut args = self.target_args();
        args.extend([partials.arg(), int_arg(shares)]);
        engine.run(&built, "", built.grid.groups_to_cover(partials.size() / shares), &args)
    }

    /// The arguments for `TARGET`.
    fn target_args(&self) -> Args {
        let [_, inners, rows, columns] = self.out.lengths();
        let mut args = Args::from_iter(self.out.args());
        args.push(int_arg(self.subtracts.into()));
        args.extend([rows, columns, inners, self.out.batches()].map(long_arg));
        args
    }
}

impl Launch<'_> {
    pub fn shares(&self) -> usize {
        self.product.depth().div_ceil(self.share)
    }

    pub fn recipe(&self, template: Template, name: &'static str) -> Recipe {
        let Product { left, right, out, .. } = self.product;
        let mut recipe = matrix::recipe(template, name, left.scalar);
        recipe.define_flag("GIVES_HALF", out.scalar == Scalar::Half);
        recipe.define_flag("LEFT_IS_CONJUGATE", left.is_conjugate);
        recipe.define_flag("RIGHT_IS_CONJUGATE", right.is_conjugate);
        recipe
    }

    /// [`Self::recipe`] for a kernel that copies slabs of both sides to local memory.
    pub fn recipe_for_slabs(&self, template: Template, name: &'static str) -> Recipe {
        let Product { left, right, .. } = self.product;
        let axes = [left.rows, left.columns, right.rows, right.columns];
        let are_short = axes.iter().all(|axis| axis.stride.unsigned_abs() < SHORT_STRIDE);
        let mut recipe = self.recipe(template, name);
        recipe.define("PLACE", if are_short { "int" } else { "long" });
        recipe.define_flag("LEFT_IS_DEEP", left.is_row_major());
        recipe.define_flag("RIGHT_IS_DEEP", !right.is_row_major());
        recipe
    }

    /// The arguments for `PRODUCT`.
    pub fn args(&self) -> Args {
        let mut args = self.product.target_args();
        args.extend(self.product.left.args());
        args.extend(self.product.right.transposed().args());
        args.extend([self.product.depth(), self.share].map(long_arg));
        args
    }
}

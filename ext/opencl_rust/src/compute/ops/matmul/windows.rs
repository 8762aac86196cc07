//! The addressing of the implicit im2col matrix that is the right operand of `conv2d`: `windows.cl`.

use crate::compute::codegen::{KernelKey, template};
use crate::compute::ops::matmul::launch::MATMUL;
use crate::compute::ops::matrix::MatrixAxis;
use crate::compute::programs::{LaunchArgs, ulong_arg};

template!(pub WINDOWS = "windows.cl"; includes: &[&MATMUL]);

/// Windows of at most this many rows and columns get their size as compile-time constants, which makes division quick.
const MAX_CONSTANT_SIDE: usize = 11;

/// The axes of an im2col matrix. A row stands for an index along each axis of `taps` (channel, row, column), and a
/// column for an index along each axis of `pixels` (picture, row, column).
#[derive(Clone, Copy)]
pub struct Windows {
    pub taps: [MatrixAxis; 3],
    pub pixels: [MatrixAxis; 3],
}

impl Windows {
    /// Adds the macros that `windows.cl` needs to `key`.
    pub fn define(&self, key: &mut KernelKey) {
        let [_, rows, columns] = self.taps.map(|axis| axis.length);
        let is_small = rows.max(columns) <= MAX_CONSTANT_SIDE;
        let reach = |axis: &MatrixAxis| axis.length.saturating_mul(axis.stride.unsigned_abs());
        let count = |axes: [MatrixAxis; 3]| axes.iter().map(|axis| axis.length).product::<usize>();
        let span = self.taps.iter().chain(&self.pixels).map(reach).fold(0, usize::saturating_add);
        let fits_int = i32::try_from(span.max(count(self.taps)).max(count(self.pixels))).is_ok();
        key.define_flag("HAS_WINDOWS", true);
        key.define("WINDOW_OFFSET", if fits_int { "int" } else { "long" });
        key.define_number("TAP_ROWS", if is_small { rows } else { 0 });
        key.define_number("TAP_COLUMNS", if is_small { columns } else { 0 });
    }

    /// Appends the kernel arguments for `WINDOW_PARAMETERS`.
    pub fn bind(&self, args: &mut LaunchArgs) {
        for axes in [self.taps, self.pixels] {
            args.extend([ulong_arg(axes[1].length), ulong_arg(axes[2].length)]);
            args.extend(axes.map(MatrixAxis::arg));
        }
    }
}

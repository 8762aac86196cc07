//! Where the elements of a right side lie that is made of windows: `windows.cl`.

use crate::compute::codegen::{KernelKey, template};
use crate::compute::ops::matmul::launch::MATMUL;
use crate::compute::ops::matrix::Axis;
use crate::compute::programs::{Args, ulong_arg};

template!(pub WINDOWS = "windows.cl"; includes: &[&MATMUL]);

/// A window of at most so many rows and columns has those as constants, which makes dividing by them quick.
const MAX_CONSTANT_SIDE: usize = 11;

/// A row of the right side stands for an index along each of the `taps`, and a column for one along each of the `pixels`.
#[derive(Clone, Copy)]
pub struct Windows {
    pub taps: [Axis; 3],
    pub pixels: [Axis; 3],
}

impl Windows {
    pub fn define(&self, key: &mut KernelKey) {
        let [_, rows, columns] = self.taps.map(|axis| axis.length);
        let is_small = rows.max(columns) <= MAX_CONSTANT_SIDE;
        let reach = |axis: &Axis| axis.length.saturating_mul(axis.stride.unsigned_abs());
        let count = |axes: [Axis; 3]| axes.iter().map(|axis| axis.length).product::<usize>();
        let span = self.taps.iter().chain(&self.pixels).map(reach).fold(0, usize::saturating_add);
        let is_short = i32::try_from(span.max(count(self.taps)).max(count(self.pixels))).is_ok();
        key.define_flag("HAS_WINDOWS", true);
        key.define("WINDOW_PLACE", if is_short { "int" } else { "long" });
        key.define_number("TAP_ROWS", if is_small { rows } else { 0 });
        key.define_number("TAP_COLUMNS", if is_small { columns } else { 0 });
    }

    pub fn bind(&self, args: &mut Args) {
        for axes in [self.taps, self.pixels] {
            args.extend([ulong_arg(axes[1].length), ulong_arg(axes[2].length)]);
            args.extend(axes.map(Axis::arg));
        }
    }
}

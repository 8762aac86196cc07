//! The product under `conv2d`, whose right side is the windows of pictures.

use crate::compute::error::Result;
use crate::compute::graph::Term;
use crate::compute::model::Layout;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matmul::windows::Windows;
use crate::compute::ops::matmul::{packed, tiles};
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::programs::launcher::lost;
use crate::compute::programs::{Buffer, Job, Launcher, Primitive, Stage};

/// Launches `[groups, outputs, taps]` times a layout of eight axes: the outer batch and the groups, three axes of taps,
/// and three of pixels.
pub struct WindowedProduct;

impl Primitive for WindowedProduct {
    fn launch(&self, launcher: &Launcher, job: Job, epilogue: Option<&Stage>) -> Result<()> {
        let [Term::Table(weights), Term::Table(windows)] = &job.root.operands[..] else {
            return lost();
        };
        let axes = |layout: &Layout| Vec::from_iter(layout.axes().map(Axis::new));
        let (&[groups, outputs, depth], &[outer, inner, t0, t1, t2, p0, p1, p2]) =
            (&axes(&weights.layout)[..], &axes(&windows.layout)[..])
        else {
            return lost();
        };
        let unplaced = |length| Axis { length, stride: 0 };
        let left = Matrix {
            buffer: Buffer::Planned(weights.value),
            dtype: weights.dtype,
            offset: weights.layout.offset,
            outer: unplaced(outer.length),
            inner: groups,
            rows: outputs,
            columns: depth,
            is_conjugate: false,
        };
        let right = Matrix {
            buffer: Buffer::Planned(windows.value),
            offset: windows.layout.offset,
            outer,
            inner,
            rows: unplaced(depth.length),
            columns: unplaced(p0.length * p1.length * p2.length),
            ..left
        };
        let lengths = [outer.length, groups.length, outputs.length, right.columns.length];
        let out = Matrix::row_major(job.out.as_ref(), job.root.dtype, lengths);
        let matmul = Matmul { left, right, out, subtracts: false, epilogue };
        let windows = Some(Windows { taps: [t0, t1, t2], pixels: [p0, p1, p2] });
        let run = if launcher.is_serial() { packed::run } else { tiles::run };
        launcher.retrying(|| run(launcher, matmul, windows))
    }
}

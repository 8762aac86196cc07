//! `conv2d` as an implicit GEMM: the product of the weights with the im2col matrix of the pictures, which has a row for
//! each tap of a window and a column for each pixel of the result. The kernels load that matrix straight from the
//! pictures, so it is never stored.

use crate::compute::error::Result;
use crate::compute::graph::TermOf;
use crate::compute::model::Layout;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matmul::windows::Windows;
use crate::compute::ops::matmul::{packed, tiles};
use crate::compute::ops::matrix::{Matrix, MatrixAxis};
use crate::compute::programs::launcher::broken_plan;
use crate::compute::programs::{BufferRef, KernelJob, Launcher, Primitive, Stage};

/// The primitive for that product. The left operand is `[groups, outputs, taps]`. The right operand is a view of eight
/// axes: the outer batch, the groups, three axes of taps and three axes of pixels.
pub struct WindowedProduct;

impl Primitive for WindowedProduct {
    fn launch(&self, launcher: &Launcher, job: KernelJob, epilogue: Option<&Stage>) -> Result<()> {
        let [TermOf::Table(weights), TermOf::Table(windows)] = &job.root.operands[..] else {
            return broken_plan();
        };
        let axes = |layout: &Layout| Vec::from_iter(layout.axes().map(MatrixAxis::new));
        let (&[groups, outputs, depth], &[outer, inner, t0, t1, t2, p0, p1, p2]) =
            (&axes(&weights.layout)[..], &axes(&windows.layout)[..])
        else {
            return broken_plan();
        };
        let zero_stride = |length| MatrixAxis { length, stride: 0 };
        let left = Matrix {
            buffer: BufferRef::Planned(weights.value),
            dtype: weights.dtype,
            offset: weights.layout.offset,
            outer: zero_stride(outer.length),
            inner: groups,
            rows: outputs,
            columns: depth,
            is_conjugate: false,
        };
        let right = Matrix {
            buffer: BufferRef::Planned(windows.value),
            offset: windows.layout.offset,
            outer,
            inner,
            rows: zero_stride(depth.length),
            columns: zero_stride(p0.length * p1.length * p2.length),
            ..left
        };
        let lengths = [outer.length, groups.length, outputs.length, right.columns.length];
        let out = Matrix::row_major(job.out.as_ref(), job.root.dtype, lengths);
        let matmul = Matmul { left, right, out, subtracts: false, epilogue };
        let windows = Some(Windows { taps: [t0, t1, t2], pixels: [p0, p1, p2] });
        let run = if launcher.is_cpu_variant() { packed::run } else { tiles::run };
        launcher.retrying(|| run(launcher, matmul, windows))
    }
}

//! Chooses the kernel for a matrix product. Any choice that changes the order of summation depends on the lengths
//! alone, never on the strides, so a view gives the same result as its copy.

use crate::compute::error::Result;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matmul::{direct, packed, tensor, tiles};
use crate::compute::programs::Launcher;

/// Enqueues the product (BLAS's `gemm`), by the kernel that suits its lengths and the device.
pub fn multiply(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    if matmul.out.is_empty() {
        return Ok(());
    }
    // The kernels expect contiguous rows in `out`. For contiguous columns, they compute `out^T = right^T left^T`.
    let matmul = if matmul.out.columns.stride == 1 { matmul } else { matmul.transposed() };
    launcher.retrying(|| {
        if direct::suits(launcher, &matmul) {
            direct::run(launcher, matmul)
        } else if launcher.is_cpu_variant() {
            packed::run(launcher, matmul, None)
        } else if tensor::suits(launcher, &matmul) {
            tensor::run(launcher, matmul)
        } else {
            tiles::run(launcher, matmul, None)
        }
    })
}

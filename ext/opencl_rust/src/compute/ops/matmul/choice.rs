//! Chooses the kernel for a product. What changes the order of a sum is chosen by lengths alone, never by strides.

use crate::compute::error::Result;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matmul::{direct, packed, tensor, tiles};
use crate::compute::programs::Launcher;

pub fn multiply(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    if matmul.out.is_empty() {
        return Ok(());
    }
    let matmul = if matmul.out.columns.stride == 1 { matmul } else { matmul.transposed() };
    launcher.retrying(|| {
        if direct::suits(launcher, &matmul) {
            direct::run(launcher, matmul)
        } else if launcher.is_serial() {
            packed::run(launcher, matmul, None)
        } else if tensor::suits(launcher, &matmul) {
            tensor::run(launcher, matmul)
        } else {
            tiles::run(launcher, matmul, None)
        }
    })
}

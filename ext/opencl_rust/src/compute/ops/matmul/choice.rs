//! Chooses the kernel for a product. What changes the order of a sum is chosen by lengths alone, never by strides.

use crate::compute::exec::Engine;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matmul::{direct, packed, tensor, tiles};
use crate::vm::Result;

pub fn multiply(engine: &Engine, matmul: Matmul) -> Result<()> {
    if matmul.out.is_empty() {
        return Ok(());
    }
    let matmul = if matmul.out.columns.stride == 1 { matmul } else { matmul.transposed() };
    engine.retrying(|| {
        if direct::suits(engine, &matmul) {
            direct::run(engine, matmul)
        } else if engine.is_serial() {
            packed::run(engine, matmul)
        } else if tensor::suits(engine, &matmul) {
            tensor::run(engine, matmul)
        } else {
            tiles::run(engine, matmul)
        }
    })
}

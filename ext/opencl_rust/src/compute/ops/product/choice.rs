//! Chooses the kernel for a product. What changes the order of a sum is chosen by lengths alone, never by strides.

use crate::compute::exec::engine::Engine;
use crate::compute::ops::product::launch::Product;
use crate::compute::ops::product::{direct, packed, tensor, tiles};
use crate::vm::base::Result;

pub fn multiply(engine: &Engine, product: Product) -> Result<()> {
    if product.out.is_empty() {
        return Ok(());
    }
    let product = if product.out.columns.stride == 1 { product } else { product.transposed() };
    engine.retrying(|| {
        if direct::suits(engine, &product) {
            direct::run(engine, product)
        } else if engine.is_serial() {
            packed::run(engine, product)
        } else if tensor::suits(engine, &product) {
            tensor::run(engine, product)
        } else {
            tiles::run(engine, product)
        }
    })
}

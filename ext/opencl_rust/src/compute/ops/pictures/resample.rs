//! Resizes one axis of a picture with the box filter of `resample.cl`.

use crate::compute::arrays::{Array, Dense};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, Shape, dtype};
use crate::compute::ops::matrix::{self, NUMBER};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{LaunchArgs, ulong_arg};

parameters!(
    /// The input has the shape (outer, old, inner), and the output (outer, length, parts, inner).
    RESAMPLING: struct Resampling {
        outer: ulong,
        old: ulong,
        length: ulong,
        parts: ulong,
        inner: ulong,
        /// How many work-items share the `inner` elements of a new pixel.
        runs: ulong,
    }
);

template!(RESAMPLE = "resample.cl"; includes: &[&NUMBER, &RESAMPLING]);

/// The most old pixels that one work-item adds up. A longer window is cut into parts, which a reduction adds up.
const MAX_TAPS: usize = 64;
/// How many inner elements a work-item takes, in the CPU variant and in the GPU variant.
const CPU_RUN: usize = 256;
const GPU_RUN: usize = 4;

/// Returns `pixels` with `axis` resized to `length`, in the array's [float type](Array::float_type).
pub fn along(pixels: &Array, axis: usize, length: usize) -> Result<Array> {
    let engine = &pixels.engine;
    let Extent { outer, length: old, inner } = Extent::along(pixels.shape(), axis..axis + 1);
    let parts = (old.div_ceil(length) + 1).div_ceil(MAX_TAPS);
    let mut shape = Shape::from_slice(pixels.shape());
    shape[axis] = length;
    shape.insert(axis + 1, parts);
    let out = Dense::new(engine, &shape, pixels.float_type())?;
    if out.size() > 0 {
        let source = pixels.dense()?;
        let run = if engine.is_cpu_variant() && inner > GPU_RUN { CPU_RUN } else { GPU_RUN };
        let runs = inner.div_ceil(run);
        let mut key = matrix::key(&RESAMPLE, "array_resample", out.dtype());
        key.define(
            "PIXEL",
            if source.dtype().is_complex() {
                "NUMBER"
            } else {
                dtype::c_storage_type(source.dtype())
            },
        );
        key.define_flag("READS_HALVES", source.dtype() == DType::Half);
        key.define_number("MAX_TAPS", MAX_TAPS);
        key.define_number("RUN", run);
        let mut args = LaunchArgs::from_iter([source.arg(), ulong_arg(source.offset()), out.arg()]);
        Resampling { outer, old, length, parts, inner, runs }.bind(&mut args);
        let items = if engine.is_cpu_variant() {
            source.size().max(out.size())
        } else {
            out.size() / inner * runs
        };
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            engine.run(&compiled, "", compiled.grid.groups_to_cover(items), &args)
        })?;
    }
    let (partials, parts_axis) = (Array::new(engine, out), axis as isize + 1);
    Ok(if parts > 1 { partials.sum(&[parts_axis])? } else { partials }.squeeze(parts_axis))
}

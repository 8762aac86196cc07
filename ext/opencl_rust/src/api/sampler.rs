//! Making an `OpenCL::Sampler`.

use crate::api::convert::{boolean, optional_number};
use crate::cl::objects::{Context, Sampler, SamplerSettings};
use crate::runtime::{This, memory};
use crate::tables::constants::{CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
use crate::vm::values::optional;
use crate::vm::{self, Result, methods, object};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?; "_create_sampler" => create_sampler / 6);
    Ok(())
}

/// `create_sampler(normalized_coords:, addressing_mode:, filter_mode:, mip_filter_mode:, lod_min:, lod_max:)`
fn create_sampler(
    This(context): This<Context>,
    normalized_coords: Value,
    addressing_mode: Value,
    filter_mode: Value,
    mip_filter_mode: Value,
    lod_min: Value,
    lod_max: Value,
) -> Result<Value> {
    let settings = SamplerSettings {
        normalized: normalized_coords.is_nil() || boolean(normalized_coords, "normalized_coords")?,
        addressing: optional_number(addressing_mode, "addressing_mode")?
            .unwrap_or(CL_ADDRESS_CLAMP),
        filter: optional_number(filter_mode, "filter_mode")?.unwrap_or(CL_FILTER_NEAREST),
        mip_filter: optional_number(mip_filter_mode, "mip_filter_mode")?,
        lod_min: optional(lod_min, f32::try_convert)?,
        lod_max: optional(lod_max, f32::try_convert)?,
    };
    memory::retrying(|| Sampler::create(&context, &settings)).map(object::wrap)
}

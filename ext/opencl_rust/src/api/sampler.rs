//! Making an `OpenCL::Sampler`.

use super::prelude::*;
use crate::cl::handle::Sampler;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?; "_create_sampler" => create_sampler / 6);
    Ok(())
}

fn create_sampler(
    This(context): This<Context>,
    normalized: Value,
    addressing: Value,
    filter: Value,
    mip_filter: Value,
    lod_min: Value,
    lod_max: Value,
) -> Result<Value> {
    let normalized =
        if normalized.is_nil() { TRUE } else { boolean(normalized, "normalized_coords")? };
    let addressing = maybe(addressing, "addressing_mode")?.unwrap_or(ADDRESS_CLAMP);
    let filter = maybe(filter, "filter_mode")?.unwrap_or(FILTER_NEAREST);
    let level = |level| optional(level, |level| f32::try_convert(level).map(f32::to_bits));
    let mipmaps = [
        (SAMPLER_MIP_FILTER_MODE, maybe(mip_filter, "mip_filter_mode")?),
        (SAMPLER_LOD_MIN, level(lod_min)?),
        (SAMPLER_LOD_MAX, level(lod_max)?),
    ];
    let mipmaps: Vec<_> =
        mipmaps.into_iter().filter_map(|(key, setting)| Some([key, setting?])).collect();
    create(&context, normalized, addressing, filter, &mipmaps)
}

pub fn create(
    context: &Context,
    normalized: u32,
    addressing: u32,
    filter: u32,
    mipmaps: &[[u32; 2]],
) -> Result<Value> {
    context.require(Feature::Images)?;
    // NVIDIA crashes on a mode that it does not know.
    let mip_filters =
        mipmaps.iter().filter(|[key, _]| *key == SAMPLER_MIP_FILTER_MODE).map(|[_, mode]| *mode);
    if let Some(mode) =
        mip_filters.chain([filter]).find(|mode| ![FILTER_NEAREST, FILTER_LINEAR].contains(mode))
    {
        refuse!(INVALID_VALUE, "{mode:#x} is not a FilterMode");
    }
    if !(ADDRESS_NONE..=ADDRESS_MIRRORED_REPEAT).contains(&addressing) {
        refuse!(INVALID_VALUE, "{addressing:#x} is not an AddressingMode");
    }
    let basics = [
        [SAMPLER_NORMALIZED_COORDS, normalized],
        [SAMPLER_ADDRESSING_MODE, addressing],
        [SAMPLER_FILTER_MODE, filter],
    ];
    let properties: Vec<u64> =
        basics.iter().chain(mipmaps).flatten().map(|word| u64::from(*word)).chain([0]).collect();
    let made = memory::quickly(|| {
        let made = match context.platform.version >= (2, 0) {
            true => create!(clCreateSamplerWithProperties(context.raw(), properties.as_ptr())),
            false => create!(clCreateSampler(context.raw(), normalized, addressing, filter)),
        };
        made.explain(|| {
            format!(
                "normalized {normalized}, addressing mode {addressing:#x}, filter mode {filter:#x}"
            )
        })
    })?;
    Ok(object::wrap(Sampler::describe(Handle::adopt(made)?)?))
}

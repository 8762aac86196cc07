//! `cl_sampler`: its settings and creation.

use crate::cl::base::handle::SamplerKind;
use crate::cl::base::info::ask;
use crate::cl::base::library::checked;
use crate::cl::base::{Explain, Handle, HasRaw, Info, InfoGetter, Object, Result, refuse};
use crate::cl::objects::{Context, Feature, Properties};
use crate::tables::constants::{
    CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE, CL_FILTER_LINEAR, CL_FILTER_NEAREST,
    CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE, CL_SAMPLER_LOD_MAX, CL_SAMPLER_LOD_MIN,
    CL_SAMPLER_MIP_FILTER_MODE, CL_SAMPLER_NORMALIZED_COORDS,
};
use crate::tables::errors::CL_INVALID_VALUE;
use std::sync::Arc;

pub struct Sampler(Handle<SamplerKind>);

impl Handle<SamplerKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetSamplerInfo(self.raw()); param) }
    }
}

impl Object for Sampler {
    type Kind = SamplerKind;

    fn handle(&self) -> &Handle<SamplerKind> {
        &self.0
    }

    fn describe(handle: Handle<SamplerKind>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(handle)))
    }
}

#[derive(Default)]
pub struct SamplerSettings {
    pub normalized: bool,
    pub addressing: u32,
    pub filter: u32,
    pub mip_filter: Option<u32>,
    pub lod_min: Option<f32>,
    pub lod_max: Option<f32>,
}

impl SamplerSettings {
    /// Validates the modes, because NVIDIA's driver crashes on an unknown mode.
    fn check(&self) -> Result<()> {
        for mode in self.mip_filter.into_iter().chain([self.filter]) {
            if ![CL_FILTER_NEAREST, CL_FILTER_LINEAR].contains(&mode) {
                refuse!(CL_INVALID_VALUE, "{mode:#x} is not a FilterMode");
            }
        }
        if !(CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&self.addressing) {
            refuse!(CL_INVALID_VALUE, "{:#x} is not an AddressingMode", self.addressing);
        }
        Ok(())
    }

    fn properties(&self) -> Properties {
        let pairs = [
            (CL_SAMPLER_NORMALIZED_COORDS, Some(self.normalized.into())),
            (CL_SAMPLER_ADDRESSING_MODE, Some(self.addressing)),
            (CL_SAMPLER_FILTER_MODE, Some(self.filter)),
            (CL_SAMPLER_MIP_FILTER_MODE, self.mip_filter),
            (CL_SAMPLER_LOD_MIN, self.lod_min.map(f32::to_bits)),
            (CL_SAMPLER_LOD_MAX, self.lod_max.map(f32::to_bits)),
        ];
        let given = pairs.into_iter().filter_map(|(key, value)| Some([key, value?]));
        Properties::new(given.flatten().map(u64::from))
    }
}

impl Sampler {
    pub fn create(context: &Context, settings: &SamplerSettings) -> Result<Arc<Self>> {
        context.require(Feature::Images)?;
        settings.check()?;
        let SamplerSettings { addressing, filter, .. } = *settings;
        let normalized = u32::from(settings.normalized);
        let properties = settings.properties();
        // SAFETY: the context is live, the platform has the function, the list is closed, and the sampler is ours.
        #[allow(deprecated, reason = "older platforms have no other")]
        let handle = unsafe {
            let made = if context.platform.version >= (2, 0) {
                let create = cl3::sampler::create_sampler_with_properties;
                checked!(clCreateSamplerWithProperties, create(context.raw(), properties.as_ptr()))
            } else {
                checked!(
                    clCreateSampler,
                    cl3::sampler::create_sampler(context.raw(), normalized, addressing, filter)
                )
            };
            let detail = || {
                format!(
                    "normalized {normalized}, addressing mode {addressing:#x}, filter mode {filter:#x}"
                )
            };
            Handle::adopt(made.explain(detail)?)
        }?;
        Self::describe(handle)
    }
}

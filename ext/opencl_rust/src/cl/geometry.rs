//! How many bytes rectangles and images reach, in arithmetic that cannot overflow.

use super::info::{self, source};
use super::{Mem, Object, Result};
use crate::tables::constants::*;
use std::fmt;

pub type Triple = [usize; 3];

/// Where a box of bytes lies in linear memory. A pitch of 0 means tightly packed.
#[derive(Clone, Copy)]
pub struct Layout {
    pub origin: Triple,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "origin {:?}, row pitch {}, slice pitch {}",
            self.origin, self.row_pitch, self.slice_pitch
        )
    }
}

impl Layout {
    /// One past the last byte that `region` (bytes, rows, slices) touches. Fails with the reason.
    pub fn extent(&self, region: Triple) -> std::result::Result<usize, &'static str> {
        const HUGE: &str = "it is too large to address";
        let [width, height, depth] = region;
        if region.contains(&0) {
            return Err("the region has a size of 0");
        }
        let row = if self.row_pitch == 0 { width } else { self.row_pitch };
        let packed = row.checked_mul(height).ok_or(HUGE)?;
        let slice = if self.slice_pitch == 0 { packed } else { self.slice_pitch };
        if row < width || slice < packed {
            return Err("a pitch is smaller than the region");
        }
        let [x, y, z] = self.origin;
        let last = || {
            let rows = y.checked_add(height - 1)?.checked_mul(row)?;
            let slices = z.checked_add(depth - 1)?.checked_mul(slice)?;
            x.checked_add(width)?.checked_add(rows)?.checked_add(slices)
        };
        last().ok_or(HUGE)
    }
}

/// An image's size along the three axes of its commands, where an array's layers are the last used.
pub struct Picture {
    pub kind: u32,
    pub size: Triple,
    pub pixel: usize,
}

impl Picture {
    pub fn new(kind: u32, [width, height, depth]: Triple, layers: usize, pixel: usize) -> Self {
        let size = match kind {
            MEM_OBJECT_IMAGE1D_ARRAY => [width, layers, 1],
            MEM_OBJECT_IMAGE2D => [width, height, 1],
            MEM_OBJECT_IMAGE2D_ARRAY => [width, height, layers],
            MEM_OBJECT_IMAGE3D => [width, height, depth],
            _ => [width, 1, 1],
        };
        Self { kind, size, pixel }
    }

    pub fn of(image: &Mem) -> Result<Self> {
        let ask = |param| info::one::<usize>(source!(clGetImageInfo(image.raw(), param)));
        let kind = info::one(source!(clGetMemObjectInfo(image.raw(), MEM_TYPE)))?;
        let layered = [MEM_OBJECT_IMAGE1D_ARRAY, MEM_OBJECT_IMAGE2D_ARRAY].contains(&kind);
        let layers = if layered { ask(IMAGE_ARRAY_SIZE)? } else { 1 };
        let size = [ask(IMAGE_WIDTH)?, ask(IMAGE_HEIGHT)?, ask(IMAGE_DEPTH)?];
        Ok(Self::new(kind, size, layers, ask(IMAGE_ELEMENT_SIZE)?))
    }

    /// The region from `origin` to the far corner.
    pub fn rest(&self, origin: Triple) -> Triple {
        std::array::from_fn(|axis| self.size[axis].saturating_sub(origin[axis]))
    }

    /// `region`, or the rest of the image, once it is seen to lie inside.
    pub fn window(&self, origin: Triple, region: Option<Triple>) -> Result<Triple> {
        let rest = self.rest(origin);
        let region = region.unwrap_or(rest);
        if (0..3).any(|axis| !(1..=rest[axis]).contains(&region[axis])) {
            let size = self.size;
            refuse!(
                INVALID_VALUE,
                "origin {origin:?} and region {region:?} are out of range for an image of size {size:?}"
            );
        }
        Ok(region)
    }

    /// The bytes that `region` reaches in linear memory with these pitches.
    pub fn extent(&self, region: Triple, row_pitch: usize, slice_pitch: usize) -> Result<usize> {
        let [width, height, depth] = region;
        let width = width.saturating_mul(self.pixel);
        // The layers of a 1D array are a slice pitch apart.
        let bytes = if self.kind == MEM_OBJECT_IMAGE1D_ARRAY {
            [width, 1, height]
        } else {
            [width, height, depth]
        };
        match (Layout { origin: [0; 3], row_pitch, slice_pitch }).extent(bytes) {
            Ok(extent) => Ok(extent),
            Err(reason) => refuse!(
                INVALID_VALUE,
                "region {region:?} of {}-byte pixels, row pitch {row_pitch}, slice pitch {slice_pitch}: {reason}",
                self.pixel
            ),
        }
    }

    /// The bytes that a driver may take from the memory behind a new image: whole rows and slices.
    pub fn storage(&self, row_pitch: usize, slice_pitch: usize) -> usize {
        let [width, height, depth] = self.size;
        let row = row_pitch.max(width.saturating_mul(self.pixel));
        match self.kind {
            MEM_OBJECT_IMAGE1D_ARRAY => slice_pitch.max(row).saturating_mul(height),
            MEM_OBJECT_IMAGE2D_ARRAY | MEM_OBJECT_IMAGE3D => {
                slice_pitch.max(row.saturating_mul(height)).saturating_mul(depth)
            }
            _ => row.saturating_mul(height),
        }
    }
}

/// The bytes in a pixel, for the formats of the standard.
pub fn pixel_size(order: u32, channel_type: u32) -> Option<usize> {
    #[allow(non_upper_case_globals)]
    let channels = match order {
        R | A | INTENSITY | LUMINANCE | DEPTH | DEPTH_STENCIL => 1,
        RG | RA | Rx => 2,
        RGB | RGx | sRGB => 3,
        RGBA | BGRA | ARGB | ABGR | RGBx | sRGBx | sRGBA | sBGRA => 4,
        _ => return None,
    };
    Some(match channel_type {
        FLOAT if order == DEPTH_STENCIL => 8,
        SNORM_INT8 | UNORM_INT8 | SIGNED_INT8 | UNSIGNED_INT8 => channels,
        SNORM_INT16 | UNORM_INT16 | SIGNED_INT16 | UNSIGNED_INT16 | HALF_FLOAT => 2 * channels,
        SIGNED_INT32 | UNSIGNED_INT32 | FLOAT => 4 * channels,
        UNORM_SHORT_565 | UNORM_SHORT_555 => 2,
        UNORM_INT_101010 | UNORM_INT_101010_2 | UNORM_INT24 => 4,
        _ => return None,
    })
}

//! Computes the byte extents of rectangular regions and images, in arithmetic that cannot overflow.

use crate::cl::base::scalar::Scalar;
use crate::cl::base::{Result, refuse};
use crate::tables::constants::{
    CL_A, CL_ABGR, CL_ARGB, CL_BGRA, CL_DEPTH, CL_DEPTH_STENCIL, CL_FLOAT, CL_HALF_FLOAT,
    CL_INTENSITY, CL_LUMINANCE, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D, CL_R, CL_RA, CL_RG, CL_RGB, CL_RGBA,
    CL_RGBx, CL_RGx, CL_Rx, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32, CL_SNORM_INT8,
    CL_SNORM_INT16, CL_UNORM_INT_101010, CL_UNORM_INT_101010_2, CL_UNORM_INT8, CL_UNORM_INT16,
    CL_UNORM_INT24, CL_UNORM_SHORT_555, CL_UNORM_SHORT_565, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32, CL_sBGRA, CL_sRGB, CL_sRGBA, CL_sRGBx,
};
use crate::tables::errors::CL_INVALID_VALUE;
use std::fmt;

pub type Triple = [usize; 3];

/// Where a box of bytes lies in linear memory. A pitch of 0 means tightly packed.
#[derive(Clone, Copy)]
pub struct RectLayout {
    pub origin: Triple,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl fmt::Display for RectLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "origin {:?}, row pitch {}, slice pitch {}",
            self.origin, self.row_pitch, self.slice_pitch
        )
    }
}

impl RectLayout {
    /// The offset just past the last byte that `region` (bytes, rows, slices) touches. The error is the reason as text.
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

/// An image's type and its size along the three axes that commands use. An image array's layers are its last used axis.
pub struct ImageGeometry {
    /// A `CL_MEM_OBJECT_IMAGE*` constant.
    pub kind: u32,
    pub size: Triple,
    /// The bytes in one pixel.
    pub pixel_bytes: usize,
}

impl ImageGeometry {
    pub fn new(
        kind: u32,
        [width, height, depth]: Triple,
        layers: usize,
        pixel_bytes: usize,
    ) -> Self {
        let size = match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, layers, 1],
            CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, layers],
            CL_MEM_OBJECT_IMAGE3D => [width, height, depth],
            _ => [width, 1, 1],
        };
        Self { kind, size, pixel_bytes }
    }

    /// The region from `origin` to the far corner.
    pub fn rest(&self, origin: Triple) -> Triple {
        std::array::from_fn(|axis| self.size[axis].saturating_sub(origin[axis]))
    }

    /// Checks that `region` at `origin` lies inside the image, and returns it. The default is the rest of the image.
    pub fn window(&self, origin: Triple, region: Option<Triple>) -> Result<Triple> {
        let rest = self.rest(origin);
        let region = region.unwrap_or(rest);
        if (0..3).any(|axis| !(1..=rest[axis]).contains(&region[axis])) {
            let size = self.size;
            refuse!(
                CL_INVALID_VALUE,
                "origin {origin:?} and region {region:?} are out of range for an image of size {size:?}"
            );
        }
        Ok(region)
    }

    /// The bytes that `region` reaches in linear memory with these pitches.
    pub fn extent(&self, region: Triple, row_pitch: usize, slice_pitch: usize) -> Result<usize> {
        let [width, height, depth] = region;
        let width = width.saturating_mul(self.pixel_bytes);
        // The layers of a 1D array are a slice pitch apart.
        let bytes = if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            [width, 1, height]
        } else {
            [width, height, depth]
        };
        match (RectLayout { origin: [0; 3], row_pitch, slice_pitch }).extent(bytes) {
            Ok(extent) => Ok(extent),
            Err(reason) => refuse!(
                CL_INVALID_VALUE,
                "region {region:?} of {}-byte pixels, row pitch {row_pitch}, slice pitch {slice_pitch}: {reason}",
                self.pixel_bytes
            ),
        }
    }

    /// The bytes that a driver may access in the memory behind a new image, which include the padding of the last row
    /// and slice.
    pub fn storage(&self, row_pitch: usize, slice_pitch: usize) -> usize {
        let [width, height, depth] = self.size;
        let row = row_pitch.max(width.saturating_mul(self.pixel_bytes));
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => slice_pitch.max(row).saturating_mul(height),
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => {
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
        CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH | CL_DEPTH_STENCIL => 1,
        CL_RG | CL_RA | CL_Rx => 2,
        CL_RGB | CL_RGx | CL_sRGB => 3,
        CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_RGBx | CL_sRGBx | CL_sRGBA | CL_sBGRA => 4,
        _ => return None,
    };
    Some(match channel_type {
        CL_FLOAT if order == CL_DEPTH_STENCIL => 8,
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => 2,
        CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 | CL_UNORM_INT24 => 4,
        _ => channels * channel_scalar(channel_type)?.size(),
    })
}

/// The type that one channel is stored as. `None` where the channels are packed together.
pub fn channel_scalar(channel_type: u32) -> Option<Scalar> {
    Some(match channel_type {
        CL_SNORM_INT8 | CL_SIGNED_INT8 => Scalar::Char,
        CL_UNORM_INT8 | CL_UNSIGNED_INT8 => Scalar::UChar,
        CL_SNORM_INT16 | CL_SIGNED_INT16 => Scalar::Short,
        CL_UNORM_INT16 | CL_UNSIGNED_INT16 => Scalar::UShort,
        CL_SIGNED_INT32 => Scalar::Int,
        CL_UNSIGNED_INT32 => Scalar::UInt,
        CL_HALF_FLOAT => Scalar::Half,
        CL_FLOAT => Scalar::Float,
        _ => return None,
    })
}

/// The type in which a fill takes its colour.
pub fn color_scalar(channel_type: u32) -> Scalar {
    match channel_type {
        CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => Scalar::Int,
        CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => Scalar::UInt,
        _ => Scalar::Float,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(origin: Triple, row_pitch: usize, slice_pitch: usize) -> RectLayout {
        RectLayout { origin, row_pitch, slice_pitch }
    }

    #[test]
    fn a_box_ends_with_its_last_row() {
        assert_eq!(layout([0; 3], 0, 0).extent([4, 3, 2]), Ok(24));
        assert_eq!(layout([1, 2, 3], 10, 100).extent([4, 3, 2]), Ok(1 + 4 + 40 + 400));
    }

    #[test]
    fn a_box_is_refused_for_a_reason() {
        assert_eq!(layout([0; 3], 0, 0).extent([4, 0, 1]), Err("the region has a size of 0"));
        assert_eq!(
            layout([0; 3], 3, 0).extent([4, 1, 1]),
            Err("a pitch is smaller than the region")
        );
        assert_eq!(
            layout([0, usize::MAX, 0], 0, 0).extent([2, 1, 1]),
            Err("it is too large to address")
        );
    }

    #[test]
    fn a_window_is_the_rest_of_the_image_or_lies_inside_it() {
        let geometry = ImageGeometry::new(CL_MEM_OBJECT_IMAGE2D_ARRAY, [8, 4, 0], 3, 4);
        assert_eq!(geometry.window([2, 1, 1], None).ok(), Some([6, 3, 2]));
        assert!(geometry.window([2, 1, 1], Some([7, 1, 1])).is_err());
        assert!(geometry.window([8, 0, 0], None).is_err());
    }

    #[test]
    fn the_layers_of_a_line_array_are_a_slice_pitch_apart() {
        let geometry = ImageGeometry::new(CL_MEM_OBJECT_IMAGE1D_ARRAY, [8, 0, 0], 3, 4);
        assert_eq!(geometry.extent(geometry.size, 0, 100).ok(), Some(232));
        assert_eq!(geometry.storage(0, 100), 300);
    }

    #[test]
    fn packed_pixels_have_one_size_for_all_channels() {
        assert_eq!(pixel_size(CL_RGBA, CL_HALF_FLOAT), Some(8));
        assert_eq!(pixel_size(CL_RGB, CL_UNORM_SHORT_565), Some(2));
        assert_eq!(pixel_size(0x4076, CL_UNORM_INT8), None);
    }
}

//! The pattern of a fill, and the size that it fills.

use crate::api::convert::maybe;
use crate::cl::base::refuse;
use crate::cl::program::Bytes;
use crate::runtime::host;
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::Result;
use magnus::Value;

/// The size of the widest type, `double16`.
const WIDEST_PATTERN: usize = 128;

pub fn read(pattern: Value, pattern_size: Value) -> Result<Bytes> {
    let bytes = host::small_value(
        pattern,
        maybe(pattern_size, "pattern_size")?,
        WIDEST_PATTERN,
        "the pattern",
    )?;
    if !bytes.len().is_power_of_two() {
        refuse!(
            CL_INVALID_VALUE,
            "the pattern's size is {} bytes; it must be a power of two up to {WIDEST_PATTERN}",
            bytes.len()
        );
    }
    Ok(bytes)
}

/// The `size` that was given, or as many whole patterns as fit in `room`.
pub fn size_to_fill(pattern: &[u8], size: Value, room: Option<usize>) -> Result<usize> {
    let width = pattern.len().max(1);
    let Some(size) = maybe::<usize>(size, "size")?.or(room.map(|room| room / width * width)) else {
        refuse!(CL_INVALID_VALUE, "the pointer's size is unknown; give size:");
    };
    if !size.is_multiple_of(width) {
        refuse!(CL_INVALID_VALUE, "size {size} is not a multiple of the pattern's {width} bytes");
    }
    Ok(size)
}

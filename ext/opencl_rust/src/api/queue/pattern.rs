//! Reads the pattern of a fill command, and the size that is to be filled.

use crate::api::convert::optional_number;
use crate::cl::base::refuse;
use crate::cl::program::Bytes;
use crate::runtime::host;
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::Result;
use magnus::Value;

/// The size of the widest type, `double16`.
const MAX_PATTERN_BYTES: usize = 128;

pub fn read(pattern: Value, pattern_size: Value) -> Result<Bytes> {
    let bytes = host::small_value(
        pattern,
        optional_number(pattern_size, "pattern_size")?,
        MAX_PATTERN_BYTES,
        "the pattern",
    )?;
    if !bytes.len().is_power_of_two() {
        refuse!(
            CL_INVALID_VALUE,
            "the pattern's size is {} bytes; it must be a power of two up to {MAX_PATTERN_BYTES}",
            bytes.len()
        );
    }
    Ok(bytes)
}

/// The `size` that was given, or else the size of as many whole patterns as fit in the `available` bytes.
pub fn size_to_fill(pattern: &[u8], size: Value, available: Option<usize>) -> Result<usize> {
    let width = pattern.len().max(1);
    let Some(size) = optional_number::<usize>(size, "size")?
        .or(available.map(|available| available / width * width))
    else {
        refuse!(CL_INVALID_VALUE, "the pointer's size is unknown; give size:");
    };
    if !size.is_multiple_of(width) {
        refuse!(CL_INVALID_VALUE, "size {size} is not a multiple of the pattern's {width} bytes");
    }
    Ok(size)
}

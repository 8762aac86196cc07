//! Making a program: from source, binaries, an intermediate language or built-in kernels.

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::raw_handles;
use crate::cl::base::library::{c_list, create, extension};
use crate::cl::base::{Blocking, Explain, Handle, HasRaw, Object, Raw, Result, refuse};
use crate::cl::objects::{Context, Device, Feature};
use crate::cl::program::{Program, ProgramSource};
use crate::tables::constants::CL_DEVICE_BUILT_IN_KERNELS;
use crate::tables::errors::CL_INVALID_VALUE;
use std::ffi::CStr;
use std::sync::Arc;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Strips a leading byte order mark and trailing NULs from a piece of source. Fails if a NUL remains inside.
pub fn strip_bom_and_nuls(piece: &[u8]) -> Result<&[u8]> {
    let length = piece.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
    let text = &piece[..length];
    if let Some(place) = text.iter().position(|byte| *byte == 0) {
        // In UTF-16, the first letter has a NUL, even after a byte order mark.
        let advice = match place {
            ..=3 => "If the file is UTF-16, save it as UTF-8",
            _ => {
                "It is no text. For a program's binary use create_program_with_binary, and for SPIR-V create_program_with_il"
            }
        };
        refuse!(CL_INVALID_VALUE, "the source has a NUL at byte {place}. {advice}");
    }
    Ok(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text))
}

pub fn from_source(context: &Arc<Context>, pieces: &[Vec<u8>]) -> Result<Arc<Program>> {
    let mut text = Vec::new();
    for piece in pieces {
        text.extend_from_slice(strip_bom_and_nuls(piece)?);
    }
    let source = ProgramSource { as_given: pieces.concat(), as_compiled: text[..].into() };
    let length = text.len();
    // A length of 0 tells the driver to look for a NUL.
    text.push(0);
    // SAFETY: the context is live, the one text goes with its length, and the new program is ours.
    let handle = unsafe {
        let made =
            create!(clCreateProgramWithSource(context.raw(), 1, &text.as_ptr().cast(), &length));
        Handle::adopt(made.explain(|| format!("a source of {length} bytes"))?)
    }?;
    Ok(Program::new(handle, context, Some(source)))
}

/// A program created from binaries, and the load status of each binary.
pub struct LoadedBinaries {
    pub program: Arc<Program>,
    pub statuses: Vec<i32>,
}

pub fn from_binaries(
    context: &Arc<Context>,
    devices: &[Arc<Device>],
    binaries: &[Vec<u8>],
) -> impl Blocking<Result<LoadedBinaries>> {
    blocking(move || {
        if devices.len() != binaries.len()
            || binaries.is_empty()
            || binaries.iter().any(Vec::is_empty)
        {
            refuse!(
                CL_INVALID_VALUE,
                "each of the {} devices needs one binary that is not empty; {} were given",
                devices.len(),
                binaries.len()
            );
        }
        let targets = raw_handles(devices);
        let lengths: Vec<_> = binaries.iter().map(Vec::len).collect();
        let addresses: Vec<_> = binaries.iter().map(|binary| binary.as_ptr()).collect();
        let mut statuses = vec![0; devices.len()];
        // SAFETY: the objects are live, the four lists are equally long, and the new program is ours.
        let handle = unsafe {
            let made = create!(clCreateProgramWithBinary(
                context.raw(),
                targets.len() as u32,
                targets.as_ptr(),
                lengths.as_ptr(),
                addresses.as_ptr(),
                statuses.as_mut_ptr()
            ));
            let detail = || {
                format!(
                    "binaries of {lengths:?} bytes; each must come from the same device and driver"
                )
            };
            Handle::adopt(made.explain(detail)?)
        }?;
        Ok(LoadedBinaries { program: Program::new(handle, context, None), statuses })
    })
}

/// Creates a program from built-in kernels. `names` are separated by semicolons.
pub fn from_built_in_kernels(
    context: &Arc<Context>,
    devices: &[Arc<Device>],
    names: &CStr,
) -> impl Blocking<Result<Arc<Program>>> {
    blocking(move || {
        context.platform.require((1, 2), "clCreateProgramWithBuiltInKernels")?;
        if devices.is_empty() {
            refuse!(CL_INVALID_VALUE, "no device was given");
        }
        for device in devices {
            must_have_built_in(device, &names.to_string_lossy())?;
        }
        let targets = raw_handles(devices);
        // SAFETY: the objects are live, the list goes with its length, and the new program is ours.
        let handle = unsafe {
            let made = create!(clCreateProgramWithBuiltInKernels(
                context.raw(),
                targets.len() as u32,
                targets.as_ptr(),
                names.as_ptr()
            ));
            Handle::adopt(made?)
        }?;
        Ok(Program::new(handle, context, None))
    })
}

fn must_have_built_in(device: &Device, names: &str) -> Result<()> {
    let offered = device.handle().info(CL_DEVICE_BUILT_IN_KERNELS).text()?;
    for name in names.split(';') {
        if name.is_empty() || offered.split(';').all(|each| each != name.trim()) {
            refuse!(
                CL_INVALID_VALUE,
                "{} has no built-in kernel {name:?}; it has {offered:?}",
                device.name
            );
        }
    }
    Ok(())
}

/// Creates a program from a SPIR-V module.
pub fn from_il(context: &Arc<Context>, il: &[u8]) -> impl Blocking<Result<Arc<Program>>> {
    blocking(move || {
        let core = context.require(Feature::Il);
        let is_core = core.is_ok();
        core.or_else(|error| {
            context.require(Feature::Extension("cl_khr_il_program")).map_err(|_| error)
        })?;
        // SAFETY: the context is live and has the function, the bytes go with their length, and the new
        // program is ours.
        let handle = unsafe {
            let made = if is_core {
                create!(clCreateProgramWithIL(context.raw(), c_list(il).cast(), il.len()))
            } else {
                extension!(context.platform, clCreateProgramWithILKHR(
                    context.raw() => Raw, c_list(il) => *const u8, il.len() => usize,
                ) creates)
            };
            Handle::adopt(
                made.explain(|| format!("{} bytes that should be a SPIR-V module", il.len()))?,
            )
        }?;
        Ok(Program::new(handle, context, None))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_a_byte_order_mark_and_closing_nuls() {
        assert_eq!(
            strip_bom_and_nuls("\u{feff}int é;\0\0".as_bytes()).ok(),
            Some("int é;".as_bytes())
        );
    }

    #[test]
    fn names_the_cause_for_utf_16() {
        assert!(
            strip_bom_and_nuls(b"i\0n\0t\0")
                .is_err_and(|error| error.to_string().contains("UTF-16"))
        );
    }
}

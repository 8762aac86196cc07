//! Reads and writes files of arrays: `.npy`, `.npz` and `.safetensors`. The Ruby layer opens the files and moves their
//! bytes, and this module knows the formats.

mod elements;
mod entries;
mod npy;
mod npz;
mod source;
mod stream;
mod tensors;
mod text;

use crate::compute::arrays::{Array, Engine};
use crate::compute::model;
use crate::compute::ruby::files::elements::LoadType;
use crate::compute::ruby::files::entries::ArchiveEntries;
use crate::compute::ruby::files::source::{ByteSource, RubyReader, SizedReader};
use crate::compute::ruby::files::stream::RubyIo;
use crate::compute::ruby::read;
use crate::vm::base::raise;
use crate::vm::{Local, Result, natives, values};
use magnus::{RHash, TryConvert, Value};
use std::io::Seek;

pub fn init() -> Result<()> {
    natives!(
        "npy_header" => npy_header / 1,
        "load_array" => load_array / 3,
        "load_arrays" => load_arrays / 5,
        "write_npz" => write_npz / 2,
        "safetensors_header" => safetensors_header / 1,
    );
    Ok(())
}

/// The header of an `.npy` file for this array.
fn npy_header(array: Array) -> Result<Value> {
    Ok(values::binary(&model::npy::write_header(array.shape(), array.dtype())))
}

/// Reads one `.npy` array through a `Files::Reader` of the Ruby layer.
fn load_array(Local(engine): Local<Engine>, reader: Value, wanted: Value) -> Result<Array> {
    let wanted =
        values::optional(wanted, read::element_type)?.map_or(LoadType::AsStored, LoadType::Type);
    npy::read(&engine, &mut RubyReader(reader), wanted)
}

/// Adds the entries of an `.npz` or `.safetensors` file to the Hash `loaded`. The format is told by the file's first
/// bytes. If `only` is given, just its keys are read. `floats` is the type for floating-point entries, or nil.
fn load_arrays(
    Local(engine): Local<Engine>,
    file: Value,
    floats: Value,
    only: Option<RHash>,
    loaded: RHash,
) -> Result<()> {
    let wanted = match values::optional(floats, read::element_type)? {
        None => LoadType::AsStored,
        Some(dtype) if dtype.is_float() => LoadType::Floats(dtype.part()),
        Some(other) => raise!(
            exception_arg_error,
            "type: converts the floats, so it is :half, :float or :double, not :{}",
            other.name()
        ),
    };
    let entries = ArchiveEntries { engine: &engine, only, loaded };
    RubyIo::with(file, |stream| {
        let size = stream.size();
        let start = SizedReader::new(&mut *stream, size).read(12)?;
        stream.rewind().map_err(source::damaged)?;
        match start.as_slice() {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
                npz::read(&engine, stream, wanted, &entries)
            }
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => raise!(
                exception_arg_error,
                "this is an .npy file, which holds one array; use load_array"
            ),
            // A `.safetensors` file begins with its header's length in 8 bytes, and then JSON, which may have
            // whitespace before its first brace. The last byte of the length is 0, which tells such a file from text.
            [_, _, _, _, _, _, _, _, b'{', ..]
            | [_, _, _, _, _, _, _, 0, b' ' | b'\t' | b'\n' | b'\r', ..] => {
                tensors::read(&engine, stream, wanted, &entries)
            }
            [b'v', b'e', b'r', b's', b'i', b'o', b'n', b' ', ..] => raise!(
                exception_arg_error,
                "this is a pointer of Git LFS, which stands for the file; run git lfs pull"
            ),
            _ => raise!(
                exception_arg_error,
                "this is no .npz or .safetensors file: it does not begin as one does"
            ),
        }
    })
}

/// Reads a Hash of arrays by name.
fn named_arrays(arrays: Value) -> Result<Vec<(String, Array)>> {
    let mut pairs = Vec::new();
    values::each_pair(arrays, |name, array| {
        pairs.push((String::try_convert(name)?, Array::try_convert(array)?));
        Ok(())
    })?;
    Ok(pairs)
}

/// Writes a Hash of arrays as an `.npz` file. `target` must be an empty file that can seek.
fn write_npz(target: Value, arrays: Value) -> Result<()> {
    let arrays = named_arrays(arrays)?;
    RubyIo::with(target, |stream| npz::write(stream, arrays))
}

/// The bytes that come before the elements in a `.safetensors` file of these arrays.
fn safetensors_header(arrays: Value) -> Result<Value> {
    Ok(values::binary(&tensors::header(named_arrays(arrays)?)?))
}

//! Reads and writes `.safetensors` files: the length of a header, the header in JSON, and then the elements of each
//! array.

use crate::compute::arrays::{Array, Engine, apply, defer};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, NpyHeader, Operation, Shape, shape};
use crate::compute::ops::elementwise;
use crate::compute::ruby::files::elements::{self, LoadType};
use crate::compute::ruby::files::entries::ArchiveEntries;
use crate::compute::ruby::files::source::{ByteSource, SizedReader, damaged};
use crate::compute::ruby::files::stream::RubyIo;
use crate::vm::{Result, values};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use std::rc::Rc;

/// The limit that the format sets for a header.
const MAX_HEADER_BYTES: u64 = 100_000_000;
/// The size of the field that holds the header's length. The header is padded to a multiple of this size too.
const LENGTH_BYTES: usize = 8;

/// The format's types, each with the array type that holds it.
const TYPES: [(Dtype, DType); 13] = [
    (Dtype::BOOL, DType::Bool),
    (Dtype::I8, DType::Char),
    (Dtype::U8, DType::UChar),
    (Dtype::I16, DType::Short),
    (Dtype::U16, DType::UShort),
    (Dtype::I32, DType::Int),
    (Dtype::U32, DType::UInt),
    (Dtype::I64, DType::Long),
    (Dtype::U64, DType::ULong),
    (Dtype::F16, DType::Half),
    (Dtype::F32, DType::Float),
    (Dtype::F64, DType::Double),
    (Dtype::C64, DType::Complex),
];

/// A bfloat16 is the upper half of a float.
static FROM_BFLOAT: Operation = Operation::new("bfloat", "as_float((uint)$0 << 16)");

/// Reads the wanted tensors of the file into `entries`.
pub fn read(
    engine: &Rc<Engine>,
    stream: &mut RubyIo,
    wanted: LoadType,
    entries: &ArchiveEntries,
) -> Result<()> {
    let size = stream.size();
    let mut file = SizedReader::new(stream, size);
    let length = file.read(LENGTH_BYTES)?.first_chunk().copied().map_or(0, u64::from_le_bytes);
    if length > MAX_HEADER_BYTES {
        fault!(Argument, "the header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}");
    }
    file.must_hold(length.into(), "header")?;
    let metadata: Metadata =
        serde_json::from_slice(&file.read(length as usize)?).map_err(damaged)?;
    file.must_hold(metadata.data_len() as u128, "elements")?;
    for name in metadata.offset_keys() {
        let Some(info) = metadata.info(&name) else { continue };
        if entries.wants(&name) {
            entries.add(&name, || load(engine, info, &mut file, wanted).map(values::to_ruby))?;
        } else {
            file.skip((info.data_offsets.1 - info.data_offsets.0) as u64)?;
        }
    }
    file.must_end()
}

/// Loads one tensor. A scalar gets the shape `[1]`, and bfloat16 is widened to float on the device.
fn load(
    engine: &Rc<Engine>,
    info: &TensorInfo,
    file: &mut impl ByteSource,
    wanted: LoadType,
) -> Result<Array> {
    let shape = Shape::from_slice(if info.shape.is_empty() { &[1] } else { &info.shape });
    shape::check(&shape)?;
    let header = |dtype| NpyHeader {
        shape,
        dtype,
        is_fortran: false,
        is_swapped: cfg!(target_endian = "big"),
    };
    if info.dtype == Dtype::BF16 {
        let bits = elements::load(engine, header(DType::UShort), file, LoadType::AsStored)?;
        let floats = defer(engine, apply(engine, &FROM_BFLOAT, DType::Float, [bits.term()?])?)?;
        return Ok(elementwise::astype(&floats, wanted.for_stored(DType::Float))?);
    }
    match TYPES.iter().find(|(theirs, _)| *theirs == info.dtype) {
        Some((_, dtype)) => elements::load(engine, header(*dtype), file, wanted),
        None => fault!(
            Argument,
            "no array type holds its floats of {} bits ({:?})",
            info.dtype.bitsize(),
            info.dtype
        ),
    }
}

/// The bytes that come before the elements of these arrays: the header's length, and the padded header.
pub fn header(arrays: Vec<(String, Array)>) -> Result<Vec<u8>> {
    let mut infos = Vec::new();
    let mut end = 0;
    for (name, array) in arrays {
        let Some((dtype, _)) = TYPES.into_iter().find(|(_, ours)| *ours == array.dtype()) else {
            fault!(
                Type,
                ".safetensors has no type for the :{} of {name:?}; use astype, or .npz",
                array.dtype().name()
            );
        };
        if name == "__metadata__" {
            fault!(Argument, ".safetensors keeps the name {name} for itself");
        }
        let start = end;
        end += array.size() * array.dtype().size();
        infos.push((
            name,
            TensorInfo { dtype, shape: array.shape().to_vec(), data_offsets: (start, end) },
        ));
    }
    let mut json =
        serde_json::to_vec(&Metadata::new(None, infos).map_err(damaged)?).map_err(damaged)?;
    json.resize(json.len().next_multiple_of(LENGTH_BYTES), b' ');
    if json.len() as u64 > MAX_HEADER_BYTES {
        fault!(
            Argument,
            "the names take {} bytes of header, and the limit is {MAX_HEADER_BYTES}",
            json.len()
        );
    }
    Ok([&(json.len() as u64).to_le_bytes(), json.as_slice()].concat())
}

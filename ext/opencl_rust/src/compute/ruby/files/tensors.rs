//! `.safetensors` files: the length of a header, the header in JSON, and then the elements of each array.

use crate::compute::arrays::{Array, Engine, apply, defer};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Header, Operation, Shape, shape};
use crate::compute::ops::elementwise;
use crate::compute::ruby::files::elements::{self, Wanted};
use crate::compute::ruby::files::entries::Entries;
use crate::compute::ruby::files::source::{Part, Source, damaged};
use crate::compute::ruby::files::stream::Stream;
use crate::vm::{Result, values};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use std::rc::Rc;

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;
/// The bytes of the header's length. The elements begin at a multiple of this too.
const WORD: usize = 8;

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

pub fn read(
    engine: &Rc<Engine>,
    stream: &mut Stream,
    wanted: Wanted,
    entries: &Entries,
) -> Result<()> {
    let size = stream.size();
    let mut file = Part::new(stream, size);
    let length = file.read(WORD)?.first_chunk().copied().map_or(0, u64::from_le_bytes);
    if length > LONGEST_HEADER {
        fault!(Argument, "the header claims {length} bytes, and the limit is {LONGEST_HEADER}");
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

fn load(
    engine: &Rc<Engine>,
    info: &TensorInfo,
    file: &mut impl Source,
    wanted: Wanted,
) -> Result<Array> {
    let shape = Shape::from_slice(if info.shape.is_empty() { &[1] } else { &info.shape });
    shape::check(&shape)?;
    let header =
        |dtype| Header { shape, dtype, is_fortran: false, is_swapped: cfg!(target_endian = "big") };
    if info.dtype == Dtype::BF16 {
        let bits = elements::load(engine, header(DType::UShort), file, Wanted::Own)?;
        let floats = defer(engine, apply(engine, &FROM_BFLOAT, DType::Float, [bits.term()?])?)?;
        return Ok(elementwise::astype(&floats, wanted.instead_of(DType::Float))?);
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

/// What comes before the elements of these arrays.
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
    json.resize(json.len().next_multiple_of(WORD), b' ');
    if json.len() as u64 > LONGEST_HEADER {
        fault!(
            Argument,
            "the names take {} bytes of header, and the limit is {LONGEST_HEADER}",
            json.len()
        );
    }
    Ok([&(json.len() as u64).to_le_bytes(), json.as_slice()].concat())
}

//! Reads one array in NumPy's `.npy` format.

use crate::compute::arrays::{Array, Engine};
use crate::compute::model::npy::{self, NpyHeader, TextHeader};
use crate::compute::ruby::files::elements::{self, LoadType};
use crate::compute::ruby::files::source::ByteSource;
use crate::compute::ruby::files::text;
use crate::vm::{Result, values};
use magnus::Value;
use std::rc::Rc;

/// Reads the whole header, whose first bytes tell its length.
fn header_bytes(source: &mut impl ByteSource) -> Result<Vec<u8>> {
    let mut bytes = source.read(npy::PREAMBLE)?;
    let rest = npy::header_length(&bytes)? - npy::PREAMBLE;
    bytes.extend(values::bytes(source.read_all(rest as u128, "header")?, "what was read")?);
    Ok(bytes)
}

pub fn read(engine: &Rc<Engine>, source: &mut impl ByteSource, wanted: LoadType) -> Result<Array> {
    elements::load(engine, NpyHeader::read(&header_bytes(source)?)?, source, wanted)
}

/// [`read`] for an entry of an `.npz` archive, which may also be an array of text.
pub fn read_entry(
    engine: &Rc<Engine>,
    source: &mut impl ByteSource,
    wanted: LoadType,
) -> Result<Value> {
    let bytes = header_bytes(source)?;
    match TextHeader::read(&bytes)? {
        Some(header) => text::read(&header, source),
        None => {
            elements::load(engine, NpyHeader::read(&bytes)?, source, wanted).map(values::to_ruby)
        }
    }
}

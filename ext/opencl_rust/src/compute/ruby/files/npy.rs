//! One array in NumPy's form.

use crate::compute::arrays::{Array, Engine};
use crate::compute::model::npy::{self, Header, TextHeader};
use crate::compute::ruby::files::elements::{self, Wanted};
use crate::compute::ruby::files::source::Source;
use crate::compute::ruby::files::text;
use crate::vm::{Result, values};
use magnus::Value;
use std::rc::Rc;

fn header_bytes(source: &mut impl Source) -> Result<Vec<u8>> {
    let mut bytes = source.read(npy::PREAMBLE)?;
    let rest = npy::header_length(&bytes)? - npy::PREAMBLE;
    bytes.extend(values::bytes(source.read_all(rest as u128, "header")?, "what was read")?);
    Ok(bytes)
}

pub fn read(engine: &Rc<Engine>, source: &mut impl Source, wanted: Wanted) -> Result<Array> {
    elements::load(engine, Header::read(&header_bytes(source)?)?, source, wanted)
}

/// [`read`] for an entry of an archive, which may be text.
pub fn read_entry(engine: &Rc<Engine>, source: &mut impl Source, wanted: Wanted) -> Result<Value> {
    let bytes = header_bytes(source)?;
    match TextHeader::read(&bytes)? {
        Some(header) => text::read(&header, source),
        None => elements::load(engine, Header::read(&bytes)?, source, wanted).map(values::to_ruby),
    }
}

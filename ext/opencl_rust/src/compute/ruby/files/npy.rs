//! One array in NumPy's form.

use crate::compute::exec::{Array, Engine};
use crate::compute::model::{Header, npy};
use crate::compute::ruby::files::elements::{self, Wanted};
use crate::compute::ruby::files::source::Source;
use crate::vm::{Result, values};
use std::sync::Arc;

pub fn read(engine: &Arc<Engine>, source: &mut impl Source, wanted: Wanted) -> Result<Array> {
    let mut bytes = source.read(npy::PREAMBLE)?;
    let rest = npy::header_length(&bytes)? - npy::PREAMBLE;
    bytes.extend(values::bytes(source.read_all(rest as u128, "header")?, "what was read")?);
    elements::load(engine, Header::read(&bytes)?, source, wanted)
}

//! Reads NumPy's arrays of text, which stay on the host as Ruby Strings.

use crate::compute::model::fault::fault;
use crate::compute::model::npy::TextHeader;
use crate::compute::model::{Layout, shape};
use crate::compute::ruby::files::source::ByteSource;
use crate::vm::{Result, gvl, ruby, values};
use magnus::Value;
use magnus::prelude::*;

/// The limit on the items of an array that has no bytes. Empty Strings and Arrays take no room in the file, so a short
/// header could otherwise ask for any number of them.
const MAX_EMPTY_ITEMS: usize = 1 << 20;

/// Reads the items as nested Ruby Arrays of Strings, or as a single String if the array has no axes.
pub fn read(header: &TextHeader, source: &mut impl ByteSource) -> Result<Value> {
    let size = shape::size(&header.shape) as u128 * header.item_size as u128;
    let items = header.shape.iter().take_while(|length| **length > 0).copied().collect::<Vec<_>>();
    if size == 0 && shape::size(&items) > MAX_EMPTY_ITEMS {
        fault!(Argument, "it claims more than {MAX_EMPTY_ITEMS} empty items of text");
    }
    let bytes = values::bytes(source.read_all(size, "text")?, "what was read")?;
    let mut axes = header.shape.clone();
    if header.is_fortran {
        axes.reverse();
    }
    let mut axes: Vec<_> = Layout::dense(&axes).axes().collect();
    if header.is_fortran {
        axes.reverse();
    }
    nest(header, &bytes, &axes, 0)
}

/// Builds the nested Arrays for these `axes`, each a length and a stride, beginning with the item at `index`.
fn nest(header: &TextHeader, bytes: &[u8], axes: &[(usize, isize)], index: usize) -> Result<Value> {
    let Some((&(length, stride), inner)) = axes.split_first() else {
        return string(header, &bytes[index * header.item_size..][..header.item_size]);
    };
    values::array(0..length, |step| {
        gvl::check_interrupts()?;
        nest(header, bytes, inner, index.wrapping_add(step.wrapping_mul(stride as usize)))
    })
}

/// Decodes one item, without the NULs that NumPy pads it with. NumPy's `bytes` type gives a binary String, and its
/// `str` type, which is UTF-32, a UTF-8 String.
fn string(header: &TextHeader, item: &[u8]) -> Result<Value> {
    if !header.is_unicode {
        let length = item.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        return Ok(values::binary(&item[..length]));
    }
    let code_point = if header.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let letters = item.as_chunks().0.iter().map(|bytes| char::from_u32(code_point(*bytes)));
    match letters.collect::<Option<String>>() {
        Some(text) => Ok(ruby().str_new(text.trim_end_matches('\0')).as_value()),
        None => fault!(Argument, "its text has a code that is no character of Unicode"),
    }
}
